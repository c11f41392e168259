"""The compiled scanner that every text format shares.

It splits a text into words and marks (punctuation and line ends), runs a grammar over them, and
keeps only the tokens that a parser needs. It works a batch at a time, for the `Lexicon` to encode.
"""

from typing import NamedTuple

from matchembeds.formats.grammar import EMPTY, KEPT, REFUSED, WORD
from matchembeds.formats.lexicon import CELL, Bytes
from matchembeds.jit import hot_kernel, inlined
from matchembeds.structure import Integers

# What a byte does, in the format at hand. Those up to INNER_BLANK can continue a word.
LETTER = 0
QUOTE = 1  # at the start of a word only; written twice, it stands for itself
LEADER = 2  # comments out a line when it comes first
REMARK = 3  # the same, and the rest of a line when it stands alone
INNER_BLANK = 4  # part of a word, but trimmed from its ends
BLANK = 5
MARK = 6
COMMENT = 7  # comments out the rest of the line
DIRECTIVE = 8  # the same, but a mark when it starts `DECLARATION`
PARENTHESIS = 9  # a mark, unless it opens a (* nesting comment *)

DECLARATION = "#@universe "
_DECLARATION = tuple(DECLARATION.encode())
_STAR, _OPEN, _CLOSE, _SPACE, _NEWLINE = b"*() \n"
_WORD, _EMPTY = ord(WORD), ord(EMPTY)


class Output(NamedTuple):
    states: Bytes
    """The state that each kept token leads to."""
    line_ends: Integers
    """How many tokens were kept before each line end."""
    spellings: Bytes
    """The batch's tokens in cells, where a mark is the empty word. All zeros before a batch."""
    bounds: Integers
    """Where the cells of each start and end. Its length limits the batch."""


class Progress(NamedTuple):
    at: int
    state: int
    kept: int
    lines: int


@hot_kernel
def scan(
    text: Bytes, roles: Bytes, transitions: Bytes, out: Output, progress: Progress
) -> tuple[int, int, int, int]:
    """Scan one more batch of a text that ends in a line end and holds no zero byte.

    Stops at the start of a quote or comment that is never closed, and at the start of a token that
    the grammar refuses; that token is kept, and the state stays the one before it.
    """
    at, state, kept, lines = progress
    count = 0
    while at < len(text) and count + 1 < len(out.bounds):
        token, end = int(text[at]), at + 1
        role = roles[token]
        start = stop = CELL * out.bounds[count]
        if role == LETTER or (role != MARK and _starts_word(text, at, roles)):
            if role == QUOTE:
                end, stop = _copy_quoted(text, at, out.spellings, start)
            else:
                end, stop = _copy_bare(text, at, roles, out.spellings, start)
            if end < 0:
                break
            token = _WORD if stop > start else _EMPTY
        elif INNER_BLANK <= role <= BLANK:
            at = end
            continue
        elif role == DIRECTIVE and _declares(text, at):
            end = at + len(_DECLARATION)
        elif role != MARK and (role != PARENTHESIS or text[end] == _STAR):
            end = _end_of_comment(text, at, role == PARENTHESIS)
            if end < 0:
                break
            at, lines = end, _note_line_ends(text, at, end, out.line_ends, lines, kept)
            continue
        move = int(transitions[state, token])
        if move >= KEPT:
            move -= KEPT
            out.states[kept], out.bounds[count + 1] = move, stop // CELL + 1
            kept += 1
            count += 1
            if move == REFUSED:
                break
        if token == _NEWLINE or role == QUOTE:
            lines = _note_line_ends(text, at, end, out.line_ends, lines, kept)
        at, state = end, move
    return at, state, kept, lines


@inlined
def _note_line_ends(text: Bytes, at: int, end: int, ends: Integers, lines: int, kept: int) -> int:
    for inside in range(at, end):
        ends[lines] = kept
        lines += text[inside] == _NEWLINE
    return lines


@inlined
def _starts_word(text: Bytes, at: int, roles: Bytes) -> bool:
    role = roles[text[at]]
    if role == LEADER:
        before = at - 1
        while roles[text[before]] == BLANK:
            before -= 1  # index -1 is the final line end
        return bool(text[before] != _NEWLINE)
    return bool(role == QUOTE or (role == REMARK and not _remarks(text, at)))


@inlined
def _declares(text: Bytes, at: int) -> bool:
    length = 0
    while length < len(_DECLARATION) and text[at + length] == _DECLARATION[length]:
        length += 1
    return length == len(_DECLARATION)


@inlined
def _remarks(text: Bytes, at: int) -> bool:
    before = at - 1
    while text[before] == _SPACE:
        before -= 1
    return bool(text[before] == _NEWLINE or (before < at - 1 and text[at + 1] == _SPACE))


@inlined
def _end_of_comment(text: Bytes, at: int, nests: bool) -> int:
    """Where the comment ends, or -1 if it never does."""
    if not nests:
        while text[at] != _NEWLINE:
            at += 1
        return at
    depth = 0
    while at + 1 < len(text):
        if text[at] == _OPEN and text[at + 1] == _STAR:
            depth += 1
            at += 2
        elif text[at] == _STAR and text[at + 1] == _CLOSE:
            depth -= 1
            at += 2
            if depth == 0:
                return at
        else:
            at += 1
    return -1


@inlined
def _copy_bare(text: Bytes, at: int, roles: Bytes, spellings: Bytes, stop: int) -> tuple[int, int]:
    """Returns where the word ends in `text` and in `spellings`."""
    while roles[text[at]] <= INNER_BLANK:
        if roles[text[at]] == REMARK and _remarks(text, at):
            break
        spellings[stop] = text[at]
        stop += 1
        at += 1
    while roles[spellings[stop - 1]] == INNER_BLANK:
        stop -= 1
        spellings[stop] = 0
    return at, stop


@inlined
def _copy_quoted(text: Bytes, at: int, spellings: Bytes, stop: int) -> tuple[int, int]:
    """Like `_copy_bare`; the end in `text` is -1 without a closing quote."""
    quote = text[at]
    at += 1
    while at < len(text):
        if text[at] == quote:
            at += 1
            if text[at] != quote:
                return at, stop
        spellings[stop] = text[at]
        stop += 1
        at += 1
    return -1, stop
