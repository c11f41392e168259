"""The compiled printer that every text format shares: arrays of codes in, text out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.jit import kernel
from matchembeds.lanes import AHEAD, prefetch
from matchembeds.structure import Integers, Structure

type Column = NDArray[np.integer[Any]]

_BLOCK = 1 << 14  # words; few enough that their spellings stay in the cache


class Printer:
    """Collects rows of words, where a word is an index into those added so far, or -1 for none."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._words = list(words)
        self._tables: list[tuple[int, list[int | Column]]] = []

    def add(self, *words: str) -> int:
        """Add words, and return the index of the first."""
        self._words += words
        return len(self._words) - len(words)

    def rows(self, *columns: str | Column) -> None:
        """Print the columns side by side. A string is the same in every row. Nothing is copied."""
        cells = [self.add(column) if isinstance(column, str) else column for column in columns]
        count = next((len(column) for column in columns if not isinstance(column, str)), 1)
        self._tables.append((count, cells))

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8, some whole rows at a time. Bad words are refused at once."""
        joined = "\0".join(["", "", *self._words, ""])
        if joined.count("\0") > len(self._words) + 2 or "\r" in joined:
            raise InputError("a name holds a zero byte or a carriage return")
        try:
            spellings = np.frombuffer(joined.encode(), np.uint8)
        except UnicodeEncodeError:
            raise InputError("a name holds a lone surrogate") from None
        zeros = np.flatnonzero(spellings == 0)
        return (_spell(codes, spellings, zeros).tobytes() for codes in _in_blocks(self._tables))

    def text(self) -> str:
        return b"".join(self.blocks()).decode()


def _in_blocks(tables: Iterable[tuple[int, list[int | Column]]]) -> Iterator[Integers]:
    for count, cells in tables:
        step = max(_BLOCK // len(cells), 256)
        for start in range(0, count, step):
            block = np.empty((min(step, count - start), len(cells)), np.int32)
            for place, cell in enumerate(cells):
                block[:, place] = cell if isinstance(cell, int) else cell[start : start + step]
            yield block.ravel()


@kernel
def _spell(
    codes: Integers, spellings: NDArray[np.uint8], zeros: NDArray[np.intp]
) -> NDArray[np.uint8]:
    """Word k lies between the zero bytes at `zeros[k + 1]` and `zeros[k + 2]`."""
    length = 0
    for place, code in enumerate(codes):
        prefetch(zeros, codes[min(place + 2 * AHEAD, len(codes) - 1)] + 1)
        prefetch(spellings, zeros[code + 1] + 1)
        length += zeros[code + 2] - zeros[code + 1] - 1
    out = np.empty(length, np.uint8)
    length = 0
    for code in codes:
        at = zeros[code + 1] + 1
        while spellings[np.uint64(at)]:  # an unsigned index needs no test for wrapping
            out[np.uint64(length)] = spellings[np.uint64(at)]
            length += 1
            at += 1
    return out


def element_names(structure: Structure) -> list[str]:
    """The elements as text, which must tell them apart."""
    names = list(map(str, structure.elements))
    may_clash = set(map(type, structure.elements)) not in ({str}, {int})
    if may_clash and len(set(names)) < len(names):
        raise InputError(
            f"two elements would both be written {Counter(names).most_common(1)[0][0]}"
        )
    return names


def all_quoted(names: list[str], bare: re.Pattern[str]) -> list[str]:
    """`quoted` for each name. Letters and digits are bare in every format."""
    return [name if name.isalnum() else quoted(name, bare) for name in names]


def quoted(name: str, bare: re.Pattern[str]) -> str:
    """The name itself if it matches `bare`, and otherwise in double quotes."""
    return name if bare.fullmatch(name) else '"' + name.replace('"', '""') + '"'
