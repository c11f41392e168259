"""Runs and suites that earlier releases wrote. The files in stored-*/ must never be regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from matchembeds import FunctionSolver, __version__, bench, load_runs
from matchembeds.harness.cli import main
from matchembeds.harness.reports import load, summary

STORED = Path(__file__).with_name("stored-0.1.0")
STORED_0_2 = Path(__file__).with_name("stored-0.2.0")
REFERENCE = Path(__file__).parents[2] / "results/reference"


@pytest.mark.parametrize(
    "folder",
    [
        STORED / "runs",
        STORED_0_2 / "runs",
        *sorted(path.parent for path in REFERENCE.glob("*/runs.jsonl")),
    ],
    ids=lambda folder: f"{folder.parent.name}/{folder.name}",
)
def test_a_stored_folder_opens_whole(folder):
    _, *records = map(json.loads, (folder / "runs.jsonl").read_text().splitlines())
    runs = load_runs(folder)
    assert len(runs) == len({(run["instance"], run["solver"], run["repeat"]) for run in records})
    assert {*run["statistics"] for run in records} <= set(runs)
    pd.testing.assert_frame_equal(summary(load(folder)), summary(load(folder / "runs.csv")))


def test_a_stored_race_resumes_and_loses_no_run(stage):
    def fail(source, target):
        raise AssertionError("its runs are stored")

    shutil.copytree(STORED, stage, dirs_exist_ok=True)
    before = load_runs("runs")
    mine = FunctionSolver(fail, name="mine", version="1")
    after = bench("suite", ["matchembeds", mine, "bmc"], out="runs", timeout=60, mix_cpus=True)
    assert list(after["status"]) == list(before["status"])
    assert list(after["digest"]) == list(before["digest"])
    ours = after["solver"] != "mine"
    assert set(after["version"][ours]) == {__version__}
    assert list(after["seconds"][~ours]) == list(before["seconds"][~ours])
    everywhere = pd.concat(load_runs(path.parent) for path in stage.rglob("runs.jsonl"))
    assert set(before["seconds"]) <= set(everywhere["seconds"])


def read_records(directory):
    """Return every run in the journals of `directory`, those in replaced/ included."""
    journals = [path.read_text().splitlines()[1:] for path in Path(directory).rglob("runs.jsonl")]
    return [*map(json.loads, lines) for lines in journals]


def test_a_run_directory_of_0_2_resumes_and_reports_with_every_run(stage, capsys):
    shutil.copytree(STORED_0_2, stage, dirs_exist_ok=True)
    stored_records, stored_runs = read_records("runs"), load_runs("runs")
    stored_setups = json.loads(Path("runs/setup.json").read_text())["races"]
    # The stored runs of cryptominisat must survive a command that leaves it out.
    command = "bench suite programs --solvers auto,cadical,ortools,bdd --timeout 60 --mix-cpus"
    assert main([*command.split(), "--out", "runs"]) == 0

    records = read_records("runs")
    assert [record for record in stored_records if record not in records] == []
    columns = ["instance", "solver", "status", "digest"]
    pd.testing.assert_frame_equal(load_runs("runs")[columns], stored_runs[columns])
    assert json.loads(Path("runs/setup.json").read_text())["races"][:-1] == stored_setups
    # Their libraries changed, so their timings are not reused.
    assert {"bdd", "ortools"} <= set(load_runs("runs/replaced/1")["solver"])

    capsys.readouterr()
    assert main(["report", "runs"]) == 0
    assert set(stored_runs["solver"]) <= set(capsys.readouterr().out.split())
    assert pd.read_csv("runs/summary.csv")["solved"].sum() == len(stored_records)


@pytest.mark.parametrize("out", ["suite", "regenerated"])
def test_a_suite_of_0_2_is_extended_or_regenerated_with_the_same_bytes(stage, out):
    shutil.copytree(STORED_0_2, stage, dirs_exist_ok=True)
    command = "generate binary --source-size 4 --target-size 6 --typical 2 --seed 5 --count 4"
    assert main([*command.split(), "--out", out]) == 0
    stored, extended = (
        json.loads((directory / "manifest.json").read_text())["instances"]
        for directory in (STORED_0_2 / "suite", stage / out)
    )
    assert (len(extended), extended[:3]) == (4, stored)
    for name in (entry["file"] for entry in stored):
        assert (stage / out / name).read_bytes() == (STORED_0_2 / "suite" / name).read_bytes()
