"""Embedding as subgraph isomorphism with one label on each vertex and edge, matched by equality.

This is what Glasgow and most other graph solvers offer, and what graph files mean to them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from matchembeds.encoders.binary import Builder, relevant
from matchembeds.encoders.preprocess import Domains, require_candidates, settle
from matchembeds.encoders.sizes import Size, check_size
from matchembeds.encoders.tuples import Indices, Tuples, is_symmetric, union
from matchembeds.structure import Structure


class ColouredGraphs(NamedTuple):
    """Two graphs over the predicates of graph files. Their first vertices are the elements."""

    pattern: Structure
    host: Structure
    element_count: int
    directed: bool

    def size(self) -> Size:
        total = sum(len(graph) + graph.fact_count for graph in (self.pattern, self.host))
        return Size(len(self.pattern), self.pattern.fact_count, total)

    def decode(self, solution: Sequence[int]) -> list[int]:
        """The image of each source element, given the image of each vertex of the pattern."""
        return list(solution[: self.element_count])


def encode_paper(source: Structure, target: Structure, arcs: bool = True) -> ColouredGraphs:
    """A plain graph stays itself. Otherwise each fact is a vertex, with an arc to each argument."""
    settle(source, target)
    higher = [arity for _, arity in source.vocabulary if arity > 1]
    if higher == [2] and _unary_domains(source, target).all():
        return encode(source, target, arcs)
    graphs = []
    for side in source, target:
        builder = Builder(0)
        builder.add_vertices("v:0", len(side))
        for colour, tuples in enumerate(relevant(source, side).values(), start=1):
            _add_arguments(builder, builder.add_vertices(f"v:{colour}", tuples.shape[1]), tuples)
        graphs.append(builder.finish())
    return ColouredGraphs(graphs[0], graphs[1], len(source), directed=True)


def encode(source: Structure, target: Structure, arcs: bool = True) -> ColouredGraphs:
    """A graph stays itself, if undirected or if `arcs` are allowed; all else becomes undirected.

    One symmetric predicate is drawn between the elements themselves, and each other as a trie.
    """
    settle(source, target)
    needed, offered = (
        {name: tuples for name, tuples in relevant(source, side).items() if len(tuples) > 1}
        for side in (source, target)
    )
    pattern, host = Builder(len(source)), Builder(len(target))
    has_hubs = _add_domains(pattern, host, _unary_domains(source, target))
    binary = [name for name, tuples in needed.items() if len(tuples) == 2]
    direct = [name for name in binary if is_symmetric(needed[name]) or is_symmetric(offered[name])]
    directed = arcs and len(needed) == len(binary) == 1 and not direct and not has_hubs
    for name in binary if directed else direct[:1]:
        pattern.add("e", *needed.pop(name))
        host.add("e", *(offered.pop(name) if directed else _two_way_arcs(offered.pop(name))))
    _add_tries(pattern, needed, len(source))
    _add_tries(host, offered, len(target))
    colours = [name for name, parts in (pattern.facts | host.facts).items() if len(parts[0]) == 1]
    graphs = [_finish(builder, colours, directed) for builder in (pattern, host)]
    return ColouredGraphs(graphs[0], graphs[1], len(source), directed)


def encode_numbered(source: Structure, target: Structure) -> ColouredGraphs:
    """The pair for Murphy and Kincaid's tools, which misread some names and miss elements that
    occur in no fact. So everything is numbered, and `v` lists the universe.
    """
    settle(source, target)
    pattern, host = (
        Structure.from_arrays(
            range(len(side)),
            {name: tuples.T for name, tuples in relevant(source, side).items()}
            | {"v": np.arange(len(side))[:, None]},
        )
        for side in (source, target)
    )
    return ColouredGraphs(pattern, host, len(source), directed=True)


def has_labels(graph: Structure, kind: str) -> bool:
    return any(name.startswith(f"{kind}:") for name in graph.relations)


def _unary_domains(source: Structure, target: Structure) -> Domains:
    check_size(len(source) * len(target), "pairs of elements")
    domains = np.ones((len(source), len(target)), np.bool_)
    for name, rows in source.relations.items():
        if rows.shape[1] == 1:
            holds = np.bincount(target.relations[name][:, 0], minlength=len(target)) > 0
            domains[rows[:, 0]] &= holds
    return require_candidates(source, domains)


def _add_domains(pattern: Builder, host: Builder, domains: Domains) -> bool:
    """Disjoint domains are colours. If some overlap, say so, and join each to a hub of its own."""
    users: dict[bytes, list[int]] = {}
    for element, domain in enumerate(domains):
        users.setdefault(domain.tobytes(), []).append(element)
    distinct = domains[[elements[0] for elements in users.values()]]
    overlap = bool((distinct.sum(axis=0) > 1).any())
    for number, (elements, domain) in enumerate(zip(users.values(), distinct, strict=True)):
        for builder, members in (pattern, np.array(elements)), (host, np.flatnonzero(domain)):
            if not overlap:
                builder.add(f"domain{number}", members)
            elif not domain.all():
                hub = builder.add_vertices(f"hub{number}", 1)
                builder.add("e", hub.repeat(len(members)), members)
    if overlap:
        pattern.add("element", np.arange(domains.shape[0]))
        host.add("element", np.arange(domains.shape[1]))
    elif len(unused := np.flatnonzero(~distinct.any(axis=0))) and len(domains):
        host.add("unused", unused)
    return overlap


def _two_way_arcs(arcs: Tuples) -> Tuples:
    pairs, (forwards, backwards) = union([arcs, arcs[::-1]])
    return pairs[:, np.intersect1d(forwards, backwards, assume_unique=True)]


def _add_tries(builder: Builder, relations: dict[str, Tuples], size: int) -> None:
    """The fact r(a, b, c) is a path from r's copy of a, through r(a, b), to a copy of c.

    Copies and colours stand in for directions. A dense ternary predicate over m elements takes
    m * m vertices, and a binary one takes m.
    """
    if not relations:
        return
    ends = _add_copies(builder, "end", np.arange(size))
    for name, tuples in relations.items():
        starts = _add_copies(builder, f"{name}.1", tuples[0])
        builder.add("e", builder.add_prefixes(tuples[:-1], name, starts), ends[tuples[-1]])


def _add_copies(builder: Builder, colour: str, elements: Indices) -> Indices:
    originals, places = np.unique(elements, return_inverse=True)
    copies = builder.add_vertices(colour, len(originals))
    builder.add("e", originals, copies)
    return copies[places]


def _add_arguments(builder: Builder, facts: Indices, tuples: Tuples) -> None:
    """An arc's label is the set of positions at which its element occurs, as a bitmask."""
    bits = np.uint64(1) << np.arange(len(tuples), dtype=np.uint64)
    for elements in tuples:
        builder.add("e", facts, elements)
        masks = bits @ (tuples == elements)
        for mask in np.unique(masks):
            builder.add(f"e:{mask}", facts[masks == mask], elements[masks == mask])


def _finish(builder: Builder, colours: Sequence[str], directed: bool) -> Structure:
    """Number the colours, unless there is only one, and make all edges one predicate."""
    graph = Builder(builder.size)
    for name, parts in builder.facts.items():
        if name not in colours:
            graph.facts["e"] += parts if directed else [*parts, *(arcs[::-1] for arcs in parts)]
        elif len(colours) > 1:
            graph.facts[f"v:{colours.index(name)}"] = parts
    return graph.finish()
