"""Emptiness of a predicate automaton: a search tree, pruned by covering.

If one configuration embeds into another, it accepts all that the other does, up to the names of
threads, and the other need not be expanded. The tree outlives changes to the automaton, so that a
refinement costs only the subtree that it invalidates.
"""

import heapq
import itertools
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from matchembeds.index import StructureIndex
from matchembeds.structure import Structure
from matchembeds.verifier.verdict import Deadline


class Automaton[State: Hashable, Label](Protocol):
    def initial(self) -> Iterable[State]: ...

    def accepts(self, configuration: State) -> bool: ...

    def moves(self, configuration: State) -> Iterable[Label]: ...

    def step(self, configuration: State, move: Label) -> State | None: ...

    def rank(self, configuration: State) -> tuple[int, ...]:
        """Low ranks are expanded first. Small configurations should be: they cover the most."""

    def structure(self, configuration: State, implied: bool) -> Structure:
        """With `implied`, also the facts that follow from the configuration's own."""


@dataclass(slots=True, eq=False)
class Node[State: Hashable, Label]:
    configuration: State
    origin: tuple[Node[State, Label], Label] | None
    epoch: int
    """How often the automaton had changed when the configuration was computed."""
    alive: bool = True
    key: int | None = None
    """In the index, once expanded."""
    children: list[Node[State, Label]] = field(default_factory=list)
    covered: list[Node[State, Label]] = field(default_factory=list)

    def ancestry(self) -> list[tuple[Node[State, Label], Label, Node[State, Label]]]:
        """Parent, move and child, for each step from the root to here."""
        steps, node = [], self
        while node.origin:
            steps.append((*node.origin, node))
            node = node.origin[0]
        return steps[::-1]


class Search[State: Hashable, Label]:
    def __init__(
        self, automaton: Automaton[State, Label], index: StructureIndex, deadline: Deadline
    ) -> None:
        self._automaton, self._index, self._deadline = automaton, index, deadline
        self._queue: list[tuple[tuple[int, ...], int, Node[State, Label]]] = []
        self._arrivals = itertools.count()
        self._expanded: dict[int, Node[State, Label]] = {}
        self._coverers: dict[State, Node[State, Label]] = {}  # spares the index exact repeats
        self.epoch = 0
        """Raise it after changing the automaton."""
        self.expansions = 0
        for configuration in automaton.initial():
            self._push(Node(configuration, None, self.epoch))

    def steps(self) -> Iterator[Node[State, Label] | None]:
        """Yield each accepting node, and None after each expansion, until all is covered."""
        while self._queue:
            self._deadline.check()
            node = heapq.heappop(self._queue)[-1]
            if not node.alive:
                continue
            if node.epoch != self.epoch and node.origin:
                self._grow(*node.origin)
            elif self._automaton.accepts(node.configuration):
                yield node
            elif coverer := self._find_coverer(node.configuration):
                coverer.covered.append(node)
            else:
                self._expand(node)
                yield None

    def retract(self, leaf: Node[State, Label]) -> bool:
        """Redo the path to `leaf` from where the automaton now differs; False if it does not."""
        for parent, move, node in leaf.ancestry():
            if self._automaton.step(parent.configuration, move) != node.configuration:
                self._remove(node)
                self._grow(parent, move)
                return True
        return False

    def _find_coverer(self, configuration: State) -> Node[State, Label] | None:
        known = self._coverers.get(configuration)
        if known is None or not known.alive:
            key = self._index.find(self._automaton.structure(configuration, implied=True))
            if key is None:
                return None
            known = self._coverers[configuration] = self._expanded[key]
        return known

    def _expand(self, node: Node[State, Label]) -> None:
        self.expansions += 1
        node.key = self._index.add(self._automaton.structure(node.configuration, implied=False))
        self._expanded[node.key] = self._coverers[node.configuration] = node
        for move in self._automaton.moves(node.configuration):
            self._grow(node, move)

    def _grow(self, parent: Node[State, Label], move: Label) -> None:
        configuration = self._automaton.step(parent.configuration, move)
        if configuration is not None:
            parent.children.append(child := Node(configuration, (parent, move), self.epoch))
            self._push(child)

    def _push(self, node: Node[State, Label]) -> None:
        rank = self._automaton.rank(node.configuration)
        heapq.heappush(self._queue, (rank, next(self._arrivals), node))

    def _remove(self, root: Node[State, Label]) -> None:
        subtree = [root]
        for node in subtree:
            if node.alive:
                node.alive = False
                subtree += node.children
                if node.key is not None:
                    self._index.remove(node.key)
                    del self._expanded[node.key]
        for node in subtree:
            for uncovered in node.covered:
                if uncovered.alive:
                    self._push(uncovered)
            node.children, node.covered = [], []
