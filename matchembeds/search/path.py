"""The branch that a depth-first search is on. It is all that Python needs to see of one."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.jit import hot_kernel, inlined, integers, routine, table
from matchembeds.lanes import LANES, natural
from matchembeds.structure import Integers

# The columns of `levels`: choices tried, choices in all (-1 on arrival), the place of the first
# to try, and how many symmetric choices the current one stands for.
CURSOR, WIDTH, OFFSET, FACTOR = range(4)
# The entries of `counters`. `TALLY` is the number of embeddings counted or listed in this slice.
# `RANDOM` is the state of the generator in a dive, and otherwise 0. The higher its `GREED`, the
# more a dive favours early choices; at 1 it favours none.
DEPTH, NODES, WORK, TALLY, RANDOM, GREED = range(6)
# What a search is for.
DECIDE, COUNT, LIST = range(3)

type Counters = NDArray[np.int64]


class Path(NamedTuple):
    elements: Integers  # by depth
    values: Integers  # by depth
    levels: Integers  # by depth
    counters: Counters
    failures: Integers  # by element: how often a dive has failed on it, lately
    source_symmetries: Integers  # see `orbits`; no rows when none are used
    target_symmetries: Integers
    like_elements: Integers  # scratch
    like_values: Integers  # scratch


@routine
def new_path(
    size: int, values: int, source_symmetries: Integers, target_symmetries: Integers
) -> Path:
    levels = table(size + 1, 4)
    for depth in range(size + 1):
        levels[depth, FACTOR] = 1
    return Path(
        integers(size + 1),
        integers(size + 1),
        levels,
        np.zeros(6, np.int64),
        integers(size + LANES),
        source_symmetries,
        target_symmetries,
        integers(size + 1),
        integers(values if len(target_symmetries) else 1),
    )


@inlined
def random_below(counters: Counters, bound: int) -> int:
    """A random number, from the linear congruential generator in `counters[RANDOM]`."""
    counters[RANDOM] = counters[RANDOM] * 6364136223846793005 + 1442695040888963406 | 1
    return int((counters[RANDOM] >> 33 & 0x7FFFFFFF) * bound >> 31)


@inlined
def branch(path: Path, depth: int, element: int, width: int) -> None:
    """Start on an element's choices. A dive starts at a random one, more often an early one."""
    path.elements[depth], path.levels[depth, CURSOR], path.levels[depth, WIDTH] = element, 0, width
    if path.counters[RANDOM]:
        offset = width - 1
        for _ in range(path.counters[GREED]):
            offset = random_below(path.counters, 1 + offset)
        path.levels[depth, OFFSET] = max(0, offset)


@inlined
def next_choice(path: Path, depth: int) -> int:
    """The place, in its list, of the choice at the cursor."""
    place = path.levels[depth, CURSOR] + path.levels[depth, OFFSET]
    return int(natural(place - path.levels[depth, WIDTH] * (place >= path.levels[depth, WIDTH])))


@inlined
def blame(path: Path, element: int) -> None:
    """Make later dives branch on this element sooner (Boussemart and others, 2004)."""
    if path.counters[RANDOM]:  # a needless store would stall the next load of the whole vector
        path.failures[element] += 1


def prefer(path: Path, element: int) -> None:
    """Make a search that has not begun branch on this element first."""
    path.failures[:] = 0
    path.failures[element] = 1 << 20


@inlined
def close(path: Path) -> None:
    """Leave the current node's remaining choices untried."""
    depth = path.counters[DEPTH]
    path.levels[depth, CURSOR] = path.levels[depth, WIDTH]


@inlined
def tally(path: Path, count: int) -> bool:
    """Add a leaf's count, times the copies that its branch stands for, unless that may overflow."""
    exact, estimate = count, float(count)
    for depth in range(path.counters[DEPTH]):
        exact *= path.levels[depth, FACTOR]
        estimate *= path.levels[depth, FACTOR]
    if count < 0 or not estimate + path.counters[TALLY] < 2.0**62:
        return False
    path.counters[TALLY] += exact
    return True


def copies(path: Path) -> int:
    """How many symmetric branches the current one stands for."""
    return math.prod(path.levels[: path.counters[DEPTH], FACTOR].tolist())


@hot_kernel
def share_left(path: Path) -> float:
    """The share of the whole tree still to search, if siblings are alike (Knuth, 1975)."""
    left, share, depth = 0.0, 1.0, path.counters[DEPTH]
    for level in range(depth + 1):
        width = path.levels[level, WIDTH]
        if width <= 0:
            return left + share
        share /= width
        left += share * (width - path.levels[level, CURSOR])
    return left  # no choice is under way at the last level


def shallowest_untried(path: Path) -> int | None:
    """The least depth, above the current one, that has choices left."""
    levels = path.levels[: path.counters[DEPTH]]
    open_depths = np.flatnonzero(levels[:, CURSOR] < levels[:, WIDTH])
    return int(open_depths[0]) if len(open_depths) else None
