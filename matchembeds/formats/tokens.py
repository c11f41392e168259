"""A scanned text, as parsers see it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.grammar import REFUSED, START, Grammar
from matchembeds.formats.lexicon import CELL, Bytes, Lexicon, Words
from matchembeds.formats.scanner import BLANK, MARK, QUOTE, Output, Progress, scan
from matchembeds.jit import hot_kernel
from matchembeds.structure import Integers

_BATCH = 1 << 14  # tokens; few enough that a batch and its slots stay in the cache


def syntax(roles: Mapping[str, int]) -> Bytes:
    """The role of each byte. Unless told otherwise, blanks separate words and lines are marked."""
    table = np.zeros(256, np.uint8)
    for characters, role in [(" \t\f\v", BLANK), ("\n", MARK), *roles.items()]:
        table[list(characters.encode())] = role
    return table


class Tokens:
    """The words of a text that a grammar accepts, and the marks at which it returns to `START`."""

    codes: Integers
    """Equal words have equal codes. A mark has 0, the code of the empty word."""
    states: Bytes
    """The state that each token leads to."""
    line_ends: Integers
    """How many tokens come before each line end."""

    def __init__(self, text: bytes, roles: Bytes, grammar: Grammar) -> None:
        self.lexicon = Lexicon()
        at, state, *_ = self._scan(text, roles, grammar)
        expected = f"expected {grammar.expected[state]}"
        if at == len(text):
            if state == START:
                return
            cause, at = f"{expected}, found the end of the file", len(text.rstrip())
        elif REFUSED in self.states[-1:]:
            found = self.show(-1) if roles[text[at]] < MARK else _shown(chr(text[at]))
            cause = f"{expected}, found {found}"
        else:
            cause = f"this {'quote' if roles[text[at]] == QUOTE else 'comment'} is never closed"
        raise InputError(cause, line=text.count(b"\n", 0, at) + 1)

    def _scan(self, text: bytes, roles: Bytes, grammar: Grammar) -> Progress:
        # There is room for the worst case, since memory that is never reached costs nothing.
        room, most = len(text), min(len(text), _BATCH)
        codes, states = np.empty(room, np.int32), np.empty(room, np.uint8)
        batch = Words(np.zeros(room // CELL + most + 1, np.int64), np.zeros(most + 1, np.int32))
        out = Output(states, np.empty(room, np.int32), batch.cells.view(np.uint8), batch.bounds)
        content, done = np.frombuffer(text, np.uint8), Progress(0, START, 0, 0)
        while True:
            first = done.kept
            done = Progress(*scan(content, roles, grammar.transitions, out, done))
            self.lexicon.encode(batch, codes[first : done.kept])
            if done.kept - first < most or states[done.kept - 1] == REFUSED:
                break
            batch.cells[: batch.bounds[most]] = 0
        self.codes, self.states = codes[: done.kept], states[: done.kept]
        self.line_ends = out.line_ends[: done.lines]
        return done

    @cached_property
    def _scratch(self) -> Integers:
        return np.full(self.lexicon.size, -1, np.int32)

    @cached_property
    def values(self) -> NDArray[np.int64]:
        """The natural number that each code stands for, or -1."""
        return self.lexicon.naturals()

    def word(self, at: int | np.integer) -> str:
        return self.lexicon.decode(self.codes[at:][:1])[0]

    def natural(self, at: int, meaning: str) -> int:
        if (value := int(self.values[self.codes[at]])) < 0:
            raise self.error(f"expected {meaning}, found {self.show(at)}", at)
        return value

    def number(self, codes: Integers) -> tuple[list[str], Integers]:
        """The distinct words among `codes` as they first appear, and each code's place there."""
        places = np.array(codes, np.int32)
        return self.renumber(places), places

    def renumber(self, codes: Integers) -> list[str]:
        """Like `number`, but the places overwrite the codes."""
        distinct = np.empty(min(len(codes), self.lexicon.size), np.int32)
        return self.lexicon.decode(distinct[: _renumber(codes, distinct, self._scratch)])

    def partition(self, codes: Integers, rows: Integers) -> dict[str, Integers]:
        """The rows that go with each word among `codes`."""
        if len(codes) and not codes.any():
            return {"": rows}
        words, places = self.number(codes)
        groups = zip(words, group(places, len(words)), strict=True)
        return {word: rows.take(members, axis=0) for word, members in groups}

    def error(self, cause: str, at: int | np.integer) -> InputError:
        """An error on the line of token `at`."""
        return InputError(cause, line=1 + int(self.line_ends.searchsorted(at, "right")))

    def show(self, at: int | np.integer) -> str:
        """Token `at`, for a message."""
        return _shown(self.word(at))


def _shown(token: str) -> str:
    return "the end of the line" if token == "\n" else repr(token[:40] + "..." * (len(token) > 40))


@hot_kernel
def _renumber(codes: Integers, distinct: Integers, scratch: Integers) -> int:
    """Replace codes by 0, 1, ... as they first appear. `scratch` is all -1 before and after."""
    count = 0
    for at in range(len(codes)):
        code = codes[at]
        if scratch[code] < 0:
            scratch[code], distinct[count] = count, code
            count += 1
        codes[at] = scratch[code]
    for place in range(count):
        scratch[distinct[place]] = -1
    return count


def group(keys: NDArray[np.integer[Any]], count: int) -> list[NDArray[np.intp]]:
    """For each key below `count`, the indices at which it occurs, in order."""
    order = np.argsort(keys.astype(np.min_scalar_type(count)), kind="stable")
    return np.split(order, np.bincount(keys, minlength=count).cumsum())[:-1]
