"""The fork server, which pays for imports and compilation once.

    caller -> keeper -> template -> a warden for each concurrent run -> child

The keeper only waits for the caller to go, however it goes, and then ends all below it. The
template runs the set-up call and stays single-threaded, so that it is safe to fork.
"""

import gc
import os
import pickle
import signal
import socket
import sys
import tempfile
from functools import partial
from multiprocessing.connection import Connection

from matchembeds import notices
from matchembeds.limits import processes, warden
from matchembeds.limits.messages import pack_error, pack_value


def keep(descriptor: int) -> None:
    processes.adopt_orphans()
    # Batch systems signal every process of a job; leave by the way that cleans up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="matchembeds-", ignore_cleanup_errors=True) as scratch:
        try:
            processes.fork(partial(_be_template, descriptor, scratch))
            os.close(descriptor)
            sys.stdin.buffer.read()
        finally:
            processes.end_descendants()


def _be_template(descriptor: int, scratch: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.set_inheritable(descriptor, False)
    with Connection(os.dup(descriptor)) as caller:
        setup = caller.recv_bytes()
        try:
            with notices.relayed(caller.send):
                if (call := pickle.loads(setup)) is not None:
                    call()
        except Exception as error:
            caller.send(pack_error(error))
            return
        caller.send(pack_value(None))
    gc.freeze()  # or a collection in a child would copy every page that it inherited
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    control = socket.socket(fileno=descriptor)
    while descriptors := socket.recv_fds(control, 1, 1)[1]:
        os.set_inheritable(descriptors[0], False)
        with Connection(descriptors[0]) as line:
            processes.fork(partial(_be_warden, control, line, scratch))


def _be_warden(control: socket.socket, line: Connection, scratch: str) -> None:
    control.close()
    warden.serve(line, scratch)
