"""An index of a structure's facts by element, in memory linear in the facts.

An *occurrence* is one argument of one fact, and its *slot* is the predicate and the position. An
element's occurrences are grouped by slot, so the sizes of its groups are its signature.
"""

from typing import NamedTuple

import numpy as np

from matchembeds.jit import inlined, integers, kernel, words
from matchembeds.lanes import Words
from matchembeds.structure import MAX_ARITY, PREDICATES, SIZE, Integers, Structure

BITMAP_BITS_PER_FACT = 128


class FactIndex(NamedTuple):
    packed: Integers
    first_group: Integers  # by element, with one more at the end
    slots: Integers  # by group, ascending within an element
    first_occurrence: Integers  # by group, with one more at the end
    rows: Integers  # by occurrence: where its fact starts in `packed`, ascending within a group
    partners: Integers  # by occurrence: the fact's next argument, cyclically
    bitmaps: Words  # by predicate, where its bitmap of all tuples starts here, or 0; the bitmaps


class Pair(NamedTuple):
    """An instance as kernels see it."""

    source: FactIndex
    target: FactIndex
    counterparts: Integers  # each source predicate's number in the target
    induced: bool


def index_of(structure: Structure) -> FactIndex:
    """The structure's index, built once and kept with it."""
    return structure.derived(_build_index)


def degrees(index: FactIndex) -> Integers:
    """The `degree` of every element."""
    return np.diff(index.first_occurrence[index.first_group])


def _build_index(structure: Structure) -> FactIndex:
    return index_facts(structure.packed)


@inlined
def layout(packed: Integers, predicate: int) -> tuple[int, int, int]:
    """A predicate's arity, its number of facts, and where the first starts."""
    at = 2 + 3 * predicate
    return packed[at], packed[at + 1], packed[at + 2]


@inlined
def relational_arguments(packed: Integers) -> int:
    """The number of arguments in facts of arity 2 or more. It is 0 for a monadic structure."""
    total = 0
    for predicate in range(packed[PREDICATES]):
        arity, count, _ = layout(packed, predicate)
        total += arity * count * (arity > 1)
    return total


@inlined
def split_slot(slot: int) -> tuple[int, int]:
    """The predicate and the position."""
    return slot // MAX_ARITY, slot % MAX_ARITY


@kernel
def index_facts(packed: Integers) -> FactIndex:
    size = packed[SIZE]
    first_group, cursor, last_slot = integers(size + 1), integers(size + 1), integers(size)
    for predicate in range(packed[PREDICATES]):
        arity, count, start = layout(packed, predicate)
        for position in range(arity):
            slot = predicate * MAX_ARITY + position + 1
            for fact in range(count):
                element = np.uint32(packed[np.uint32(start + fact * arity + position)])
                cursor[element + 1] += 1
                if last_slot[element] != slot:
                    last_slot[element] = slot
                    first_group[element + 1] += 1
    for earlier in range(size):
        cursor[earlier + 1] += cursor[earlier]
        first_group[earlier + 1] += first_group[earlier]
    groups, occurrences = first_group[size], cursor[size]
    bitmap_words = 0
    for predicate in range(packed[PREDICATES]):
        bitmap_words += _bitmap_words(packed, predicate)
    index = FactIndex(
        packed,
        first_group,
        integers(groups),
        integers(groups + 1),
        integers(occurrences),
        integers(occurrences),
        words(packed[PREDICATES] + bitmap_words),
    )
    index.first_occurrence[groups] = occurrences
    _place_occurrences(index, cursor, last_slot, integers(size))
    _fill_bitmaps(index)
    return index


@inlined
def _place_occurrences(
    index: FactIndex, cursor: Integers, last_slot: Integers, groups_made: Integers
) -> None:
    packed = index.packed
    for predicate in range(packed[PREDICATES]):
        arity, count, start = layout(packed, predicate)
        for position in range(arity):
            slot, following = predicate * MAX_ARITY + position, (position + 1) % arity
            for fact in range(count):
                row = start + fact * arity
                element = np.uint32(packed[np.uint32(row + position)])
                at = np.uint32(cursor[element])
                cursor[element] += 1
                index.rows[at], index.partners[at] = row, packed[np.uint32(row + following)]
                if last_slot[element] != ~slot:
                    last_slot[element] = ~slot
                    group = index.first_group[element] + groups_made[element]
                    groups_made[element] += 1
                    index.slots[group], index.first_occurrence[group] = slot, at


@inlined
def _bitmap_words(packed: Integers, predicate: int) -> int:
    """A predicate has a bitmap when that is no larger than a few copies of its facts."""
    arity, count, _ = layout(packed, predicate)
    tuples = 1.0
    for _ in range(arity):
        tuples *= packed[SIZE]
    return int(tuples) // 32 + 1 if tuples <= min(BITMAP_BITS_PER_FACT * count, 2**31) else 0


@inlined
def _fill_bitmaps(index: FactIndex) -> None:
    packed = index.packed
    bitmap = packed[PREDICATES]
    for predicate in range(packed[PREDICATES]):
        length = _bitmap_words(packed, predicate)
        if length:
            index.bitmaps[predicate] = bitmap
            arity, count, start = layout(packed, predicate)
            for fact in range(count):
                key = 0
                for at in range(start + fact * arity, start + (fact + 1) * arity):
                    key = key * packed[SIZE] + packed[np.uint32(at)]
                index.bitmaps[np.uint32(bitmap + (key >> 5))] |= 1 << (key & 31)
            bitmap += length


@inlined
def groups_of(index: FactIndex, element: int) -> range:
    return range(index.first_group[element], index.first_group[element + 1])


@inlined
def group_bounds(index: FactIndex, group: int) -> tuple[int, int]:
    """Where a group's occurrences start and end."""
    return index.first_occurrence[group], index.first_occurrence[group + 1]


@inlined
def occurrences_of(index: FactIndex, element: int) -> range:
    first, last = index.first_group[element], index.first_group[element + 1]
    return range(index.first_occurrence[first], index.first_occurrence[last])


@inlined
def degree(index: FactIndex, element: int) -> int:
    return len(occurrences_of(index, element))


@inlined
def lower_bound(items: Integers, low: int, high: int, wanted: int) -> int:
    """The first place in the ascending `items[low:high]` that holds `wanted` or more."""
    while low < high:
        middle = (low + high) >> 1
        if items[np.uint32(middle)] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def occurrences_at(
    index: FactIndex, element: int, predicate: int, position: int
) -> tuple[int, int]:
    """Where the element's occurrences in one slot start and end."""
    slot, last = predicate * MAX_ARITY + position, index.first_group[element + 1]
    group = lower_bound(index.slots, index.first_group[element], last, slot)
    if group < last and index.slots[group] == slot:
        return group_bounds(index, group)
    return 0, 0


@inlined
def holds(
    index: FactIndex, predicate: int, arguments: Integers, row: int, images: Integers
) -> bool:
    """Whether the predicate holds of the images of the arguments that start at `row`."""
    packed = index.packed
    arity = layout(packed, predicate)[0]
    if index.bitmaps[predicate]:
        key = 0
        for position in range(arity):
            key = key * packed[SIZE] + images[arguments[row + position]]
        return bool(index.bitmaps[index.bitmaps[predicate] + (key >> 5)] >> (key & 31) & 1)
    low, high = occurrences_at(index, images[arguments[row]], predicate, 0)
    while low < high:
        middle, difference = (low + high) >> 1, 0
        for position in range(1, arity):
            difference = packed[index.rows[middle] + position] - images[arguments[row + position]]
            if difference:
                break
        if difference == 0:
            return True
        if difference < 0:
            low = middle + 1
        else:
            high = middle
    return False


@inlined
def keeps_facts_on(pair: Pair, element: int, images: Integers) -> bool:
    """Whether the total map `images` sends each fact on the element to a fact of the target."""
    source, target = pair.source, pair.target
    for group in groups_of(source, element):
        predicate = pair.counterparts[split_slot(source.slots[group])[0]]
        for occurrence in range(*group_bounds(source, group)):
            if not holds(target, predicate, source.packed, source.rows[occurrence], images):
                return False
    return True


@inlined
def occurrences_within(index: FactIndex, element: int, marks: Integers) -> int:
    """How often the element occurs in facts whose arguments all have a mark of 0 or more."""
    count = 0
    for group in groups_of(index, element):
        arity = layout(index.packed, split_slot(index.slots[group])[0])[0]
        for occurrence in range(*group_bounds(index, group)):
            sign = 0
            for position in range(arity):
                sign |= marks[index.packed[index.rows[occurrence] + position]]
            count += sign >= 0
    return count


@inlined
def adds_no_fact(pair: Pair, element: int, images: Integers, owners: Integers) -> bool:
    """Whether a partial embedding, induced before it took in the element, still is.

    `owners` is the inverse of `images`, and both hold -1 where they are undefined.
    """
    kept = occurrences_within(pair.source, element, images)
    return kept == occurrences_within(pair.target, images[element], owners)
