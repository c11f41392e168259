"""Hall's condition during search: k elements need k values among them.

A quick, incomplete test prunes most nodes when the source is dense, because elements with the same
assigned neighbours have the same domain. A matching is exact, and costs many nodes. Each is used as
often as it has lately paid.
"""

import numpy as np

from matchembeds.jit import inlined, outlined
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
    natural,
    popcount,
    where,
)
from matchembeds.search.matching import repair
from matchembeds.search.path import CURSOR, WIDTH, WORK, blame
from matchembeds.search.tree import CREDIT, MATCHING_COST, MATCHING_INTERVAL, UNTIL_MATCHING, Tree

_MAX_SLACK = 2  # the quick test gives up on a set with so many more values than elements
_ROUNDS_SAVED_PER_VALUE = 2  # it earns credit for each value of a violator, and pays by the round
_MAX_CREDIT = 1024
_PAUSE_PER_ROUND = 8  # out of credit, it skips so many nodes for each round of its last try
_LONGEST_MATCHING_INTERVAL = 4096


@inlined
def is_crowded(tree: Tree, depth: int, element: int) -> bool:
    """Whether the quick test, if it is due, finds too many elements around this one's values."""
    if tree.hall[CREDIT] < 0:
        tree.hall[CREDIT] += 1
        return False
    values, rounds = _grow_violator(tree, depth, element)
    tree.path.counters[WORK] -= rounds * tree.domains.shape[1] * tree.unassigned.shape[1]
    credit = tree.hall[CREDIT] + _ROUNDS_SAVED_PER_VALUE * values - rounds
    tree.hall[CREDIT] = min(credit, _MAX_CREDIT) if credit >= 0 else -rounds * _PAUSE_PER_ROUND
    return values > 0


@inlined
def _grow_violator(tree: Tree, depth: int, element: int) -> tuple[int, int]:
    """Start from the element's domain, and keep adding the domain that adds the fewest values.

    Return the number of values once more elements than that lie within them, or else 0; and the
    number of rounds.
    """
    domains, union, rounds = tree.domains, tree.scratch, 0
    while True:
        values, kept, rounds = 0, -1 if rounds else 0, rounds + 1
        for word in range(domains.shape[1]):
            keep_rolled()
            union[word, 0] = item(domains, (depth, word, element)) | np.int64(union[word, 0]) & kept
            values += popcount(union[word, 0])
        inside, unassigned, best = 0, 0, NO_SCORE
        for block in range(tree.unassigned.shape[1]):
            keep_rolled()
            outside, members = filled(tree.weights, 0), item(tree.unassigned, (depth, block))
            for word in range(domains.shape[1]):
                keep_rolled()
                outside += popcount(load(domains, (depth, word, block * LANES)) & ~union[word, 0])
            contained = members & equal(outside, 0)
            inside, unassigned = inside + popcount(contained), unassigned + popcount(members)
            scores = outside * (1 << 16) + load(LANE_NUMBERS, 0) + block * LANES
            best = min(best, least(where(members & ~contained, scores, NO_SCORE)))
        if inside > values:
            return values, rounds
        added, element = best >> 16, natural(best & 0xFFFF)
        if values + added >= unassigned or values + added - inside > _MAX_SLACK:
            return 0, rounds


@inlined
def match_if_due(tree: Tree, depth: int, nodes: int) -> None:
    tree.hall[UNTIL_MATCHING] -= 1
    if tree.hall[UNTIL_MATCHING] <= 0:
        _close_unmatched(tree, depth, nodes)


@outlined
def _close_unmatched(tree: Tree, depth: int, nodes: int) -> None:
    """Close this node and its ancestors for as long as their elements cannot all be matched."""
    wasted = 0
    while depth >= 0 and repair(tree.matching, tree.domains[depth], tree.unassigned[depth]):
        tree.path.levels[depth, CURSOR] = tree.path.levels[depth, WIDTH]
        wasted = nodes - tree.opened_at[depth]
        blame(tree.path, tree.matching.queue[0])
        depth -= 1
    interval = tree.hall[MATCHING_INTERVAL]
    interval = interval // 4 if wasted > MATCHING_COST else interval + interval // 8 + 1
    tree.hall[UNTIL_MATCHING] = tree.hall[MATCHING_INTERVAL] = min(
        interval, _LONGEST_MATCHING_INTERVAL
    )
