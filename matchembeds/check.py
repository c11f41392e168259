"""The independent checker that every embedding passes through. It shares no code with a solver."""

from collections.abc import Sequence

import numpy as np

from matchembeds.jit import hot_kernel, inlined
from matchembeds.problem import align
from matchembeds.structure import PREDICATES, SIZE, Integers, Structure

_FIRST = np.zeros(1, np.int32)  # a row of one argument: the first element


def is_embedding(
    source: Structure, target: Structure, images: Sequence[int], induced: bool = False
) -> bool:
    """Whether sending source position k to target position `images[k]` is an embedding."""
    if not len(source.elements) == len(images) == len(set(images)):
        return False
    counterparts = align(source.vocabulary, target.vocabulary)
    mapped = np.array(images, np.int32)
    if not _keeps_facts(source.packed, target.packed, counterparts, mapped):
        return False
    # The facts are kept and the map is injective, so equal counts mean that none was added.
    return not induced or _facts_within(target.packed, mapped) == source.fact_count


def load_checker() -> None:
    """Compile the kernels, or read them from the cache, so that no run is charged for it."""
    empty = Structure()
    is_embedding(empty, empty, [], induced=True)


@hot_kernel
def _keeps_facts(
    source: Integers, target: Integers, counterparts: Integers, images: Integers
) -> bool:
    for image in images:
        if not 0 <= image < target[SIZE]:
            return False
    for predicate, counterpart in enumerate(counterparts):
        if counterpart < 0:
            return False
        arity, count, start = _header(source, predicate)
        for fact in range(count):
            row = source[start + fact * arity : start + (fact + 1) * arity]
            if not _search(target, counterpart, row, images)[1]:
                return False
    return True


@hot_kernel
def _facts_within(target: Integers, images: Integers) -> int:
    """The number of facts whose arguments are all among the `images`."""
    total = 0
    for predicate in range(target[PREDICATES]):
        arity, count, start = _header(target, predicate)
        total += arity == 0
        for place, image in enumerate(images[: len(images) if arity else 0]):
            fact = _search(target, predicate, _FIRST, images[place:])[0]
            while fact < count and target[start + fact * arity] == image:
                total += _all_among(target[start + fact * arity :][:arity], images)
                fact += 1
    return total


@inlined
def _header(packed: Integers, predicate: int) -> tuple[int, int, int]:
    return packed[2 + 3 * predicate], packed[3 + 3 * predicate], packed[4 + 3 * predicate]


@inlined
def _all_among(row: Integers, images: Integers) -> bool:
    matches = 0
    for element in row:
        for image in images:
            matches += element == image
    return matches == len(row)


@inlined
def _search(target: Integers, predicate: int, row: Integers, images: Integers) -> tuple[int, bool]:
    """The first fact that starts with the row's image, or would follow it; and which of the two."""
    arity, high, start = _header(target, predicate)
    low, found = 0, False
    while low < high:
        middle, difference = (low + high) // 2, 0
        for position, element in enumerate(row):
            difference = target[start + middle * arity + position] - images[element]
            if difference:
                break
        found |= difference == 0
        if difference < 0:
            low = middle + 1
        else:
            high = middle
    return low, found
