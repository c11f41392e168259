"""The signature graph: which target elements each source element may map to.

`a` may map to `b` when `b` occurs at least as often as `a` at every position of every predicate,
and has each loop of `a`: each fact such as `r(a, a)`, in which no other element occurs.
"""

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import MAX_DOMAIN_BITS, add, discard, empty_domains, next_value, unpack
from matchembeds.facts import (
    FactIndex,
    Pair,
    degree,
    group_bounds,
    groups_of,
    holds,
    index_of,
    layout,
    occurrences_within,
    split_slot,
)
from matchembeds.jit import inlined, integers, kernel, routine, undefined, unset_words
from matchembeds.lanes import Words, item, natural
from matchembeds.problem import align
from matchembeds.structure import MAX_ARITY, SIZE, Integers, Structure


def make_pair(source: Structure, target: Structure, induced: bool = False) -> Pair:
    if len(source) * len(target) > MAX_DOMAIN_BITS:
        raise MemoryError(f"the two sizes multiply to more than {MAX_DOMAIN_BITS:,}")
    counterparts = align(source.vocabulary, target.vocabulary)
    return Pair(index_of(source), index_of(target), counterparts, induced)


def candidates(source: Structure, target: Structure) -> NDArray[np.bool_]:
    """The signature graph as a table, with a row for each source element."""
    return unpack(signature_domains(make_pair(source, target))[:, : len(source)], len(target))


@kernel
def signature_domains(pair: Pair) -> Words:
    size, target_size = pair.source.packed[SIZE], pair.target.packed[SIZE]
    domains = empty_domains(size, target_size)
    distinct, distinct_count, values = integers(size), 0, unset_words(target_size)
    for element in range(size):
        for earlier in distinct[:distinct_count]:
            if _same_signature(pair.source, element, earlier):
                for word in range(len(domains)):
                    domains[word, element] = domains[word, earlier]
                break
        else:
            _find_candidates(pair, element, domains, values)
            distinct[distinct_count] = element
            distinct_count += 1
    images = integers(size)
    for element in range(size):
        _require_loops(pair, element, domains, images)
    if pair.induced:
        _forbid_other_loops(pair, domains)
    return domains


@inlined
def _same_signature(index: FactIndex, one: int, other: int) -> bool:
    groups, shift = groups_of(index, one), index.first_group[other] - index.first_group[one]
    if degree(index, one) != degree(index, other) or len(groups) != len(groups_of(index, other)):
        return False
    for group in groups:
        if index.slots[group] != index.slots[group + shift]:
            return False
        if _group_size(index, group) != _group_size(index, group + shift):
            return False
    return True


@inlined
def _group_size(index: FactIndex, group: int) -> int:
    first, last = group_bounds(index, group)
    return last - first


@inlined
def _find_candidates(pair: Pair, element: int, domains: Words, values: Words) -> None:
    """Start from the target elements in the element's rarest slot, and sift them slot by slot."""
    source, packed = pair.source, pair.target.packed
    count, first, step, implied = packed[SIZE], -1, 0, -1
    for group in groups_of(source, element):
        predicate, position = split_slot(source.slots[group])
        if pair.counterparts[predicate] < 0:
            return
        arity, facts, start = layout(packed, pair.counterparts[predicate])
        if facts < count:
            count, first, step, implied = (
                facts,
                start + position,
                arity,
                group if arity == 1 else -1,
            )
    for place in range(count):
        values[place] = place if first < 0 else item(packed, first + place * step)
    for group in groups_of(source, element):
        if group != implied:
            predicate, position = split_slot(source.slots[group])
            slot = pair.counterparts[predicate] * MAX_ARITY + position
            count = _sift(pair.target, slot, _group_size(source, group), values, count)
    for value in values[:count]:
        add(domains, element, natural(value))


@inlined
def _sift(target: FactIndex, slot: int, needed: int, values: Words, count: int) -> int:
    """Keep the values that occur in the slot often enough, with few branches to mispredict."""
    kept = 0
    for place in range(count):
        value = natural(values[place])
        group, last = natural(target.first_group[value]), target.first_group[value + 1]
        while group < last and item(target.slots, group) < slot:
            group += 1
        values[natural(kept)] = value
        if group < last and item(target.slots, group) == slot:
            kept += _group_size(target, natural(group)) >= needed
    return kept


@inlined
def _require_loops(pair: Pair, element: int, domains: Words, images: Integers) -> None:
    source = pair.source
    for group in groups_of(source, element):
        predicate, position = split_slot(source.slots[group])
        arity, counterpart = layout(source.packed, predicate)[0], pair.counterparts[predicate]
        if position > 0 or arity == 1:
            continue
        for occurrence in range(*group_bounds(source, group)):
            row = source.rows[occurrence]
            if _is_loop(source.packed, row, arity):
                value = next_value(domains, element, 0)
                while value >= 0:
                    images[element] = value
                    if not holds(pair.target, counterpart, source.packed, row, images):
                        discard(domains, element, value)
                    value = next_value(domains, element, value + 1)


@routine
def _forbid_other_loops(pair: Pair, domains: Words) -> None:
    """Under an induced embedding, an image has no label or loop that its element lacks."""
    size, target_size = pair.source.packed[SIZE], pair.target.packed[SIZE]
    unmarked, loops = undefined(max(size, target_size)), undefined(target_size)
    for element in range(size):
        needed, value = (
            _count_loops(pair.source, element, unmarked),
            next_value(domains, element, 0),
        )
        while value >= 0:
            if loops[value] < 0:
                loops[value] = _count_loops(pair.target, value, unmarked)
            if loops[value] != needed:
                discard(domains, element, value)
            value = next_value(domains, element, value + 1)


@inlined
def _count_loops(index: FactIndex, element: int, unmarked: Integers) -> int:
    unmarked[element] = element
    count = occurrences_within(index, element, unmarked)
    unmarked[element] = -1
    return count


@inlined
def _is_loop(packed: Integers, row: int, arity: int) -> bool:
    differences = 0
    for position in range(1, arity):
        differences |= packed[row + position] ^ packed[row]
    return differences == 0
