"""Counting the ways to give distinct values to elements that no longer constrain each other.

This is a permanent, and hard in general. But domains that do not overlap multiply, equal ones
give a falling factorial, and what is left is usually small.
"""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import as_integers, domain_size
from matchembeds.jit import inlined, integers, kernel, outlined
from matchembeds.lanes import Words, lowest_bit, popcount
from matchembeds.search.outcome import Budget
from matchembeds.structure import Integers

_LARGEST_MIXED_GROUP = 8
_SUBSETS = 1 << _LARGEST_MIXED_GROUP
_BLOCK_WEIGHTS = np.array(
    [0] + [(-1) ** k * math.factorial(k) for k in range(_LARGEST_MIXED_GROUP)]
)


class Leaf(NamedTuple):
    elements: Integers  # the unassigned elements
    scratch: NDArray[np.int64]  # three numbers for each subset of a group


@kernel
def new_leaf(size: int) -> Leaf:
    return Leaf(integers(size), np.zeros(3 * _SUBSETS, np.int64))


@outlined
def count_injections(leaf: Leaf, count: int, domains: Words) -> int:
    """The count for the first `count` elements of the leaf, or -1 if it needs `count_exactly`."""
    elements, total, bound, first = leaf.elements, 1, 1.0, 0
    while first < count:
        last, all_equal = _gather_group(elements, first, count, domains)
        if all_equal:
            size = domain_size(domains, elements[first])
            for used in range(last - first):
                total *= max(0, size - used)
                bound *= max(0, size - used)
        elif last - first <= _LARGEST_MIXED_GROUP:
            total *= _count_by_partitions(elements[first:last], domains, leaf.scratch)
            for element in elements[first:last]:
                bound *= domain_size(domains, element)
        else:
            return -1
        first = last
    # Sums may have wrapped around on the way, which is harmless if the result itself fits.
    return total if bound < 2.0**62 else -1


@inlined
def _gather_group(elements: Integers, first: int, count: int, domains: Words) -> tuple[int, bool]:
    """Move up all that overlap with the first, directly or not. Return the end of that group."""
    head, last, all_equal = first, first + 1, True
    while head < last < count:
        for other in range(last, count):
            common = differences = 0
            for word in range(len(domains)):
                one, two = domains[word, elements[head]], domains[word, elements[other]]
                common |= one & two
                differences |= one ^ two
            if common:
                elements[last], elements[other] = elements[other], elements[last]
                last += 1
                all_equal &= differences == 0
        head = last if all_equal else head + 1
    return last, all_equal


@inlined
def _count_by_partitions(elements: Integers, domains: Words, scratch: NDArray[np.int64]) -> int:
    """Inclusion and exclusion over the blocks of elements that share a value (Möbius inversion)."""
    subsets = 1 << len(elements)
    shared, common, ways = scratch, scratch[_SUBSETS:], scratch[2 * _SUBSETS :]
    for subset in range(subsets):
        shared[subset] = 0
    common[0] = -1
    for word in range(len(domains)):
        for subset in range(1, subsets):
            element = elements[lowest_bit(subset)]
            common[subset] = common[subset & (subset - 1)] & domains[word, element]
            shared[subset] += popcount(common[subset])
    ways[0] = 1
    for subset in range(1, subsets):
        rest = companions = subset & (subset - 1)
        ways[subset] = 0
        while True:
            block = subset ^ rest | companions
            ways[subset] += _BLOCK_WEIGHTS[popcount(block)] * shared[block] * ways[subset ^ block]
            if companions == 0:
                break
            companions = (companions - 1) & rest
    return int(ways[subsets - 1])


def count_exactly(domains: Words, budget: Budget) -> int:
    """The count for all the columns of `domains`, in integers of any size.

    Elements with one domain form a class, and values wanted by the same classes form a region.
    Classes are placed in turn; a state is the number of free values in each region.
    """
    masks = Counter(as_integers(domains))
    classes = _order_classes(list(masks))
    regions = _regions(classes)
    names = list(regions)
    states = {tuple(regions.values()): 1}
    for mask in classes:
        wanted = [region for region, name in enumerate(names) if name & 1]
        for _ in range(masks[mask]):
            states = _place_one(states, wanted, budget)
        names, states = _merge_regions([name >> 1 for name in names], states)
    return sum(states.values())


def _order_classes(masks: list[int]) -> list[int]:
    """Take next the class that touches the fewest new values, which keeps the states few."""
    ordered, touched = [], 0
    while masks:
        ordered.append(
            min(masks, key=lambda mask: (not mask & touched, (mask & ~touched).bit_count()))
        )
        masks.remove(ordered[-1])
        touched |= ordered[-1]
    return ordered


def _regions(classes: list[int]) -> dict[int, int]:
    """The size of each region, named by the bitset of the classes that want it."""
    regions = {0: (1 << max(classes, default=0).bit_length()) - 1}
    for number, mask in enumerate(classes):
        regions = {
            name | inside << number: part
            for name, values in regions.items()
            for inside, part in enumerate((values & ~mask, values & mask))
            if part
        }
    return {name: values.bit_count() for name, values in regions.items()}


States = dict[tuple[int, ...], int]
_MAX_STATES = 20_000_000


def _place_one(states: States, wanted: list[int], budget: Budget) -> States:
    placed: States = {}
    for number, (free, ways) in enumerate(states.items()):
        if number % 1024 == 0:
            budget.check()
            if len(placed) * (10 + len(free)) > 10 * _MAX_STATES:
                raise MemoryError("the elements' candidates overlap in too many ways to count")
        for region in wanted:
            if free[region]:
                after = (*free[:region], free[region] - 1, *free[region + 1 :])
                placed[after] = placed.get(after, 0) + ways * free[region]
    return placed


def _merge_regions(names: list[int], states: States) -> tuple[list[int], States]:
    """Join the regions that the remaining classes cannot tell apart, and drop unwanted ones."""
    parts: dict[int, list[int]] = {}
    for region, name in enumerate(names):
        if name:
            parts.setdefault(name, []).append(region)
    merged: States = {}
    for free, ways in states.items():
        joined = tuple(sum(free[region] for region in part) for part in parts.values())
        merged[joined] = merged.get(joined, 0) + ways
    return list(parts), merged
