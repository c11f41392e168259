"""Answers checked against each other and against known ones, and shrunk where they differ.

Every `sat` and `unsafe` has passed an independent check, so the one who says no is the suspect.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from matchembeds.errors import WrongAnswerError
from matchembeds.formats import write_instances
from matchembeds.harness.attempt import Answer, Contestant, Terms, measure
from matchembeds.harness.cases import DISAGREEMENTS
from matchembeds.harness.expected import ANSWERS
from matchembeds.harness.reports.text import WRONG, file_name, printable
from matchembeds.harness.runner import Runner
from matchembeds.harness.shrink import shrink
from matchembeds.harness.spool import Entry
from matchembeds.harness.store import Run
from matchembeds.problem import Instance

MOST_LISTED = 10
SHRINK_SECONDS = 30  # for all the disagreements of a race


class DisagreementError(WrongAnswerError):
    """Raised once the race is over and stored. `runs` is what `bench` would have returned."""

    runs: pd.DataFrame


class Dispute(NamedTuple):
    entry: Entry
    runs: list[Run]

    def __str__(self) -> str:
        claims = {
            f"{run.solver} gives a {run.reason}" if _is_wrong(run) else _claim(run): None
            for run in self.runs
        }
        known = [f"the known answer is {self.entry.expected}"] if self.entry.expected else []
        return printable(f"{self.entry.name}: {', '.join([*claims, *known])}")


def _claim(run: Run) -> str:
    return f"{run.solver} says {run.status}"


def _is_wrong(run: Run | Answer) -> bool:
    return run.status == "error" and (run.reason or "").startswith(WRONG)


def find_disputes(entries: Sequence[Entry], stored: Iterable[Run]) -> Iterator[Dispute]:
    answers: dict[str, list[Run]] = {}
    for run in sorted(stored, key=lambda run: run.slot):
        if run.status in ANSWERS or _is_wrong(run):
            answers.setdefault(run.instance, []).append(run)
    for entry in entries:
        runs = answers.get(entry.name, [])
        claims = {run.status for run in runs} | {entry.expected} - {None}
        if len(claims) > 1 or any(map(_is_wrong, runs)):
            yield Dispute(entry, runs)


def describe(disputes: Sequence[Dispute], runner: Runner) -> str:
    """The disputes in words, after saving a small instance for each suspect."""
    lines = [f"answers disagree on {len(disputes)} of the instances"]
    lines += [str(dispute) for dispute in disputes[:MOST_LISTED]]
    if len(disputes) > MOST_LISTED:
        lines.append(f"and {len(disputes) - MOST_LISTED} more")
    suspects = _suspects(disputes, runner)
    for suspect, (dispute, run) in suspects.items():
        if path := _save_small(dispute, run, suspect, runner, SHRINK_SECONDS / len(suspects)):
            lines.append(f"{suspect.name} is wrong on this shrunken instance too: {path}")
    return "\n  ".join(lines)


def _suspects(disputes: Sequence[Dispute], runner: Runner) -> dict[Contestant, tuple[Dispute, Run]]:
    """For each solver that may be wrong, its quickest such run."""
    solvers = {each.name: each for each in runner.versions if not each.checks_programs}
    doubtful = [
        (dispute, run)
        for dispute in disputes
        for run in dispute.runs
        if not dispute.entry.is_program and run.status != "sat" and run.solver in solvers
    ]
    doubtful.sort(key=lambda pair: -pair[1].seconds)
    return {solvers[run.solver]: (dispute, run) for dispute, run in doubtful}


def _save_small(
    dispute: Dispute, run: Run, suspect: Contestant, runner: Runner, seconds: float
) -> Path | None:
    path = runner.store.folder / DISAGREEMENTS / f"{file_name(suspect.name)}-{run.digest}.struct"
    if path.exists():
        return path
    instance, fails = runner.spool.question(dispute.entry), _test(dispute, run, suspect, runner)
    if not isinstance(instance, Instance) or not fails(instance):
        return None
    deadline = time.monotonic() + seconds
    small = shrink(instance, fails, lambda: time.monotonic() < deadline)
    write_instances(path, [small])
    return path


def _test(
    dispute: Dispute, run: Run, suspect: Contestant, runner: Runner
) -> Callable[[Instance], bool]:
    """Whether the suspect gives a false embedding, or says `unsat` where a witness finds one."""
    finders = sorted((each.seconds, each.solver) for each in dispute.runs if each.status == "sat")
    present = {each.name: each for each in runner.versions if not each.checks_programs}
    ours = Contestant("matchembeds" if suspect.name == "auto" else "auto")
    witness = next((present[name] for _, name in finders if name in present), ours)
    # A smaller instance that is much harder is no step forward.
    usual = run.seconds + (finders[0][0] if finders else 0)
    limits = runner.rules.limits._replace(timeout=2 + 3 * usual)
    terms = Terms(limits, run.seed, dispute.entry.induced)

    def ask(contestant: Contestant, instance: Instance) -> Answer:
        future = runner.executor.submit(measure, contestant, instance, terms)
        answer: Answer = future.result().answer
        return answer

    def fails(instance: Instance) -> bool:
        answer = ask(suspect, instance)
        if answer.status == "unsat":
            return ask(witness, instance).status == "sat"
        return _is_wrong(answer)

    return fails
