"""Answers that need no search, with their reasons in the user's own names."""

import functools
from collections.abc import Sequence

from matchembeds.problem import align
from matchembeds.structure import Structure, Vocabulary

_MOST_NAMED = 8


def refute_by_vocabulary(source: Structure, target: Structure, induced: bool) -> str | None:
    """Why the predicates or the sizes alone rule out an embedding, if they do."""
    reason = _compare_vocabularies(source.vocabulary, target.vocabulary, induced)
    if reason is None and len(source.elements) > len(target.elements):
        return f"the source has {len(source)} elements and the target only {len(target)}"
    return reason


@functools.lru_cache(maxsize=4096)
def _compare_vocabularies(source: Vocabulary, target: Vocabulary, induced: bool) -> str | None:
    for (name, _), counterpart in zip(source, align(source, target), strict=True):
        if counterpart < 0:
            return f"the target has no fact of predicate {name}"
    for name, arity in target if induced else ():
        if arity == 0 and (name, arity) not in source:
            return f"the nullary fact {name} holds only in the target"
    return None


def describe_competition(source: Structure, competitors: Sequence[int]) -> str:
    """Say that the elements at these positions have one candidate too few among them."""
    if len(competitors) == 1:
        return f"element {source.elements[competitors[0]]} has no candidate"
    names = [str(source.elements[position]) for position in sorted(competitors)[:_MOST_NAMED]]
    listed = ", ".join(names) + (", ..." if len(competitors) > _MOST_NAMED else "")
    fewer = "1 candidate" if len(competitors) == 2 else f"{len(competitors) - 1} candidates"
    return f"{len(competitors)} elements ({listed}) compete for {fewer}"
