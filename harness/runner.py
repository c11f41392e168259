"""The race: every contestant on every case, in shuffled order, skipping what the store settles."""

import itertools
import random
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, NoReturn

from tqdm import tqdm

from matchembeds.errors import InputError
from matchembeds.harness import resume
from matchembeds.harness.attempt import Contestant, Limits, Measurement, Terms, introduce, measure
from matchembeds.harness.executors import Executor
from matchembeds.harness.machine import Machine
from matchembeds.harness.spool import Entry, Spool
from matchembeds.harness.store import Run, Store

_ENDS_A_LINE = ("timeout", "memout")


@dataclass(frozen=True)
class Rules:
    limits: Limits
    repeats: int
    seed: int
    stop_at_timeout: bool
    retry_errors: bool
    mix_cpus: bool


class Lineup(NamedTuple):
    versions: dict[Contestant, str]
    machine: Machine


def introduce_all(contestants: Sequence[Contestant], executor: Executor, progress: bool) -> Lineup:
    """Load each contestant where it will run, so that a missing one stops the race at once."""
    futures = [executor.submit(introduce, contestant) for contestant in contestants]
    with _bar("loading solvers" if progress else None, len(futures), delay=2, leave=False) as bar:
        for future in futures:
            while wait([future], timeout=0.5).not_done:
                bar.update(0)  # the clock shows that a first compilation has not hung
            future.result()
            bar.update()
    versions, machines = zip(*(future.result() for future in futures), strict=True)
    return Lineup(dict(zip(contestants, versions, strict=True)), machines[0])


def _bar(label: str | None, total: int, **options: Any) -> tqdm[NoReturn]:
    pause = 0.1 if sys.stderr.isatty() else 5  # a log keeps each line
    options |= {"mininterval": pause, "miniters": 0, "smoothing": 0, "disable": not label}
    return tqdm(desc=label, total=total, **options)


class _Job(NamedTuple):
    entry: Entry
    contestant: Contestant
    repeat: int


class Runner:
    """Work is a queue of lines: runs that go one after another, and stop at the first timeout.

    Without `stop_at_timeout`, each run is a line of its own.
    """

    def __init__(
        self, lineup: Lineup, rules: Rules, spool: Spool, store: Store, executor: Executor
    ) -> None:
        self.versions, self.machine = lineup
        self.rules, self.spool, self.store, self.executor = rules, spool, store, executor
        self.runs: list[Run] = []
        self.cpus: set[str] = set()

    def run(self, entries: Sequence[Entry], progress: str | None) -> list[Run]:
        """The runs asked for, stored or new. `progress` labels the bar, if there is to be one."""
        self._resume(entries)
        lines = list(self._lines(entries))
        random.Random(self.rules.seed).shuffle(lines)
        total = sum(map(len, lines))
        waiting = deque(line for line in lines if self._skip_settled(line))
        try:
            if waiting:
                self._check_cpu(self.machine.cpu)
                self.store.note_setup(self._setup())
                done = total - sum(map(len, waiting))
                with _bar(progress, total, initial=done, unit="run") as bar:
                    self._work_through(waiting, bar.update)
        finally:
            self.store.refresh(at_once=True)
        return self.runs

    def _resume(self, entries: Sequence[Entry]) -> None:
        """Set outdated runs aside at once, so that a pause leaves no mixture of old and new.

        Those set aside before come back if they are current again, as after a forgotten option.
        """
        sort_out = partial(
            resume.sort_out, entries=entries, versions=self.versions, seed=self.rules.seed
        )
        current, outdated, unrelated = sort_out(self.store.runs.values())
        earlier = (*sort_out(runs).current for runs in self.store.replaced())
        kept = [*(run for run in earlier if run.cpu == self.machine.cpu), *current, *unrelated]
        self.cpus = {run.cpu for run in kept}
        if outdated:
            self._check_cpu(self.machine.cpu)  # a race that is refused changes nothing
            print(
                f"Stored runs for another solver version, seed or question ({len(outdated):,}) "
                f"are set aside in {self.store.set_aside(outdated)}.",
                file=sys.stderr,
            )
        self.store.keep_only(kept)

    def _lines(self, entries: Sequence[Entry]) -> Iterator[deque[_Job]]:
        groups: dict[str, list[Entry]] = {}
        for entry in entries:
            key = entry.suite if self.rules.stop_at_timeout else entry.name
            groups.setdefault(key, []).append(entry)
        for group, contestant, repeat in itertools.product(
            groups.values(), self.versions, range(self.rules.repeats)
        ):
            yield deque(
                _Job(entry, contestant, repeat)
                for entry in group
                if entry.is_program == contestant.checks_programs
            )

    def _work_through(self, waiting: deque[deque[_Job]], advance: Callable[[int], object]) -> None:
        running: dict[Future[Measurement], deque[_Job]] = {}
        while waiting or running:
            for _ in range(min(len(waiting), self.executor.slots() - len(running))):
                line = waiting.popleft()
                running[self._submit(line[0])] = line
            self.store.refresh()
            for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
                line = running.pop(future)
                length = len(line)
                self._take(line, self._record(line[0], future.result()))
                if self._skip_settled(line):
                    waiting.append(line)
                advance(length - len(line))

    def _skip_settled(self, line: deque[_Job]) -> bool:
        """Take stored runs off the front of a line. Returns whether any work is left."""
        while line:
            entry, contestant, repeat = line[0]
            run = self.store.runs.get((entry.name, contestant.name, repeat))
            if run is None or not resume.settles(run, self.rules.limits):
                return True
            if run.status == "error" and self.rules.retry_errors:
                return True
            self._take(line, resume.under(self.rules.limits, run))
        return False

    def _take(self, line: deque[_Job], run: Run) -> None:
        self.runs.append(run)
        line.popleft()
        if run.status in _ENDS_A_LINE:
            line.clear()

    def _submit(self, job: _Job) -> Future[Measurement]:
        question, seed = self.spool.question(job.entry), self.rules.seed + job.repeat
        terms = Terms(self.rules.limits, seed, job.entry.induced)
        return self.executor.submit(measure, job.contestant, question, terms)

    def _record(self, job: _Job, measured: Measurement) -> Run:
        entry, contestant, repeat = job
        version = self.versions[contestant]
        if measured.version not in (None, version):
            versions = f"{version} and {measured.version}"
            raise InputError(f"the workers have two versions of {contestant.name}: {versions}")
        self._check_cpu(measured.cpu)
        run = Run(
            instance=entry.name,
            solver=contestant.name,
            status=measured.answer.status,
            seconds=round(measured.answer.seconds, 7),
            suite=entry.suite,
            repeat=repeat,
            expected=entry.expected,
            cpu_seconds=round(measured.cpu_seconds, 6),
            peak_memory=measured.peak_memory,
            timeout=self.rules.limits.timeout,
            memory_limit=self.rules.limits.memory,
            seed=self.rules.seed + repeat,
            reason=measured.answer.reason,
            version=version,
            cpu=measured.cpu,
            digest=entry.digest,
            statistics=measured.answer.statistics,
            columns=entry.columns,
        )
        self.store.add(run)
        return run

    def _check_cpu(self, cpu: str) -> None:
        if (others := self.cpus - {cpu}) and not self.rules.mix_cpus:
            raise InputError(
                f"has timings from {min(others)}, which do not compare with those from {cpu}; "
                "use another folder or one kind of machine, or allow it with --mix-cpus",
                self.store.folder,
            )
        self.cpus.add(cpu)

    def _setup(self) -> dict[str, object]:
        return {
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "machine": self.machine._asdict(),
            "solvers": {contestant.name: version for contestant, version in self.versions.items()},
            **self.rules.limits._asdict(),
            "jobs": self.executor.slots(),
            "repeats": self.rules.repeats,
            "seed": self.rules.seed,
        }
