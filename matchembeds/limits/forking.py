"""One call in a fork of this process, for native code that Ctrl-C cannot stop safely."""

import os
import signal
import warnings
from collections.abc import Callable
from multiprocessing.connection import Pipe

from matchembeds.limits import processes
from matchembeds.limits.child import is_limited_child
from matchembeds.limits.messages import pack_error, pack_value, unpack


def call_in_fork[Value](work: Callable[[], Value]) -> Value:
    """Return `work()`, computed in a child that Ctrl-C kills. Only the result is pickled.

    Call it on the main thread, with `work` that needs no lock of another thread. Raises
    `ChildProcessError` if the child dies. A limited child calls `work` directly: it receives no
    Ctrl-C, and its time must not include a fork.
    """
    if is_limited_child():
        return work()
    reader, writer = Pipe(duplex=False)

    def send_result() -> None:
        os.setpgid(0, 0)  # the terminal signals only the parent
        processes.die_with_parent()
        try:
            reply = pack_value(work())
        except Exception as error:
            reply = pack_error(error)
        writer.send_bytes(reply)

    # Python discards a KeyboardInterrupt that is raised in a fork callback, so it is deferred.
    deferred_signals: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: deferred_signals.append(number))
    with reader:
        try:
            with writer, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                child = processes.fork(send_result)
        finally:
            signal.signal(signal.SIGINT, handler)
        try:
            for number in deferred_signals:
                signal.raise_signal(number)
            reply = reader.recv_bytes()
        except EOFError:
            raise ChildProcessError("the child process ended without a result") from None
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    value: Value = unpack(reply)
    return value
