"""What BAM, copy-on-write refinement and a second job each gain or cost.

python -m benchmarks.bam [PATH...] [--timeout S]

It runs on generated programs, and on the sequential tasks under each PATH.
"""

import argparse
import contextlib
import gc
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.verifier.api import load_program
from matchembeds.verifier.cfa import Program
from matchembeds.verifier.cpa import workloads
from matchembeds.verifier.engines import load_engine
from matchembeds.verifier.tasks import Task, find_tasks, read_task
from matchembeds.verifier.verdict import Deadline, Outcome, UnsupportedError, Verdict

GENERATED_TIMEOUT = 20
QUICK = 0.04
"""A run within this part of its time limit is made three times, and the fastest counts."""
DISPUTED = defaultdict[Task, list[str]](list)
"""The engines that contradict each task's label. Public labels can be wrong, so the run goes on."""
Pair = tuple[Verdict, Verdict]


class Subject(NamedTuple):
    task: Task
    timeout: float


@cache
def program_of(task: Task) -> Program:
    return load_program(task)


def run_once(subject: Subject, name: str) -> Verdict:
    program, engine = program_of(subject.task), load_engine(name)
    gc.collect(1)
    started = time.perf_counter()
    try:
        verdict = engine.check(program, Deadline(subject.timeout), **engine.options)
    except UnsupportedError:
        verdict = Verdict(Outcome.UNKNOWN)
    verdict.seconds = time.perf_counter() - started
    return verdict


@cache
def run(subject: Subject, name: str) -> Verdict:
    verdicts = [run_once(subject, name)]
    if verdicts[0].decided and verdicts[0].seconds < QUICK * subject.timeout:
        verdicts += [run_once(subject, name) for _ in range(2)]
    if verdicts[0].decided and subject.task.expected not in (None, verdicts[0].status):
        DISPUTED[subject.task].append(name)
    return min(verdicts, key=lambda verdict: verdict.seconds)


def decided_by_both(subjects: Iterable[Subject], before: str, after: str) -> list[Pair]:
    pairs = []
    for subject in subjects:
        first, second = run(subject, before), run(subject, after)
        if first.decided and second.decided:
            if first.status is not second.status:
                raise WrongAnswerError(f"{before} and {after} disagree on {subject.task.path}")
            pairs.append((first, second))
    return pairs


def row(title: str, engine: str, pairs: Sequence[Pair], counts: Sequence[str]) -> None:
    """Totals over the tasks, first for the baseline and then for its challenger."""
    if not pairs:
        return
    sides = list(zip(*pairs, strict=True))
    before, after = (sum(verdict.seconds for verdict in side) for side in sides)
    cells = [title, engine, str(len(pairs)), f"{before:.3f}", f"{after:.3f}"]
    cells.append(f"{before / after:.2f}x")
    for count in counts:
        totals = (sum(verdict.statistics.get(count, 0) for verdict in side) for side in sides)
        cells.append(" / ".join(f"{total:,.0f}" for total in totals))
    print("|", " | ".join(cells), "|", flush=True)


def head(before: str, after: str, counts: Sequence[str]) -> None:
    names = ["programs", "engine", "decided by both", f"{before} (s)", f"{after} (s)", "speed-up"]
    names += [count.replace("_", " ") for count in counts]
    print("\n|", " | ".join(names), "|\n" + "| --- " * len(names) + "|")


def generated(*tasks: Task) -> list[Subject]:
    return [Subject(task, GENERATED_TIMEOUT) for task in tasks]


def solved(subjects: Iterable[Subject], engine: str) -> list[Subject]:
    return [subject for subject in subjects if run(subject, engine).decided]


def bam_against_plain(public: Sequence[Subject]) -> None:
    head("plain", "BAM", ["states"])
    subjects = generated(
        *map(workloads.nested_calls, (6, 9, 12)),
        *map(workloads.repeated_calls, (30, 300)),
        *map(workloads.calls_on_inputs, (30, 100)),
        *map(workloads.protocol_sessions, (30, 300)),
    )
    for domain in ("value", "predicate"):
        for subject in subjects:
            pairs = decided_by_both([subject], domain, f"bam-{domain}")
            row(Path(subject.task.path).stem, domain, pairs, ["states"])
        pairs = decided_by_both(solved(public, f"bam-{domain}"), domain, f"bam-{domain}")
        row("given", domain, pairs, ["states"])


def copy_on_write_against_in_place(public: Sequence[Subject]) -> None:
    counts = ["states", "refinements", "repeated_counterexamples", "holes_met"]
    head("in place", "copy-on-write", counts)
    for domain, sizes in (("value", range(10, 60, 5)), ("predicate", range(3, 8))):
        engine = f"bam-{domain}:blocks=all"  # without blocks, the two refinements are the same
        ours = generated(*map(workloads.layered_driver, sizes), *map(workloads.nested_calls, sizes))
        for title, subjects in (("generated", ours), ("given", solved(public, engine))):
            pairs = decided_by_both(subjects, f"{engine}+refinement=in-place", engine)
            few = [pair for pair in pairs if pair[1].statistics["refinements"] <= 1]
            more = [pair for pair in pairs if pair[1].statistics["refinements"] > 1]
            row(f"{title}, at most one refinement", engine, few, counts)
            row(f"{title}, more refinements", engine, more, counts)


def two_jobs_against_one(public: Sequence[Subject]) -> None:
    head("one job", "two jobs", ["jobs_sent"])
    shapes = (2, 200_000, False), (8, 50_000, False), (8, 50_000, True)
    large = [workloads.independent_blocks(*shape) for shape in shapes]
    rest = [workloads.independent_blocks(1, 100_000), workloads.layered_driver(50)]
    for subject in generated(*large, *rest):
        pairs = decided_by_both([subject], "bam-value", "bam-value:jobs=2")
        row(Path(subject.task.path).stem, "bam-value", pairs, ["jobs_sent"])
    for engine in ("bam-value", "bam-predicate"):
        pairs = decided_by_both(solved(public, engine), engine, f"{engine}:jobs=2")
        row("given", engine, pairs, ["jobs_sent"])


def sequential_tasks(paths: Iterable[Path]) -> Iterator[Task]:
    for path in paths:
        for file in find_tasks(path) if path.is_dir() else [path]:
            with contextlib.suppress(UnsupportedError, InputError):
                task = read_task(file)
                if not task.is_automaton and not program_of(task).threaded:
                    yield task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--timeout", type=float, default=0.5, help="for each run on a given task")
    arguments = parser.parse_args()
    public = [Subject(task, arguments.timeout) for task in sequential_tasks(arguments.paths)]
    print(f"{len(public)} sequential tasks given, with {arguments.timeout:g} s for each run.")
    bam_against_plain(public)
    copy_on_write_against_in_place(public)
    two_jobs_against_one(public)
    for task, engines in DISPUTED.items():
        print(f"\nLabelled {task.expected}, but not so by {', '.join(engines)}: {task.path}")


if __name__ == "__main__":
    main()
