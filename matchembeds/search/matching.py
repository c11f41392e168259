"""A matching of source elements to values in their domains, repaired as the domains shrink.

By Hall's theorem, when none covers every element, some k elements compete for fewer than k values.
"""

from typing import NamedTuple

import numpy as np

from matchembeds.domains import bit, contains, words_for
from matchembeds.jit import inlined, integers, outlined, routine, undefined, words
from matchembeds.lanes import LANES, Words, lowest_bit
from matchembeds.structure import Integers


class Matching(NamedTuple):
    images: Integers  # by element: its value, or -1
    owners: Integers  # by value: its element; meaningful only where `taken`
    taken: Words  # the values that have an owner
    seen: Words  # the values that the search for an augmenting path has reached
    queue: Integers  # the elements that it has reached
    parents: Integers  # by element: the element that wants its value


@routine
def empty_matching(elements: int, values: int) -> Matching:
    return Matching(
        undefined(elements),
        integers(values),
        words(words_for(values)),
        words(words_for(values)),
        integers(elements),
        integers(elements),
    )


@outlined
def repair(matching: Matching, domains: Words, members: Words) -> int:
    """Match exactly the elements in the bitset `members`, and return 0.

    If that is impossible, return k: the first k in `matching.queue` compete for k - 1 values.
    """
    images = matching.images
    for element, value in enumerate(images):
        if value >= 0 and not (
            members[element >> 5] & bit(element) and contains(domains, element, value)
        ):
            images[element] = -1
            matching.taken[value >> 5] &= ~bit(value)
    for element in range(len(images)):
        if images[element] < 0 and members[element >> 5] & bit(element):
            competitors = _augment(matching, domains, element)
            if competitors:
                return competitors
    return 0


@inlined
def _augment(matching: Matching, domains: Words, root: int) -> int:
    """Match one more element by a breadth-first search, or count the elements that it reached."""
    matching.queue[0], head, tail = root, 0, 1
    while head < tail:
        element = matching.queue[head]
        for word in range(len(domains)):
            free = domains[word, element] & ~np.int64(matching.taken[word])
            if free:
                _shift(matching, element, word * LANES + lowest_bit(free), root)
                return 0
        for word in range(len(domains)):
            seen = np.int64(matching.seen[word]) if head else 0
            matching.seen[word] = seen | domains[word, element]
            bits = domains[word, element] & ~seen
            while bits:
                owner = matching.owners[word * LANES + lowest_bit(bits)]
                matching.queue[tail], matching.parents[owner] = owner, element
                tail += 1
                bits &= bits - 1
        head += 1
    return tail


@inlined
def _shift(matching: Matching, element: int, value: int, root: int) -> None:
    """Give the element a free value, and pass values back along the path to the root."""
    matching.taken[value >> 5] |= bit(value)
    while True:
        matching.owners[value] = element
        matching.images[element], value = value, matching.images[element]
        if element == root:
            return
        element = matching.parents[element]
