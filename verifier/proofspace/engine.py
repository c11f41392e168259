"""The `proof-space` engine, for C programs and for predicate automata."""

import itertools
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal

from matchembeds.index import StructureIndex, UndecidedError
from matchembeds.solvers import get_solver
from matchembeds.verifier.cfa import Program
from matchembeds.verifier.inlining import inline
from matchembeds.verifier.proofspace.emptiness import decide_emptiness
from matchembeds.verifier.proofspace.enumeration import enumerate_states
from matchembeds.verifier.proofspace.reader import read_automaton
from matchembeds.verifier.proofspace.recording import Recorder
from matchembeds.verifier.proofspace.refinement import prove
from matchembeds.verifier.testing import Tester
from matchembeds.verifier.verdict import Deadline, Outcome, UnsupportedError, Verdict

TURN = 0.3  # seconds of processor time; most proofs are done within their first
TEST_RUNS = 3_000


def prepare(options: Mapping[str, Any]) -> None:
    get_solver(options.get("solver", "auto"))


def check(
    program: Program,
    deadline: Deadline,
    *,
    solver: str = "auto",
    index: Literal["kd", "list"] = "kd",
    concrete: Literal["on", "off"] = "on",
    queries: str = "",
) -> Verdict:
    """`solver` and `index` decide covering; `queries` is a folder to save the solver's work in.

    With `concrete`, concrete runs take turns with the proof.
    """
    program = _without_calls(program)
    tests = itertools.islice(Tester(program).progress, TEST_RUNS)
    helpers = [tests, enumerate_states(program)] if concrete == "on" else []
    statistics: dict[str, float] = {}

    def decide(covering: StructureIndex) -> Verdict:
        return _take_turns([prove(program, covering, deadline, statistics), *helpers], deadline)

    verdict = _with_index(decide, solver, index, queries)
    verdict.statistics |= statistics
    return verdict


def check_automaton(
    text: str,
    path: str,
    deadline: Deadline,
    *,
    solver: str = "auto",
    index: Literal["kd", "list"] = "kd",
    concrete: Literal["on", "off"] = "on",
    queries: str = "",
) -> Verdict:
    """It takes the options of `check`, though an automaton has no concrete runs."""
    automaton = read_automaton(text, path)
    return _with_index(
        lambda covering: decide_emptiness(automaton, covering, deadline), solver, index, queries
    )


def _without_calls(program: Program) -> Program:
    if program.threaded:
        return program
    if program.recursive:
        raise UnsupportedError(f"proof-space does not handle recursion ({min(program.recursive)})")
    return Program({"main": inline(program.functions, "main", itertools.count(1))[0]})


def _take_turns(strategies: Iterable[Iterator[Verdict | None]], deadline: Deadline) -> Verdict:
    """The first verdict that any strategy reaches, or else the reason why one gave up."""
    waiting, reason = deque(strategies), None
    while waiting:
        strategy, end = waiting.popleft(), time.process_time() + TURN
        try:
            for verdict in strategy:
                if verdict is not None:
                    return verdict
                deadline.check()
                if time.process_time() > end:
                    waiting.append(strategy)
                    break
        except UnsupportedError as error:
            reason = str(error)
    return Verdict(Outcome.UNKNOWN, reason=reason)


def _with_index(
    decide: Callable[[StructureIndex], Verdict], solver: str, method: str, queries: str
) -> Verdict:
    """Whatever the outcome, report the index's work and save its queries."""
    recorder = Recorder(get_solver(solver), queries) if queries else None
    index = StructureIndex(solver=recorder or solver, method=method)
    try:
        verdict = decide(index)
    except UndecidedError as error:
        verdict = Verdict(Outcome.UNKNOWN, reason=str(error))
    except TimeoutError:
        verdict = Verdict(Outcome.TIMEOUT)
    finally:
        if recorder:
            recorder.save()
    verdict.statistics |= {"covering_queries": index.queries, "embedding_calls": index.calls}
    return verdict
