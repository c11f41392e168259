"""What LAD, DIMACS and t/v/e files share: lines of words, and vertices that are numbers."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.grammar import START, WORD, Grammar
from matchembeds.formats.labels import UNLABELLED, Graph, one_way
from matchembeds.formats.lexicon import Bytes
from matchembeds.formats.printer import Printer, quoted
from matchembeds.formats.scanner import COMMENT, QUOTE
from matchembeds.formats.tokens import Tokens, syntax
from matchembeds.structure import Integers, Structure

MAX_VERTICES = 10_000_000

ROLES = {"#": COMMENT, '"': QUOTE}

_SYNTAX = syntax(ROLES)
_GRAMMAR = Grammar({START: ("a word", {WORD: START, "\n": START})})
_BARE = re.compile(r'[^\s#"]+')


class Lines(NamedTuple):
    """Some of the lines of a text, none of them blank."""

    tokens: Tokens
    starts: Integers
    lengths: Integers

    @classmethod
    def of(cls, text: bytes, roles: Bytes = _SYNTAX) -> Lines:
        tokens = Tokens(text, roles, _GRAMMAR)
        lengths = np.diff(tokens.line_ends, prepend=np.int32(0))
        return cls(tokens, tokens.line_ends - lengths, lengths).where(lengths > 0)

    def where(self, chosen: NDArray[np.bool]) -> Lines:
        return Lines(self.tokens, self.starts[chosen], self.lengths[chosen])

    def by_keyword(self, *shapes: str) -> list[Lines]:
        """The lines of each shape, such as `e TAIL HEAD [LABEL]`. No other line is allowed."""
        first_words, places = self.tokens.number(self.codes(0))
        found, known = [], np.zeros(len(places), np.bool)
        for shape in shapes:
            keyword, most = shape.split()[0], len(shape.split())
            chosen = np.array([word.lower() == keyword for word in first_words], np.bool)[places]
            lines = self.where(chosen)
            fits = (most - shape.count("[") <= lines.lengths) & (lines.lengths <= most)
            lines.require(fits, f"expected '{shape}'")
            found.append(lines)
            known |= chosen
        self.require(known, "expected " + " or ".join(map(repr, shapes)))
        return found

    def require(self, holds: NDArray[np.bool], cause: str) -> None:
        if not holds.all():
            raise self.tokens.error(cause, self.starts[holds.argmin()])

    def codes(self, column: int) -> Integers:
        """The word in that column of each line, or 0 where the line is too short."""
        if (has_column := self.lengths > column).all():
            return self.tokens.codes[column:][self.starts]
        return np.where(
            has_column, self.tokens.codes[self.starts + np.int32(column) * has_column], 0
        )

    def header(self, keyword: str) -> int:
        """Where the only one of these lines starts."""
        if len(self.starts) == 0:
            raise InputError(f"the '{keyword}' line is missing", line=1)
        if len(self.starts) > 1:
            cause = f"a second '{keyword}' line; a file holds one graph"
            raise self.tokens.error(cause, self.starts[1])
        return int(self.starts[0])


def vertex_count(tokens: Tokens, at: int) -> int:
    count = tokens.natural(at, "the number of vertices")
    if count > MAX_VERTICES:
        raise tokens.error(f"declares {count:,} vertices; the limit is {MAX_VERTICES:,}", at)
    return count


def vertices_at(
    tokens: Tokens, places: Integers | NDArray[np.bool], first: int, count: int
) -> Integers:
    """The positions of the vertices that these tokens give, in a numbering from `first`."""
    position_of = np.where(tokens.values < first + count, tokens.values - first, -1)
    positions: Integers = position_of.astype(np.int32)[tokens.codes[places]]
    if positions.min(initial=0) < 0:
        wrong = np.arange(len(tokens.codes))[places][positions < 0].min()
        cause = f"expected a vertex from {first} to {first + count - 1}"
        raise tokens.error(f"{cause}, found {tokens.show(wrong)}", wrong)
    return positions


class Listing(NamedTuple):
    """A graph ready to print. Vertices and labels are words of `printer`."""

    printer: Printer
    size: int
    vertex_labels: Integers
    """The label of each vertex, or -1. Its word starts with a blank, as do the next."""
    arcs: Integers
    """Sorted rows of tail and head."""
    arc_labels: Integers
    is_undirected: bool

    @classmethod
    def of(cls, structure: Structure, first: int) -> Listing:
        """Number the vertices from `first`. Elements that are those numbers keep them."""
        size = len(structure)
        numbers = list(map(str, range(first, first + size)))
        graph = Graph.from_structure(_without_universe(_in_order(structure, numbers)))
        graph.refuse_repeated_arcs()
        printer = Printer(numbers)

        def word(label: str) -> int:
            if "\n" in label:
                raise InputError("this format cannot hold a label with a line break")
            return -1 if label == UNLABELLED else printer.add(" " + quoted(label, _BARE))

        vertex_labels = np.full(size, -1, np.int32)
        for label, members in graph.labelled.items():
            if (vertex_labels[members] >= 0).any():
                raise InputError("this format holds one label on a vertex; use csv or graphml")
            vertex_labels[members] = word(label)
        labels = np.array(list(map(word, graph.arcs)), np.int32)
        arcs, arc_labels = _interleaved(list(graph.arcs.values()), labels)
        return cls(printer, size, vertex_labels, arcs, arc_labels, graph.is_undirected())

    def require_undirected(self) -> None:
        if not self.is_undirected:
            raise InputError("this format cannot hold directed edges; use directedlad or csv")

    def edges(self) -> tuple[Integers, Integers, Integers]:
        """The ends and label of each undirected edge, for a format that has no other kind."""
        self.require_undirected()
        chosen, (tails, heads) = one_way(self.arcs), self.arcs.T
        return tails[chosen], heads[chosen], self.arc_labels[chosen]

    def degrees(self) -> Integers:
        """The word for each vertex's number of outgoing arcs."""
        degrees = np.bincount(self.arcs[:, 0], minlength=self.size)
        zero = self.printer.add(*(f" {count}" for count in range(degrees.max(initial=0) + 1)))
        return (degrees + zero).astype(np.int32)


def _in_order(structure: Structure, numbers: list[str]) -> Structure:
    """If the elements are these numbers, the structure with the elements in their order."""
    names = list(map(str, structure.elements))
    if names == numbers or numbers[-1] not in names or not set(names).issuperset(numbers):
        return structure
    return structure.restrict(np.argsort(list(map(int, names))))


def _interleaved(parts: list[Integers], labels: Integers) -> tuple[Integers, Integers]:
    """The sorted rows of some sorted parts, and for each row the label of its part."""
    if len(parts) == 1:
        return parts[0], np.broadcast_to(labels, len(parts[0]))
    arcs = np.concatenate([np.empty((0, 2), np.int32), *parts])
    order = np.argsort(arcs[:, 0].astype(np.int64) << 32 | arcs[:, 1], kind="stable")
    return arcs.take(order, axis=0), labels.repeat(list(map(len, parts)))[order]


def _without_universe(structure: Structure) -> Structure:
    """These formats list their vertices anyway, so a `v` that holds of all of them is left out."""
    relations = dict(structure.relations)
    if "v" not in relations or relations.pop("v").shape != (len(structure), 1):
        return structure
    return Structure.from_arrays(structure.elements, relations, known_distinct=True)
