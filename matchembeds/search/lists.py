"""Forward checking on sorted lists of candidates, for targets too large and sparse for tables.

An element gets a list when a neighbour is first assigned, and each further neighbour intersects
it. Lists live on a stack, each behind a record of the list that it replaces.
"""

from typing import NamedTuple

import numpy as np

from matchembeds.domains import contains, domain_size
from matchembeds.facts import (
    FactIndex,
    Pair,
    group_bounds,
    groups_of,
    index_of,
    layout,
    lower_bound,
    occurrences_at,
    split_slot,
)
from matchembeds.jit import (
    inlined,
    integers,
    kernel,
    outlined,
    routine,
    table,
    undefined,
    unset_words,
)
from matchembeds.lanes import LANES, Words, equal, item, load, natural
from matchembeds.structure import PREDICATES, SIZE, Integers, Structure

# What a stack records of a replaced list: whose it was, its bounds, and the record before.
_ELEMENT, _START, _END, _PREVIOUS, RECORD_LENGTH = range(5)
TOP, LAST_RECORD = range(2)
EMPTY, NO_ROOM = -1, -2


class Candidates(NamedTuple):
    domains: Words  # what an element without a list may take
    bounds: Integers  # by element: where its list starts and ends; from minus the size to 0 if none
    stack: Integers
    marks: Integers  # the top of the stack, and where its last record is
    images: Integers  # by element, or -1
    owners: Integers  # by value, or -1
    mirrored: Integers  # by source predicate: whether it is symmetric on both sides


@routine
def new_candidates(pair: Pair, domains: Words, symmetric: Integers) -> Candidates:
    """`symmetric` is the target's `symmetric_predicates`."""
    size, mirrored = pair.source.packed[SIZE], symmetric_predicates(pair.source)
    for predicate, counterpart in enumerate(pair.counterparts):
        mirrored[predicate] &= symmetric[counterpart]
    bounds = table(size, 2)
    for element in range(size):
        bounds[element, 0] = -domain_size(domains, element)
    images, owners = undefined(size), undefined(pair.target.packed[SIZE])
    stack = unset_words(len(owners) + 4096).view(np.int32)
    return Candidates(domains, bounds, stack, integers(2), images, owners, mirrored)


def symmetric_in(structure: Structure) -> Integers:
    """The structure's `symmetric_predicates`, worked out once and kept with it."""
    return structure.derived(_find_symmetric)


def _find_symmetric(structure: Structure) -> Integers:
    return symmetric_predicates(index_of(structure))


@kernel
def symmetric_predicates(index: FactIndex) -> Integers:
    """For each predicate, whether it is binary and holds of each of its pairs in both orders."""
    symmetric = integers(index.packed[PREDICATES])
    for predicate in range(len(symmetric)):
        symmetric[predicate] = layout(index.packed, predicate)[0] == 2
    for element in range(index.packed[SIZE]):
        for group in groups_of(index, element):
            predicate, position = split_slot(index.slots[group])
            if symmetric[predicate] and position == 0:
                first, last = group_bounds(index, group)
                other, other_last = occurrences_at(index, element, predicate, 1)
                symmetric[predicate] &= last - first == other_last - other
                for step in range(min(last - first, other_last - other)):
                    symmetric[predicate] &= (
                        index.partners[first + step] == index.partners[other + step]
                    )
    return symmetric


@inlined
def replace(lists: Candidates, element: int, start: int, end: int) -> None:
    """Record the element's list at the top of the stack, and give it another."""
    stack, record = lists.stack, lists.marks[TOP]
    stack[record + _ELEMENT], stack[record + _PREVIOUS] = element, lists.marks[LAST_RECORD]
    stack[record + _START], stack[record + _END] = (
        lists.bounds[element, 0],
        lists.bounds[element, 1],
    )
    lists.bounds[element, 0], lists.bounds[element, 1] = start, end
    lists.marks[LAST_RECORD], lists.marks[TOP] = record, max(end, record + RECORD_LENGTH)


@inlined
def restore(lists: Candidates, top: int) -> None:
    """Undo the replacements that were made since the stack had that height."""
    stack = lists.stack
    while lists.marks[TOP] > top:
        record = lists.marks[TOP] = lists.marks[LAST_RECORD]
        element, lists.marks[LAST_RECORD] = stack[record + _ELEMENT], stack[record + _PREVIOUS]
        lists.bounds[element, 0], lists.bounds[element, 1] = (
            stack[record + _START],
            stack[record + _END],
        )


@inlined
def forward_check(pair: Pair, lists: Candidates, element: int) -> int:
    """Narrow the lists of an assigned element's neighbours. Return the work, or a failure."""
    source, target, work = pair.source, pair.target, 0
    for group in groups_of(source, element):
        predicate, position = split_slot(source.slots[group])
        arity, counterpart = layout(source.packed, predicate)[0], pair.counterparts[predicate]
        if arity == 1 or (position == 1 and lists.mirrored[predicate]):
            continue
        first, last = occurrences_at(target, lists.images[element], counterpart, position)
        for occurrence in range(*group_bounds(source, group)):
            if arity > 2:
                effort = _check_wide_fact(pair, lists, predicate, source.rows[occurrence])
            elif lists.images[source.partners[occurrence]] < 0:
                effort = _intersect(
                    lists, source.partners[occurrence], target.partners, first, last
                )
            else:
                continue
            if effort < 0:
                return effort
            work += effort
    return work


@inlined
def _intersect(lists: Candidates, element: int, allowed: Integers, first: int, last: int) -> int:
    """Narrow the element's candidates to those in the ascending `allowed[first:last]`."""
    stack, start = lists.stack, lists.marks[TOP] + RECORD_LENGTH
    if start + last - first >= len(stack):
        return NO_ROOM
    old, old_end = lists.bounds[element, 0], lists.bounds[element, 1]
    if old < 0:
        end = start
        for at in range(first, last):
            value = stack[natural(end)] = natural(item(allowed, at))
            end += contains(lists.domains, natural(element), value) & (lists.owners[value] < 0)
    elif old_end - old < last - first:
        end = _merge(stack, old, old_end, allowed, first, last, stack, start)
    else:
        end = _merge(allowed, first, last, stack, old, old_end, stack, start)
    replace(lists, element, start, end)
    return EMPTY if end == start else 20 + 3 * (last - first)


@inlined
def _merge(
    few: Integers,
    one: int,
    one_end: int,
    many: Integers,
    two: int,
    two_end: int,
    out: Integers,
    end: int,
) -> int:
    """Append to `out[:end]` what two ascending lists share, and return its new end."""
    has_room_for_vectors = two_end + LANES <= len(many)
    if two_end - two > 4 * LANES * (one_end - one) or not has_room_for_vectors:
        for at in range(one, one_end):
            value = out[natural(end)] = item(few, at)
            two = lower_bound(many, two, two_end, value)
            end += two < two_end and item(many, two) == value
        return end
    while one < one_end and two < two_end:
        block, width = load(many, two), min(LANES, two_end - two)
        members, greatest = (1 << width) - 1, item(many, two + width - 1)
        while one < one_end and item(few, one) <= greatest:
            value = out[natural(end)] = item(few, one)
            end += equal(block, value) & members != 0
            one += 1
        two += LANES
    return end


@outlined
def _check_wide_fact(pair: Pair, lists: Candidates, predicate: int, row: int) -> int:
    """Narrow each unassigned argument to its values in the target facts that fit the others."""
    target, images, stack = pair.target, lists.images, lists.stack
    arguments = pair.source.packed[row : row + layout(pair.source.packed, predicate)[0]]
    first, last, work = 0, len(target.rows), 0
    for position, element in enumerate(arguments):
        if images[element] >= 0:
            low, high = occurrences_at(
                target, images[element], pair.counterparts[predicate], position
            )
            first, last = (low, high) if high - low < last - first else (first, last)
    for position, element in enumerate(arguments):
        if images[element] >= 0:
            continue
        # The supports wait above the room that their intersection may take.
        start = end = lists.marks[TOP] + RECORD_LENGTH + last - first + 1
        if start + last - first >= len(stack):
            return NO_ROOM
        for occurrence in range(first, last):
            offered = target.packed[target.rows[occurrence] :]
            stack[end] = offered[position]
            end += _agrees(arguments, offered, images, position)
        effort = _intersect(lists, element, stack, start, _sort_distinct(stack, start, end))
        if effort < 0:
            return effort
        work += effort + 10 * (last - first)
    return work


@inlined
def _agrees(arguments: Integers, offered: Integers, images: Integers, open_position: int) -> bool:
    for position, element in enumerate(arguments):
        if images[element] >= 0 and offered[position] != images[element]:
            return False
        if (element == arguments[open_position]) != (offered[position] == offered[open_position]):
            return False
    return True


@routine
def _sort_distinct(items: Integers, start: int, end: int) -> int:
    """Sort `items[start:end]`, drop repeats, and return the new end."""
    if end - start > 1:
        items[start:end].sort()
    kept = min(start + 1, end)
    for at in range(kept, end):
        items[kept] = items[at]
        kept += items[at] != items[kept - 1]
    return kept
