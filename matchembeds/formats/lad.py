"""Solnon's LAD format, in the four variants that the Glasgow Subgraph Solver reads.

After the number of vertices comes a record for each: its label, its number of neighbours, and each
neighbour with the label of that arc. Words such as `0=name` may follow, to name vertices.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.labels import UNLABELLED, Graph, both_ways, is_symmetric
from matchembeds.formats.numbered import Lines, Listing, vertex_count, vertices_at
from matchembeds.formats.tokens import Tokens
from matchembeds.jit import hot_kernel
from matchembeds.structure import Integers, Structure


class _Variant(NamedTuple):
    directed: bool
    vertex_labels: bool
    arc_labels: bool


_VARIANTS = {
    "lad": _Variant(directed=False, vertex_labels=False, arc_labels=False),
    "directedlad": _Variant(directed=True, vertex_labels=False, arc_labels=False),
    "vertexlabelledlad": _Variant(directed=False, vertex_labels=True, arc_labels=False),
    "labelledlad": _Variant(directed=True, vertex_labels=True, arc_labels=True),
}
_HINT = f"if this is another kind of LAD, name it: {', '.join(_VARIANTS)}"


def parse(text: bytes, name: str) -> Structure:
    return _graph(Lines.of(text), _VARIANTS[name]).to_structure()


def _graph(lines: Lines, variant: _Variant) -> Graph:
    tokens, codes = lines.tokens, lines.tokens.codes
    if len(codes) == 0:
        raise InputError("expected the number of vertices, found an empty file", line=1)
    size = vertex_count(tokens, 0)
    bounds = _find_records(lines, size, variant)
    starts, end, everyone = bounds[:-1], int(bounds[-1]), np.arange(size, dtype=np.int32)
    degrees = starts + variant.vertex_labels
    is_neighbour = np.zeros(len(codes), np.bool)
    is_neighbour[1:end] = True
    is_neighbour[starts] = is_neighbour[degrees] = False
    if variant.arc_labels:
        arc_labels = np.flatnonzero(is_neighbour)[1::2]
        is_neighbour[arc_labels] = False
    heads = vertices_at(tokens, is_neighbour, 0, size)
    rows = np.stack([everyone.repeat(tokens.values[codes[degrees]]), heads], axis=1)
    if not (variant.directed or is_symmetric(rows)):
        rows = both_ways(rows)
    labelled = tokens.partition(codes[starts], everyone) if variant.vertex_labels else {}
    arcs = tokens.partition(codes[arc_labels], rows) if variant.arc_labels else {UNLABELLED: rows}
    return Graph(_names(tokens, end, size), labelled, arcs)


def _find_records(lines: Lines, size: int, variant: _Variant) -> NDArray[np.int64]:
    """The token at which each vertex's record starts, and where the last one ends."""
    tokens, skip = lines.tokens, int(variant.vertex_labels)
    total = len(tokens.codes)
    bounds = np.empty(min(size, total) + 1, np.int64)
    found = _walk(tokens.codes, tokens.values, skip, 1 + variant.arc_labels, bounds)
    bounds, end = bounds[: found + 1], int(bounds[found])
    # Records may wrap, but with a line for each, one that strays from its line is miscounted.
    if len(lines.starts) == size + 1 and lines.lengths[0] == 1:
        fits = np.ones(size + 1, np.bool)
        fits[1 : found + 1] = np.diff(bounds) == lines.lengths[1 : found + 1]
        lines.require(fits, f"this line does not hold as many neighbours as it says; {_HINT}")
    if found < size and end + skip < total:
        tokens.natural(end + skip, "a number of neighbours")
    if found < size or end > total:
        raise tokens.error(f"the file ends before its {size:,} vertices do; {_HINT}", total - 1)
    return bounds


@hot_kernel
def _walk(
    codes: Integers, values: NDArray[np.int64], skip: int, stride: int, bounds: NDArray[np.int64]
) -> int:
    """Step from record to record for as long as each has a degree. Returns how many did."""
    bounds[0] = 1
    for vertex in range(len(bounds) - 1):
        at = bounds[vertex] + skip
        if at >= len(codes) or values[codes[at]] < 0:
            return vertex
        bounds[vertex + 1] = at + 1 + stride * values[codes[at]]
    return len(bounds) - 1


def _names(tokens: Tokens, start: int, size: int) -> list[str]:
    """The vertices' numbers, or the names that the tokens from `start` on give them."""
    names = list(map(str, range(size)))
    if start == len(tokens.codes):
        return names
    positions = {name: at for at, name in enumerate(names)}
    for at, word in enumerate(tokens.lexicon.decode(tokens.codes[start:]), start):
        number, equals, name = word.partition("=")
        if not equals or number not in positions:
            raise tokens.error(f"found {tokens.show(at)} after the last vertex; {_HINT}", at)
        names[positions[number]] = name
    ((name, count),) = Counter(names).most_common(1)
    if count > 1:
        raise tokens.error(f"{count} vertices are named {name!r}", start)
    return names


def render(structure: Structure, name: str) -> Iterator[bytes]:
    variant, listing = _VARIANTS[name], Listing.of(structure, first=0)
    printer, (tails, heads), arc_labels = listing.printer, listing.arcs.T, listing.arc_labels
    if not variant.directed:
        listing.require_undirected()
    for kind, labels, wanted in [
        ("vertex", listing.vertex_labels, variant.vertex_labels),
        ("edge", arc_labels, variant.arc_labels),
    ]:
        if ((labels >= 0) != wanted).any():
            problem = f"needs a label on every {kind}" if wanted else f"holds no {kind} labels"
            raise InputError(f"{name} {problem}; use another kind of LAD, or csv")
    # One row for each arc, and before a vertex's arcs one that starts its line.
    blank, line_end = printer.add(" "), printer.add("\n")
    firsts = tails.searchsorted(np.arange(listing.size, dtype=np.int32))
    printer.rows(str(listing.size))
    printer.rows(
        np.insert(np.broadcast_to(np.int32(blank), len(heads)), firsts, line_end),
        np.insert(heads, firsts, listing.vertex_labels),
        np.insert(arc_labels, firsts, listing.degrees()),
    )
    printer.rows("\n")
    return (block.replace(b"\n ", b"\n") for block in printer.blocks())
