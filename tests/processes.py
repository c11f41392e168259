"""Starting processes that try to get away, and checking that they did not."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import psutil


def family(folder):
    """Leave a child, and a grandchild in a session of its own. Each names a file in `folder`."""
    read, write = os.pipe()
    if not os.fork():
        (folder / str(os.getpid())).touch()
        if not os.fork():
            os.setsid()
            (folder / str(os.getpid())).touch()
            os.write(write, b"!")
        time.sleep(120)
        os._exit(0)
    os.read(read, 1)
    (folder / str(os.getpid())).touch()


def wait_until(condition, patience=90):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def assert_all_end(numbers):
    def is_running(number):
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(number).status() != psutil.STATUS_ZOMBIE
        return False

    numbers = list(numbers)
    assert numbers
    wait_until(lambda: not any(map(is_running, numbers)), patience=30)


@contextlib.contextmanager
def started(command, **options):
    """A command in its own process group, as a shell would start it, that can import `tests`."""
    process = subprocess.Popen(
        list(map(str, command)),
        env=os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])},
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **options,
    )
    with process:
        try:
            yield process
        finally:
            process.kill()
