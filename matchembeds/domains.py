"""Domains: for each source element, the set of target elements that it may still map to.

They are stored as `domains[word, element]`, with the elements padded to whole vectors, so that
one vector instruction narrows the same word of 32 domains.
"""

import numpy as np
from numpy.typing import NDArray

from matchembeds.jit import inlined, routine, words
from matchembeds.lanes import LANES, Words, load, lowest_bit, popcount, store
from matchembeds.structure import Integers

MAX_DOMAIN_BITS = 1 << 32


@inlined
def words_for(bits: int) -> int:
    return max(1, (bits + LANES - 1) // LANES)


@routine
def empty_domains(elements: int, values: int) -> Words:
    height, width = words_for(values), words_for(elements) * LANES
    return words(height * width).reshape((height, width))


@inlined
def bit(position: int) -> int:
    """The mask of a position within its word."""
    return 1 << (position & 31)


@routine
def everyone(elements: int) -> Words:
    """The bitset of all the elements."""
    members = words(words_for(elements))
    for element in range(elements):
        members[element >> 5] |= bit(element)
    return members


@inlined
def copy_domains(original: Words, copy: Words) -> None:
    for offset in range(0, original.size, LANES):
        store(copy, offset, load(original, offset))


@inlined
def contains(domains: Words, element: int, value: int) -> bool:
    return bool(domains[value >> 5, element] & bit(value))


@inlined
def add(domains: Words, element: int, value: int) -> None:
    domains[value >> 5, element] |= bit(value)


@inlined
def discard(domains: Words, element: int, value: int) -> None:
    domains[value >> 5, element] &= ~bit(value)


@inlined
def domain_size(domains: Words, element: int) -> int:
    size = 0
    for word in range(len(domains)):
        size += popcount(domains[word, element])
    return size


@inlined
def next_value(domains: Words, element: int, least: int) -> int:
    """The first value of the domain that is `least` or more, or -1."""
    mask = -bit(least)
    for word in range(least >> 5, len(domains)):
        if domains[word, element] & mask:
            return int(word * LANES + lowest_bit(domains[word, element] & mask))
        mask = -1
    return -1


@inlined
def list_domain(domains: Words, element: int, values: Integers | Words) -> int:
    """Write the domain to `values` in ascending order, and return its size."""
    size = 0
    for word in range(len(domains)):
        bits = np.int64(domains[word, element])
        while bits:
            values[size] = word * LANES + lowest_bit(bits)
            size += 1
            bits &= bits - 1
    return size


def as_integers(domains: Words) -> list[int]:
    """Each column of `domains` as the bits of one integer."""
    return [int.from_bytes(column.tobytes(), "little") for column in domains.T.astype("<u4")]


def unpack(domains: Words, values: int) -> NDArray[np.bool_]:
    """The domains as a table of truth values, with a row for each column of `domains`."""
    octets = np.ascontiguousarray(domains.T, "<u4").view(np.uint8)
    return np.unpackbits(octets, axis=1, count=values, bitorder="little").view(np.bool_)
