"""Counting and listing embeddings."""

import functools
import math
import operator
from collections import Counter
from collections.abc import Iterator

import numpy as np

from matchembeds.domains import as_integers
from matchembeds.problem import Options
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.search.engines import (
    Engine,
    SparseEngine,
    TreeEngine,
    first_engine,
    try_briefly,
)
from matchembeds.search.inversion import Inversion
from matchembeds.search.model import build_model
from matchembeds.search.orbits import COPIES
from matchembeds.search.outcome import EXHAUSTED, LONGEST_SLICE, PAUSED, Budget
from matchembeds.search.path import COUNT, LIST
from matchembeds.search.portfolio import race
from matchembeds.search.preparation import reduce
from matchembeds.search.quick import count_quickly, suits_quick_lists
from matchembeds.search.root import Root, new_root, suits_tables
from matchembeds.search.symmetry import NO_SYMMETRIES, find_components, find_symmetries
from matchembeds.search.threads import Frontier, first_to_finish
from matchembeds.structure import Structure

_STAKE = 0.2  # the work that inversion may do, as a share of what the whole search looks to need
_LEAST_SHARE_DONE = 0.1  # early estimates are wild, so the search keeps a third of the time


def list_embeddings(source: Structure, target: Structure, options: Options) -> Iterator[list[int]]:
    """Each embedding as positions. The clock starts when the first is asked for."""
    budget = Budget(options)
    if refute_by_vocabulary(source, target, options.induced):
        return
    root = new_root(source, target, options.induced)
    engine = first_engine(root, LIST)
    outcome = try_briefly(engine, root, budget)
    if outcome == PAUSED and not len(engine.found):
        # Nothing is listed yet, so there is still time to prepare for a long search.
        if (reduced := _reduce_if_satisfiable(root, options, budget)) is None:
            return
        root, engine = reduced, first_engine(reduced, LIST)
    while True:
        yield from root.original_images(engine.found).tolist()
        if outcome == EXHAUSTED:
            return
        budget.check()
        outcome = engine.advance(LONGEST_SLICE, budget)


def count(source: Structure, target: Structure, options: Options) -> int:
    budget = Budget(options)
    if refute_by_vocabulary(source, target, options.induced):
        return 0
    if suits_quick_lists(source, target):
        known = count_quickly(source, target, options.induced)
        if known is not None:
            return known
    root = new_root(source, target, options.induced)
    engine = first_engine(root, COUNT)
    if try_briefly(engine, root, budget) == EXHAUSTED:
        return engine.count
    reduced = _reduce_if_satisfiable(root, options, budget)
    if reduced is None:
        return 0
    return count_reduced(reduced, options.threads, budget)


def _reduce_if_satisfiable(root: Root, options: Options, budget: Budget) -> Root | None:
    """Deciding can use every symmetry and invariant, so it refutes far sooner than counting."""
    reduced = reduce(root, budget)
    return None if reduced is None or race(reduced, options, budget) is None else reduced


def count_reduced(root: Root, threads: int, budget: Budget) -> int:
    if root.pair.induced:  # absent facts tie all the elements together
        return _count_part(root, threads, budget)
    factor, parts = _factorise(root)
    return factor * math.prod(_count_part(root.restrict(part), threads, budget) for part in parts)


def _count_part(root: Root, threads: int, budget: Budget) -> int:
    """Race search against inversion, which wins on small sources with many embeddings."""
    frontier, inversion = Frontier(_symmetric_engine(root, budget), threads), Inversion(root)

    def work(thread: int) -> int:
        searched = 0
        while frontier.advance(LONGEST_SLICE, budget) == PAUSED:
            budget.check()
            searched += LONGEST_SLICE
            expected = searched / max(frontier.share_done, _LEAST_SHARE_DONE)
            known = inversion.advance_to(_STAKE * expected, budget) if thread == 0 else None
            if known is not None:
                return known
        return frontier.count

    return first_to_finish(work, threads, budget)


def _symmetric_engine(root: Root, budget: Budget) -> Engine:
    """Use one side's symmetries only: with both, the copies of a branch would overlap."""
    if not suits_tables(root):
        return SparseEngine(root, COUNT, find_symmetries(root.source, budget))
    model = build_model(root.pair, root.domains)
    source, target = (find_symmetries(side, budget) for side in (root.source, root.target))
    gains = [np.log(table[:, COPIES]).mean() if len(table) else 0 for table in (source, target)]
    if gains[1] > gains[0]:
        return TreeEngine(model, COUNT, NO_SYMMETRIES, target)
    return TreeEngine(model, COUNT, source)


def _factorise(root: Root) -> tuple[int, list[list[int]]]:
    """A factor, and parts of the source that share no fact and no candidate with each other."""
    masks = dict(enumerate(as_integers(root.domains[:, : len(root.source)])))
    components: dict[int, list[int]] = {}
    for element, label in enumerate(find_components(root.pair.source).tolist()):
        components.setdefault(label, []).append(element)
    factor, tallies = 1, Counter(masks.values())
    loners = [label for label, members in components.items() if len(members) == 1]
    for loner in sorted(loners, key=lambda element: -masks[element].bit_count()):
        # When each other domain is inside or outside its own, it has the same choice every time.
        mask = masks[loner]
        if all(other & mask in (0, other) for other in tallies):
            tallies -= Counter([mask])
            inside = sum(number for other, number in tallies.items() if other & mask)
            factor *= max(0, mask.bit_count() - inside)
            del components[loner]
    parts: dict[int, list[int]] = {}  # by the union of their domains
    for members in components.values():
        reach = functools.reduce(operator.or_, (masks[element] for element in members))
        for other in [other for other in parts if other & reach]:
            reach, members = reach | other, members + parts.pop(other)
        parts[reach] = members
    return factor, list(parts.values())
