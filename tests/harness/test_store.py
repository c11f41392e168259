"""Nothing is lost: each fault strikes a race, and the same call then finishes it."""

import errno
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

from matchembeds import InputError, bench, load_runs
from matchembeds.harness import store
from tests.harness.puppets import HONEST, take_calls, write_suite
from tests.processes import assert_all_end, started, wait_until

pytestmark = pytest.mark.usefixtures("stage")

# The command line, with a puppet in the table of solvers.
COMMAND = """
import sys
from matchembeds.harness import attempt, cli
from tests.harness.puppets import HONEST
honest = attempt.Contestant.of(HONEST)
attempt.Contestant.of = lambda name: honest
sys.exit(cli.main(["bench", "suite", "--out", "runs", "--timeout", "100", "--jobs", "2"]))
"""


def race():
    return bench("suite", [HONEST], out="runs", timeout=100)


def assert_each_recorded_once(count):
    names = [f"suite/{number}.struct" for number in range(count)]
    assert list(load_runs("runs")["instance"]) == names
    assert list(pd.read_csv("runs/runs.csv")["instance"]) == names
    with open("runs/runs.jsonl") as journal:  # noqa: PTH123
        assert len(journal.readlines()) == 1 + count


@pytest.mark.parametrize(("blow", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_killed_command_keeps_its_runs_and_leaves_no_process(stage, blow, code):
    write_suite(stage / "suite", "", "hang", "", "")
    (stage / "hang").touch()
    table = stage / "runs/runs.csv"
    with started([sys.executable, "-c", COMMAND], stderr=subprocess.PIPE) as command:
        wait_until(lambda: len(list((stage / "family").iterdir())) == 3)
        wait_until(lambda: table.exists() and len(table.read_text().splitlines()) == 4)
        below = [process.pid for process in psutil.Process(command.pid).children(recursive=True)]
        os.killpg(command.pid, blow)
        assert b"Traceback" not in command.communicate(timeout=60)[1]
        assert command.returncode == code
    assert_all_end([*below, *(int(path.name) for path in (stage / "family").iterdir())])
    take_calls()
    race()
    assert take_calls() == [("honest", 3, 0)]
    assert_each_recorded_once(4)


@pytest.mark.parametrize(("kept", "again"), [(-1, 0), (-40, 1), (10, 3), (0, 3)])
def test_a_torn_record_costs_only_its_own_run(stage, kept, again):
    write_suite(stage / "suite", "", "", "")
    race()
    take_calls()
    for path in stage / "runs/runs.jsonl", stage / "runs/runs.csv":
        path.write_bytes(path.read_bytes()[:kept])
    assert len(load_runs("runs")) == 3 - again
    race()
    assert len(take_calls()) == again
    assert_each_recorded_once(3)


def test_a_disk_that_fills_in_mid_record(stage, monkeypatch):
    write_suite(stage / "suite", *[""] * 6)
    add, before = store.Store.add, resource.getrlimit(resource.RLIMIT_FSIZE)

    def add_until_full(self, run):
        if len(self.runs) == 3:
            resource.setrlimit(resource.RLIMIT_FSIZE, (self.journal.stat().st_size + 50, before[1]))
        try:
            add(self, run)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    with monkeypatch.context() as patch:
        patch.setattr(store.Store, "add", add_until_full)
        with pytest.raises(InputError, match=r"runs\.jsonl.*the same command resumes"):
            race()
    assert not (stage / "runs/runs.jsonl").read_text().endswith("\n")
    take_calls()
    race()
    assert len(take_calls()) == 3
    assert_each_recorded_once(6)


def test_a_solver_that_meets_a_full_disk_is_not_blamed(stage):
    write_suite(stage / "suite", "write")
    (stage / "full").touch()
    with pytest.raises(InputError, match=f"{os.strerror(errno.ENOSPC)}.*TMPDIR"):
        race()
    (stage / "full").unlink()
    assert list(race()["status"]) == ["sat"]


def test_two_races_on_one_folder_make_each_run_once(stage):
    write_suite(stage / "suite", *[""] * 8)
    with ThreadPoolExecutor() as pool:
        assert [len(each.result()) for each in (pool.submit(race), pool.submit(race))] == [8, 8]
    assert len(take_calls()) == 8
    assert_each_recorded_once(8)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("runs.jsonl", '{"format": "matchembeds runs", "version": 2}\n', "newer"),
        ("runs.jsonl", '{"loss": 0.3}\n', "not a record of runs"),
        ("runs.csv", "my,own\n", "would be overwritten"),
    ],
)
def test_what_is_not_ours_is_left_alone(stage, name, content, cause):
    write_suite(stage / "suite", "")
    (stage / "runs").mkdir()
    (stage / "runs" / name).write_text(content)
    with pytest.raises(InputError, match=cause):
        race()
    assert (stage / "runs" / name).read_text() == content
