"""A real scheduler and two workers on the loopback interface."""

import contextlib
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from matchembeds import InputError, bench, load_runs
from matchembeds.harness import executors
from tests.harness.puppets import HONEST, write_suite
from tests.processes import assert_all_end, started, wait_until

pytest.importorskip("distributed")


@pytest.fixture
def cluster(stage):
    """The scheduler's address and the workers, whose folder holds none of the race's files."""
    elsewhere, contact = stage / "elsewhere", stage / "scheduler.json"
    elsewhere.mkdir()
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def dask(*words):
        command = [sys.executable, "-m", "dask", *words, *local]
        return stack.enter_context(started(command, cwd=elsewhere, stderr=subprocess.DEVNULL))

    with contextlib.ExitStack() as stack:
        dask("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_until(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        options = ["--nthreads", "1", "--local-directory", elsewhere]
        workers = [dask("worker", address, *options) for _ in range(2)]
        yield address, workers
        for worker in workers:
            with contextlib.suppress(psutil.NoSuchProcess):
                for process in psutil.Process(worker.pid).children():
                    stack.callback(kill, process)


def kill(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        process.kill()


def test_a_race_survives_the_death_of_a_worker_in_mid_run(stage, cluster):
    address, workers = cluster
    write_suite(stage / "suite", "", "hang", "crash", "hog", "slow", "")
    (stage / "hang").touch()
    with ThreadPoolExecutor() as pool:
        options = {"out": "runs", "timeout": 99, "memory": "30M", "scheduler": address}
        race = pool.submit(bench, "suite", [HONEST], **options)
        wait_until(lambda: race.done() or len(list((stage / "family").iterdir())) == 3)
        assert not race.done(), race.result()
        family = [int(path.name) for path in (stage / "family").iterdir()]
        nannies = [worker.pid for worker in workers]
        ancestors = psutil.Process(min(family)).parents()
        nanny = next(at for at, process in enumerate(ancestors) if process.pid in nannies)
        ancestors[nanny].kill()
        kill(ancestors[nanny - 1])
        runs = race.result(timeout=120)
    assert list(runs["status"]) == ["sat", "unsat", "error", "memout", "timeout", "unsat"]
    assert len((stage / "runs/runs.jsonl").read_text().splitlines()) == 1 + len(load_runs("runs"))
    assert_all_end(family)


def test_an_address_where_no_scheduler_answers(stage, monkeypatch):
    write_suite(stage / "suite", "")
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            bench("suite", [HONEST], scheduler=f"127.0.0.1:{silent.getsockname()[1]}")
