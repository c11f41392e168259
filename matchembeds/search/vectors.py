"""Carrying out a plan of elimination, on sparse vectors.

Weights are floats, which add and multiply whole numbers exactly below 2^53. None is negative, so
a weight that was rounded can only lead to a result that is past that bound too.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.jit import hot_kernel, inlined
from matchembeds.lanes import item, natural
from matchembeds.search.elimination import FIX, PASS, Plan, Step
from matchembeds.search.network import Network
from matchembeds.structure import Integers

EXACT_BELOW = 2**53

_OPERATION, _MADE, _KEPT, _SENT, _PARTNER, _OUTWARD, _INWARD = range(len(Step._fields))
_STEP_WORK, _VALUE_WORK = 20, 8


class Vectors(NamedTuple):
    steps: Integers
    cursors: Integers  # by `FIX` step: how many values it has tried; last, the next step
    weights: NDArray[np.float64]  # by vector and value
    supports: Integers  # by vector: the values whose weight is not 0
    sizes: Integers  # by vector: the length of its support
    starts: Integers  # by link and value: where its neighbours are
    neighbours: Integers


def new_vectors(network: Network, plan: Plan) -> Vectors:
    shape, adjacencies = (plan.vectors, network.values + 1), map(network.adjacency, plan.links)
    starts, neighbours = np.empty((len(plan.links), shape[1]), np.int32), np.empty(0, np.int32)
    for link, adjacency in enumerate(adjacencies):
        starts[link] = adjacency.starts + len(neighbours)
        neighbours = np.append(neighbours, adjacency.neighbours)
    vectors = Vectors(
        np.array(plan.steps, np.int32).reshape(-1, len(Step._fields)),
        np.zeros(len(plan.steps) + 1, np.int32),
        np.zeros(shape),
        np.empty(shape, np.int32),
        np.zeros(plan.vectors, np.int32),
        starts,
        neighbours,
    )
    for vector, members in enumerate(map(network.members, plan.domains)):
        vectors.weights[vector, members] = 1
        vectors.supports[vector, : len(members)], vectors.sizes[vector] = members, len(members)
    return vectors


@hot_kernel
def advance_vectors(vectors: Vectors, allowed: int) -> int:
    """Take steps until the work runs out. Return the work done, which is 0 after the last step."""
    steps, at, work = vectors.steps, vectors.cursors[-1], 0
    while at < len(steps) and work < allowed:
        step = steps[natural(at)]
        work += _STEP_WORK
        if step[_OPERATION] == PASS:
            _clear(vectors, step[_MADE])
            # Gathering costs less for each value than scattering.
            if vectors.sizes[step[_KEPT]] <= 2 * vectors.sizes[step[_SENT]]:
                work += _gather(vectors, step)
            else:
                work += _scatter(vectors, step)
            at += 1
        elif step[_OPERATION] == FIX:
            at = at + 1 if _fix_next(vectors, at) else step[_PARTNER] + 1
        else:
            _tally(vectors, step)
            at = step[_PARTNER]
    vectors.cursors[-1] = at
    return work


@inlined
def _clear(vectors: Vectors, vector: int) -> None:
    weights = vectors.weights[vector]
    for value in vectors.supports[vector, : vectors.sizes[vector]]:
        weights[natural(value)] = 0
    vectors.sizes[vector] = 0


@inlined
def _append(vectors: Vectors, vector: int, value: int, weight: float) -> None:
    vectors.weights[natural(vector), natural(value)] = weight
    vectors.supports[natural(vector), natural(vectors.sizes[natural(vector)])] = value
    vectors.sizes[natural(vector)] += weight != 0


@inlined
def _gather(vectors: Vectors, step: Integers) -> int:
    """`PASS`, going through the values of `kept`. Return the work."""
    kept, sent = vectors.weights[step[_KEPT]], vectors.weights[step[_SENT]]
    starts, made, work = vectors.starts[step[_INWARD]], step[_MADE], 0
    for value in vectors.supports[step[_KEPT], : vectors.sizes[step[_KEPT]]]:
        first, last, total = item(starts, value), item(starts, value + 1), 0.0
        for at in range(first, last):
            total += item(sent, item(vectors.neighbours, at))
        _append(vectors, made, value, total * item(kept, value))
        work += _VALUE_WORK + last - first
    return work


@inlined
def _scatter(vectors: Vectors, step: Integers) -> int:
    """`PASS`, going through the values of `sent`. Return the work."""
    kept, sent = vectors.weights[step[_KEPT]], vectors.weights[step[_SENT]]
    starts, made, work = vectors.starts[step[_OUTWARD]], step[_MADE], 0
    sums, reached, count = vectors.weights[made], vectors.supports[made], 0
    for value in vectors.supports[step[_SENT], : vectors.sizes[step[_SENT]]]:
        first, last, weight = item(starts, value), item(starts, value + 1), item(sent, value)
        for at in range(first, last):
            neighbour = reached[natural(count)] = natural(item(vectors.neighbours, at))
            count += sums[neighbour] == 0
            sums[neighbour] += weight
        work += _VALUE_WORK + 2 * (last - first)
    for value in reached[:count]:
        _append(vectors, made, value, item(sums, value) * item(kept, value))
    return work + 2 * count


@inlined
def _fix_next(vectors: Vectors, at: int) -> bool:
    """Say whether there was a next value."""
    step, cursor = vectors.steps[at], vectors.cursors[at]
    if cursor == 0:
        _clear(vectors, vectors.steps[step[_PARTNER], _MADE])
    if cursor == vectors.sizes[step[_KEPT]]:
        vectors.cursors[at] = 0
        return False
    _clear(vectors, step[_MADE])
    _append(vectors, step[_MADE], vectors.supports[step[_KEPT], cursor], 1.0)
    vectors.cursors[at] = cursor + 1
    return True


@inlined
def _tally(vectors: Vectors, step: Integers) -> None:
    sent, total = vectors.weights[step[_SENT]], 0.0
    for value in vectors.supports[step[_SENT], : vectors.sizes[step[_SENT]]]:
        total += item(sent, value)
    fixed = vectors.supports[step[_KEPT], vectors.cursors[step[_PARTNER]] - 1]
    _append(vectors, step[_MADE], fixed, total * vectors.weights[step[_KEPT], fixed])
