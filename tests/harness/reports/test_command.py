import subprocess
import sys

import pandas as pd
import pytest

from benchmarks.reports import store_runs
from matchembeds import InputError
from matchembeds.harness.cli import main
from matchembeds.harness.reports import Race, load, report, summary


@pytest.fixture
def folder(runs, tmp_path):
    def folder(name, **changes):
        store_runs(runs.assign(**{"suite": "s", "decisions": 1} | changes), tmp_path / name)
        return tmp_path / name

    return folder


def test_the_report_goes_into_the_run_folder(folder, capsys):
    path = folder("race", suite=["../up", "../up", "UP", "UP"] * 2)
    assert main(["report", str(path)]) == 0
    plots = ["cactus", "cactus-up_", "cactus-UP", "profile", "scatter"]
    expected = {f"{plot}.{suffix}".lower() for plot in plots for suffix in ("png", "svg", "pdf")}
    expected |= {"summary.csv", "summary.md", "summary.tex", "report.html", "runs.jsonl"}
    assert {file.name.lower() for file in path.iterdir()} == expected
    assert list(pd.read_csv(path / "summary.csv")["solved"]) == [2, 2, 1, 0]
    printed = capsys.readouterr()
    assert "PAR-2" in printed.out
    assert "report.html" in printed.err


def test_drawing_in_parallel_changes_no_byte(runs, tmp_path):
    alone, together = (report(runs, tmp_path / str(jobs), jobs=jobs) for jobs in (1, 2))
    assert [path.read_bytes() for path in alone] == [path.read_bytes() for path in together]


def test_a_file_of_timings_with_options(runs, tmp_path):
    runs.to_csv(tmp_path / "mine.csv")
    options = "--solvers ortools --timeout 0.2 --linear --time-axis x --virtual-best --bands"
    assert main(["report", str(tmp_path / "mine.csv"), *options.split()]) == 0
    table = pd.read_csv(tmp_path / "mine-report" / "summary.csv")
    assert table[["solver", "solved"]].values.tolist() == [["virtual best", 1], ["ortools", 1]]


def test_a_disagreement_is_reported_everywhere_and_exits_1(folder, capsys):
    path = folder("race", status=["sat"] * 7 + ["unsat"], seconds=1.0)
    assert main(["report", str(path), "--out", str(path / "out")]) == 1
    assert "contradictory answers on d." in capsys.readouterr().err
    assert "contradictory answers on d." in (path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.csv", "missing.csv: No such file"),
        ("empty", "not a run folder"),
        ("summary.csv --out .", "would overwrite it"),
        ("summary.csv --solvers auto,z3", "no runs of 'z3'"),
        ("summary.csv --scatter auto z3", "no runs of 'z3'"),
        ("summary.csv --split size", "no 'size' column"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(runs, tmp_path, monkeypatch, capsys, words, message):
    monkeypatch.chdir(tmp_path)
    runs.to_csv("summary.csv")
    (tmp_path / "empty").mkdir()
    assert main(["report", *words.split()]) == 2
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["empty", "summary.csv"]


def test_a_folder_with_only_its_table_still_loads(runs, tmp_path):
    runs.to_csv(tmp_path / "runs.csv", index=False)
    pd.testing.assert_frame_equal(summary(load(tmp_path)), summary(runs))


def test_a_path_beside_the_run_folder_leads_to_it(folder):
    path = folder("race")
    pd.testing.assert_frame_equal(load(path / "runs.jsonl"), load(path))
    with pytest.raises(InputError, match=r"such as .*race"):
        load(path.parent)


def test_two_folders_are_compared_and_their_machines_named(folder):
    before, after = folder("before", cpu="Old"), folder("after", cpu="New")
    with pytest.warns(UserWarning, match="mix CPU models"):
        race = Race.of(load(before, after, before))
    assert set(race.times) == {"auto:after", "auto:before", "ortools:after", "ortools:before"}
    assert race.notes == ("These timings mix CPU models: Old; New.",)


def test_instances_that_share_only_a_name_are_told_apart(folder):
    first, second = folder("first"), folder("second", status="unsat")
    journal = second / "runs.jsonl"
    journal.write_text(journal.read_text().replace('"digest":"', '"digest":"edited'))
    race = Race.of(load(first, second))
    assert (race.times.shape, race.dispute) == ((8, 2), None)


def test_a_table_does_not_load_matplotlib():
    script = (
        "from matchembeds.harness.reports import summary, load; import sys; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "pandas" in modules
    assert "matplotlib" not in modules
