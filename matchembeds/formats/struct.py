"""Murphy and Kincaid's `.struct` format: `{p(1, 2), q(3), done} {p(a, b), q(c)}`.

Two comments, which other tools skip, mean something here: `#@version 1` opens a file, and
`#@universe a, b` lists the elements of the structure that follows.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.grammar import START, WORD, Grammar, Rules
from matchembeds.formats.lexicon import Bytes
from matchembeds.formats.printer import Printer, all_quoted, element_names, quoted
from matchembeds.formats.scanner import DECLARATION, DIRECTIVE, MARK, PARENTHESIS, QUOTE
from matchembeds.formats.tokens import Tokens, syntax
from matchembeds.jit import hot_kernel
from matchembeds.structure import MAX_ARITY, Integers, Structure

VERSION = 1

_SYNTAX = syntax({"{},)": MARK, "(": PARENTHESIS, "#": DIRECTIVE, "'\"": QUOTE})
_BARE = re.compile(r"""[^\s{}(),#'"*][^\s{}(),#'"]*""")

# A state is named after what was just read.
_BRACE, _PREDICATE, _OPENING, _ELEMENT, _COMMA, _CLOSING = range(1, 7)
_DECLARATION, _DECLARED, _UNIVERSE = range(7, 10)
_RULES: Rules = {
    START: ("'{'", {"{": _BRACE, "#": _DECLARATION}),
    _BRACE: ("a predicate or '}'", {WORD: _PREDICATE, "}": START}),
    _PREDICATE: ("'(', ',' or '}'", {"(": _OPENING, ",": _BRACE, "}": START}),
    _OPENING: ("an element or ')'", {WORD: _ELEMENT, ")": _CLOSING}),
    _ELEMENT: ("',' or ')'", {",": _COMMA, ")": _CLOSING}),
    _COMMA: ("an element", {WORD: _ELEMENT}),
    _CLOSING: ("',' or '}'", {",": _BRACE, "}": START}),
    _DECLARATION: ("an element", {WORD: _DECLARED, "\n": _UNIVERSE}),
    _DECLARED: ("','", {",": _DECLARATION, "\n": _UNIVERSE}),
    _UNIVERSE: ("'{'", {"{": _BRACE, "#": _DECLARATION}),
}
# Outside a declaration, line ends mean nothing.
_GRAMMAR = Grammar(
    {state: (expected, {"\n": state, **moves}) for state, (expected, moves) in _RULES.items()}
)


def parse(text: bytes) -> list[Structure]:
    if (stated := re.match(rb"\s*#@version (\d{1,9})", text)) and int(stated[1]) > VERSION:
        cause = f"version {int(stated[1])} of the format needs a newer matchembeds"
        raise InputError(cause, line=1)
    tokens = Tokens(text, _SYNTAX, _GRAMMAR)
    ends = np.flatnonzero(tokens.states == START).tolist()
    parts = [_gather(tokens, start + 1, end) for start, end in itertools.pairwise([-1, *ends])]
    del tokens  # sorting needs the memory
    return [Structure.from_arrays(*part, known_distinct=True) for part in parts]


def _gather(tokens: Tokens, start: int, end: int) -> tuple[list[str], dict[str, Integers]]:
    """The elements and relations of the structure between two tokens. Uses up their codes."""
    codes, states = tokens.codes[start:end], tokens.states[start:end]
    predicates, arities = np.empty(len(codes), np.int32), np.empty(len(codes), np.uint8)
    facts, count = _separate(codes, states, predicates, arities)
    predicates, arities, elements = predicates[:facts], arities[:facts], codes[:count]
    names, universe = tokens.renumber(predicates), tokens.renumber(elements)
    shapes = np.zeros((len(names), 2), np.int64)
    if (odd := _measure(predicates, arities, shapes)) >= 0:
        problem = f"two arities, {shapes[predicates[odd], 1]} and {arities[odd]}"
        if arities[odd] > MAX_ARITY:
            problem = f"more than {MAX_ARITY} arguments"
        at = start + np.flatnonzero(states == _PREDICATE)[odd]
        raise tokens.error(f"predicate {names[predicates[odd]]} has {problem}", at)
    sizes = shapes.prod(axis=1)
    starts = sizes.cumsum() - sizes
    arguments = elements[count - sizes.sum() :]  # those before were declared
    if len(names) > 1:
        mixed, arguments = arguments, np.empty_like(arguments)
        _distribute(predicates, arities, mixed, starts.copy(), arguments)
    return universe, {
        name: arguments[first : first + rows * arity].reshape(rows, arity)
        for name, first, (rows, arity) in zip(names, starts.tolist(), shapes.tolist(), strict=True)
    }


@hot_kernel
def _separate(
    codes: Integers, states: Bytes, predicates: Integers, arities: Bytes
) -> tuple[int, int]:
    """Move the predicates out of `codes`. Returns how many there were, and how many are left."""
    facts = count = 0
    for at in range(len(codes)):
        if states[at] == _PREDICATE:
            predicates[facts], arities[facts] = codes[at], 0
            facts += 1
        else:
            codes[count] = codes[at]
            count += 1
            if facts:
                arities[facts - 1] += arities[facts - 1] <= MAX_ARITY
    return facts, count


@hot_kernel
def _measure(predicates: Integers, arities: Bytes, shapes: NDArray[np.int64]) -> int:
    """Count each predicate's facts and note its arity. Returns the first misfit, or -1."""
    for fact in range(len(predicates)):
        predicate, arity = predicates[fact], arities[fact]
        if arity > MAX_ARITY or (shapes[predicate, 0] and shapes[predicate, 1] != arity):
            return fact
        shapes[predicate, 0] += 1
        shapes[predicate, 1] = arity
    return -1


@hot_kernel
def _distribute(
    predicates: Integers, arities: Bytes, mixed: Integers, ends: NDArray[np.int64], out: Integers
) -> None:
    """Append each fact's arguments to those of its predicate, which end at `ends`."""
    at = 0
    for fact in range(len(predicates)):
        end = ends[predicates[fact]]
        for place in range(arities[fact]):
            out[end + place] = mixed[at + place]
        at += arities[fact]
        ends[predicates[fact]] = end + arities[fact]


def render(structures: Sequence[Structure]) -> Iterator[bytes]:
    yield f"#@version {VERSION}\n".encode()
    for structure in structures:
        last = b""
        for block in _printed(structure).blocks():
            yield last
            last = block
        yield last.removesuffix(b", ") + b"}\n"


def _printed(structure: Structure) -> Printer:
    """All but the closing brace, with a comma after each fact."""
    # A predicate that lists the universe goes first, where it fixes the order of the elements.
    size = len(structure)
    relations = sorted(structure.relations.items(), key=lambda item: item[1].shape != (size, 1))
    names = all_quoted(element_names(structure), _BARE)
    printer, met = Printer(names), 0
    for _, rows in relations:
        met = _meet(rows.ravel(), met)
    if met != size:
        printer.rows(DECLARATION + ", ".join(names) + "\n")
    printer.rows("{")
    for name, rows in relations:
        cells = [cell for column in rows.T for cell in (", ", column)][1:]
        printer.rows(quoted(name, _BARE) + "(", *cells, "), ")
    return printer


@hot_kernel
def _meet(arguments: Integers, met: int) -> int:
    """How many elements a reader has met after these too, or -1 once one comes out of turn."""
    for at in range(len(arguments)):
        if arguments[at] > met:
            return -1
        met += arguments[at] == met
    return met
