"""A warden serves one caller at a time: it forks a child for each run, and enforces the limits.

Memory is sampled, not capped with `RLIMIT_AS`. That cap is for each process, counts address space
that is never touched, and turns a memout into whatever a solver does when `malloc` fails.
"""

import contextlib
import math
import os
import re
import select
import signal
import sys
import tempfile
import time
from multiprocessing.connection import Connection, Pipe

from matchembeds.limits import child, processes
from matchembeds.limits.messages import Finished, Outcome, Request, Started
from matchembeds.result import Status

GRACE = 0.05  # seconds past the limit in which work that watches the clock can hand in statistics
SHORTEST_PAUSE, LONGEST_PAUSE = 0.02, 0.25  # seconds between samples of memory
FASTEST_GROWTH = 4e9  # bytes a second; samples come sooner as the limit draws near
_ALLOCATION_FAILED = re.compile(r"bad_alloc|out of memory|cannot allocate memory", re.IGNORECASE)


def serve(caller: Connection, scratch: str) -> None:
    """Answer requests until the caller hangs up, which also ends a run in progress."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    processes.adopt_orphans()
    environment: dict[str, str] = {}
    while True:
        request: Request = caller.recv()
        sys.path[:] = request.import_path
        if request.environment != environment:
            os.environ.clear()
            os.environ.update(environment := request.environment)
        try:
            with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as folder:
                outcome = _Run(request, caller, folder).supervise()
        except OSError as error:  # no room on the disk, or for another process
            caller.send(error)
        else:
            caller.send(outcome)


class _Run:
    def __init__(self, request: Request, caller: Connection, scratch: str) -> None:
        self.caller = caller
        self.timeout = math.inf if request.timeout is None else request.timeout
        self.memory = math.inf if request.memory is None else request.memory
        self.started: Started | None = None
        self.finished: Finished | None = None
        self.peak_memory = 0
        self.last_words = b""  # the end of the child's stdout and stderr
        self.reports, reports = Pipe(duplex=False)
        self.output, output = os.pipe()

        def perform() -> None:
            caller.close()
            child.perform(request, reports, output, scratch)

        self.child = processes.fork(perform)
        reports.close()
        os.close(output)
        os.set_blocking(self.output, False)

    def supervise(self) -> Outcome[bytes]:
        try:
            self._watch()
        finally:
            seconds = self._elapsed()
            os.kill(self.child, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.killpg(self.child, signal.SIGKILL)
            _, status, usage = os.wait4(self.child, 0)
            spent = processes.end_descendants()
            self._read_output()
            self.reports.close()
            os.close(self.output)
        if self.started:
            growth = processes.peak_resident(usage) - self.started.resident
            self.peak_memory = max(self.peak_memory, growth)
        if self.finished:
            seconds, spent = self.finished.seconds, spent + self.finished.cpu_seconds
        elif self.started:
            spent += processes.cpu_seconds(usage) - self.started.cpu_seconds
        failure, reason = self._judge(seconds, os.waitstatus_to_exitcode(status))
        reply = self.finished.reply if self.finished else None
        return Outcome(failure, reply, reason, seconds, spent, self.peak_memory)

    def _watch(self) -> None:
        """Return when the child has finished, died or passed a limit."""
        sources: list[Connection | int] = [self.caller, self.reports, self.output]
        next_sample = time.monotonic() + SHORTEST_PAUSE
        while not self.finished:
            left = self.timeout + GRACE - self._elapsed()
            pause = max(0, min(left, next_sample - time.monotonic()))
            ready, _, _ = select.select(sources, [], [], pause)
            if self.caller in ready:
                raise EOFError
            if self.output in ready and not self._read_output():
                sources.remove(self.output)
            if self.reports in ready:
                if not self._read_report():
                    return
            elif left <= 0:
                return
            elif time.monotonic() >= next_sample:
                next_sample = time.monotonic() + self._sample_memory()
                if self.peak_memory > self.memory or self._died_silently():
                    return

    def _elapsed(self) -> float:
        return time.monotonic() - self.started.clock if self.started else 0.0

    def _read_report(self) -> bool:
        try:
            report = self.reports.recv()
        except EOFError, OSError:
            return False
        if isinstance(report, Started):
            self.started = report
        else:
            self.finished = report
        return True

    def _read_output(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            text = os.read(self.output, 1 << 16)
            self.last_words = (self.last_words + text)[-2000:]
            return bool(text)
        return True

    def _sample_memory(self) -> float:
        """Returns how long the next sample can wait."""
        if not self.started:
            return SHORTEST_PAUSE
        used = processes.tree_memory(self.child, self.started.resident)
        self.peak_memory = max(self.peak_memory, used)
        safe = (self.memory - used) / FASTEST_GROWTH
        return max(SHORTEST_PAUSE, min(LONGEST_PAUSE, self._elapsed(), safe))

    def _died_silently(self) -> bool:
        """A forked grandchild holds the pipe open, so the child's death brings no end of file."""
        return processes.has_exited(self.child) and not self.reports.poll()

    def _judge(self, seconds: float, exit_code: int) -> tuple[Status | None, str | None]:
        if self.peak_memory > self.memory:
            return Status.MEMOUT, f"used more than {self.memory / 2**20:.0f} MiB"
        if seconds > self.timeout:
            return Status.TIMEOUT, f"took more than {self.timeout:g} s"
        last_words = self.last_words.decode(errors="replace").strip()
        if self.finished and not self.finished.out_of_memory:
            return None, None
        if self.finished or _ALLOCATION_FAILED.search(last_words):
            return Status.MEMOUT, "an allocation failed"
        ending = signal.strsignal(-exit_code) if exit_code < 0 else f"exit status {exit_code}"
        last_line = last_words.rpartition("\n")[2][-200:]
        return Status.ERROR, f"ended without an answer ({ending}) {last_line}".strip()
