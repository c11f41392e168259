"""DIMACS graphs: `p edge VERTICES EDGES`, then `e A B` for each edge, with vertices from 1.

As in bliss, `n VERTEX LABEL` labels a vertex.
"""

from collections.abc import Iterator

import numpy as np

from matchembeds.errors import InputError
from matchembeds.formats.labels import UNLABELLED, Graph, both_ways
from matchembeds.formats.numbered import ROLES, Lines, Listing, vertex_count, vertices_at
from matchembeds.formats.scanner import LEADER
from matchembeds.formats.tokens import syntax
from matchembeds.structure import Structure

_SYNTAX = syntax({**ROLES, "cC": LEADER})


def parse(text: bytes) -> Structure:
    return _graph(Lines.of(text, _SYNTAX)).to_structure()


def _graph(lines: Lines) -> Graph:
    tokens = lines.tokens
    problem, labels, edges = lines.by_keyword("p edge VERTICES [EDGES]", "n VERTEX LABEL", "e A B")
    at = problem.header("p")
    if tokens.word(at + 1).lower() not in ("edge", "edges", "col"):
        raise tokens.error(f"expected 'edge' or 'col', found {tokens.show(at + 1)}", at)
    size, found = vertex_count(tokens, at + 2), len(edges.starts)
    declared = tokens.natural(at + 3, "the number of edges") if problem.lengths[0] > 3 else found
    if found < declared != 2 * found:  # some published files count each edge in both directions
        raise tokens.error(f"declares {declared:,} edges, but the file ends after {found:,}", at)
    rows = vertices_at(tokens, np.stack([edges.starts + 1, edges.starts + 2], axis=1), 1, size)
    labelled = tokens.partition(labels.codes(2), vertices_at(tokens, labels.starts + 1, 1, size))
    names = list(map(str, range(1, size + 1)))
    return Graph(names, labelled, {UNLABELLED: both_ways(rows)})


def render(structure: Structure) -> Iterator[bytes]:
    listing = Listing.of(structure, first=1)
    printer, (tails, heads, labels) = listing.printer, listing.edges()
    if (labels >= 0).any():
        raise InputError("this format cannot hold edge labels; use csv or graphml")
    labelled = np.flatnonzero(listing.vertex_labels >= 0)
    printer.rows(f"p edge {listing.size} {len(tails)}\n")
    printer.rows("n ", labelled, listing.vertex_labels[labelled], "\n")
    printer.rows("e ", tails, " ", heads, "\n")
    return printer.blocks()
