"""Refutations that take polynomial time, and that search would need exponential time for.

An embedding maps each binary relation, and their union, to a subgraph of its counterpart. So no
measure that only grows with a graph may be larger in the source.
"""

from typing import Any

import numpy as np
import rustworkx

from matchembeds.search.implied import undirected
from matchembeds.structure import Structure

Graph = Any

_MAX_MATCHING_STEPS = 2_000_000  # vertices times edges; it cannot be interrupted


def violates_invariant(source: Structure, target: Structure) -> bool:
    names = [name for name, arity in source.vocabulary if arity == 2]
    for chosen in [[name] for name in names] + [names] * (len(names) > 1):
        small, large = _graph(source, chosen), _graph(target, chosen)
        tests = _needs_more_colours, _needs_larger_components, _needs_larger_matching
        if any(test(small, large) for test in tests):
            return True
    return False


def _graph(structure: Structure, predicates: list[str]) -> Graph:
    arcs = np.concatenate([structure.relations[name] for name in predicates])
    ones, others = undirected(arcs, len(structure)).T
    once = ones < others
    graph: Graph = rustworkx.PyGraph()  # a multigraph, so that it does not look for repeats
    graph.add_nodes_from(range(len(structure)))
    graph.add_edges_from_no_data(list(zip(ones[once].tolist(), others[once].tolist(), strict=True)))
    return graph


def _needs_more_colours(small: Graph, large: Graph) -> bool:
    if rustworkx.is_bipartite(large):
        return not rustworkx.is_bipartite(small)
    clique: list[int] = []
    for vertex in sorted(small.node_indices(), key=small.degree, reverse=True):
        if all(small.has_edge(vertex, member) for member in clique):
            clique.append(vertex)
    return len(clique) > len(set(rustworkx.graph_greedy_color(large).values()))


def _needs_larger_components(small: Graph, large: Graph) -> bool:
    """A component of the target holds only so many components of each size or more."""
    needed, offered = (
        np.array([len(component) for component in rustworkx.connected_components(graph)])
        for graph in (small, large)
    )
    return any((needed // size).sum() > (offered // size).sum() for size in np.unique(needed))


def _needs_larger_matching(small: Graph, large: Graph) -> bool:
    covered: set[int] = set()
    for edge in large.edge_list():  # a greedy matching is usually large enough
        if covered.isdisjoint(edge):
            covered.update(edge)
            if len(covered) >= len(small) - 1:
                return False
    if len(large) * (len(large) + large.num_edges()) > _MAX_MATCHING_STEPS:
        return False
    return len(rustworkx.max_weight_matching(small)) > len(rustworkx.max_weight_matching(large))
