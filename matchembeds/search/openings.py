"""Choosing the first element of a long search by sampling the tree below each (Knuth, 1975).

At the root the domains say little, so the usual rule often starts in the wrong part of the source,
and the whole tree is then a few times larger than it need be.
"""

import numpy as np

from matchembeds.jit import hot_kernel, inlined
from matchembeds.search.matching import repair
from matchembeds.search.model import Model
from matchembeds.search.nodes import forward_check, node_work, open_node
from matchembeds.search.outcome import LONGEST_SLICE, Budget
from matchembeds.search.path import WIDTH, WORK, Counters, prefer, random_below
from matchembeds.search.symmetry import NO_SYMMETRIES
from matchembeds.search.tree import Tree, new_tree, replant

_CANDIDATES = 32
_WORK_PER_ROUND = LONGEST_SLICE * 2
_SAMPLED_VALUES = 4  # at each node of a probe; those that fail at once then cost no probe


def best_opening(model: Model, incumbent: int, budget: Budget) -> tuple[int, float]:
    """The element with the smallest tree, and that tree's size as a share of the incumbent's."""
    tree = new_tree(model, NO_SYMMETRIES, NO_SYMMETRIES)
    size, generator = len(tree.images), np.ones_like(tree.path.counters)
    promise = tree.weights[0, :size] / np.maximum(1, tree.sizes[:size])
    candidates = np.argsort(-promise, kind="stable")[:_CANDIDATES].tolist()
    nodes, probes = np.zeros(size), np.zeros(size)
    while True:  # successive halving: the fewer are left, the more closely each is measured
        for element in {incumbent, *candidates}:
            budget.check()
            prefer(tree.path, element)
            tree.path.counters[WORK] = _WORK_PER_ROUND // (1 + len(candidates))
            sampled = _sample(model, tree, generator)
            nodes[element] += sampled[0]
            probes[element] += sampled[1]
        means = (1 + nodes) / np.maximum(1, probes)
        candidates = sorted(candidates, key=means.item)[: (len(candidates) + 1) // 2]
        if len(candidates) == 1:
            return candidates[0], means.item(candidates[0]) / means.item(incumbent)


def load_openings(model: Model) -> None:
    tree = new_tree(model, NO_SYMMETRIES, NO_SYMMETRIES)
    _sample(model, tree, tree.path.counters)


@hot_kernel
def _sample(model: Model, tree: Tree, generator: Counters) -> tuple[float, int]:
    """Probe until the work runs out. Return the sum of the estimates, and their number."""
    nodes, probes = 0.0, 0
    while tree.path.counters[WORK] > 0:
        replant(model, tree)
        depth, copies, probes = 0, 1.0, probes + 1
        while copies > 0 and not open_node(model, tree, depth):
            tree.path.counters[WORK] -= node_work(model) * 2 * _SAMPLED_VALUES
            if repair(tree.matching, tree.domains[depth], tree.unassigned[depth]):
                break  # as the search would, if this ever mattered
            copies *= tree.path.levels[depth, WIDTH]
            nodes += copies
            copies *= _descend(model, tree, depth, generator)
            depth += 1
        tree.path.counters[WORK] -= node_work(model)
    return nodes, probes


@inlined
def _descend(model: Model, tree: Tree, depth: int, generator: Counters) -> float:
    """Try a few values, and assign a random one that survives. Return the share that survive."""
    width = tree.path.levels[depth, WIDTH]
    tried, start = min(width, _SAMPLED_VALUES), random_below(generator, width)
    survivors = 0
    for step in range(tried):
        value = tree.choices[depth, (start + step * width // tried) % width]
        if forward_check(model, tree, depth, value):
            survivors += 1
            if random_below(generator, survivors) == 0:
                tree.path.values[depth] = value
    if survivors:
        forward_check(model, tree, depth, tree.path.values[depth])
    return survivors / max(1, tried)
