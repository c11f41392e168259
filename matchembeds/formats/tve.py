"""The undirected `.graph` format of the subgraph-matching literature.

Its lines are `t VERTICES EDGES`, `v ID LABEL DEGREE` and `e ID ID`, where an edge may have a label.
"""

from collections.abc import Iterator

import numpy as np

from matchembeds.formats.labels import Graph, both_ways
from matchembeds.formats.numbered import Lines, Listing, vertex_count
from matchembeds.structure import Structure

# Other tools need a label on each vertex, so a graph without any is written with label 0 and this
# last line. They skip it because it holds neither of their keywords.
_NO_LABELS = "#@plain"


def parse(text: bytes) -> Structure:
    plain = text[-1000:].rstrip().endswith(_NO_LABELS.encode())
    return _graph(Lines.of(text), plain).to_structure()


def _graph(lines: Lines, plain: bool) -> Graph:
    tokens = lines.tokens
    title, vertices, edges = lines.by_keyword(
        "t [VERTICES] [EDGES]", "v ID [LABEL] [DEGREE]", "e ID ID [LABEL]"
    )
    at = title.header("t")
    if title.lengths[0] == 3:
        declared = vertex_count(tokens, at + 1), tokens.natural(at + 2, "the number of edges")
        if declared != (found := (len(vertices.starts), len(edges.starts))):
            cause = "declares {:,} vertices and {:,} edges, but the file holds {:,} and {:,}"
            raise tokens.error(cause.format(*declared, *found), at)
    names, positions = tokens.number(vertices.codes(1))
    vertices.require(positions == np.arange(len(positions)), "this vertex has two 'v' lines")
    position_of = np.full(tokens.lexicon.size, -1, np.int32)
    position_of[vertices.codes(1)] = positions
    tails, heads = position_of[edges.codes(1)], position_of[edges.codes(2)]
    edges.require((tails >= 0) & (heads >= 0), "an end of this edge has no 'v' line")
    labelled = {} if plain else tokens.partition(vertices.codes(2), positions)
    by_label = tokens.partition(edges.codes(3), np.stack([tails, heads], axis=1))
    arcs = {label: both_ways(rows) for label, rows in by_label.items()}
    return Graph(names, labelled, arcs)


def render(structure: Structure) -> Iterator[bytes]:
    listing = Listing.of(structure, first=0)
    printer, (tails, heads, edge_labels) = listing.printer, listing.edges()
    plain = listing.size > 0 and (listing.vertex_labels < 0).all()
    labels = np.full(listing.size, printer.add(" 0")) if plain else listing.vertex_labels
    degrees = np.where(labels >= 0, listing.degrees(), -1)
    printer.rows(f"t {listing.size} {len(tails)}\n")
    printer.rows("v ", np.arange(listing.size), labels, degrees, "\n")
    printer.rows("e ", tails, " ", heads, edge_labels, "\n")
    if plain:
        printer.rows(f"{_NO_LABELS}\n")
    return printer.blocks()
