"""Keep the embedding instances that a run poses, as a suite for `bench`."""

import random
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.problem import Instance, Options, Solver
from matchembeds.result import Result
from matchembeds.structure import Structure
lazy from matchembeds.formats import write_instances

MAX_INSTANCES = 10_000


class Recorder:
    """A solver that passes its work on to another, and keeps a uniform sample of it."""

    def __init__(self, solver: Solver, folder: str) -> None:
        self._solver, self._folder = solver, Path(folder)
        if any(self._folder.glob("query-*.struct")):
            raise InputError("already holds the queries of a run; choose another folder", folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.interruptible, self.handles_induced = solver.interruptible, solver.handles_induced
        self._sample: list[tuple[int, Instance]] = []
        self._calls, self._random = 0, random.Random(0)

    def version(self) -> str:
        return self._solver.version()

    def load(self) -> None:
        self._solver.load()

    def solve(self, source: Structure, target: Structure, options: Options) -> Result:
        self._calls += 1
        entry = self._calls, Instance(source, target)
        if self._calls <= MAX_INSTANCES:
            self._sample.append(entry)
        elif (slot := self._random.randrange(self._calls)) < MAX_INSTANCES:
            self._sample[slot] = entry
        return self._solver.solve(source, target, options)

    def save(self) -> None:
        digits = len(str(self._calls))
        for number, instance in self._sample:
            write_instances(self._folder / f"query-{number:0{digits}}.struct", [instance])
