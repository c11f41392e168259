"""Hiding an embedding in a random target.

Adding the facts that the plant needs would raise the degrees of its images and give them away.
Instead each is made by exchanging arguments between facts that the plant does not need, so every
element occurs at every position as often as in the independent draw. Only an element with no fact
to spare at a position gains one there.
"""

from collections import defaultdict

import numpy as np

from matchembeds.generators.stream import Stream
from matchembeds.structure import Integers

type Row = tuple[int, ...]

_TRIES = 500


def plant(needed: Integers, drawn: Integers, symmetric: bool, stream: Stream) -> Integers:
    """The `drawn` facts of one predicate, rewired to include the `needed` ones."""
    wanted = list(map(tuple, needed.tolist()))
    relation = _Relation(list(map(tuple, drawn.tolist())), set(wanted), symmetric, stream)
    for row in wanted:
        if row not in relation.facts:
            relation.include(row)
    return np.array(list(relation.facts), np.int32).reshape(len(relation.facts), drawn.shape[1])


class _Relation:
    def __init__(self, rows: list[Row], needed: set[Row], symmetric: bool, stream: Stream) -> None:
        self.needed, self.symmetric, self.stream = needed, symmetric, stream
        self.facts: set[Row] = set()
        self.by_prefix: dict[Row, list[Row]] = defaultdict(list)
        self.by_argument: dict[tuple[int, int], list[Row]] = defaultdict(list)
        for row in rows:
            self._add(row)

    def _add(self, row: Row) -> None:
        self.facts.add(row)
        if row not in self.needed:
            for position, element in enumerate(row):
                self.by_prefix[row[:position]].append(row)
                self.by_argument[position, element].append(row)

    def _spare(self, rows: list[Row]) -> Row | None:
        """A random fact from an index, which is cleared of removed facts as they come up."""
        while rows:
            at = self.stream.below(len(rows))
            if rows[at] in self.facts:
                return rows[at]
            rows[at] = rows[-1]
            rows.pop()
        return None

    def _both_ways(self, rows: list[Row]) -> list[Row]:
        return rows + [row[::-1] for row in rows] if self.symmetric else rows

    def _exchange(self, goal: Row) -> tuple[list[Row], list[Row]]:
        """Facts to remove and to add, `goal` among the latter, with the same arguments in all."""
        for shared in reversed(range(len(goal))):
            if (start := self._spare(self.by_prefix[goal[:shared]])) is not None:
                break
        else:
            return [], [goal]
        removed, added = [start], [goal]
        for at in range(shared, len(goal)):
            if start[at] != goal[at] and (donor := self._spare(self.by_argument[at, goal[at]])):
                removed.append(donor)
                added.append((*donor[:at], start[at], *donor[at + 1 :]))
        return removed, added

    def include(self, goal: Row) -> None:
        for _ in range(_TRIES):
            removed, added = map(self._both_ways, self._exchange(goal))
            # In a symmetric relation, this also refuses loops: each is its own reverse.
            distinct = len({*removed, *added}) == len(removed) + len(added)
            if distinct and self.facts.isdisjoint(added):
                break
        else:
            removed, added = [], self._both_ways([goal])
        self.facts.difference_update(removed)
        for row in added:
            self._add(row)
