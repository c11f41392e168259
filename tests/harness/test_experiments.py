import pandas as pd
import pytest

from matchembeds import InputError, Instance, reproduce
from matchembeds.harness import reports
from matchembeds.harness.cli import main
from matchembeds.harness.experiments import Case, Experiment, Scale, catalogue, running
from matchembeds.harness.experiments.embedding import BINARY
from tests.harness.puppets import instance

pytestmark = pytest.mark.usefixtures("stage")


def test_a_published_experiment_leaves_runs_tables_and_figures(stage, capsys):
    words = "reproduce monadic --count 3 --timeout 0.3 --solvers matchembeds --label mine --out x"
    assert main(words.split()) == 0
    printed = capsys.readouterr().out
    assert "100 of 100" in printed
    assert printed.splitlines()[-1].strip() == "x/plots/mine/monadic/cactus.png"
    assert {path.suffix for path in stage.glob("x/plots/mine/*/*")} == {".png", ".svg", ".pdf"}
    folder = stage / "x/results/mine/monadic"
    runs = pd.read_csv(folder / "runs.csv")
    assert list(runs["instance"]) == [f"seed-0/monadic-000{k}.struct" for k in range(3)]
    assert runs["expected"].notna().all()
    assert not any(str(stage) in path.read_text() for path in folder.rglob("*.*"))


def test_a_declaration_with_sizes_and_its_own_figure(stage):
    sizes = Experiment(
        name="sizes",
        summary="",
        cases=lambda setting: [
            Case(str(size), Instance(*instance(size)), columns={"size": size})
            for size in range(2, 2 + setting.count)
        ],
        solvers=["vf2"],
        small=Scale(2, 60),
        full=Scale(3, 60),
        figures=lambda runs: {"growth": reports.scaling(runs, x="size")},
    )
    (done,) = reproduce([sizes], full=True)
    assert list(done.runs["size"]) == [2, 3, 4]
    assert (stage / "plots/sizes/growth.pdf").stat().st_size > 0


def test_published_counts_and_figures_tell_the_encodings_apart():
    solvers = ["matchembeds", "ortools", "ortools:paper", "gecode"]
    runs = pd.DataFrame({"instance": "a", "solver": solvers, "status": "sat", "seconds": 1.0})
    published = BINARY.table(runs).set_index("solver")["published"].dropna().to_dict()
    assert published == {
        "matchembeds": "95 of 100",
        "ortools:paper": "56 of 100",
        "gecode": "27 of 100",
    }
    legends = {
        stem: {text.get_text().split()[0] for text in figure.axes[0].get_legend().get_texts()}
        for stem, figure in BINARY.figures(runs).items()
    }
    assert legends == {
        "cactus": {"matchembeds", "ortools", "gecode"},
        "cactus-paper": {"matchembeds", "ortools:paper"},
    }


def test_a_full_run_first_names_missing_solvers_and_says_how_long(capsys, monkeypatch):
    def stop(folder):
        raise KeyboardInterrupt

    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(running, "locked", stop)
    assert main(["reproduce", "graphs", "--full", "--jobs", "2"]) == 130
    printed = capsys.readouterr().err
    assert "Leaving out glasgow" in printed
    assert "Leaving out cryptominisat: cryptominisat5 was not found; install it" in printed
    assert "Up to 2,800 runs, 2 at a time: 16 days" in printed


def test_an_unknown_experiment_lists_the_known_ones():
    assert {"monadic", "binary", "ternary", "graphs"} <= set(catalogue())
    with pytest.raises(InputError, match=r"unknown experiment 'quaternary'.*ternary"):
        reproduce("quaternary")
