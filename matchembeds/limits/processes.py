"""Owning a tree of processes without root: adopt it, weigh it, end it."""

import contextlib
import ctypes
import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable

import psutil

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_LIBC = ctypes.CDLL(None)


def _control(option: int, value: int) -> None:
    if sys.platform == "linux":
        _LIBC.prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def adopt_orphans() -> None:
    """Become the parent of any descendant that loses its own, so that none can slip away."""
    _control(_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _control(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)


def fork(body: Callable[[], object]) -> int:
    """Run `body` in a copy of this process, which never returns into the caller's code."""
    if child := os.fork():
        return child
    try:
        body()
    except EOFError, ConnectionError:
        pass  # whoever asked has gone
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def has_exited(child: int) -> bool:
    """Whether `child` is dead. It stays unreaped, so that its number cannot be reused."""
    return psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def end_descendants() -> float:
    """Kill and reap every descendant. Returns the CPU seconds that they used."""
    spent = 0.0
    with contextlib.suppress(ChildProcessError):
        while True:
            reaped, _, usage = os.wait4(-1, os.WNOHANG)
            if not reaped:
                for process in psutil.Process().children(recursive=True):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                _, _, usage = os.wait4(-1, 0)
            spent += cpu_seconds(usage)
    return spent


def tree_memory(child: int, baseline: int) -> int:
    """What `child` has grown by, plus the private memory of our other descendants."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.pid == child:
                total += max(0, process.memory_info().rss - baseline)
            else:
                total += process.memory_full_info().uss
    return total


def cpu_seconds(usage: resource.struct_rusage) -> float:
    return usage.ru_utime + usage.ru_stime


def peak_resident(usage: resource.struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
