"""The caller's side: a fork server for each set-up call, kept warm and shared between threads."""

import atexit
import contextlib
import dataclasses
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from matchembeds.limits.messages import Outcome, Request, unpack
from matchembeds.notices import notify
from matchembeds.pickling import serialize

MAX_IDLE_SERVERS = 48

# A fresh interpreter never imports the caller's main script, and may start in a daemonic process.
_START = """import sys; sys.path[:] = sys.argv[2:]
from matchembeds.limits.server import keep; keep(int(sys.argv[1]))"""
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def run_limited[Value](
    work: Callable[[], Value],
    *,
    timeout: float | None = None,
    memory: int | None = None,
    setup: Callable[[], object] | None = None,
    cancel: threading.Event | None = None,
) -> Outcome[Value]:
    """Call `work` in a child process, for at most `timeout` seconds and `memory` more bytes.

    `setup` is called once, off the clock, in the process that children are forked from: let it
    import and compile, and start no thread. Equal set-up calls share that process. Both calls go
    through cloudpickle. What either raises is raised here, except that a `MemoryError` in `work` is
    a memout. The work's output is dropped, and every process that it started ends with it.

    Ctrl-C ends the run. So does setting `cancel` from another thread; that raises `CancelledError`.
    """
    environment, folder = _ONE_THREAD | dict(os.environ), str(Path.cwd())
    request = Request(serialize(work), timeout, memory, folder, environment, sys.path)
    outcome = _ask(serialize(setup), request, cancel)
    if outcome.value is None:
        return outcome
    try:
        return dataclasses.replace(outcome, value=unpack(outcome.value))
    except BaseException as error:
        if outcome.failure is None or isinstance(error, KeyboardInterrupt):
            raise
        return dataclasses.replace(outcome, value=None)


def stop_servers() -> None:
    """End the idle fork servers and free their memory. This also happens at exit."""
    _pool.trim(0)


def _ask(setup: bytes, request: Request, cancel: threading.Event | None) -> Outcome[Any]:
    for _ in range(2):  # a server that was killed says nothing about the work, so try a new one
        with contextlib.suppress(EOFError, ConnectionError), _pool.borrow(setup) as server:
            answer = server.ask(request, cancel)
            if isinstance(answer, OSError):
                raise answer
            return answer
    raise ChildProcessError("the process that supervises runs died twice")


def _wait_for(line: Connection, cancel: threading.Event | None) -> None:
    while cancel is not None and not line.poll(0.1):
        if cancel.is_set():
            raise CancelledError


class _Server:
    def __init__(self, setup: bytes) -> None:
        self.setup = setup
        self.users = 0
        self.setup_reply: bytes | None = None
        self.broken = False
        self.lock = threading.Lock()
        self.lines: list[Connection] = []  # one to each warden
        self.idle: list[Connection] = []
        self.control, theirs = Pipe()
        with theirs:
            self.keeper = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[theirs.fileno()],
                env=_ONE_THREAD | dict(os.environ),
                process_group=0,  # out of reach of Ctrl-C, and alive to clean up after `kill -9`
            )

    def ask(self, request: Request, cancel: threading.Event | None) -> Outcome[Any] | OSError:
        line = self._take_line(cancel)
        try:
            line.send(request)
            _wait_for(line, cancel)
            answer: Outcome[Any] | OSError = line.recv()
        except BaseException as error:
            self.broken |= isinstance(error, EOFError | ConnectionError)
            line.close()  # which makes the warden kill the child
            raise
        self.idle.append(line)
        return answer

    def _take_line(self, cancel: threading.Event | None) -> Connection:
        with self.lock:
            if self.broken:
                if self.setup_reply is not None:
                    unpack(self.setup_reply)  # all who waited for a failed set-up hear why
                raise EOFError
            if self.idle:
                return self.idle.pop()
            try:
                if self.setup_reply is None:
                    self.setup_reply = self._set_up(cancel)
                    unpack(self.setup_reply)
                return self._open_line()
            except BaseException:
                self.broken = True
                raise

    def _set_up(self, cancel: threading.Event | None) -> bytes:
        """The server sends any notices as text, and then its packed reply."""
        self.control.send_bytes(self.setup)
        while True:
            _wait_for(self.control, cancel)
            message: str | bytes = self.control.recv()
            if isinstance(message, bytes):
                return message
            notify(message)

    def _open_line(self) -> Connection:
        line, theirs = Pipe()
        self.lines.append(line)
        with theirs, socket.socket(fileno=os.dup(self.control.fileno())) as control:
            socket.send_fds(control, [b"+"], [theirs.fileno()])
        return line

    def hang_up(self) -> None:
        for end in (self.keeper.stdin, self.control, *self.lines):
            if end is not None:
                end.close()


class _Pool:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.servers: list[_Server] = []  # least recently used first

    @contextlib.contextmanager
    def borrow(self, setup: bytes) -> Iterator[_Server]:
        with self.lock:
            fitting = (each for each in self.servers if each.setup == setup and not each.broken)
            server = next(fitting, None) or _Server(setup)
            self.servers = [*(each for each in self.servers if each is not server), server]
            server.users += 1
        try:
            yield server
        finally:
            with self.lock:
                server.users -= 1
            self.trim(MAX_IDLE_SERVERS)

    def trim(self, kept: int) -> None:
        """Stop the unused servers that are broken, or older than the `kept` most recent."""
        with self.lock:
            unused = [server for server in reversed(self.servers) if not server.users]
            stopped = [each for age, each in enumerate(unused) if each.broken or age >= kept]
            self.servers = [server for server in self.servers if server not in stopped]
        for server in stopped:
            server.hang_up()
        for server in stopped:
            server.keeper.wait()

    def disown(self) -> None:
        """A fork of the caller must neither share its servers nor keep them alive."""
        for server in self.servers:
            server.hang_up()
            server.keeper.returncode = 0  # not this process's child, so not ours to wait for
        self.lock, self.servers = threading.Lock(), []


_pool = _Pool()
atexit.register(stop_servers)
os.register_at_fork(after_in_child=_pool.disown)
