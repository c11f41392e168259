"""One solver on one question, under limits. The same calls run here or on a cluster's worker."""

import errno
import functools
import pickle
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.harness.machine import Machine, this_machine
from matchembeds.harness.reports.text import WRONG
from matchembeds.limits import run_limited
from matchembeds.pickling import serialize
from matchembeds.problem import Instance, Options
from matchembeds.solvers import SolverLike, get_solver, solver_name
from matchembeds.verifier.tasks import Task
from matchembeds.version import __version__
lazy from matchembeds.api import run_solver
lazy from matchembeds.check import load_checker
lazy from matchembeds.verifier.api import load_program, preload_engine, run_engine

NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class Limits(NamedTuple):
    timeout: float
    memory: int


class Terms(NamedTuple):
    """All that a run is given besides its question."""

    limits: Limits
    seed: int
    induced: bool


class Contestant(NamedTuple):
    """A solver or an engine, in a form that needs no file where it arrives."""

    name: str
    checks_programs: bool = False
    pickled: bytes | None = None
    """A user's own solver, and its version, so that an edited one gets a new server."""
    variants: tuple[str, ...] = ()
    """The names in the race that differ from this one only in options. They share a server."""

    @classmethod
    def of(cls, solver: SolverLike) -> Contestant:
        if isinstance(solver, str) and not solver.lower().endswith(".toml"):
            return cls(solver)
        own = get_solver(solver)
        return cls(solver_name(own), pickled=serialize((own, own.version())))


class Answer(NamedTuple):
    status: str
    seconds: float
    reason: str | None
    statistics: dict[str, float]


class Measurement(NamedTuple):
    answer: Answer
    cpu_seconds: float
    peak_memory: int
    version: str | None
    """Unknown if the child gave no answer."""
    cpu: str


class _Loaded(NamedTuple):
    version: str
    answer: Callable[..., Answer]


def introduce(contestant: Contestant, cancel: threading.Event | None = None) -> tuple[str, Machine]:
    """Load a contestant and say its version, or raise `InputError` if it cannot run here."""
    outcome = run_limited(partial(_version, contestant), setup=_setup(contestant), cancel=cancel)
    if outcome.value is None:
        raise InputError(f"{contestant.name} could not be loaded: {outcome.reason}")
    return outcome.value, this_machine()


def measure(
    contestant: Contestant,
    question: Instance | Task,
    terms: Terms,
    cancel: threading.Event | None = None,
) -> Measurement:
    outcome = run_limited(
        partial(_attempt, contestant, question, terms),
        timeout=terms.limits.timeout,
        memory=terms.limits.memory,
        setup=_setup(contestant),
        cancel=cancel,
    )
    version, answer = outcome.value or (None, Answer("error", outcome.seconds, None, {}))
    if outcome.failure is not None:
        answer = Answer(outcome.failure.value, outcome.seconds, outcome.reason, answer.statistics)
    return Measurement(
        answer, outcome.cpu_seconds, outcome.peak_memory, version, this_machine().cpu
    )


def _setup(contestant: Contestant) -> Callable[[], object]:
    names = contestant.variants or (contestant.name,)
    return partial(_load_all, [contestant._replace(name=name) for name in names])


def _load_all(contestants: list[Contestant]) -> None:
    for contestant in contestants:
        _load(contestant)


def _version(contestant: Contestant) -> str:
    return _load(contestant).version


def _attempt(contestant: Contestant, question: Instance | Task, terms: Terms) -> tuple[str, Answer]:
    loaded, started = _load(contestant), time.perf_counter()
    try:
        return loaded.version, loaded.answer(question, terms)
    except WrongAnswerError as error:
        reason = f"{WRONG}{error}"
    except InputError as error:
        reason = error.cause
    except (Exception, SystemExit) as error:
        if isinstance(error, MemoryError) or getattr(error, "errno", None) in NO_ROOM:
            raise  # a full disk is no fault of the solver's, and must not be recorded as one
        reason = f"{type(error).__name__}: {error}"
    return loaded.version, Answer("error", time.perf_counter() - started, reason[:500], {})


@functools.cache
def _load(contestant: Contestant) -> _Loaded:
    """Runs in the fork server, so that every child finds it done."""
    if contestant.checks_programs:
        return _load_engine(contestant.name)
    pickled = contestant.pickled
    solver = get_solver(pickle.loads(pickled)[0] if pickled else contestant.name)
    load_checker()
    solve = partial(run_solver, solver)  # resolves the lazy import before any fork

    def answer(instance: Instance, terms: Terms) -> Answer:
        options = Options(terms.limits.timeout, terms.seed, induced=terms.induced)
        result = solve(*instance, options)
        return Answer(result.status.value, result.seconds, result.reason, result.statistics)

    return _Loaded(solver.version(), answer)


def _load_engine(name: str) -> _Loaded:
    if preload_engine(name).name == "auto":
        preload_engine("proof-space")  # which auto would load only on meeting threads
    load_program(Task("empty.c", "int main(void) { return 0; }"))

    def answer(task: Task, terms: Terms) -> Answer:
        verdict = run_engine(task, name, terms.limits.timeout)
        return Answer(verdict.status.value, verdict.seconds, verdict.reason, verdict.statistics)

    return _Loaded(__version__, answer)
