"""One node of the bit-parallel search: forward checking, 32 domains at a time, and branching.

It branches on the element with the fewest values for the squared weight of its constraints to
unassigned elements. Once those weights are all zero, what remains is a matching problem: a *leaf*.
"""

import numpy as np

from matchembeds.domains import bit
from matchembeds.jit import (
    inlined,
)
from matchembeds.lanes import (
    LANE_NUMBERS,
    LANES,
    NO_SCORE,
    equal,
    filled,
    item,
    keep_rolled,
    least,
    load,
    lowest_bit,
    natural,
    ordinal,
    popcount,
    real,
    store,
    where,
)
from matchembeds.search.hall import is_crowded
from matchembeds.search.model import Model
from matchembeds.search.outcome import LEAST_NODE_WORK
from matchembeds.search.path import (
    CURSOR,
    WIDTH,
    blame,
    branch,
)
from matchembeds.search.tree import Tree

_FAILURE_WEIGHT = 128.0  # a failure counts as much as a loose constraint
_ALMOST_ONE = 0.9999  # taken from each size, so that a forced choice comes before all others


@inlined
def node_work(model: Model) -> int:
    return int(LEAST_NODE_WORK + model.domains.size * model.tables.source.shape[3] // LANES)


@inlined
def forward_check(model: Model, tree: Tree, depth: int, value: int) -> bool:
    """Derive the next depth's domains and their sizes, and say whether none is empty."""
    target, domains, links = model.tables.target, tree.domains, tree.links
    height, relations = domains.shape[1], target.shape[3]
    for block in range(links.shape[1]):
        keep_rolled()
        sizes, link_count = filled(domains, 0), item(tree.link_counts, (depth, block))
        for word in range(height):
            keep_rolled()
            domain = load(domains, (depth, word, block * LANES))
            domain &= ~(bit(value) * (word == value >> 5))
            row = (value * height + word) * relations
            for link in range(link_count):
                keep_rolled()
                allowed = item(target, row + item(links, (depth, block, 2 * link)))
                domain = where(item(links, (depth, block, 2 * link + 1)), domain & allowed, domain)
            store(domains, (depth + 1, word, block * LANES), domain)
            sizes += popcount(domain)
        emptied = equal(sizes, 0) & item(tree.unassigned, (depth + 1, block))
        if emptied:
            blame(tree.path, block * LANES + lowest_bit(emptied))
            blame(tree.path, item(tree.path.elements, depth))
            return False
        store(tree.sizes, block * LANES, sizes)
    return True


@inlined
def open_node(model: Model, tree: Tree, depth: int) -> bool:
    """Choose the element to branch on and list its values. Say whether this node is a leaf."""
    element, best, constrained = 0, NO_SCORE, 0
    for block in range(tree.links.shape[1]):
        keep_rolled()
        members, weights = tree.unassigned[depth, block], load(tree.weights, (depth, block * LANES))
        constrained |= members & ~equal(weights, 0)
        urgency = real(weights) + real(load(tree.path.failures, block * LANES)) * _FAILURE_WEIGHT
        ratios = (real(load(tree.sizes, block * LANES)) - _ALMOST_ONE) / (urgency * urgency + 0.01)
        # The low bits of a score name its lane.
        scores = ordinal(ratios) & -LANES | load(LANE_NUMBERS, 0)
        score = least(where(members, scores, NO_SCORE))
        if score < best:
            element, best = block * LANES + (score & 31), score
    levels = tree.path.levels
    levels[depth, CURSOR] = levels[depth, WIDTH] = 0
    if constrained and is_crowded(tree, depth, natural(element)):
        blame(tree.path, element)
        return False
    if best != NO_SCORE:
        branch(tree.path, depth, element, _list_choices(tree, depth, natural(element)))
        _prepare_links(model, tree, depth, natural(element))
    return constrained == 0


@inlined
def _list_choices(tree: Tree, depth: int, element: int) -> int:
    """Like `list_domain`, with no branch to mispredict for words of up to two values."""
    choices, count = tree.choices[depth], 0
    for word in range(tree.domains.shape[1]):
        keep_rolled()
        bits = np.int64(item(tree.domains, (depth, word, element)))
        at, count = natural(count), count + popcount(bits)
        while True:
            choices[at] = word * LANES + lowest_bit(bits)
            bits &= bits - 1
            choices[at + 1] = word * LANES + lowest_bit(bits)
            bits &= bits - 1
            if bits == 0:
                break
            at = natural(at + 2)
    return count


@inlined
def _prepare_links(model: Model, tree: Tree, depth: int, element: int) -> None:
    """Do once what is the same for every value: find the tables that the assignment touches."""
    source, target, path = model.tables.source, model.tables.target, tree.path
    sheet_length = target.shape[1] * target.shape[2] * target.shape[3]
    for block in range(source.shape[2]):
        keep_rolled()
        members = tree.unassigned[depth, block] & ~(bit(element) * (block == element >> 5))
        tree.unassigned[depth + 1, block] = members
        lanes = block * LANES
        weights = load(tree.weights, (depth, lanes)) - load(model.weights, (element, lanes))
        store(tree.weights, (depth + 1, lanes), weights)
        links, count = tree.links[depth, block], 0
        for earlier in range(-1, depth if len(source) > 1 else 0):
            keep_rolled()
            sheet = 1 + item(path.elements, earlier) if earlier >= 0 else 0
            offset = (1 + item(path.values, earlier)) * sheet_length if earlier >= 0 else 0
            for relation in range(source.shape[3]):
                keep_rolled()
                mask = item(source, (sheet, element, block, relation)) & members
                links[natural(2 * count)], links[natural(2 * count + 1)] = offset + relation, mask
                count += mask != 0
        tree.link_counts[depth, block] = count
