"""Random testing: the quickest way to most bugs, and to the answer for a program without inputs."""

import contextlib
import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator

from matchembeds.verifier.cfa import ERROR, Havoc, Location, Program, written
from matchembeds.verifier.expressions import IntType, UndefinedError
from matchembeds.verifier.machine import Machine
from matchembeds.verifier.verdict import Counterexample, Deadline, Outcome, Verdict

SHORTEST_RUN = 2_000
SHORTEST_THREADED_RUN = 200
DEEPEST_STACK = 200_000


class Tester:
    """Runs a program again and again. After a timeout, `check` goes on where it was."""

    progress: Iterator[Verdict | None]
    """None after each run and each thousand steps, and at last the verdict. The seed is fixed."""

    def __init__(self, program: Program) -> None:
        self._program, self._start = program, Machine(program)
        self._random = random.Random(0)
        # Most runs are short, and each doubling of the length is half as frequent.
        shortest = SHORTEST_THREADED_RUN if program.threaded else SHORTEST_RUN
        lengths = (shortest * (run & -run) for run in itertools.count(1))
        self.progress = itertools.chain.from_iterable(map(self._run, lengths))

    def check(self, deadline: Deadline) -> Verdict:
        while (verdict := next(self.progress)) is None:
            deadline.check()
        return verdict

    def _run(self, length: int) -> Iterator[Verdict | None]:
        machine, threaded = self._start.copy(), self._program.threaded
        inputs, schedule = list[int](), list[int]()
        turns = self._interleave(machine, schedule, length) if threaded else itertools.repeat(0)
        # A loop on `nondet()` runs long only if zero is rare, and ends only if it is not too rare.
        zeros: defaultdict[Location, float] = defaultdict(
            lambda: self._random.choice((0.5, 0.5, 0.1, 0.01, 0.9))
        )
        with contextlib.suppress(UndefinedError):
            for steps, thread in enumerate(turns, 1):
                if (edge := machine.enabled(thread)) is None:
                    break
                choice = 0
                if isinstance(edge.operation, Havoc):
                    if self._random.random() > zeros[edge.source]:
                        choice = self._choose(edge.operation.target.type, inputs)
                    inputs.append(choice)
                machine.take(thread, edge, choice)
                if steps % 1000 == 0:
                    yield None
                    if (inputs and steps > length) or len(machine.stacks[0]) > DEEPEST_STACK:
                        return
        if any(stack[-1].location == ERROR for stack in machine.stacks):
            run = Counterexample(tuple(inputs), tuple(schedule))
            yield Verdict(Outcome.UNSAFE, run, "by testing")
        elif not (inputs or threaded):
            yield Verdict(Outcome.SAFE, None, "by running its only path")
        yield None

    def _choose(self, type: IntType, earlier: list[int]) -> int:
        choose, roll = self._random.choice, self._random.random()
        if roll < 0.45:
            return type.wrap(choose((1, 1, 2, 3, -1, self._random.randint(-4, 20))))
        if roll < 0.9:
            near = earlier[-8:] if earlier and roll < 0.55 else self._program.constants
            return type.wrap(choose(near) + choose((0, 0, 0, 1, -1)))
        return choose((type.minimum, type.maximum, type.wrap(self._random.getrandbits(64))))

    def _interleave(self, machine: Machine, schedule: list[int], length: int) -> Iterator[int]:
        """Threads take turns, each until it writes a global or by chance. Some are held back.

        Uniformly random switching almost never yields lockstep or a long delay, and bugs need both.
        """
        program, chance = self._program, self._random.random
        restlessness = self._random.choice([0, 0, 0.05, 0.3])
        steps_left: list[float] = []  # before each thread is held back
        thread = idle = 0
        while idle <= 2 * (count := len(machine.stacks)) and len(schedule) < length:
            while len(steps_left) < count:
                held = chance() < 0.4
                steps_left.append(len(program.edges) * chance() ** 2 if held else math.inf)
            alone = machine.stacks[thread][-1].location in program.atomic
            edge = machine.enabled(thread) if alone or steps_left[thread] > 0 else None
            if edge is None:
                if alone:
                    return
                if (idle := idle + 1) == count:
                    steps_left = [math.inf] * count
                thread = (thread + 1) % count
                continue
            schedule.append(thread)
            yield thread
            if edge.target == ERROR:
                return
            idle = 0
            steps_left[thread] -= 1
            if edge.target not in program.atomic:
                target = written(edge.operation)
                if chance() < (restlessness or (1 if target and target.is_global else 0.01)):
                    thread = self._random.randrange(count) if restlessness else (thread + 1) % count
