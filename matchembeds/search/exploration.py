"""The loop of the bit-parallel search."""

from matchembeds.domains import contains, discard
from matchembeds.jit import (
    inlined,
    outlined,
)
from matchembeds.lanes import (
    Words,
    natural,
)
from matchembeds.search.cliques import bound_twins
from matchembeds.search.hall import match_if_due
from matchembeds.search.lookups import check_lookups
from matchembeds.search.model import Model
from matchembeds.search.nodes import forward_check, node_work, open_node
from matchembeds.search.orbits import list_interchangeable
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED
from matchembeds.search.path import (
    CURSOR,
    DEPTH,
    FACTOR,
    NODES,
    WIDTH,
    WORK,
    Path,
    next_choice,
)
from matchembeds.search.tree import Tree


@outlined
def explore(model: Model, tree: Tree) -> int:
    """Search until the work runs out, or a leaf is `FOUND`. A leaf can be closed or searched on."""
    levels, counters = tree.path.levels, tree.path.counters
    depth, nodes = counters[DEPTH], counters[NODES]
    outcome, arrived = PAUSED, levels[depth, WIDTH] < 0
    while counters[WORK] > 0 or arrived:
        depth = natural(depth)
        if arrived and _arrive(model, tree, depth, nodes):
            outcome = FOUND
            break
        if levels[depth, CURSOR] < levels[depth, WIDTH]:
            arrived = _try_next(model, tree, depth)
            depth, nodes = depth + arrived, nodes + 1
        elif depth > 0:
            depth, arrived = depth - 1, False
        else:
            outcome = EXHAUSTED
            break
    counters[DEPTH], counters[NODES] = depth, nodes
    return outcome


@inlined
def _arrive(model: Model, tree: Tree, depth: int, nodes: int) -> bool:
    """Open a node and bound its choices. Say whether it is a leaf."""
    tree.opened_at[depth] = nodes
    if open_node(model, tree, depth):
        return True
    if len(tree.path.source_symmetries) and tree.path.levels[depth, WIDTH]:
        tree.path.counters[WORK] -= bound_twins(model.tables, tree, depth)
    match_if_due(tree, depth, nodes)
    return False


@inlined
def _try_next(model: Model, tree: Tree, depth: int) -> bool:
    """Assign the next choice, and say whether the node below survives."""
    path = tree.path
    value = path.values[depth] = tree.choices[depth, next_choice(path, depth)]
    path.levels[depth, CURSOR] += 1
    is_symmetric = len(path.source_symmetries) + len(path.target_symmetries) > 0
    if is_symmetric and not contains(tree.domains[depth], path.elements[depth], value):
        return False
    path.counters[WORK] -= node_work(model)
    survives = forward_check(model, tree, depth, value)
    if is_symmetric:
        path.counters[WORK] -= _retire_interchangeable(path, tree.domains[depth], depth)
    return survives and (not model.has_lookups or check_lookups(model, tree, depth))


@outlined
def _retire_interchangeable(path: Path, domains: Words, depth: int) -> int:
    """The branch just entered stands for all its symmetric copies: take them from later branches.

    Return the work done.
    """
    element, value = path.elements[depth], path.values[depth]
    elements = list_interchangeable(
        path.source_symmetries, element, path.elements[:depth], path.like_elements
    )
    values = list_interchangeable(
        path.target_symmetries, value, path.values[:depth], path.like_values
    )
    path.levels[depth, FACTOR] = elements * values
    for other in path.like_elements[:elements]:
        for image in path.like_values[:values]:
            discard(domains, other, image)
    return 20 + elements * values + (elements + values - 2) * depth
