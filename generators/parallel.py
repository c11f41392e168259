"""Spreading independent tasks over several processes, with a progress bar."""

import contextlib
import sys
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import cast

from tqdm import tqdm

from matchembeds.errors import InputError
from matchembeds.formats import dumps
from matchembeds.solvers import get_solver
from matchembeds.structure import Structure
lazy from matchembeds.limits import run_limited


@dataclass(frozen=True)
class Workers:
    jobs: int = 1
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}")

    def run[Task, Value](
        self, work: Callable[[Task], Value], tasks: Sequence[Task], title: str, *solvers: str
    ) -> Generator[tuple[Task, Value]]:
        """Each task with its result, as they finish. Closing the generator ends the workers.

        `solvers` are loaded once, before any worker is forked.
        """
        if self.jobs > 1:
            finished = self._in_children(work, tasks, partial(_load, solvers))
        else:
            finished = ((task, work(task)) for task in tasks)
        bar = tqdm(
            total=len(tasks),
            desc=title,
            disable=not self.progress,
            leave=False,
            delay=0 if sys.stderr.isatty() else 5,  # a log needs no word of short work
            mininterval=1,
        )
        with contextlib.closing(finished), bar:
            for pair in finished:
                yield pair
                bar.update()

    def _in_children[Task, Value](
        self, work: Callable[[Task], Value], tasks: Sequence[Task], setup: Callable[[], None]
    ) -> Generator[tuple[Task, Value]]:
        cancel, waiting = threading.Event(), iter(tasks)

        def attend(task: Task) -> tuple[Task, Value]:
            outcome = run_limited(partial(work, task), setup=setup, cancel=cancel)
            if outcome.failure is not None:
                raise ChildProcessError(f"a worker failed: {outcome.reason}")
            return task, cast(Value, outcome.value)

        with ThreadPoolExecutor(self.jobs) as threads:
            try:
                running = {threads.submit(attend, task) for task in islice(waiting, 2 * self.jobs)}
                while running:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    running |= {threads.submit(attend, task) for task in islice(waiting, len(done))}
                    for future in sorted(done, key=lambda each: each.exception() is not None):
                        yield future.result()
            finally:
                cancel.set()
                threads.shutdown(cancel_futures=True)


def _load(solvers: Iterable[str]) -> None:
    dumps(Structure())  # the writer is a kernel too
    for name in solvers:
        get_solver(name)
