"""networkx graphs of all four classes, in and out, with their labels."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, compress
from typing import Any

import numpy as np
lazy import networkx as nx

from matchembeds.errors import InputError
from matchembeds.formats.labels import UNLABELLED, Graph, both_ways, one_way
from matchembeds.structure import Integers, Structure

_SEVERAL = (set, frozenset, list)


def from_networkx(
    graph: nx.Graph[Any], *, node_label: str | None = "label", edge_label: str | None = "label"
) -> Structure:
    """The structure of a graph, whose nodes are its elements.

    Labels come from the attributes named, or from none, and are compared as text. A set or list is
    several labels: on an edge, a parallel edge for each. Parallel edges count, so that k edges
    between two nodes embed only in k or more.
    """
    positions = {node: at for at, node in enumerate(graph)}
    rows, attributes = _edges(graph, positions)
    arcs = _by_label(rows, attributes, edge_label)
    if not graph.is_directed():
        arcs = {label: both_ways(edges) for label, edges in arcs.items()}
    everyone = np.arange(len(positions), dtype=np.int32)
    labelled = _by_label(everyone, (each for _, each in graph.nodes(data=True)), node_label)
    return Graph(tuple(positions), labelled, arcs).to_structure(parallel=graph.is_multigraph())


def _edges(
    graph: nx.Graph[Any], positions: Mapping[Any, int]
) -> tuple[Integers, Iterable[Mapping[Any, Any]]]:
    """The ends and attributes of each edge. Unlike `graph.edges`, this runs no Python for each."""
    adjacency = dict(graph.adjacency())
    neighbours = list(map(adjacency.__getitem__, positions))
    tails = np.arange(len(neighbours), dtype=np.int32).repeat(list(map(len, neighbours)))
    heads = np.fromiter(map(positions.__getitem__, chain.from_iterable(neighbours)), np.int32)
    rows = np.stack([tails, heads], axis=1)
    attributes: Iterable[Any] = chain.from_iterable(each.values() for each in neighbours)
    if not graph.is_directed():
        chosen = one_way(rows)
        rows, attributes = rows.compress(chosen, axis=0), compress(attributes, chosen.data)
    if graph.is_multigraph():
        bundles = list(attributes)
        rows = rows.repeat(list(map(len, bundles)), axis=0)
        attributes = chain.from_iterable(bundle.values() for bundle in bundles)
    return rows, attributes


def _by_label(
    rows: Integers, attributes: Iterable[Mapping[Any, Any]], name: str | None
) -> dict[str, Integers]:
    """The rows that carry each label, given the attributes of each row."""
    values = [each.get(name) for each in attributes]
    if set(map(type, values)) == {type(None)}:
        return {UNLABELLED: rows}
    members = defaultdict(list)
    for at, value in enumerate(values):
        if isinstance(value, _SEVERAL):
            for label in set(map(str, value)) or [UNLABELLED]:
                members[label].append(at)
        else:
            members[UNLABELLED if value is None else str(value)].append(at)
    return {label: rows.take(found, axis=0) for label, found in members.items()}


def to_networkx(
    structure: Structure, create_using: type[nx.Graph[Any]] | None = None
) -> nx.Graph[Any]:
    """The graph of a structure of arities 1 and 2, with labels in the attribute `label`.

    Its class is the simplest that loses nothing, unless `create_using` names another that does not.
    """
    graph = Graph.from_structure(structure)
    directed, parallel = not graph.is_undirected(), graph.has_parallel_arcs()
    simplest = getattr(nx, "Multi" * parallel + "Di" * directed + "Graph")
    result: nx.Graph[Any] = (create_using or simplest)()
    if directed > result.is_directed() or parallel > result.is_multigraph():
        raise InputError(f"a {type(result).__name__} would lose edges; use {simplest.__name__}")
    nodes = graph.vertices
    result.add_nodes_from(nodes)
    labels = defaultdict(list)
    for label, members in graph.labelled.items():
        for at in members.tolist():
            labels[at].append(label)
    for at, found in labels.items():
        result.nodes[nodes[at]]["label"] = found[0] if len(found) == 1 else frozenset(found)
    for label, arcs in graph.arcs.items():
        rows = arcs if result.is_directed() else arcs.compress(one_way(arcs), axis=0)
        tails, heads = (map(nodes.__getitem__, column) for column in rows.T.tolist())
        attributes = {} if label == UNLABELLED else {"label": label}
        result.add_edges_from(zip(tails, heads, strict=True), **attributes)
    return result
