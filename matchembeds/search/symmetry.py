"""Finding a structure's twins and the orbits of its small components, as `orbits` uses them.

Every symmetry is verified, and missing one costs only time.
"""

import numpy as np
from numpy.typing import NDArray

from matchembeds.facts import (
    FactIndex,
    Pair,
    degree,
    group_bounds,
    groups_of,
    index_of,
    keeps_facts_on,
    layout,
    occurrences_of,
    split_slot,
)
from matchembeds.jit import identity, inlined, integers, kernel, outlined, undefined
from matchembeds.reductions import pin
from matchembeds.search.outcome import LONGEST_SLICE, Budget
from matchembeds.search.quick import decide_quickly, is_small
from matchembeds.structure import PREDICATES, SIZE, Integers, Structure

NO_SYMMETRIES = np.zeros((0, 4), np.int32)

_MAX_TWIN_TRIALS = 20_000_000
_MAX_ELEMENTS_WITH_ORBITS = 1024
_MAX_FAILED_ISOMORPHISMS = 6
_REFINEMENT_ROUNDS = 8
_ODD = 0x2545F4914F6CDD1D  # any large odd number mixes bits


def find_symmetries(structure: Structure, budget: Budget) -> Integers:
    """A table of symmetries, with no rows if there are none."""
    index = index_of(structure)
    components, twins = find_components(index), _find_twins(index)
    orbits = twins
    if len(structure) <= _MAX_ELEMENTS_WITH_ORBITS:
        orbits = _find_orbits(structure, components, twins, budget)
    if np.array_equal(orbits, np.arange(len(orbits))):
        return NO_SYMMETRIES
    met = np.bincount(np.unique(np.stack([orbits, components]), axis=1)[0])
    copies = np.bincount(twins)[twins] * met[orbits]
    return np.stack([_rings(twins), _rings(orbits), components, copies], axis=1).astype(np.int32)


def _rings(labels: Integers) -> NDArray[np.intp]:
    """For each element, the next with the same label, going round."""
    order = np.argsort(labels, kind="stable")
    firsts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    following = np.roll(order, -1)
    following[np.append(firsts[1:], len(order)) - 1] = order[firsts]
    return following[np.argsort(order)]


def _find_orbits(
    structure: Structure, components: Integers, twins: Integers, budget: Budget
) -> Integers:
    """Join elements of one colour for which the solver finds an isomorphism of components."""
    colours, orbits, failures = _refine_colours(index_of(structure)), twins.copy(), 0
    representatives: dict[int, list[int]] = {}
    for element, colour in enumerate(colours.tolist()):
        known = representatives.setdefault(colour, [])
        if any(orbits[other] == orbits[element] for other in known):
            continue
        for other in known:
            if failures == _MAX_FAILED_ISOMORPHISMS or budget.is_spent():
                return orbits
            pairs = _find_isomorphism(structure, components, other, element)
            for one, two in pairs:
                if orbits[one] != orbits[two]:
                    orbits[orbits == orbits[two]] = orbits[one]
            if pairs:
                break
            failures += 1
        else:
            known.append(element)
    return orbits


def _find_isomorphism(
    structure: Structure, components: Integers, one: int, other: int
) -> list[tuple[int, int]]:
    """The pairs of an isomorphism between two elements' components that sends one to the other."""
    here, there = (np.flatnonzero(components == components[element]) for element in (one, other))
    marked = int(np.searchsorted(here, one)), int(np.searchsorted(there, other))
    source, target = pin(structure.restrict(here), structure.restrict(there), [marked])
    # With as many elements and facts on both sides, an embedding is an isomorphism.
    shapes = {(len(side), side.vocabulary, len(side.packed)) for side in (source, target)}
    if len(shapes) > 1 or not is_small(target):
        return []
    images = decide_quickly(source, target, False, 2 * LONGEST_SLICE).images
    return [] if images is None else list(zip(here.tolist(), there[images].tolist(), strict=True))


@kernel
def find_components(index: FactIndex) -> Integers:
    """For each element, the least element that a chain of facts links it to."""
    labels, queue = undefined(index.packed[SIZE]), integers(index.packed[SIZE])
    for root in range(len(labels)):
        if labels[root] < 0:
            labels[root], queue[0], head, tail = root, root, 0, 1
            # A fact's partners form a cycle, so following them reaches all of its arguments.
            while head < tail:
                for occurrence in occurrences_of(index, queue[head]):
                    if labels[index.partners[occurrence]] < 0:
                        labels[index.partners[occurrence]] = root
                        queue[tail] = index.partners[occurrence]
                        tail += 1
                head += 1
    return labels


@kernel
def _refine_colours(index: FactIndex) -> NDArray[np.int64]:
    """Hashes that every automorphism preserves (colour refinement)."""
    colours, refined = (
        np.zeros(index.packed[SIZE], np.int64),
        np.zeros(index.packed[SIZE], np.int64),
    )
    for _ in range(_REFINEMENT_ROUNDS):
        for element in range(len(colours)):
            total = 0
            for group in groups_of(index, element):
                for occurrence in range(*group_bounds(index, group)):
                    mixed = (colours[index.partners[occurrence]] + index.slots[group] + 1) * _ODD
                    total += (mixed ^ mixed >> 29) * _ODD
            refined[element] = total
        colours, refined = refined, colours
    return colours


@kernel
def _find_twins(index: FactIndex) -> Integers:
    """For each element, a representative of its twins."""
    size = index.packed[SIZE]
    pair = Pair(index, index, identity(index.packed[PREDICATES]), False)
    twins, images, loners, loner_count, trials = (
        identity(size),
        identity(size),
        integers(size),
        0,
        0,
    )
    for element in range(size):
        if twins[element] != element or trials > _MAX_TWIN_TRIALS:
            continue
        neighbour = element
        for occurrence in occurrences_of(index, element):
            neighbour = index.partners[occurrence] if neighbour == element else neighbour
        if neighbour == element:
            for other in loners[:loner_count]:
                _join_if_twins(pair, twins, images, other, element)
            loners[loner_count] = element
            loner_count += twins[element] == element
            trials += loner_count
        else:
            trials += _join_around(pair, twins, images, element, neighbour)
    return twins


@outlined
def _join_around(
    pair: Pair, twins: Integers, images: Integers, element: int, neighbour: int
) -> int:
    """A twin shares a fact with each neighbour of the element. Return the number of trials."""
    index = pair.source
    for group in groups_of(index, neighbour):
        arity = layout(index.packed, split_slot(index.slots[group])[0])[0]
        for occurrence in range(*group_bounds(index, group)):
            for other in index.packed[index.rows[occurrence] : index.rows[occurrence] + arity]:
                if other > element:
                    _join_if_twins(pair, twins, images, element, other)
    return degree(index, neighbour)


@inlined
def _join_if_twins(pair: Pair, twins: Integers, images: Integers, first: int, other: int) -> None:
    if twins[other] == other and degree(pair.source, first) == degree(pair.source, other):
        images[first], images[other] = other, first
        if keeps_facts_on(pair, first, images) and keeps_facts_on(pair, other, images):
            twins[other] = first
        images[first], images[other] = first, other
