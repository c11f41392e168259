"""Facts on two or three distinct elements, as tables of bitsets.

A *family* is a predicate with one pattern of repeated arguments: `r(a, a, b)` and `r(a, b, a)`
belong to two families on pairs. Each order of a family's elements is a *relation*. For a relation
on pairs, `table[0, a, word, relation]` is the set of `b` related to `a`. For one on triples,
`table[1 + c, a, word, relation]` is the set of `b` related to `a` and `c`.

Source and target are tabulated alike. So a source entry is a mask of the elements whose domains
must be intersected with the matching target entry, and that is all of forward checking.
"""

from typing import NamedTuple

import numpy as np

from matchembeds.domains import bit, words_for
from matchembeds.facts import Pair, layout
from matchembeds.jit import (
    identity,
    inlined,
    integers,
    kernel,
    outlined,
    routine,
    table,
    undefined,
    words,
)
from matchembeds.lanes import LANES, Words, natural
from matchembeds.structure import PREDICATES, SIZE, Integers

TABLE_WORDS = 1 << 24
_MAX_FAMILIES = 128
_MAX_TABLED_ARITY = 15  # a pattern has two bits for each argument
_PREDICATE, _PATTERN, _WIDTH, _RELATION = range(4)  # what is recorded of a family
_FAMILIES, _PAIRS, _TRIPLES = 0, 2, 3  # entries of `totals`; relations are counted by their width


class Tables(NamedTuple):
    source: Words
    target: Words
    tabled: Integers  # by target predicate: 0 if some of its facts must be looked up instead


@kernel
def build_tables(pair: Pair, room: int) -> Tables:
    """The tables that fit in `room` words. For an induced pair, their complements too."""
    source, target, copies = pair.source.packed, pair.target.packed, 1 + pair.induced
    families, totals = table(_MAX_FAMILIES, 4), integers(4)
    tabled, themselves = undefined(target[PREDICATES]), identity(target[PREDICATES])
    room //= max(1, target[SIZE]) * words_for(target[SIZE]) * copies
    _collect(source, pair.counterparts, families, totals, tabled, room, target[SIZE])
    if pair.induced:
        _collect(target, themselves, families, totals, tabled, room, target[SIZE])
    relations, found = max(totals[_PAIRS], totals[_TRIPLES]), families[: totals[_FAMILIES]]
    tables = Tables(
        _blank(source[SIZE], totals[_TRIPLES] > 0, relations * copies),
        _blank(target[SIZE], totals[_TRIPLES] > 0, relations * copies),
        tabled,
    )
    _fill(tables.source, source, pair.counterparts, found)
    _fill(tables.target, target, themselves, found)
    if pair.induced:
        _complement(tables.source, totals)
        _complement(tables.target, totals)
    for family in range(len(found)):
        for copy in range(copies):
            _merge_symmetric(tables, found[family], copy * relations)
    return tables


@routine
def _blank(size: int, with_triples: bool, relations: int) -> Words:
    """An empty table, with room to load a whole vector from its last entry."""
    shape = (1 + size * with_triples, size, words_for(size), relations)
    length = shape[0] * shape[1] * shape[2] * shape[3]
    return words(length + LANES)[:length].reshape(shape)


@inlined
def _describe(packed: Integers, row: int, arity: int) -> tuple[int, int, tuple[int, int, int]]:
    """A fact's pattern, how many distinct elements it has (4 for more), and the first three."""
    first, second, third, pattern, width = packed[np.uint32(row)], -1, -1, 0, 1
    for position in range(1, arity):
        element = packed[np.uint32(row + position)]
        if element == first:
            role = 0
        elif width == 1 or element == second:
            role, second, width = 1, element, max(width, 2)
        elif width == 2 or element == third:
            role, third, width = 2, element, max(width, 3)
        else:
            role, width = 3, 4
        pattern = pattern * 4 + role
    return pattern, width, (np.int64(first), second, third)  # type: ignore[return-value]


@outlined
def _collect(
    packed: Integers,
    predicates: Integers,
    families: Integers,
    totals: Integers,
    tabled: Integers,
    room: int,
    size: int,
) -> None:
    """Record each new family of a structure while there is room for its relations."""
    for own in range(packed[PREDICATES]):
        predicate = predicates[own]
        arity, count, start = layout(packed, own)
        for fact in range(count if arity > 1 else 0):
            pattern, width, _ = _describe(packed, start + fact * arity, arity)
            if width == 1 or _find(families[: totals[_FAMILIES]], 0, predicate, pattern) >= 0:
                continue
            orders = 2 if width == 2 else 6
            sheets = 1 + size * (width == 3 or totals[_TRIPLES] > 0)
            if (
                width > 3
                or arity > _MAX_TABLED_ARITY
                or totals[_FAMILIES] == _MAX_FAMILIES
                or sheets * max(totals[_PAIRS], totals[_TRIPLES], totals[width] + orders) > room
            ):
                tabled[predicate] = 0
                continue
            family = families[totals[_FAMILIES]]
            family[_PREDICATE], family[_PATTERN] = predicate, pattern
            family[_WIDTH], family[_RELATION] = width, totals[width]
            totals[_FAMILIES] += 1
            totals[width] += orders


@inlined
def _find(families: Integers, first: int, predicate: int, pattern: int) -> int:
    for family in range(first, len(families)):
        if families[family, _PATTERN] == pattern and families[family, _PREDICATE] == predicate:
            return family
    return -1


@outlined
def _fill(bits: Words, packed: Integers, predicates: Integers, families: Integers) -> None:
    for own in range(packed[PREDICATES]):
        predicate, first = predicates[own], 0
        while first < len(families) and families[first, _PREDICATE] != predicate:
            first += 1
        arity, count, start = layout(packed, own)
        known_pattern, family = -1, -1
        for fact in range(count if first < len(families) else 0):
            pattern, width, (a, b, c) = _describe(packed, start + fact * arity, arity)
            if pattern != known_pattern:
                known_pattern, family = pattern, _find(families, first, predicate, pattern)
            if family < 0:
                continue
            relation = families[family, _RELATION]
            if width == 2:
                _relate(bits, -1, a, b, relation)
                _relate(bits, -1, b, a, relation + 1)
            else:
                _relate(bits, c, a, b, relation)
                _relate(bits, c, b, a, relation + 1)
                _relate(bits, b, a, c, relation + 2)
                _relate(bits, b, c, a, relation + 3)
                _relate(bits, a, b, c, relation + 4)
                _relate(bits, a, c, b, relation + 5)


@inlined
def _relate(bits: Words, partner: int, one: int, other: int, relation: int) -> None:
    sheet, word = natural(1 + partner), natural(other >> 5)
    bits[sheet, natural(one), word, natural(relation)] |= bit(other)


@outlined
def _complement(bits: Words, totals: Integers) -> None:
    """Fill the second half of the relations with the distinct tuples that the first half lacks."""
    size, half = bits.shape[1], bits.shape[3] // 2
    for sheet in range(len(bits)):
        for one in range(size):
            for word in range(bits.shape[2] if one != sheet - 1 else 0):
                others = (1 << min(LANES, size - word * LANES)) - 1
                for excluded in (one, sheet - 1):
                    if excluded >> 5 == word:
                        others &= ~bit(excluded)
                for relation in range(totals[_TRIPLES if sheet else _PAIRS]):
                    bits[sheet, one, word, half + relation] = (
                        others & ~bits[sheet, one, word, relation]
                    )


@outlined
def _merge_symmetric(tables: Tables, family: Integers, shift: int) -> None:
    """When two orders of a family are one relation in the target, let the source use the first."""
    on_pairs, first = family[_WIDTH] == 2, family[_RELATION] + shift
    source = tables.source[:1] if on_pairs else tables.source[1:]
    target = tables.target[:1] if on_pairs else tables.target[1:]
    stride = source.shape[3]
    for relation in range(first + 1, first + (2 if on_pairs else 6)):
        for entry in range(0, target.size, stride):
            if target.flat[entry + first] != target.flat[entry + relation]:
                break
        else:
            for entry in range(0, source.size, stride):
                source.flat[entry + first] |= source.flat[entry + relation]
                source.flat[entry + relation] = 0
