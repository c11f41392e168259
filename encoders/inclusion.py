"""Embedding as subgraph isomorphism with sets of labels matched by inclusion, for VF2."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.encoders.binary import with_fact_vertices, with_prefix_vertices
from matchembeds.encoders.preprocess import Domains, require_candidates, settle, signature_domains
from matchembeds.encoders.sizes import Size, check_size
from matchembeds.encoders.tuples import (
    Indices,
    Tuples,
    is_symmetric,
    project,
    rank_prefixes,
    representatives,
    select,
    union,
    without_repeats,
)
from matchembeds.signatures import candidates
from matchembeds.structure import Structure


class Graph(NamedTuple):
    """A graph without loops or parallel edges, which VF2 libraries misjudge."""

    labels: list[frozenset[int]]
    edges: list[tuple[int, int, frozenset[int]]]
    origins: Sequence[int]
    """Where each vertex was before sorting. The elements were first."""


class Graphs(NamedTuple):
    pattern: Graph
    host: Graph
    element_count: int
    directed: bool = True
    labelled_edges: bool = True
    ordered: bool = False
    """Whether the vertices are numbered in the order in which to try them."""

    def size(self) -> Size:
        total = sum(len(graph.labels) + len(graph.edges) for graph in (self.pattern, self.host))
        return Size(len(self.pattern.labels), len(self.pattern.edges), total)

    def decode(self, solution: Sequence[int]) -> list[int]:
        """The image of each source element, given the image of each vertex of the pattern."""
        vertices = np.argsort(self.pattern.origins)[: self.element_count]
        return [self.host.origins[solution[vertex]] for vertex in vertices]


def encode_paper(source: Structure, target: Structure) -> Graphs:
    """Predicates are labels, and a fact of arity 3 or more is a vertex."""
    settle(source, target)
    pattern, host = with_fact_vertices(source, target)
    graphs = [
        Graph(_label_sets(_marks(pattern, side)), _edges(_arcs(pattern, side)), range(len(side)))
        for side in (pattern, host)
    ]
    return Graphs(graphs[0], graphs[1], len(source))


def encode(source: Structure, target: Structure) -> Graphs:
    """A host vertex is labelled with those that may map to it, and both graphs are sorted.

    VF2 follows the order of the vertices blindly, so the order matters more than all else.
    """
    of_elements = signature_domains(source, target)
    pattern, host = with_prefix_vertices(source, target)
    check_size(len(pattern) * len(host), "pairs of elements")
    domains = candidates(pattern, host)
    domains[: len(source), : len(target)] &= of_elements
    require_candidates(source, domains[: len(source)])

    first, second = _search_order(pattern, host, domains), _value_order(host, domains)
    needed, offered = _arcs(pattern, pattern.restrict(first)), _arcs(pattern, host.restrict(second))
    directed = not all(map(is_symmetric, offered))
    if not directed:
        needed = [np.sort(arcs, axis=0) for arcs in needed]
        offered = [select(arcs, arcs[0] < arcs[1]) for arcs in offered]
    return Graphs(
        Graph([frozenset([vertex]) for vertex in first], _edges(needed), first),
        Graph(_label_sets(domains[:, second]), _edges(offered), second),
        len(source),
        directed,
        labelled_edges=len(needed) > 1,
        ordered=True,
    )


def _relations(pattern: Structure, side: Structure) -> list[Tuples]:
    return [side.relations.get(name, rows[:0]).T for name, rows in pattern.relations.items()]


def _arcs(pattern: Structure, side: Structure) -> list[Tuples]:
    return [without_repeats(tuples) for tuples in _relations(pattern, side) if len(tuples) == 2]


def _marks(pattern: Structure, side: Structure) -> NDArray[np.bool_]:
    """Entry (k, v): predicate k holds of vertex v alone, as a label or as a loop."""
    marked = [project(tuples, [0] * len(tuples))[0] for tuples in _relations(pattern, side)]
    return _membership(marked, len(side))


def _membership(sets: Sequence[Indices], count: int) -> NDArray[np.bool_]:
    check_size(len(sets) * count, "pairs of elements")
    members = np.zeros((len(sets), count), np.bool_)
    for row, places in zip(members, sets, strict=True):
        row[places] = True
    return members


def _label_sets(members: NDArray[np.bool_]) -> list[frozenset[int]]:
    """The true rows of each column. Equal columns share one set."""
    if not len(members):
        return [frozenset()] * members.shape[1]
    classes = rank_prefixes(np.packbits(members, axis=0))[-1]
    sets = [frozenset(np.flatnonzero(row).tolist()) for row in members.T[representatives(classes)]]
    return list(map(sets.__getitem__, classes.tolist()))


def _edges(relations: Sequence[Tuples]) -> list[tuple[int, int, frozenset[int]]]:
    if not relations:
        return []
    (tails, heads), places = union(relations)
    labels = _label_sets(_membership(places, len(tails)))
    return list(zip(tails.tolist(), heads.tolist(), labels, strict=True))


def _search_order(pattern: Structure, host: Structure, domains: Domains) -> list[int]:
    """Always the vertex that is expected to have the fewest images, given those before it."""
    check_size(len(pattern) ** 2, "pairs of elements")
    odds = np.zeros((len(pattern), len(pattern)), np.float32)
    for needed, offered in zip(_arcs(pattern, pattern), _arcs(pattern, host), strict=True):
        possible = math.prod(len(np.unique(ends)) for ends in offered)
        odds[tuple(needed)] += math.log((offered.shape[1] + 1) / (possible + 2))
    odds += odds.T
    # Among equals, prefer the vertex that constrains the rest most.
    expected = np.log(domains.sum(axis=1) + 1) + odds.sum(axis=1) / len(pattern)
    order = []
    for _ in range(len(pattern)):
        order.append(int(expected.argmin()))
        expected += odds[order[-1]]
        expected[order[-1]] = math.inf
    return order


def _value_order(host: Structure, domains: Domains) -> list[int]:
    """The vertices that are of any use: high degrees first, then those that few others want."""
    ends = [rows.ravel() for rows in host.relations.values() if rows.shape[1] == 2]
    degrees = np.bincount(np.concatenate([np.empty(0, np.int32), *ends]), minlength=len(host))
    demand = domains.sum(axis=0)
    order = np.lexsort((demand, -degrees))
    return list(order[demand[order] > 0].tolist())
