"""Check a task with an engine, and replay what it finds."""

import importlib
import os
import sys
import time
from collections.abc import Mapping
from functools import partial
from typing import Any

from matchembeds.errors import InputError
from matchembeds.limits import restart_clock, run_limited
from matchembeds.verifier.cfa import Program
from matchembeds.verifier.engines import Engine
from matchembeds.verifier.engines import load_engine as load_engine
from matchembeds.verifier.tasks import Task
from matchembeds.verifier.tasks import read_task as read_task
from matchembeds.verifier.verdict import Deadline, Outcome, UnsupportedError, Verdict
lazy from matchembeds.verifier.c.program import lower
lazy from matchembeds.verifier.interpreter import replay

GRACE_SECONDS = 0.5


def load_program(task: Task, atomic_statements: bool = False) -> Program:
    """The control-flow automaton of a C task, or `UnsupportedError`."""
    return lower(task, atomic_statements)


def run_engine(
    task: Task,
    name: str = "auto",
    timeout: float | None = None,
    *,
    atomic_statements: bool = False,
    **settings: Any,
) -> Verdict:
    """Check a task in this process. The time limit is kept as far as the solvers allow."""
    engine = load_engine(name, **settings)
    started = time.perf_counter()
    try:
        program = None if task.is_automaton else load_program(task, atomic_statements)
        if engine.name == "auto" and (program is None or program.threaded):
            engine = load_engine("proof-space")
        restart_clock()
        started, deadline = time.perf_counter(), Deadline(timeout)
        if program is None:
            verdict = _check_automaton(task, engine, deadline)
        else:
            verdict = _check_program(program, engine, deadline)
    except UnsupportedError as error:
        verdict = Verdict(Outcome.UNKNOWN, reason=str(error))
    except TimeoutError:
        verdict = Verdict(Outcome.TIMEOUT)
    except MemoryError:
        verdict = Verdict(Outcome.MEMOUT)
    verdict.seconds, verdict.expected = time.perf_counter() - started, task.expected
    return verdict


def _check_automaton(task: Task, engine: Engine, deadline: Deadline) -> Verdict:
    if engine.name != "proof-space":
        raise UnsupportedError("only proof-space checks predicate automata")
    check = sys.modules[engine.check.__module__].check_automaton
    verdict: Verdict = check(task.text, task.path, deadline, **engine.options)
    return verdict


def _check_program(program: Program, engine: Engine, deadline: Deadline) -> Verdict:
    if program.threaded and engine.name != "proof-space":
        raise UnsupportedError(f"{engine.name} does not handle threads; use proof-space")
    verdict = engine.check(program, deadline, **engine.options)
    if verdict.status is Outcome.UNSAFE:
        assert verdict.counterexample is not None
        verdict.trace = replay(program, verdict.counterexample, deadline)
    return verdict


def verify(
    path: str | os.PathLike[str],
    engine: str = "auto",
    timeout: float | None = 60,
    atomic_statements: bool = False,
    jobs: int = 1,
    *,
    defines: Mapping[str, object] | None = None,
    dimacs: str | os.PathLike[str] | None = None,
    proof: str | os.PathLike[str] | None = None,
) -> Verdict:
    """Check a C program, an SV-COMP `.yml` task or a predicate automaton, in a killable child.

    `safe` speaks of the runs without undefined behaviour. `dimacs` names a file for the formula of
    `bmc`, and `proof` one for the graph of a CPA engine. Bad input raises `InputError`.
    """
    if timeout is not None and not timeout > 0:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    given = {"jobs": None if jobs == 1 else jobs, "dimacs": dimacs, "proof": proof}
    settings = {key: value for key, value in given.items() if value is not None}
    task = read_task(path, defines)
    threads = engine == "auto" and (task.is_automaton or "pthread_create" in task.text)
    run = run_limited(
        partial(run_engine, task, engine, timeout, atomic_statements=atomic_statements, **settings),
        # Engines keep their own deadline. The kill is for a solver that does not listen.
        timeout=None if timeout is None else timeout + GRACE_SECONDS,
        setup=partial(preload_engine, "proof-space" if threads else engine),
    )
    if run.failure or run.value is None:
        status = Outcome(run.failure or "error")
        return Verdict(status, reason=run.reason, seconds=run.seconds, expected=task.expected)
    return run.value


def preload_engine(name: str) -> Engine:
    """Load engine `name` and all else that `run_engine` imports, so that no forked run does."""
    for module in ("c.program", "interpreter"):
        importlib.import_module(f"matchembeds.verifier.{module}")
    return load_engine(name)
