"""A number for each distinct word, so that a parser handles a million names as an array.

Words are kept in cells of eight bytes, padded with at least one zero. Most fit in one cell, which
is then their key in the hash table.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.jit import hot_kernel, inlined, kernel
from matchembeds.lanes import AHEAD, prefetch
from matchembeds.structure import Integers

type Bytes = NDArray[np.uint8]
type Cells = NDArray[np.int64]

CELL = 8
_KEY, _CODE = range(2)
_MIXER = 0x2545F4914F6CDD1D
_MAX_DIGITS = 18
_ZERO = ord("0")


class Words(NamedTuple):
    cells: Cells
    bounds: Integers
    """Word k has the cells from `bounds[k]` up to `bounds[k + 1]`."""


class Lexicon:
    """Codes count up as words first appear. Code 0 is the empty word."""

    def __init__(self) -> None:
        self.size = 1
        self._words = Words(np.zeros(1, np.int64), np.arange(2, dtype=np.int32))
        self._slots = np.zeros((1, 2), np.int64)  # open addressing; a free row has code 0

    def encode(self, batch: Words, codes: Integers) -> None:
        """Fill `codes` with the codes of that many words of `batch`."""
        self._reserve(len(codes), int(batch.bounds[len(codes)]))
        keys = np.empty(len(codes), np.int64)
        self.size = _encode(batch, keys, codes, self._words, self._slots, self.size)

    def decode(self, codes: Integers) -> list[str]:
        joined = _join(codes, self._words.cells.view(np.uint8), self._words.bounds)
        return str(joined.data, "utf-8").split("\0")[:-1]

    def naturals(self) -> NDArray[np.int64]:
        """The natural number that each code stands for, or -1."""
        values = np.empty(self.size, np.int64)
        _evaluate(self._words.cells.view(np.uint8), self._words.bounds, values)
        return values

    def _reserve(self, words: int, cells: int) -> None:
        # NumPy, unlike Numba, asks for huge pages, which make a cache miss cheaper.
        known, most = self._words, self.size + words
        self._words = Words(
            _at_least(known.cells, int(known.bounds[self.size]) + cells),
            _at_least(known.bounds, most + 1),
        )
        if len(self._slots) < 2 * most:
            larger = np.zeros((2 << most.bit_length(), 2), np.int64)
            _rehash(self._slots, larger)
            self._slots = larger


def _at_least[Number: np.generic](array: NDArray[Number], length: int) -> NDArray[Number]:
    if len(array) >= length:
        return array
    longer = np.empty(2 * length, array.dtype)
    longer[: len(array)] = array
    return longer


@hot_kernel
def _encode(
    batch: Words, keys: Cells, codes: Integers, known: Words, slots: Cells, size: int
) -> int:
    """Find or add each word. Returns the new number of words."""
    for at in range(len(codes)):
        keys[at] = _key(batch, at)
        codes[at] = _home(slots, keys[at])
    for at in range(len(codes)):
        if at + 2 * AHEAD < len(codes):
            prefetch(slots, 2 * codes[at + 2 * AHEAD])
            if keys[at + AHEAD] < 0:
                prefetch(known.bounds, slots[codes[at + AHEAD], _CODE])
            if keys[at + AHEAD // 2] < 0:
                prefetch(known.cells, known.bounds[slots[codes[at + AHEAD // 2], _CODE]])
        key, slot = keys[at], np.int64(codes[at])
        while slots[slot, _CODE] and not (
            slots[slot, _KEY] == key and (key >= 0 or _same(batch, at, known, slots[slot, _CODE]))
        ):
            slot = (slot + 1) & (len(slots) - 1)
        if slots[slot, _CODE] == 0 and key != 0:
            slots[slot, _KEY], slots[slot, _CODE] = key, size
            _append(batch, at, known, size)
            size += 1
        codes[at] = slots[slot, _CODE]
    return size


@inlined
def _key(words: Words, at: int) -> int:
    """The only cell of a short word, or a negative hash of a longer one."""
    key = words.cells[words.bounds[at]]
    for cell in range(words.bounds[at] + 1, words.bounds[at + 1]):
        key = (_mixed(key) + words.cells[cell]) | -1 << 63
    return int(key)


@inlined
def _mixed(key: int) -> int:
    key = (key ^ key >> 32) * _MIXER
    return (key ^ key >> 29) * _MIXER


@inlined
def _home(slots: Cells, key: int) -> int:
    """From the top bits, so that rehashing walks both tables in order."""
    return (_mixed(key) >> 32 & 0xFFFFFFFF) * len(slots) >> 32


@inlined
def _same(words: Words, at: int, others: Words, other: int) -> bool:
    shift = others.bounds[other] - words.bounds[at]
    for cell in range(words.bounds[at], words.bounds[at + 1]):
        if words.cells[cell] != others.cells[cell + shift]:  # at the latest where either ends
            return False
    return True


@inlined
def _append(batch: Words, at: int, known: Words, size: int) -> None:
    end = known.bounds[size]
    for cell in range(batch.bounds[at], batch.bounds[at + 1]):
        known.cells[end] = batch.cells[cell]
        end += 1
    known.bounds[size + 1] = end


@hot_kernel
def _rehash(slots: Cells, larger: Cells) -> None:
    for old in range(len(slots)):
        if slots[old, _CODE]:
            slot = _home(larger, slots[old, _KEY])
            while larger[slot, _CODE]:
                slot = (slot + 1) & (len(larger) - 1)
            larger[slot, _KEY], larger[slot, _CODE] = slots[old, _KEY], slots[old, _CODE]


@kernel
def _join(codes: Integers, spellings: Bytes, bounds: Integers) -> Bytes:
    """The words, each followed by one zero byte."""
    cells = length = 0
    for code in codes:
        cells += bounds[code + 1] - bounds[code]
    joined = np.zeros(CELL * cells, np.uint8)
    for code in codes:
        at = CELL * bounds[code]
        while spellings[at]:
            joined[length] = spellings[at]
            length += 1
            at += 1
        length += 1
    return joined[:length]


@hot_kernel
def _evaluate(spellings: Bytes, bounds: Integers, values: NDArray[np.int64]) -> None:
    for code in range(len(values)):
        start = at = CELL * bounds[code]
        value = 0
        while 0 <= spellings[at] - _ZERO <= 9 and at - start < _MAX_DIGITS:
            value = 10 * value + spellings[at] - _ZERO
            at += 1
        values[code] = value if at > start and spellings[at] == 0 else -1
