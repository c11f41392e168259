"""Delta debugging (Zeller and Hildebrandt) on the elements and facts of an instance."""

from collections.abc import Callable, Sequence
from typing import Any

from matchembeds.problem import Instance
from matchembeds.structure import Structure


def shrink(
    instance: Instance, fails: Callable[[Instance], bool], go_on: Callable[[], bool]
) -> Instance:
    """An instance that still `fails`, and no longer does without any one element or fact.

    If `go_on` turns false first, the smallest one so far.
    """
    while True:
        before = instance
        for take_apart in (_elements, _facts):
            for side in Instance._fields:
                instance = _shrink_side(instance, side, take_apart, fails, go_on)
        if instance is before:
            return instance


Parts = tuple[Sequence[Any], Callable[[list[Any]], Structure]]


def _elements(structure: Structure) -> Parts:
    return range(len(structure)), structure.restrict


def _facts(structure: Structure) -> Parts:
    def assemble(facts: list[Any]) -> Structure:
        relations: dict[str, list[Any]] = {}
        for name, arguments in facts:
            relations.setdefault(name, []).append(arguments)
        return Structure(relations, structure.elements)

    return list(structure.facts()), assemble


def _shrink_side(
    instance: Instance,
    side: str,
    take_apart: Callable[[Structure], Parts],
    fails: Callable[[Instance], bool],
    go_on: Callable[[], bool],
) -> Instance:
    """Try to drop all parts, then each half, each quarter, and so on down to each one."""
    parts, assemble = take_apart(getattr(instance, side))
    chunk = len(parts)
    while chunk:
        start = 0
        while start < len(parts) and go_on():
            kept = [*parts[:start], *parts[start + chunk :]]
            candidate = instance._replace(**{side: assemble(kept)})
            if fails(candidate):
                instance, parts = candidate, kept
            else:
                start += chunk
        chunk //= 2
    return instance
