import csv
import io
import math
import random
import shutil
import subprocess

import pandas as pd
import pytest

from matchembeds import InputError
from matchembeds.harness.reports import Race, format_table, summary


def by_solver(runs, **options):
    return summary(runs, **options).set_index("solver").to_dict("index")


def test_summary_by_hand(runs):
    assert format_table(summary(runs, virtual_best=True)).splitlines() == [
        "solver        instances  solved  sat  unsat  timeout  memout  PAR-2",
        "virtual best          4       3    2      1        0       1   6.13",
        "auto                  4       3    2      1        1       0   6.50",
        "ortools               4       2    1      1        1       1   10.2",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_summary_agrees_with_plain_loops(seed):
    """Suites with their own limits, repeats, missing runs and failures of every kind."""
    rng = random.Random(seed)
    limits, rows, medians = {"easy": 5, "hard": 50}, [], {}
    for suite, limit in limits.items():
        for instance, solver in rng.sample([(i, s) for i in range(8) for s in "xyz"], 20):
            costs = []
            for _ in range(rng.randint(1, 4)):
                status = rng.choice(["sat", "sat", "sat", "timeout", "memout", "error"])
                seconds = limit if status == "timeout" else rng.uniform(0, limit)
                rows.append((suite, instance, solver, status, seconds, limit))
                costs.append(seconds if status == "sat" else math.inf)
            medians[suite, instance, solver] = sorted(costs)[len(costs) // 2]
    rng.shuffle(rows)
    columns = ["suite", "instance", "solver", "status", "seconds", "timeout"]
    table = summary(pd.DataFrame(rows, columns=columns)).to_dict("records")
    assert len(table) == 6
    for row in table:
        suite, solver = row["suite"], row["solver"]
        instances = {instance for name, instance, _ in medians if name == suite}
        costs = [medians.get((suite, instance, solver), math.inf) for instance in instances]
        assert row["solved"] == row["sat"] == sum(map(math.isfinite, costs))
        penalised = [min(cost, 2 * limits[suite]) for cost in costs]
        assert row["PAR-2"] == pytest.approx(sum(penalised) / len(instances))
        outcomes = ("solved", "timeout", "memout", "error", "not run")
        assert sum(row.get(name, 0) for name in outcomes) == row["instances"] == len(instances)


def test_programs_are_safe_or_unsafe_and_unknown_is_not_solved(runs):
    words = {"sat": "unsafe", "unsat": "safe", "memout": "unknown"}
    row = by_solver(runs.replace({"status": words}))["ortools"]
    assert (row["solved"], row["safe"], row["unsafe"], row["unknown"]) == (2, 1, 1, 1)
    assert "sat" not in row


def test_a_longer_limit_for_one_solver_does_not_win_it_the_race(runs):
    runs.loc[3, ["status", "seconds", "timeout"]] = "sat", 50.0, 100.0
    race = Race.of(runs)
    assert by_solver(race)["auto"]["solved"] == 3
    assert "shortest limit" in race.notes[0]


def test_the_limit_can_be_lowered_but_not_raised(runs):
    assert by_solver(Race.of(runs, timeout=1))["auto"]["PAR-2"] == pytest.approx(6.001 / 4)
    assert by_solver(Race.of(Race.of(runs), timeout=1))["auto"]["solved"] == 1
    with pytest.raises(InputError, match="stopped at 10 s"):
        Race.of(runs, timeout=20)


def test_an_unrecorded_limit_is_inferred_and_said_to_be(runs):
    race = Race.of(runs.drop(columns="timeout"))
    assert by_solver(race) == by_solver(runs)
    assert "assumes 10 s" in race.notes[0]
    assert (race.limit, Race.of(runs).limit) == (None, 10)


def test_times_that_stand_for_the_limit_are_noticed(runs):
    runs = runs[["instance", "solver"]].assign(seconds=[1, 2, 3, 600, 4, 5, 600, 600])
    assert "exactly 600 s" in Race.of(runs).notes[0]
    assert by_solver(Race.of(runs, timeout=600))["ortools"]["timeout"] == 2


def test_a_wrong_answer_is_not_solved(runs):
    race = Race.of(runs.assign(expected=["unsat", "unsat", None, "sat"] * 2))
    assert (by_solver(race)["auto"]["solved"], by_solver(race)["auto"]["wrong"]) == (2, 1)
    assert race.dispute == "Wrong or contradictory answers on a."


def test_giving_up_contradicts_nothing(runs):
    race = Race.of(runs)
    assert (race.dispute, race.notes) == (None, ())


def test_the_callers_frame_is_left_alone(runs):
    before = runs.copy()
    summary(Race.of(runs, timeout=1))
    pd.testing.assert_frame_equal(runs, before)


@pytest.fixture
def awkward_table(awkward_names):
    return pd.DataFrame({"suite": list("aaabbbb"), "solver": awkward_names, "PAR-2": -1.5e-5})


def test_csv_holds_no_formula_and_keeps_numbers(awkward_table):
    rows = list(csv.reader(io.StringIO(format_table(awkward_table, "csv"))))
    assert rows[3] == ["a", "'=1+1", "-1.5e-05"]


def test_text_and_markdown_keep_a_row_to_a_line(awkward_table):
    text, lines = format_table(awkward_table), format_table(awkward_table, "md").splitlines()
    assert "\x1b" not in text
    assert len(text.splitlines()) == len(lines) - 1 == 8
    assert {line.replace(r"\|", "").count("|") for line in lines} == {4}
    assert r"\<img src=x" in lines[2]


@pytest.mark.skipif(not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs TeX")
def test_latex_prints_names_as_they_are(awkward_table, tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}\tiny"
    document = f"{preamble}\n{format_table(awkward_table, 'tex')}\\end{{document}}"
    (tmp_path / "table.tex").write_text(document, encoding="utf-8")
    for command in (["pdflatex", "-halt-on-error", "table"], ["pdftotext", "table.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL, timeout=120)
    printed = (tmp_path / "table.txt").read_text(encoding="utf-8")
    for piece in ("</script>", r"\frac{a$ & 50% #1", "|score*", "[a] {{ 7*7 }}", "--"):
        assert piece in printed
