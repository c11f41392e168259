"""Tabu search: move one element at a time so as to break as few facts as possible.

It often finds embeddings that tree search would need years for, and can never show that there
is none. Two elements may share a value at a cost, so a swap is just two moves.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import contains
from matchembeds.facts import degrees
from matchembeds.jit import hot_kernel, inlined, integers, kernel, table, unset_words
from matchembeds.lanes import (
    LANES,
    equal,
    filled,
    item,
    keep_rolled,
    least,
    load,
    lowest_bit,
    minimum,
    natural,
    store,
    where,
)
from matchembeds.search.model import Model
from matchembeds.search.path import NODES, RANDOM, random_below
from matchembeds.structure import Integers

_BROKEN, _CROWDED = 2, 3  # the cost of a broken fact, and of sharing a value with another element
_FORBIDDEN = 8192  # added to the cost of a value outside the domain, and of one that is tabu
_MAX_DEGREE = 2048  # with more facts on an element, a cost could pass for forbidden
_LONGEST_TENURE = 4
_STEPS_PER_WALK = 12  # one step in so many moves a random element in conflict, not the best
_CALENDAR = 16  # more than can ever be waiting
FEWEST_IN_CONFLICT = RANDOM + 1  # an entry of `counters`, beside `NODES` and `RANDOM`


class Tabu(NamedTuple):
    images: Integers  # by element: its value now
    costs: NDArray[
        np.int16
    ]  # by element and value: the cost of the facts that the move would break
    crowds: NDArray[np.int16]  # by value: the cost of the elements already there
    change: NDArray[np.int16]  # scratch, by value: what a move adds to its neighbours' costs
    calendar: Integers  # by step, cyclically: the element and value to release, or -1
    in_conflict: Integers  # scratch: the elements in conflict
    counters: NDArray[np.int64]


def suits_tabu(model: Model) -> bool:
    most_facts = int(degrees(model.pair.source).max(initial=0))
    if model.pair.induced:  # absent facts count too
        sheets, size, _, relations = model.tables.source.shape
        most_facts = sheets * size * relations
    return not model.has_lookups and most_facts <= _MAX_DEGREE


@kernel
def new_tabu(model: Model, seed: int) -> Tabu:
    """Place the elements one by one, each where it breaks the fewest facts."""
    size, width = model.tables.source.shape[1], len(model.domains) * LANES
    rows = unset_words((size + 2) * width // 2).view(np.int16).reshape((size + 2, width))
    costs = rows[:size]
    tabu = Tabu(
        integers(size),
        costs,
        rows[size],
        rows[size + 1],
        table(_CALENDAR, 2),
        integers(model.domains.shape[1]),
        np.zeros(FEWEST_IN_CONFLICT + 1, np.int64),
    )
    tabu.counters[RANDOM], tabu.counters[FEWEST_IN_CONFLICT] = seed, size
    for element in range(size):
        for value in range(width):
            costs[element, value] = 0 if contains(model.domains, element, value) else _FORBIDDEN
    for first in range(0, width, LANES):
        store(tabu.crowds, first, 0)
    for step in range(_CALENDAR):
        tabu.calendar[step, 0] = -1
    for element in range(size):
        value = _choose_value(tabu, element)
        _move(model, tabu, element, -1, value, element)
    return tabu


@hot_kernel
def advance_tabu(model: Model, tabu: Tabu, work: int) -> bool:
    """Move until the work runs out, or `images` is an embedding."""
    size, height = len(tabu.images), len(model.domains)
    step_cost = 40 + size * (height + len(model.tables.source) * model.tables.source.shape[3]) // 2
    for _ in range(1 + work // step_cost):
        element, conflicted = _choose_element(tabu)
        tabu.counters[FEWEST_IN_CONFLICT] = min(tabu.counters[FEWEST_IN_CONFLICT], conflicted)
        if conflicted == 0:
            return True
        step = tabu.counters[NODES] = tabu.counters[NODES] + 1
        if element >= 0:
            old = tabu.images[element]
            value = _choose_value(tabu, element)
            _move(model, tabu, element, old, value, size)
            _schedule_release(
                tabu, element, old, step + 1 + random_below(tabu.counters, _LONGEST_TENURE)
            )
        released, value = tabu.calendar[step % _CALENDAR]
        if released >= 0:
            tabu.costs[released, value] -= _FORBIDDEN
            tabu.calendar[step % _CALENDAR, 0] = -1
    return False


@inlined
def _least_cost(tabu: Tabu, element: int) -> int:
    lowest = filled(tabu.costs, 4 * _FORBIDDEN - 1)
    for first in range(0, tabu.costs.shape[1], LANES):
        keep_rolled()
        lowest = minimum(lowest, load(tabu.costs, (element, first)) + load(tabu.crowds, first))
    return int(least(lowest))


@inlined
def _choose_element(tabu: Tabu) -> tuple[int, int]:
    """An element in conflict with the best move, or -1; and how many are in conflict."""
    conflicted = 0
    for element in range(len(tabu.images)):
        tabu.in_conflict[natural(conflicted)] = element
        conflicted += _current_cost(tabu, element) > 0
    best, first, last = 1 << 62, 0, conflicted
    if conflicted and random_below(tabu.counters, _STEPS_PER_WALK) == 0:
        first = random_below(tabu.counters, conflicted)
        last = first + 1
    for element in tabu.in_conflict[first:last]:
        cost = _least_cost(tabu, element)
        change = cost - _current_cost(tabu, element)
        key = change << 40 | random_below(tabu.counters, 1 << 16) << 24 | element
        best = min(best, key if cost < _FORBIDDEN else best)
    return -1 if best == 1 << 62 else best & 0xFFFFFF, conflicted


@inlined
def _current_cost(tabu: Tabu, element: int) -> int:
    """An element's own value is always tabu for it, and the element is part of the crowd there."""
    value = item(tabu.images, element)
    return int(
        item(tabu.costs, (element, value)) + item(tabu.crowds, value) - _FORBIDDEN - _CROWDED
    )


@inlined
def _choose_value(tabu: Tabu, element: int) -> int:
    """One of the element's cheapest values: the first from a random place, going round."""
    cost, width = _least_cost(tabu, element), tabu.costs.shape[1]
    start = random_below(tabu.counters, width)
    earliest = later = width
    for first in range(width - LANES, -1, -LANES):
        keep_rolled()
        ties = equal(load(tabu.costs, (element, first)) + load(tabu.crowds, first), cost)
        ahead = ties & -(1 << min(LANES, max(0, start - first)))
        earliest += (first + lowest_bit(ties) - earliest) * (ties != 0)
        later += (first + lowest_bit(ahead) - later) * (ahead != 0)
    return int(later if later < width else earliest)


@inlined
def _shift_costs(model: Model, tabu: Tabu, element: int, old: int, new: int, sheet: int) -> None:
    """Update the costs from one sheet of the tables. `old` is -1 for a first placement."""
    source, target = model.tables.source, model.tables.target
    target_sheet, zero = 1 + item(tabu.images, sheet - 1) if sheet else 0, filled(tabu.costs, 0)
    for relation in range(source.shape[3]):
        for block in range(source.shape[2]):
            others = np.int64(item(source, (sheet, element, block, relation)))
            for word in range(target.shape[2] if others else 0):
                keep_rolled()
                was_kept = item(target, (target_sheet, old, word, relation)) if old >= 0 else -1
                kept = item(target, (target_sheet, new, word, relation))
                change = where(was_kept, zero + _BROKEN, 0) - where(kept, zero + _BROKEN, 0)
                store(tabu.change, word * LANES, change)
            while others:
                row = (block * LANES + lowest_bit(others)) * len(tabu.change)
                for first in range(0, len(tabu.change), LANES):
                    keep_rolled()
                    store(
                        tabu.costs,
                        row + first,
                        load(tabu.costs, row + first) + load(tabu.change, first),
                    )
                others &= others - 1


@inlined
def _move(model: Model, tabu: Tabu, element: int, old: int, new: int, placed: int) -> None:
    """Move an element, when the first `placed` elements have a value."""
    for sheet in range(1 + placed if len(model.tables.source) > 1 else 1):
        _shift_costs(model, tabu, element, old, new, sheet)
    tabu.images[element] = new
    tabu.costs[element, new] += _FORBIDDEN
    tabu.crowds[new] += _CROWDED
    if old >= 0:
        tabu.crowds[old] -= _CROWDED


@inlined
def _schedule_release(tabu: Tabu, element: int, value: int, step: int) -> None:
    while tabu.calendar[step % _CALENDAR, 0] >= 0:
        step += 1
    tabu.calendar[step % _CALENDAR, 0], tabu.calendar[step % _CALENDAR, 1] = element, value
