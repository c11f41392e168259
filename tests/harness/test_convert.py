from pathlib import Path

import pytest

from matchembeds import read_instances, read_structure
from matchembeds.harness.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("path.lad").write_text("4\n1 1\n1 2\n0\n0\n")
    Path("arc.csv").write_text("a>b,knows\n")
    Path("unary.struct").write_text("{e(1)}")


def convert(line):
    return main(["convert", *line.split()])


def test_a_graph_survives_a_tour_of_the_formats():
    tour = ["path.lad", "a.csv.gz", "b.graph", "c.graphml", "d.struct.xz", "e.col", "f.dlad"]
    for before, after in zip(tour, [*tour[1:], "g.lad"], strict=True):
        assert convert(f"{before} {after}") == 0
    assert read_structure("g.lad") == read_structure("path.lad")


def test_formats_can_be_named():
    assert convert("path.lad out.txt --format directedlad --to csv") == 0
    assert Path("out.txt").read_text() == "3,\n0>1\n1>2\n"


def test_pairs_are_joined_and_split():
    assert convert("arc.csv pair.struct --target path.lad") == 0
    assert read_instances("pair.struct") == [
        (read_structure("arc.csv"), read_structure("path.lad"))
    ]
    assert convert("pair.struct target.lad --only target") == 0
    assert read_structure("target.lad") == read_structure("path.lad")


def test_the_target_may_have_a_format_of_its_own():
    assert convert("arc.csv pair.struct --target path.lad --target-format directedlad") == 0
    assert read_instances("pair.struct")[0].target == read_structure("path.lad", "directedlad")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("arc.csv path.lad", "path.lad: this format cannot hold directed edges"),
        ("arc.csv out.txt", "out.txt: the extension does not tell the format"),
        ("path.lad ./path.lad --to csv", "this is the input too"),
        ("arc.csv path.lad --target path.lad --to struct", "this is the input too"),
        ("unary.struct pair.struct --target arc.csv", "e has arity 1 in the source and 2"),
        ("gone.csv path.lad", "gone.csv: No such file"),
    ],
)
def test_a_refusal_leaves_the_files_as_they_were(capsys, line, message):
    before = {path: path.read_text() for path in Path().iterdir()}
    assert convert(line) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_text() for path in Path().iterdir()} == before
