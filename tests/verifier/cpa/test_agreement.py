"""Every configuration against the interpreter's exhaustive run."""

import functools

import pytest

from matchembeds.verifier.api import load_program, run_engine
from matchembeds.verifier.cpa import algorithm, engine, parallel
from matchembeds.verifier.verdict import Outcome
from tests.verifier.programs import exhaustive_verdict, random_program, task_of

VARIANTS = [
    "",
    ":blocks=all",
    ":blocks=all+refinement=in-place",
    ":blocks=all+jobs=2",
    ":blocks=all+jobs=2+refinement=in-place",
]


@functools.cache
def sample(seed, size):
    task = task_of(random_program(seed, linear=seed % 2 == 0, recursion=seed % 3 == 0, size=size))
    return task, exhaustive_verdict(load_program(task))


@pytest.fixture(autouse=True)
def every_block_is_large(monkeypatch):
    monkeypatch.setattr(parallel, "LARGE", 0)
    monkeypatch.setattr(parallel, "LONG", 0)
    monkeypatch.setattr(algorithm, "TURN", 1)
    monkeypatch.setattr(engine, "VALUE_PRICE", 0)  # only functions with one call are inlined
    monkeypatch.setattr(engine, "PREDICATE_PRICE", 0)


def compare(engine, seeds, size):
    """`run_engine` replays every counterexample."""
    verdicts = []
    for seed in seeds:
        task, expected = sample(seed, size)
        verdicts.append(run_engine(task, engine, 60))
        assert verdicts[-1].status is expected, seed
    assert {verdict.status for verdict in verdicts} == {Outcome.SAFE, Outcome.UNSAFE}
    assert any(verdict.statistics["refinements"] > 1 for verdict in verdicts)
    assert any("jobs_sent" in verdict.statistics for verdict in verdicts) == ("jobs" in engine)


@pytest.mark.parametrize("engine", ["value", *(f"bam-value{each}" for each in VARIANTS)])
def test_values_decide_random_programs(engine):
    compare(engine, range(30), size=8)


@pytest.mark.parametrize("engine", ["predicate", *(f"bam-predicate{each}" for each in VARIANTS)])
def test_predicates_decide_random_programs(engine):
    compare(engine, range(12), size=4)
