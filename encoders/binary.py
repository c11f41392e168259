"""Structures of any arity as structures of arity one and two, with the same embeddings.

The elements keep their positions, and the vertices that stand for facts come after them.
Predicates are renamed by number, so that no name of the user's can clash with ours.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from matchembeds.encoders.sizes import check_size
from matchembeds.encoders.tuples import Indices, Tuples, rank_prefixes, representatives
from matchembeds.problem import Instance
from matchembeds.structure import Structure


class Builder:
    """A structure that grows by vertices and facts."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.edge_count = 0
        self.facts: dict[str, list[Tuples]] = defaultdict(list)

    def add_vertices(self, label: str, count: int) -> Indices:
        vertices = np.arange(self.size, self.size + count)
        self.size += count
        self.add(label, vertices)
        return vertices

    def add(self, predicate: str, *positions: Indices) -> None:
        self.edge_count += len(positions[0]) * (len(positions) - 1)
        check_size(self.edge_count, "edges")
        self.facts[predicate].append(np.array(positions))

    def add_prefixes(self, tuples: Tuples, kind: str, parents: Indices) -> Indices:
        """A trie below `parents`, which stand for the first position: a vertex for each prefix,
        joined to the next shorter one and to its last element. Returns each tuple's leaf.
        """
        for length, ranks in enumerate(rank_prefixes(tuples)[1:], start=2):
            places = representatives(ranks)
            vertices = self.add_vertices(f"{kind}.{length}", len(places))
            self.add("parent", parents[places], vertices)
            self.add("last", tuples[length - 1, places], vertices)
            parents = vertices[ranks]
        return parents

    def finish(self) -> Structure:
        relations = {name: np.concatenate(parts, axis=1).T for name, parts in self.facts.items()}
        return Structure.from_arrays(range(self.size), relations)


def relevant(source: Structure, side: Structure) -> dict[str, Tuples]:
    """One side's tuples of each source predicate of arity 1 or more, which the target must have."""
    return {
        f"p{number}": side.relations[name].T
        for number, (name, arity) in enumerate(source.vocabulary)
        if arity
    }


def with_fact_vertices(source: Structure, target: Structure) -> Instance:
    """As in the paper: a fact of arity 3 or more is a vertex, with an arc for each position."""
    sides = []
    for side in source, target:
        builder, higher = _start(source, side)
        for name, tuples in higher.items():
            facts = builder.add_vertices(name, tuples.shape[1])
            for position, elements in enumerate(tuples):
                builder.add(f"{name}.{position}", facts, elements)
        sides.append(builder.finish())
    return Instance(*sides)


def with_prefix_vertices(source: Structure, target: Structure) -> Instance:
    """The fact r(a, b, c) is an arc r to c from a vertex (a, b), which all predicates share.

    A dense ternary target of m elements needs m * m vertices, not one for each of its facts.
    """
    sides = []
    for side in source, target:
        builder, higher = _start(source, side)
        for arity in sorted(set(map(len, higher.values()))):
            names = [name for name, tuples in higher.items() if len(tuples) == arity]
            _add_trie(builder, names, [higher[name] for name in names])
        sides.append(builder.finish())
    return Instance(*sides)


def _start(source: Structure, side: Structure) -> tuple[Builder, dict[str, Tuples]]:
    """The elements with their facts of arity one and two, and the tuples that remain."""
    builder, higher = Builder(0), {}
    builder.add_vertices("element", len(side))
    for name, tuples in relevant(source, side).items():
        if len(tuples) <= 2:
            builder.add(name, *tuples)
        else:
            higher[name] = tuples
    return builder, higher


def _add_trie(builder: Builder, names: Sequence[str], relations: Sequence[Tuples]) -> None:
    prefixes = np.concatenate(relations, axis=1)[:-1]
    leaves = builder.add_prefixes(prefixes, f"prefix{len(prefixes)}", prefixes[0])
    for name, tuples in zip(names, relations, strict=True):
        own, leaves = np.split(leaves, [tuples.shape[1]])
        builder.add(name, own, tuples[-1])
