"""Dense predicates that have no table, as rows: the values that complete all but one argument."""

from typing import NamedTuple

from matchembeds.domains import bit, words_for
from matchembeds.facts import FactIndex, layout
from matchembeds.jit import inlined, outlined, routine, undefined, words
from matchembeds.lanes import Words, natural
from matchembeds.search.tables import TABLE_WORDS
from matchembeds.structure import SIZE, Integers


class Completions(NamedTuple):
    starts: Integers  # by target predicate: where its rows start, or -1 if it has none
    bits: Words


@routine
def build_completions(target: FactIndex, tabled: Integers) -> Completions:
    size, starts, length = target.packed[SIZE], undefined(len(tabled)), 0
    for predicate in range(len(tabled)):
        if target.bitmaps[predicate] and not tabled[predicate]:
            arity = layout(target.packed, predicate)[0]
            needed = arity * words_for(size)
            for _ in range(arity - 1):
                needed *= size
            if length + needed <= TABLE_WORDS:
                starts[predicate], length = length, length + needed
    completions = Completions(starts, words(length))
    _fill(completions, target.packed)
    return completions


@outlined
def _fill(completions: Completions, packed: Integers) -> None:
    for predicate, first in enumerate(completions.starts):
        arity, count, start = layout(packed, predicate)
        for fact in range(count if first >= 0 else 0):
            values = packed[start + fact * arity : start + (fact + 1) * arity]
            for position, value in enumerate(values):
                row = first + row_offset(values, position, packed[SIZE])
                completions.bits[natural(row + (value >> 5))] |= bit(value)


@inlined
def row_offset(values: Integers, position: int, size: int) -> int:
    """Where, among its predicate's rows, the one for that position and the other values is."""
    row = position
    for other, value in enumerate(values):
        row = row if other == position else row * size + value
    return row * words_for(size)
