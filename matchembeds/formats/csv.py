"""The Glasgow Subgraph Solver's edge lists.

`a,b` is an edge, `a>b` an arc and `a,` a vertex; a third column holds a label. Semicolons or tabs
may stand for the commas, and a header row may come first.
"""

import functools
import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats import formulas
from matchembeds.formats.grammar import EMPTY, START, WORD, Grammar, Rules
from matchembeds.formats.labels import UNLABELLED, Graph, both_ways, is_symmetric, one_way
from matchembeds.formats.lexicon import Bytes
from matchembeds.formats.printer import Printer, all_quoted, element_names, quoted
from matchembeds.formats.scanner import INNER_BLANK, MARK, QUOTE, REMARK
from matchembeds.formats.tokens import Tokens, syntax
from matchembeds.structure import Integers, Structure

_BARE = re.compile(r'(?!sep=)[^\s,;>#"]+(?<!-)')
_QUOTED_OR_COMMENT = re.compile(rb'"[^"]*"|# .*')
_TOP = re.compile(rb'(?:"[^"]*"|(?:# .*\s*)++|[^"#]{1,64}|.){,1024}+')  # cuts no quote in two
_DOUBTFUL = {
    rb"\n *#[^\s,;>]+[,;>\t]": "if this is a comment, put a blank after #; if a row, quote it",
    rb"->": "write an arc as a>b, not a->b; quote a name that ends in a dash",
}
_TITLE = re.compile(rb'(?:\s*+#.*)*+\s*+[^\s,;#"]+ +[^\s,;]')
_INTEGER = re.compile(r"-?\d+")
_COLUMN_NAME = re.compile(
    r"[\W_]*(source|target|src|dst|tgt|dest|destination|from|to|tail|head|start|end|origin"
    r"|parent|child)([\W_]*(node|vertex|id|name))*[\W_]*",
    re.IGNORECASE,
)

# A state is named after what was just read; the first three are vertices.
_FIRST, _NEIGHBOUR, _HEAD, _ARC_LABEL, _VERTEX_LABEL = range(1, 6)
_SEPARATOR, _ARROW, _ARC, _VERTEX, _PADDING = range(6, 11)


@functools.cache
def _grammar(separator: str) -> Grammar:
    end, last = {"\n": START}, "the end of the line (a row is A,B or A,B,LABEL)"
    padded = {separator: _PADDING, **end}
    rules: Rules = {
        START: ("a vertex", {WORD: _FIRST, **padded}),
        _FIRST: (f"{separator!r} or '>'", {separator: _SEPARATOR, ">": _ARROW}),
        _SEPARATOR: ("a vertex", {WORD: _NEIGHBOUR, separator: _VERTEX, **end}),
        _ARROW: ("a vertex", {WORD: _HEAD}),
        _NEIGHBOUR: (repr(separator), {separator: _ARC, **end}),
        _HEAD: (repr(separator), {separator: _ARC, **end}),
        _ARC: ("a label", {WORD: _ARC_LABEL, **padded}),
        _VERTEX: ("a label", {WORD: _VERTEX_LABEL, **padded}),
        _ARC_LABEL: (last, padded),
        _VERTEX_LABEL: (last, padded),
        _PADDING: (last, padded),
    }
    # An empty pair of quotes is an empty cell.
    return Grammar(
        {state: (expected, {EMPTY: state, **moves}) for state, (expected, moves) in rules.items()}
    )


def parse(text: bytes) -> Structure:
    if text.isspace():
        raise InputError("expected edges, found an empty file", line=1)
    return _graph(text).to_structure()


def _graph(text: bytes) -> Graph:
    tokens = _tokenise(text)
    skipped = _header_length(tokens)
    codes, states = tokens.codes[skipped:], tokens.states[skipped:]
    if _TITLE.match(text) and not skipped and states[1] == START and codes[0] not in codes[1:]:
        raise tokens.error("if this row is a title, delete it; if a vertex, quote its name", 0)
    # After the last vertex of a row comes its label, or a line end with the empty word's code.
    is_vertex, following = _is_vertex(states[:-1]), codes[1:]
    positions, kinds = codes[:-1][is_vertex], states[:-1][is_vertex]
    names = tokens.renumber(positions)
    has_label = states[1:] == _VERTEX_LABEL
    labelled = tokens.partition(following[has_label], positions[has_label[is_vertex]])
    arcs: dict[str, Integers] = {}
    for kind in (_HEAD, _NEIGHBOUR):
        is_second = kinds[1:] == kind
        ends = np.stack([positions[:-1][is_second], positions[1:][is_second]], axis=1)
        for label, found in tokens.partition(following[states[:-1] == kind], ends).items():
            rows = both_ways(found) if kind == _NEIGHBOUR else found
            arcs[label] = np.concatenate([arcs[label], rows]) if label in arcs else rows
    return Graph(names, labelled, arcs)


def _tokenise(text: bytes) -> Tokens:
    """The separator is the commonest at the top of the file."""
    if hint := re.match(rb"sep=.(?=\n)", text):  # for Excel
        text = text[hint.end() :]
    text = formulas.unescape(text)
    if (b"-" in text and b"->" in text) or (b"#" in text and re.search(rb"#\S", text)):
        bare = _masked(b"\n" + text)
        for doubtful, cause in _DOUBTFUL.items():
            if found := re.search(doubtful, bare):
                raise InputError(cause, line=bare.count(b"\n", 0, found.end()))
    rows = [row.strip() for row in _masked(next(_TOP.finditer(text))[0]).split(b"\n")]
    separator = chr(max(b",;\t", key=lambda mark: sum(mark in row for row in rows)))
    roles = {" \t": INNER_BLANK, separator + ">": MARK, '"': QUOTE, "#": REMARK}
    return Tokens(text, syntax(roles), _grammar(separator))


def _masked(text: bytes) -> bytes:
    """The same lines, with an underscore for each quoted name and comment."""
    return _QUOTED_OR_COMMENT.sub(lambda cut: b"_" + b"\n" * cut[0].count(b"\n"), text)


def _header_length(tokens: Tokens) -> int:
    """How many tokens to skip. Raises if the first row with two names could be header or edge."""
    codes, states = tokens.codes, tokens.states
    is_second = (states == _NEIGHBOUR) | (states == _HEAD)
    if not is_second.any():
        return 0
    start = int(is_second.argmax()) - 1
    end = start + 2 + int(states[start + 2] == _ARC_LABEL)
    row, later = codes[start:end], codes[end:]
    cells = tokens.lexicon.decode(row[:2])
    if any(code in codes[:start] for code in row[:2]):
        return 0
    if all(map(_COLUMN_NAME.fullmatch, cells)):
        is_header = not any(code in later for code in row[:2])
    elif states[start + 1] == _HEAD or len(later) == 1 or any(code in later for code in row):
        return 0
    else:
        names = tokens.renumber(later[_is_vertex(states[end:])])
        are_numbers = all(map(_INTEGER.fullmatch, names))
        shapes = map(_shape, names[:1] if are_numbers else names)
        if not set(map(_shape, cells)).isdisjoint(shapes) and "".join(cells).lower() != "uv":
            return 0
        is_header = are_numbers and int(is_second.sum()) > 2
    if not is_header or start > 0:
        raise tokens.error(
            "cannot tell whether this row is a header or an edge; if a header, delete it and any "
            f"title above it; if an edge, put the row '{cells[0]},' above it",
            start,
        )
    return end


def _is_vertex(states: Bytes) -> NDArray[np.bool]:
    return (states >= _FIRST) & (states <= _HEAD)


def _shape(name: str) -> str:
    """The same for names in a series, such as a and b, or node1 and node22."""
    return re.sub(r"(?<![^\W\d_])[^\W\d_](?![^\W\d_])", "a", _INTEGER.sub("0", name))


def render(structure: Structure) -> Iterable[bytes]:
    graph, names = Graph.from_structure(structure), element_names(structure)
    graph.refuse_repeated_arcs()
    if "" in names:
        raise InputError("this format cannot hold a vertex with an empty name")
    if not names:
        return [b"# no vertices\n"]
    printer = Printer(all_quoted(names, _BARE))
    touched = np.zeros(len(names), np.bool)
    for rows in [*graph.labelled.values(), *graph.arcs.values()]:
        touched[rows] = True
    if graph.arcs and not all(map(str.isdecimal, names)):
        # With its tail declared, the first edge cannot be taken for a header.
        touched[next(iter(graph.arcs.values()))[0, 0]] = False
    printer.rows(np.flatnonzero(~touched), ",\n")
    for label, members in graph.labelled.items():
        printer.rows(members, f",,{quoted(label, _BARE)}\n")
    directed = {label for label, arcs in graph.arcs.items() if not is_symmetric(arcs)}
    for label, arcs in graph.arcs.items():
        joint, rows = (">", arcs) if label in directed else (",", arcs.compress(one_way(arcs), 0))
        ending = "" if label == UNLABELLED else f",{quoted(label, _BARE)}"
        printer.rows(rows[:, 0], joint, rows[:, 1], ending + "\n")
    if formulas.occur(names, [*graph.labelled, *graph.arcs], bool(directed)):
        return [formulas.escape(b"".join(printer.blocks()))]
    return printer.blocks()
