"""Induced and partly fixed questions, rewritten as plain ones that every solver can take."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from matchembeds.errors import InputError
from matchembeds.problem import Instance, align
from matchembeds.structure import Structure

_MAX_COMPLEMENT = 50_000_000


def fresh_prefix(source: Structure, target: Structure) -> str:
    """Text with which no predicate's name starts."""
    return "_" * (
        1 + max((len(name) for name, _ in source.vocabulary + target.vocabulary), default=0)
    )


def pin(source: Structure, target: Structure, pairs: Sequence[tuple[int, int]]) -> Instance:
    """An instance whose embeddings are those that contain these pairs of positions."""
    prefix = fresh_prefix(source, target)

    def marked(structure: Structure, side: int) -> Structure:
        marks = {f"{prefix}{k}": np.array([[pair[side]]]) for k, pair in enumerate(pairs)}
        return structure.with_relations(marks)

    return Instance(marked(source, 0), marked(target, 1))


def extend(source: Structure, target: Structure, partial: Mapping[Any, Any]) -> Instance:
    """An instance whose embeddings are those that extend a partial map."""
    for side, structure, names in ("source", source, partial), ("target", target, partial.values()):
        for name in names:
            if name not in structure.positions:
                raise InputError(f"the partial map names {name!r}, which is not in the {side}")
    pairs = [(source.positions[name], target.positions[image]) for name, image in partial.items()]
    return pin(source, target, pairs)


def with_complements(source: Structure, target: Structure) -> Instance:
    """An instance whose embeddings are the induced ones: each absent fact becomes a fact."""
    align(source.vocabulary, target.vocabulary)
    prefix = fresh_prefix(source, target)

    def completed(structure: Structure) -> Structure:
        size, relations = len(structure), {}
        if sum(size**arity * arity for _, arity in target.vocabulary) > _MAX_COMPLEMENT:
            raise MemoryError("too many absent facts to list; the solver auto needs no such list")
        for name, arity in target.vocabulary:
            absent = np.ones((size,) * arity, np.bool_)
            if name in structure.relations:
                absent[tuple(structure.relations[name].T)] = False
            relations[prefix + name] = np.argwhere(absent)
        return structure.with_relations(relations)

    return Instance(completed(source), completed(target))
