"""The reference semantics: concrete runs of the automaton, one edge at a time.

`replay` checks every counterexample, and `explore` is the oracle of the tests.
"""

import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from matchembeds.errors import WrongAnswerError
from matchembeds.verifier.cfa import (
    ERROR,
    NO_LINE,
    SKIP,
    Call,
    Edge,
    Havoc,
    Program,
    describe,
    reads,
    written,
)
from matchembeds.verifier.expressions import IntType, UndefinedError, Variable, show
from matchembeds.verifier.machine import Frame, Machine
from matchembeds.verifier.verdict import Counterexample, Deadline, Step, UnsupportedError

TRACE_LIMIT = 10_000
"""A longer trace keeps this many of its first steps, and as many of its last."""


def replay(
    program: Program, counterexample: Counterexample, deadline: Deadline | None = None
) -> list[Step]:
    """The trace of a counterexample, or `WrongAnswerError` if it does not reach the error."""
    first: list[tuple[int, Edge, tuple[int, ...]]] = []
    last = deque(first, maxlen=TRACE_LIMIT)
    mentioned = {edge.source: _mentioned(edge) for edge in program.edges}
    count = 0
    for count, (thread, edge, frame) in enumerate(_run(program, counterexample), 1):
        values = tuple(map(frame.__getitem__, mentioned[edge.source]))
        (first if count <= TRACE_LIMIT else last).append((thread, edge, values))
        if count % 4096 == 0 and deadline:
            deadline.check()
    steps = []
    for thread, edge, values in (*first, *last):
        named = zip(map(show, mentioned[edge.source]), map(int, values), strict=True)
        steps.append(Step(thread, edge.line, _text(edge), dict(named)))
    if count > len(steps):
        steps.insert(TRACE_LIMIT, Step(0, 0, f"({count - len(steps):,} steps left out)", {}))
    return [step for step in steps if step.statement]


def _mentioned(edge: Edge) -> list[Variable]:
    target = None if isinstance(edge.operation, Call) else written(edge.operation)
    return sorted(reads(edge.operation).union(filter(None, [target])))


def _text(edge: Edge) -> str:
    text = "" if edge.operation == SKIP or edge.line == NO_LINE else describe(edge.operation)
    return f"{text} error".strip() if edge.target == ERROR else text


def _run(program: Program, counterexample: Counterexample) -> Iterator[tuple[int, Edge, Frame]]:
    machine, inputs, threaded = Machine(program), iter(counterexample.inputs), program.threaded
    try:
        for thread in counterexample.schedule if threaded else itertools.repeat(0):
            if threaded and thread not in machine.runnable():
                raise WrongAnswerError(f"the counterexample runs thread {thread} out of turn")
            frame, edge, choice = machine.stacks[thread][-1], machine.enabled(thread), 0
            if edge is None:
                break
            if isinstance(edge.operation, Havoc):
                choice = next(inputs, 1 << 64)
                if choice != edge.operation.target.type.wrap(choice):
                    raise WrongAnswerError(f"the counterexample has no input for line {edge.line}")
            machine.take(thread, edge, choice)
            yield thread, edge, frame
            if frame.location == ERROR:
                return
    except UndefinedError as error:
        raise WrongAnswerError(f"the counterexample has undefined behaviour: {error}") from None
    raise WrongAnswerError("the counterexample does not reach the error")


class _History(NamedTuple):
    before: _History | None
    thread: int
    input: int | None


def every_value(type: IntType) -> range:
    if type.bits > 16:
        raise UnsupportedError(f"too many values in {type.bits} bits to try them all")
    return range(type.minimum, type.maximum + 1)


def explore(
    program: Program,
    inputs: Callable[[IntType], Iterable[int]] = every_value,
    state_limit: int = 1_000_000,
) -> Counterexample | None:
    """Try all inputs and interleavings, breadth first. None means that no run fails."""
    pending: deque[tuple[Machine, _History | None]] = deque([(Machine(program), None)])
    seen = set()
    while pending:
        machine, before = pending.popleft()
        for thread, choice, successor in _successors(machine, inputs):
            history = _History(before, thread, choice)
            if successor.stacks[thread][-1].location == ERROR:
                return _counterexample(history, program.threaded)
            if (key := successor.key()) not in seen:
                seen.add(key)
                pending.append((successor, history))
        if len(seen) > state_limit:
            raise UnsupportedError(f"more than {state_limit:,} states")
    return None


def _successors(
    machine: Machine, inputs: Callable[[IntType], Iterable[int]]
) -> Iterator[tuple[int, int | None, Machine]]:
    for thread in machine.runnable():
        try:
            if edge := machine.enabled(thread):
                havoc = edge.operation if isinstance(edge.operation, Havoc) else None
                for choice in inputs(havoc.target.type) if havoc else [None]:
                    successor = machine.copy()
                    successor.take(thread, edge, choice or 0)
                    yield thread, choice, successor
        except UndefinedError:
            continue


def _counterexample(history: _History | None, threaded: bool) -> Counterexample:
    steps = []
    while history:
        steps.append(history)
        history = history.before
    steps.reverse()
    inputs = tuple(step.input for step in steps if step.input is not None)
    return Counterexample(inputs, tuple(step.thread for step in steps) if threaded else ())
