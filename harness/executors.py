"""Where runs happen: on this machine, or on the workers of a Dask cluster."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from matchembeds.errors import InputError
from matchembeds.limits import stop_servers

CONNECT_SECONDS = 10


class Executor(NamedTuple):
    submit: Callable[..., Future[Any]]
    """Takes a function of `attempt` and its arguments."""
    slots: Callable[[], int]
    """How many runs to keep submitted."""


@contextlib.contextmanager
def local(jobs: int) -> Iterator[Executor]:
    """Threads that do nothing but wait for limited children. Leaving ends the unfinished runs."""
    cancel, pool = threading.Event(), ThreadPoolExecutor(jobs)
    try:
        yield Executor(lambda *call: pool.submit(*call, cancel=cancel), lambda: jobs)
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def cluster(address: str, jobs: int | None) -> Iterator[Executor]:
    """A run for each worker thread, up to `jobs`. Dask moves the runs of a lost worker."""
    try:
        import distributed
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'matchembeds[cluster]'") from None
    connect: Callable[..., Any] = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None

    def slots() -> int:
        # Twice the threads, so that no worker waits for its next run to arrive.
        return jobs or 2 * max(1, sum(client.nthreads().values()))

    with client:
        if not client.nthreads():
            print(f"waiting for a worker to join {address}", file=sys.stderr)
        pool = client.get_executor(pure=False)
        try:
            yield Executor(pool.submit, slots)
        except (distributed.KilledWorker, CancelledError) as error:
            raise InputError(f"the cluster lost a run; the same command resumes: {error}") from None
        finally:
            with contextlib.suppress(Exception):  # the cluster may be what went wrong
                pool.shutdown(wait=False)
                client.run(stop_servers, on_error="ignore")
