"""Every state of a program with few threads and few inputs.

This settles what predicates are worst at, where each interleaving computes other values.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from matchembeds.verifier.cfa import ERROR, Havoc, Join, Location, Program, Spawn, evaluated
from matchembeds.verifier.expressions import (
    BOOL,
    COMPARISONS,
    Binary,
    Constant,
    UndefinedError,
    Variable,
    subexpressions,
)
from matchembeds.verifier.liveness import live_variables, local_reads
from matchembeds.verifier.machine import Frame, Machine
from matchembeds.verifier.proofspace.threads import Threads
from matchembeds.verifier.verdict import Counterexample, Outcome, Verdict

MAX_STATES = 1_000_000
MAX_THREADS = 16
MAX_STRIDE = 200  # steps of one thread between two stored states

type Values = tuple[int, ...]
type State = tuple[Values, ...]
"""The globals; then for each thread, its location and its live locals."""


class _Stride(NamedTuple):
    """A thread's steps up to its next visible one."""

    inputs: Values
    steps: int
    shared: Values
    own: Values
    started: State


def enumerate_states(program: Program) -> Iterator[Verdict | None]:
    """Yield None after each state, and a verdict unless there are too many states or inputs."""
    choices = _choices(program)
    if choices is None:
        return
    strides = _Strides(program, choices)
    start: State = ((0,) * len(program.globals), (program.main.entry,))
    origins: dict[State, tuple[State, int, _Stride] | None] = {start: None}
    pending = [start]
    while pending:
        state = pending.pop()
        if len(origins) > MAX_STATES or len(state) > 1 + MAX_THREADS:
            return
        slots = range(1, len(state))
        for slot in [slot for slot in slots if state[slot][0] in program.atomic] or slots:
            for stride in strides.of(state, slot):
                _, _, shared, own, started = stride
                successor = (shared, *state[1:slot], own, *state[slot + 1 :], *started)
                if successor not in origins:
                    origins[successor] = state, slot - 1, stride
                    pending.append(successor)
                    if own[0] == ERROR:
                        yield Verdict(Outcome.UNSAFE, _run_to(successor, origins), "by enumeration")
                        return
        yield None
    yield Verdict(Outcome.SAFE, reason=f"none of its {len(origins):,} states is an error")


def _choices(program: Program) -> dict[Variable, Values] | None:
    """For each input, a value of each kind that the program tells apart; None if there are many.

    An input that is only ever compared with constants needs those and their neighbours.
    """
    other_uses: Counter[Variable] = Counter()
    notable: defaultdict[Variable, set[int]] = defaultdict(lambda: {0, 1})
    for expression in (*evaluated(edge.operation) for edge in program.edges):
        for part in subexpressions(expression):
            match part:
                case Variable():
                    other_uses[part] += 1
                case Binary(symbol, Variable() as variable, Constant(value)) | Binary(
                    symbol, Constant(value), Variable() as variable
                ) if symbol in COMPARISONS:
                    other_uses[variable] -= 1
                    notable[variable] |= {value - 1, value, value + 1}
    inputs = {edge.operation.target for edge in program.edges if isinstance(edge.operation, Havoc)}
    if any(other_uses[variable] and variable.type != BOOL for variable in inputs):
        return None
    return {variable: tuple({*map(variable.type.wrap, notable[variable])}) for variable in inputs}


class _Strides:
    def __init__(self, program: Program, choices: Mapping[Variable, Values]) -> None:
        self._program, self._choices = program, choices
        self._machine, threads = Machine(program), Threads(program)
        self._routine = threads.routine
        self._stops = {
            edge.source
            for edge in program.edges
            if isinstance(edge.operation, Havoc | Spawn | Join)
            or (
                edge.source not in program.atomic
                and (edge in threads.visible or edge.target in program.atomic)
            )
        }
        self._live: dict[Location, list[Variable]] = defaultdict(list)
        for function in program.functions.values():
            for location, variables in live_variables(function, local_reads).items():
                self._live[location] = sorted(variables)
        self._known: dict[tuple[Values, Values], Sequence[_Stride]] = {}

    def of(self, state: State, slot: int) -> Sequence[_Stride]:
        strides = self._known.get(key := (state[0], state[slot]))
        if strides is None:
            leaving = self._program.leaving[state[slot][0]]
            first = leaving[0].operation if leaving else None
            inputs = (
                [(v,) for v in self._choices[first.target]] if isinstance(first, Havoc) else [()]
            )
            strides = [self._run(state, slot - 1, chosen) for chosen in inputs]
            if not isinstance(first, Spawn | Join):  # only those depend on the other threads
                self._known[key] = strides
        return strides

    def _run(self, state: State, thread: int, inputs: Values) -> _Stride:
        machine = self._machine
        machine.shared.update(zip(self._program.globals, state[0], strict=True))
        machine.stacks = [[self._frame(own[0])] for own in state[1:]]
        (frame,) = machine.stacks[thread]
        frame.update(zip(self._live[frame.location], state[1 + thread][1:], strict=True))
        steps = 0
        try:
            while edge := machine.enabled(thread):
                machine.take(thread, edge, *inputs)
                steps += 1
                if steps == MAX_STRIDE or frame.location in self._stops:
                    break
        except UndefinedError:
            pass  # the thread stays where it is, and the others still see what it did
        shared = tuple(machine.shared.values())
        started = tuple(self._pack(new) for (new,) in machine.stacks[len(state) - 1 :])
        return _Stride(inputs, steps, shared, self._pack(frame), started)

    def _frame(self, location: Location) -> Frame:
        frame = Frame(self._program.functions[self._routine[location]], self._machine.shared)
        frame.location = location
        return frame

    def _pack(self, frame: Frame) -> Values:
        return frame.location, *[frame.get(variable, 0) for variable in self._live[frame.location]]


def _run_to(
    state: State, origins: Mapping[State, tuple[State, int, _Stride] | None]
) -> Counterexample:
    inputs: list[int] = []
    schedule: list[int] = []
    while origin := origins[state]:
        state, thread, stride = origin
        inputs += stride.inputs
        schedule += [thread] * stride.steps
    return Counterexample(tuple(reversed(inputs)), tuple(reversed(schedule)))
