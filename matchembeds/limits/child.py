"""Inside the killable child: unpickle the work, start the clock, report."""

import math
import os
import pickle
import resource
import tempfile
import time
from multiprocessing.connection import Connection
from typing import ClassVar

from matchembeds.limits.messages import Finished, Request, Started, pack_error, pack_value
from matchembeds.limits.processes import cpu_seconds, die_with_parent, peak_resident


class _Meters:
    """The clock and CPU meter of the run in this process."""

    running: ClassVar[_Meters | None] = None

    def __init__(self, reports: Connection) -> None:
        self.reports, self.owner = reports, os.getpid()
        self.clock, self.spent = time.monotonic(), _spent()

    def start(self) -> None:
        resident = peak_resident(resource.getrusage(resource.RUSAGE_SELF))
        self.reports.send(Started(time.monotonic(), _spent(), resident))
        self.spent, self.clock = _spent(), time.monotonic()

    def read(self) -> tuple[float, float]:
        return time.monotonic() - self.clock, _spent() - self.spent


def restart_clock() -> None:
    """Called by limited work when it has parsed its input: the time so far is not charged.

    Outside `run_limited` it does nothing.
    """
    if _Meters.running and is_limited_child():
        _Meters.running.start()


def is_limited_child() -> bool:
    """Return True in the process in which `run_limited` calls its work."""
    return _Meters.running is not None and _Meters.running.owner == os.getpid()


def perform(request: Request, reports: Connection, output: int, scratch: str) -> None:
    os.setpgid(0, 0)
    die_with_parent()
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.environ["TMPDIR"] = tempfile.tempdir = scratch  # killed work cannot tidy up after itself
    meters = _Meters.running = _Meters(reports)
    try:
        os.chdir(request.folder)
        work = pickle.loads(request.work)
        _set_backstops(request.timeout)
        meters.start()
        value = work()
        finished = Finished(*meters.read(), pack_value(value), False)
    except BaseException as error:
        finished = Finished(*meters.read(), pack_error(error), isinstance(error, MemoryError))
    reports.send(finished)


def _spent() -> float:
    # Not `time.process_time`, which moves only in scheduler ticks once `RLIMIT_CPU` is set.
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(cpu_seconds(resource.getrusage(who)) for who in whose)


def _set_backstops(timeout: float | None) -> None:
    """Limits that descendants inherit, and that hold even if every watcher is killed."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if timeout is not None and timeout < 1e9:
        most = math.ceil(2 * (timeout + 1) * (os.cpu_count() or 1) + time.process_time())
        _, hard = resource.getrlimit(resource.RLIMIT_CPU)
        if hard == resource.RLIM_INFINITY or most < hard:
            resource.setrlimit(resource.RLIMIT_CPU, (most, most))
