import json
import math
from pathlib import Path
from xml.etree import ElementTree

import networkx as nx
import pytest

from matchembeds import InputError, Structure, api, from_networkx, read_instances, write_instances
from matchembeds import write_structure as write
from matchembeds.harness.cli import main
from matchembeds.harness.drawing import draw
from tests.oracle import brute_force

SAT, UNSAT = "{p(1), q(1, 2)} {p(a), q(a, b), q(a, c)}", "{p(1), r(1)} {p(a)}"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sat.struct").write_text(SAT)
    Path("unsat.struct").write_text(UNSAT)
    Path("path.lad").write_text("3\n1 1\n1 2\n0\n")
    Path("triangle.csv").write_text("a,b\nb,c\nc,a\n")


@pytest.fixture
def solve(capsys):
    def answers(line, code=0):
        assert main(["solve", "--json", *line.split()]) == code
        return [json.loads(row) for row in capsys.readouterr().out.splitlines()]

    return answers


@pytest.mark.parametrize("solver", ["auto", "matchembeds"])
def test_json_has_a_line_for_each_instance_in_order(solve, solver):
    Path("both.struct").write_text(UNSAT + SAT)
    answers = solve(f"./sat.struct both.struct --solver {solver} --threads 2 --seed 3")
    assert [(answer["instance"], answer["status"]) for answer in answers] == [
        ("./sat.struct", "sat"),
        ("both.struct#1", "unsat"),
        ("both.struct#2", "sat"),
    ]
    assert answers[0]["embedding"] in list(brute_force(*read_instances("sat.struct")[0]))
    assert "embedding" not in answers[1]
    assert all(answer["seconds"] > 0 for answer in answers)


def test_text_shows_the_embedding_the_reason_and_the_count(capsys):
    assert main(["solve", "sat.struct", "--partial", "2=c"]) == 0
    assert main(["solve", "unsat.struct"]) == main(["solve", "sat.struct", "--count"]) == 0
    sat, unsat, count = capsys.readouterr().out.splitlines()
    assert sat.startswith("sat.struct: sat in ")
    assert sat.endswith(" s: 1 -> a, 2 -> c")
    assert unsat.endswith(api.embed(*read_instances("unsat.struct")[0]).reason)
    assert count.endswith(" s: 2 embeddings")


@pytest.mark.parametrize(
    ("options", "count"),
    [("", 6), ("--induced", 0), ("--partial 0=a", 2), ("--partial 0=a 1=b", 1)],
)
def test_deciding_counting_and_listing_agree_across_formats(solve, options, count):
    line, status = f"path.lad --target triangle.csv {options}", "sat" if count else "unsat"
    assert solve(line)[0]["status"] == status
    (counted,) = solve(f"{line} --count")
    assert (counted["status"], counted["count"]) == (status, count)
    listed = solve(f"{line} --all")
    assert [answer["status"] for answer in listed] == [status] * max(1, count)
    assert len({str(answer["embedding"]) for answer in listed if count}) == count


def test_a_limit_ends_a_listing(solve):
    assert len(solve("path.lad --target triangle.csv --all --limit 4")) == 4


def test_a_count_of_thousands_of_digits_is_exact(solve):
    write_instances("free.struct", [[Structure(universe=range(1700))] * 2])
    assert solve("free.struct --count")[0]["count"] == math.factorial(1700)


def test_giving_up_is_neither_a_count_nor_the_end_of_a_listing(solve):
    write("source.lad", from_networkx(nx.random_regular_graph(3, 30, seed=0)))
    write("target.lad", from_networkx(nx.gnp_random_graph(120, 0.5, seed=0)))
    line = "source.lad --target target.lad --timeout 0.02"
    (counted,) = solve(f"{line} --count")
    assert (counted["status"], counted["count"]) == ("timeout", None)
    assert solve(f"{line} --all")[-1]["status"] == "timeout"


def test_a_folder_of_sources_may_hold_their_target(solve):
    Path("sat.struct").unlink()
    Path("unsat.struct").rename("manifest.json")
    assert [answer["instance"] for answer in solve(". --target triangle.csv")] == ["path.lad"]


def test_formats_can_be_named(solve):
    line = "path.lad --format directedlad --target triangle.csv --target-format csv --count"
    assert solve(line)[0]["count"] == 6
    assert solve("path.lad --format directedlad --target path.lad --count")[0]["count"] == 1


def test_bad_files_are_reported_and_the_others_still_run(capsys):
    Path("bad.struct").write_text("{}\n{p(1}")
    Path("empty").mkdir()
    assert main(["solve", "bad.struct", "gone.struct", "empty", "sat.struct"]) == 2
    out, err = capsys.readouterr()
    assert out.startswith("sat.struct: sat")
    assert "bad.struct:2: expected ',' or ')'" in err
    assert "gone.struct: No such file" in err
    assert "empty: holds no file" in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sat.struct unsat.struct --solver nobody", "unknown solver 'nobody'"),
        ("sat.struct unsat.struct --format nothing", "unknown format 'nothing'"),
        ("sat.struct --limit 1", "--limit goes with --all"),
        ("sat.struct --count --solver vf2", "only the solver auto"),
        ("sat.struct --partial 1=a 1=b", "two images"),
        ("sat.struct --partial 9=a", "sat.struct: "),
        ("path.lad", "--target"),
        ("path.lad --target sat.struct", "sat.struct: expected one structure, found 2"),
        ("sat.struct unsat.struct --draw a.png", "one instance, not 2"),
        ("sat.struct --draw a.doc", "a.doc: a picture's extension"),
    ],
)
def test_bad_input_gets_one_message(capsys, line, message):
    assert main(["solve", *line.split()]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count(message)) == ("", 1)


def texts_in(picture):
    return {
        node.text.strip()
        for node in ElementTree.parse(
            picture, ElementTree.XMLParser(target=ElementTree.TreeBuilder(insert_comments=True))
        ).iter(ElementTree.Comment)
    }


def test_a_drawing_shows_every_name_as_text(solve):
    Path("odd.struct").write_text("{t('$a^', b, b), q(b), done} {t(1, 2, 2), q(2), e(1, 3), done}")
    assert solve("odd.struct --draw odd.svg")[0]["status"] == "sat"
    assert {"$a^", "b", "1", "2", "3", "q", "t", "2,3", "source, done"} <= texts_in("odd.svg")


def test_a_large_target_is_drawn_around_the_image(solve):
    write("ring.lad", from_networkx(nx.cycle_graph(500)))
    (answer,) = solve("path.lad --target ring.lad --partial 1=300 --draw ring.svg")
    assert {"part of the target", "298", "302", *answer["embedding"].values()} <= texts_in(
        "ring.svg"
    )
    assert solve("ring.lad --target ring.lad --draw big.svg", code=2) == []


def test_an_instance_without_an_embedding_is_drawn_too(solve):
    solve("unsat.struct --draw unsat.svg")
    assert {"unsat", "p r"} <= texts_in("unsat.svg")


def test_graphs_are_drawn_from_python(tmp_path):
    source, target = nx.path_graph("ab"), nx.path_graph("xyz")
    draw(source, target, {"a": "x", "b": "y"}, tmp_path / "match.svg")
    assert set("abxyz") <= texts_in(tmp_path / "match.svg")
    for wrong in ({"a": "x"}, {"a": "x", "b": "w"}):
        with pytest.raises(InputError, match="must map each source element"):
            draw(source, target, wrong)
