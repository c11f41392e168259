"""What the bit-parallel search does at its leaves: match, count or list."""

from matchembeds.domains import bit
from matchembeds.jit import hot_kernel, inlined
from matchembeds.search.exploration import explore
from matchembeds.search.injections import Leaf, count_injections
from matchembeds.search.matching import repair
from matchembeds.search.model import Model
from matchembeds.search.outcome import FOUND
from matchembeds.search.path import COUNT, DECIDE, DEPTH, TALLY, WORK, close, tally
from matchembeds.search.tree import Tree
from matchembeds.structure import Integers


@hot_kernel
def advance_tree(model: Model, tree: Tree, goal: int, leaf: Leaf, found: Integers) -> int:
    """Search on. `FOUND` means that `found` is full or, when counting, a leaf needs Python."""
    path, size = tree.path, len(tree.images)
    while True:
        outcome = explore(model, tree)
        if outcome != FOUND:
            return outcome
        depth = path.counters[DEPTH]
        path.counters[WORK] -= (size - depth) ** 2 * tree.domains.shape[1]
        if goal == COUNT:
            close(path)
            if not tally(path, count_injections(leaf, _gather(tree, leaf), tree.domains[depth])):
                return FOUND
        elif complete(tree, found[path.counters[TALLY]]) and (goal == DECIDE or depth == size):
            path.counters[TALLY] += 1
            if path.counters[TALLY] == len(found):
                return FOUND


@inlined
def complete(tree: Tree, images: Integers) -> bool:
    """Extend the branch at a leaf to an embedding by a matching, or else close the leaf."""
    path, depth = tree.path, tree.path.counters[DEPTH]
    if repair(tree.matching, tree.domains[depth], tree.unassigned[depth]):
        close(path)
        return False
    for element, value in enumerate(tree.matching.images):
        images[element] = value
    for earlier in range(depth):
        images[path.elements[earlier]] = path.values[earlier]
    return True


@inlined
def _gather(tree: Tree, leaf: Leaf) -> int:
    count, members = 0, tree.unassigned[tree.path.counters[DEPTH]]
    for element in range(len(leaf.elements)):
        leaf.elements[count] = element
        count += members[element >> 5] & bit(element) != 0
    return count
