"""What the text of a program says about its threads: how many can run, and where they interfere."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from matchembeds.verifier.cfa import Edge, Join, Location, Program, Spawn, reads, written
from matchembeds.verifier.expressions import Variable


class _Access(NamedTuple):
    variable: Variable
    writes: bool
    routine: str
    locks: frozenset[str]


class Threads:
    routine: Mapping[Location, str]
    """The function that each location lies in."""
    most: Mapping[str, float]
    """How many threads can ever run each function."""
    started: Mapping[Location, Mapping[str, float]]
    """The same, up to the time when `main` is at that location."""
    visible: frozenset[Edge]
    """The edges whose order against the steps of another thread can matter."""

    def __init__(self, program: Program) -> None:
        self.routine = {
            location: name
            for name, function in program.functions.items()
            for location in (function.entry, function.exit, *(e.target for e in function.edges))
        }
        self.started = self._count_spawns(program)
        self.most = {
            name: max(counts.get(name, 0) for counts in self.started.values())
            for name in program.functions
        }
        self._edges = program.edges
        self.visible = self.racing({})

    def _count_spawns(self, program: Program) -> dict[Location, dict[str, float]]:
        spawns = [
            (e, e.operation.function) for e in program.edges if isinstance(e.operation, Spawn)
        ]
        sites = Counter(name for _, name in spawns)
        nested = {name: math.inf for edge, name in spawns if self.routine[edge.source] != "main"}
        started: dict[Location, dict[str, float]] = {program.main.entry: {"main": 1}}
        pending = [program.main.entry]
        while pending:
            for edge in program.leaving[pending.pop()]:
                counts = dict(started[edge.source])
                if isinstance(edge.operation, Spawn):
                    name = edge.operation.function
                    count = counts.get(name, 0) + 1  # more threads than sites means a loop
                    counts |= {name: count if count <= sites[name] else math.inf} | nested
                known = started.setdefault(edge.target, {})
                if grown := {name: n for name, n in counts.items() if n > known.get(name, 0)}:
                    known |= grown
                    pending.append(edge.target)
        return started

    def allow(self, locations: Iterable[Location]) -> bool:
        """Whether the program starts enough threads to stand at all these locations at once."""
        available = self.most
        needed: dict[str, int] = {}
        for location in locations:
            name = self.routine[location]
            needed[name] = needed.get(name, 0) + 1
            available = self.started.get(location, available)
        return all(count <= available.get(name, 0) for name, count in needed.items())

    def racing(self, locks: Mapping[Edge, frozenset[str]]) -> frozenset[Edge]:
        """The visible edges that remain so, given the locks that are held along each."""
        alone = {location for location, counts in self.started.items() if len(counts) == 1}
        edges: defaultdict[_Access, list[Edge]] = defaultdict(list)
        for edge in self._edges:
            for variable in (*reads(edge.operation), target := written(edge.operation)):
                if variable and variable.is_global and edge.source not in alone:
                    held = locks.get(edge, frozenset())
                    access = _Access(variable, variable == target, self.routine[edge.source], held)
                    edges[access].append(edge)
        rivals = defaultdict(list)
        for access in edges:
            rivals[access.variable].append(access)
        races = (a for a in edges if any(self._conflict(a, b) for b in rivals[a.variable]))
        signals = (edge for edge in self._edges if isinstance(edge.operation, Spawn | Join))
        return frozenset(signals).union(*(edges[access] for access in races))

    def _conflict(self, first: _Access, second: _Access) -> bool:
        return (
            (first.writes or second.writes)
            and (first.routine != second.routine or self.most[first.routine] > 1)
            and first.locks.isdisjoint(second.locks)
        )
