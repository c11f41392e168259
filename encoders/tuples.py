"""Array operations on sets of tuples.

Tuples are the columns of an array with a row for each position, so that every operation runs over
contiguous memory.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Indices = NDArray[np.integer[Any]]
type Tuples = NDArray[np.integer[Any]]


def select(tuples: Tuples, kept: NDArray[np.bool_]) -> Tuples:
    return tuples.compress(kept, axis=1)


def without_repeats(tuples: Tuples) -> Tuples:
    """The tuples of distinct elements, the only ones that an injective map can produce."""
    distinct = np.ones(tuples.shape[1], np.bool_)
    for one, other in combinations(tuples, 2):
        distinct &= one != other
    return select(tuples, distinct)


def within(tuples: Tuples, domains: NDArray[np.bool_]) -> Tuples:
    """The tuples whose element at each position lies in that position's domain."""
    inside = np.ones(tuples.shape[1], np.bool_)
    for elements, domain in zip(tuples, domains, strict=True):
        inside &= domain.take(elements)
    return select(tuples, inside)


def project(tuples: Tuples, pattern: Sequence[int]) -> Tuples:
    """The images of (x0, x1, ...) under which the fact (x[pattern[0]], ...) is among `tuples`."""
    firsts = [pattern.index(variable) for variable in range(max(pattern) + 1)]
    matching = (tuples[firsts][list(pattern)] == tuples).all(axis=0)
    return without_repeats(select(tuples[firsts], matching))


def is_symmetric(arcs: Tuples) -> bool:
    """Whether these distinct pairs include the reverse of each."""
    return bool(union([arcs, arcs[::-1]])[0].shape == arcs.shape)


def rank_prefixes(tuples: Tuples) -> list[Indices]:
    """For each length from 1 up, the lexicographic rank of each tuple's prefix of that length."""
    base = int(tuples.max(initial=0)) + 1
    levels: list[Indices] = [np.zeros(tuples.shape[1], np.intp)]
    for elements in tuples:
        levels.append(_rank(levels[-1] * base + elements))
    return levels[1:]


def representatives(ranks: Indices) -> Indices:
    """For each rank in turn, a place where it occurs."""
    places = np.empty(ranks.max(initial=-1) + 1, np.intp)
    places[ranks] = np.arange(len(ranks))
    return places


def union(sets: Sequence[Tuples]) -> tuple[Tuples, list[Indices]]:
    """The distinct tuples of all the sets in order, and where each set's tuples are among them."""
    joined = np.concatenate(sets, axis=1)
    ranks = rank_prefixes(joined)[-1]
    ends = np.cumsum([tuples.shape[1] for tuples in sets])
    return joined.take(representatives(ranks), axis=1), np.split(ranks, ends[:-1])


def group_by(keys: Indices, values: Indices, count: int) -> list[Indices]:
    """For each key below `count`, its values in their order."""
    order = keys.astype(np.min_scalar_type(count)).argsort(kind="stable")  # radix sort, if narrow
    return np.split(values.take(order), np.bincount(keys, minlength=count).cumsum()[:-1])


def _rank(keys: Indices) -> Indices:
    bound = int(keys.max(initial=0)) + 1
    if bound > 8 * len(keys) + 1024:
        return np.unique(keys, return_inverse=True)[1]
    # Dense keys need no sort.
    present = np.zeros(bound, np.bool_)
    present[keys] = True
    ranks: Indices = present.cumsum() - 1
    return ranks.take(keys)
