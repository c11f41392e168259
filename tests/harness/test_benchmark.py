import csv
import json
import shutil

import pandas as pd
import pytest

from matchembeds import InputError, Instance, bench, load_runs, write_instances, write_structure
from matchembeds.harness.cases import Case
from matchembeds.harness.cli import main
from matchembeds.harness.reports import Race, load
from tests.harness.puppets import HONEST, LIAR, Puppet, instance, take_calls, write_suite

pytestmark = pytest.mark.usefixtures("stage")


def race(solvers=(HONEST,), paths="suite", **options):
    return bench(paths, solvers, **{"out": "runs", "timeout": 60} | options)


def sizes_called():
    return sorted(size for _, size, _ in take_calls())


def test_each_solver_meets_each_instance_in_a_shuffled_order(stage):
    write_suite(stage / "suite", *[""] * 6)
    runs = race([HONEST, LIAR], repeats=2, seed=5)
    calls = take_calls()
    wanted = [
        (s, size, seed) for size in range(2, 8) for s in ("honest", "liar") for seed in (5, 6)
    ]
    assert calls != wanted
    assert sorted(calls) == sorted(wanted)
    assert list(runs["status"]) == ["sat"] * 4 + ["unsat"] * 4 + (["sat"] * 4 + ["unsat"] * 4) * 2
    assert list(runs["nodes"]) == [size for _, size, _ in wanted]
    assert set(runs["suite"]) == {"suite"}
    pd.testing.assert_frame_equal(runs, load_runs("runs"))
    columns = ["instance", "solver", "status", "seconds", "repeat", "nodes"]
    pd.testing.assert_frame_equal(runs[columns], pd.read_csv("runs/runs.csv")[columns])
    (setup,) = json.loads((stage / "runs/setup.json").read_text())["races"]
    assert (setup["solvers"], setup["seed"]) == ({"honest": "1", "liar": "1"}, 5)
    assert setup["machine"]["cpu"] == runs["cpu"][0]


def test_failures_become_rows_and_the_race_goes_on(stage):
    write_suite(stage / "suite", "crash", "raise", "hog", "slow", "")
    runs = race(memory="30M", jobs=2)
    assert list(runs["status"]) == ["error", "error", "memout", "timeout", "sat"]
    assert "=the cause" in runs["reason"][1]
    assert runs["peak_memory"][2] > 30 << 20


def test_a_hanging_solver_is_a_timeout(stage):
    write_suite(stage / "suite", "hang")
    (stage / "hang").touch()
    assert list(race(timeout=0.1)["status"]) == ["timeout"]


def test_only_what_could_change_is_run_again(stage):
    write_suite(stage / "suite", "crash", "hog", "slow", "")
    first = race(memory="30M")
    take_calls()
    pd.testing.assert_frame_equal(first, race(memory="30M"))
    assert sizes_called() == []
    assert race(memory="30M", timeout=200)["status"][2] == "sat"
    assert sizes_called() == [4]
    assert race(memory="1G")["status"][1] == "unsat"
    assert sizes_called() == [3]
    race(retry_errors=True)
    assert sizes_called() == [2]
    race(seed=1)
    assert sizes_called() == [2, 3, 4, 5]
    assert len(load_runs("runs")) == len(pd.read_csv("runs/runs.csv")) == 4


def test_a_lower_limit_judges_stored_runs_without_changing_them(stage):
    write_suite(stage / "suite", "")
    race()
    take_calls()
    assert list(race(timeout=1e-7)["status"]) == ["timeout"]
    assert (sizes_called(), list(load_runs("runs")["status"])) == ([], ["sat"])


def test_a_new_solver_version_is_run_again(stage):
    write_suite(stage / "suite", "")
    race()
    journal = stage / "runs/runs.jsonl"
    journal.write_text(journal.read_text().replace('"version":"1"', '"version":"0"'))
    assert list(race()["version"]) == ["1"]
    assert sizes_called() == [2, 2]
    assert set(load("runs/replaced/1", "runs")["solver"]) == {
        "honest:runs/replaced/1",
        "honest:runs",
    }


def test_a_report_notes_a_solver_that_ran_in_two_versions(stage):
    write_suite(stage / "suite", "", "")
    race()
    journal = stage / "runs/runs.jsonl"
    journal.write_text(journal.read_text().replace('"version":"1"', '"version":"0"'))
    race(paths="suite/0.struct")
    (note,) = Race.of(load("runs")).notes
    assert note.endswith("several versions, which count as one: honest.")


def test_replaced_runs_come_back_when_they_are_asked_for_again(stage):
    write_suite(stage / "suite", "", "")
    first, second = race(), race(seed=1)
    take_calls()
    pd.testing.assert_frame_equal(race(), first)
    pd.testing.assert_frame_equal(race(seed=1), second)
    pd.testing.assert_frame_equal(load_runs("runs"), second)
    assert sizes_called() == []


def test_induced_is_another_question_with_other_known_answers(stage):
    path = "{e(a, b), e(b, c)}"
    targets = {"cycle": "e(1, 2), e(2, 3), e(3, 1)", "edge": "e(1, 2)", "path": "e(1, 2), e(2, 3)"}
    (stage / "suite").mkdir()
    for name, facts in targets.items():
        (stage / f"suite/{name}.struct").write_text(f"{path} {{{facts}}}")
    known = "instance\tstatus\ncycle.struct\tsat\nedge.struct\tunsat\npath.struct\tsat\n"
    (stage / "suite/expected.tsv").write_text(known)
    plain = race([HONEST, "vf2"])
    assert list(plain["status"]) == ["sat"] * 2 + ["unsat"] * 2 + ["sat"] * 2
    words = "bench suite --solvers vf2,cadical --induced --out runs --timeout 60"
    assert main(words.split()) == 0
    induced = load_runs("runs")
    assert list(induced["status"]) == ["unsat"] * 4 + ["sat"] * 2
    assert list(induced["expected"].fillna("")[::2]) == ["", "unsat", ""]
    assert induced["induced"].all()
    pd.testing.assert_frame_equal(load_runs("runs/replaced/1"), plain)


def test_an_edited_instance_is_run_again_and_its_old_answers_are_set_aside(stage):
    write_suite(stage / "suite", "", "")
    race([HONEST, LIAR])
    take_calls()
    write_instances("suite/0.struct", [instance(9)])
    assert list(race()["status"]) == ["unsat", "unsat"]
    assert sizes_called() == [9]
    assert list(load_runs("runs")["solver"]) == ["honest", "honest", "liar"]
    assert list(load_runs("runs/replaced/1")["status"]) == ["sat", "sat"]


def test_a_moved_suite_keeps_its_runs_and_a_copy_gets_its_own(stage):
    write_suite(stage / "suite", "", "")
    race()
    take_calls()
    shutil.move("suite", "moved")
    race(paths=[stage / "moved", "moved"])
    assert sizes_called() == []
    assert list(load_runs("runs")["instance"]) == [str(stage / f"moved/{k}.struct") for k in (0, 1)]
    shutil.copy("moved/0.struct", "moved/copy.struct")
    assert len(race(paths="moved")) == len(load_runs("runs")) == 3


def test_timings_from_another_cpu_are_not_mixed_silently(stage):
    write_suite(stage / "suite", "")
    cpu = race()["cpu"][0]
    journal = stage / "runs/runs.jsonl"
    journal.write_text(journal.read_text().replace(json.dumps(cpu), '"Z80"'))
    with pytest.raises(InputError, match="Z80"):
        race([LIAR])
    assert set(race([HONEST, LIAR], mix_cpus=True)["cpu"]) == {"Z80", cpu}


def test_a_line_stops_at_its_first_timeout_and_goes_on_under_a_higher_limit():
    cases = [
        Case(f"{suite}{size}", Instance(*instance(size, *slow)), suite, columns={"size": size})
        for suite, size, *slow in [("a", 2), ("a", 3, "slow"), ("a", 4), ("b", 5), ("b", 6)]
    ]
    for _ in range(2):
        assert list(race(paths=cases, stop_at_timeout=True, jobs=2)["size"]) == [2, 3, 5, 6]
    assert sizes_called() == [2, 3, 5, 6]
    race(paths=cases, stop_at_timeout=True, timeout=200)
    assert sizes_called() == [3, 4]


def test_files_of_several_pairs_and_a_shared_target(stage):
    write_instances("pairs.struct", [instance(2), instance(3)])
    runs = race(paths="pairs.struct", out=None)
    assert runs[["instance", "status"]].to_numpy().tolist() == [
        ["pairs.struct#1", "sat"],
        ["pairs.struct#2", "unsat"],
    ]
    (stage / "graphs").mkdir()
    for name, size in ("a", 2), ("b", 5), ("target", 4):
        write_structure(f"graphs/{name}.struct", instance(size)[1])
    assert list(race(paths="graphs", target="graphs/target.struct")["status"]) == ["sat", "unsat"]


def test_names_stay_text_in_a_spreadsheet_and_are_read_back():
    names = sorted(['=1+1,"x"', "-O2", "@home", "+", "'=quoted", "'tis"])
    cases = [Case(name, Instance(*instance(2)), "=suite", columns={"=a": "-b"}) for name in names]
    race([Puppet("-O3")], cases)
    with open("runs/runs.csv") as file:  # noqa: PTH123
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)
    for runs in load_runs("runs"), load("runs/runs.csv"):
        assert list(runs["instance"]) == names
        assert set(runs["solver"] + runs["suite"] + runs["=a"]) == {"-O3=suite-b"}


def test_a_function_is_a_solver(stage):
    write_suite(stage / "suite", "")
    runs = race(lambda source, target: {0: 1, 1: 0, "0": "1", "1": "0"})
    assert list(runs["status"]) == ["sat"]


def test_a_command_in_a_toml_file_is_run_again_when_its_script_is_edited(stage):
    write_suite(stage / "suite", "")
    (stage / "mine.toml").write_text('command = "sh ./mine.sh {model}"\nformat = "cnf"')
    (stage / "mine.sh").write_text("exit 3")
    assert race("mine.toml")[["solver", "status"]].to_numpy().tolist() == [["mine", "error"]]
    (stage / "mine.sh").write_text("echo s UNSATISFIABLE")
    assert list(race("mine.toml")["status"]) == ["unsat"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"timeout": -1}, "positive"),
        ({"memory": "lots"}, "such as 500M"),
        ({"memory": "4"}, "such as 500M"),
        ({"jobs": 0}, "jobs"),
        ({"repeats": 10**8}, "limited to"),
        ({"solvers": "nonesuch"}, "unknown solver 'nonesuch'"),
        ({"solvers": ","}, "at least one"),
        ({"paths": "absent"}, "absent"),
        ({"paths": "family"}, "no instance or program"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(stage, options, cause):
    write_suite(stage / "suite", "")
    with pytest.raises(InputError, match=cause):
        race(**options)
    assert not (stage / "runs").exists()


def test_the_command_runs_the_good_files_and_exits_2_for_a_bad_one(stage, capsys):
    write_suite(stage / "suite", "", "")
    (stage / "suite/bad.struct").write_text("{p(1}")
    assert main(["bench", "suite", "--solvers", "vf2", "--out", "runs", "--timeout", "60"]) == 2
    printed = capsys.readouterr()
    assert "bad.struct:1" in printed.err
    assert printed.out.splitlines()[1].split()[:5] == ["vf2", "2", "2", "1", "1"]


def test_programs_and_instances_share_a_race(stage):
    write_suite(stage / "suite", "")
    program = "void reach_error(); int main() { int x = 1; if (x == %d) reach_error(); }"
    (stage / "suite/good.c").write_text(program % 2)
    (stage / "suite/bad.c").write_text(program % 1)
    runs = race([HONEST, "bmc"])
    assert runs[["solver", "status"]].to_numpy().tolist() == [
        ["honest", "sat"],
        ["bmc", "unsafe"],
        ["bmc", "safe"],
    ]
    with pytest.raises(InputError, match="no engine for the programs"):
        race()
    (stage / "suite/good.yml").write_text(
        "input_files: good.c\nproperties:\n"
        "- {property_file: unreach-call.prp, expected_verdict: false}\n"
    )
    assert main(["bench", "suite/good.yml", "--solvers", "bmc", "--timeout", "60"]) == 1
