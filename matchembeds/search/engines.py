"""The two depth-first searches behind one interface."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np

from matchembeds.domains import unpack
from matchembeds.lanes import Words
from matchembeds.search.injections import count_exactly, new_leaf
from matchembeds.search.leaves import advance_tree
from matchembeds.search.lists import NO_ROOM, symmetric_in
from matchembeds.search.model import Model, build_model
from matchembeds.search.openings import best_opening
from matchembeds.search.outcome import FOUND, LONGEST_SLICE, PAUSED, Budget
from matchembeds.search.path import (
    COUNT,
    CURSOR,
    DEPTH,
    LIST,
    NODES,
    TALLY,
    WIDTH,
    WORK,
    Path,
    copies,
    prefer,
    shallowest_untried,
    share_left,
)
from matchembeds.search.root import Root, suits_tables
from matchembeds.search.sparse import advance_sparse, new_sparse, retreat
from matchembeds.search.symmetry import NO_SYMMETRIES
from matchembeds.search.tree import new_tree, replant
from matchembeds.structure import Integers

_LISTED_AT_ONCE = 1 << 14  # numbers, not embeddings
_CLEAR_GAIN = 0.85  # estimates of a tree's size are rough
_IN_SIGHT = 6  # the end is in sight if the whole tree looks to take this many brief searches


class Engine(ABC):
    """A resumable depth-first search. Its results gather in `count` or `found`."""

    state: Any

    def __init__(self, size: int, goal: int) -> None:
        self.goal, self.count, self.leaf = goal, 0, new_leaf(size)
        rows = 1 + _LISTED_AT_ONCE // (size + 1) if goal == LIST else 1
        self._buffer = np.empty((rows, size), np.int32)

    @property
    def path(self) -> Path:
        path: Path = self.state.path
        return path

    @property
    def found(self) -> Integers:
        """The embeddings that the last slice found, one in each row."""
        return self._buffer[: self.path.counters[TALLY]]

    def advance(self, work: int, budget: Budget) -> int:
        counters = self.path.counters
        counters[NODES], counters[WORK], counters[TALLY] = 0, work, 0
        outcome = self._run()
        budget.nodes += int(counters[NODES])
        if self.goal != COUNT:
            return outcome
        self.count += int(counters[TALLY])
        if outcome == FOUND:
            self.count += copies(self.path) * count_exactly(self._take_leaf(), budget)
            return PAUSED
        return outcome

    def split(self) -> Self | None:
        """Hand the untried choices nearest to the root, if there are any, to a new engine."""
        depth = shallowest_untried(self.path)
        if depth is None:
            return None
        other = self._copy_at(depth)
        self.path.levels[depth, CURSOR] = self.path.levels[depth, WIDTH]
        return other

    def reopened(self, share_left: float, budget: Budget) -> Engine | None:
        """A new search from another first element, if it looks shorter than what is left."""
        return None

    @abstractmethod
    def without_symmetries(self) -> Engine:
        """A new search of the same instance, which may try its choices in any order."""

    @abstractmethod
    def restart(self) -> None: ...

    @abstractmethod
    def _run(self) -> int: ...

    @abstractmethod
    def _take_leaf(self) -> Words:
        """The domains of the unassigned elements."""

    @abstractmethod
    def _copy_at(self, depth: int) -> Self: ...


class TreeEngine(Engine):
    def __init__(
        self,
        model: Model,
        goal: int,
        source_symmetries: Integers = NO_SYMMETRIES,
        target_symmetries: Integers = NO_SYMMETRIES,
    ) -> None:
        self.model, self.state = model, new_tree(model, source_symmetries, target_symmetries)
        super().__init__(len(self.state.images), goal)

    def reopened(self, share_left: float, budget: Budget) -> Engine | None:
        if self.model.has_lookups:
            return None
        element, share = best_opening(self.model, int(self.path.elements[0]), budget)
        if share > _CLEAR_GAIN * share_left:
            return None
        other = self._anew()
        prefer(other.path, element)
        return other

    def without_symmetries(self) -> Engine:
        return TreeEngine(self.model, self.goal)

    def restart(self) -> None:
        replant(self.model, self.state)

    def _run(self) -> int:
        return advance_tree(self.model, self.state, self.goal, self.leaf, self._buffer)

    def _take_leaf(self) -> Words:
        depth = self.path.counters[DEPTH]
        members = unpack(self.state.unassigned[depth][:, None], self.model.domains.shape[1])[0]
        domains: Words = self.state.domains[depth][:, members]
        return domains

    def _anew(self) -> Self:
        path = self.path
        return type(self)(self.model, self.goal, path.source_symmetries, path.target_symmetries)

    def _copy_at(self, depth: int) -> Self:
        other = self._anew()
        _copy_arrays(self.state, other.state)
        other.path.counters[DEPTH] = depth
        return other


class SparseEngine(Engine):
    def __init__(self, root: Root, goal: int, symmetries: Integers = NO_SYMMETRIES) -> None:
        self.root, symmetric = root, symmetric_in(root.indexed_target)
        self.state = new_sparse(root.pair, root.domains, symmetric, symmetries)
        super().__init__(len(root.source), goal)

    def without_symmetries(self) -> Engine:
        return SparseEngine(self.root, self.goal)

    def restart(self) -> None:
        retreat(self.root.pair, self.state, -1)

    def _run(self) -> int:
        while True:
            outcome = advance_sparse(self.root.pair, self.state, self.goal, self.leaf, self._buffer)
            if outcome != NO_ROOM:
                return outcome
            if len(self.state.lists.stack) >= 1 << 29:
                raise MemoryError("the candidate lists outgrew 2 GB")
            self._set_stack(np.tile(self.state.lists.stack, 2))

    def _set_stack(self, stack: Integers) -> None:
        self.state = self.state._replace(lists=self.state.lists._replace(stack=stack))

    def _take_leaf(self) -> Words:
        projected = self.state.projection.domains
        height = np.flatnonzero(projected.any(axis=1)).max(initial=0) + 1
        domains: Words = projected[:height, np.flatnonzero(self.state.lists.images < 0)]
        projected[:height] = 0
        return domains

    def _copy_at(self, depth: int) -> Self:
        other = type(self)(self.root, self.goal, self.path.source_symmetries)
        other._set_stack(np.empty_like(self.state.lists.stack))
        _copy_arrays(self.state, other.state)
        retreat(self.root.pair, other.state, depth)
        return other


def first_engine(root: Root, goal: int) -> Engine:
    """The engine that suits the instance, with no preparation."""
    if suits_tables(root):
        return TreeEngine(build_model(root.pair, root.domains), goal)
    return SparseEngine(root, goal)


def try_briefly(engine: Engine, root: Root, budget: Budget) -> int:
    """Search for about as long as preparing for a long search would take.

    Go on while the end is in sight, since the long search would begin from nothing.
    """
    brief = LONGEST_SLICE // 2 + 20 * (len(root.target.packed) + root.domains.size)
    spent, allowed = 0, brief
    while spent < allowed:
        work = min(allowed - spent, LONGEST_SLICE)
        outcome = engine.advance(work, budget)
        if outcome != PAUSED or (engine.goal == LIST and len(engine.found)):
            return outcome
        budget.check()
        spent += work
        allowed = max(brief, int(_IN_SIGHT * brief * (1 - share_left(engine.path))))
    return PAUSED


def _copy_arrays(original: Any, copy: Any) -> None:
    """Copy the contents of nested tuples of arrays, keeping the copy's own (aligned) memory."""
    if isinstance(original, tuple):
        for one, other in zip(original, copy, strict=True):
            _copy_arrays(one, other)
    elif isinstance(original, np.ndarray) and not np.may_share_memory(original, copy):
        np.copyto(copy, original)
