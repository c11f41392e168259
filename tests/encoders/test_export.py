"""Exports, tried on real solvers, and the commands `encode` and `solvers`."""

import json
import random
import shutil
import subprocess

import networkx as nx
import pytest
from pysat.formula import CNF
from pysat.solvers import Minisat22

from matchembeds import InputError, Structure, embed, encode, from_networkx, loads, write_instances
from matchembeds.encoders.dialects import DIALECTS
from matchembeds.errors import WrongAnswerError
from matchembeds.harness.cli import main
from tests.oracle import brute_force, random_structure

SOURCE = Structure({"p": [(1,)], "q": [(1, 2), (1, 3)], "r": [(3, 4)]})
TARGET = Structure({"p": [(1,), (3,)], "q": [(1, 4), (1, 5), (3, 2)], "r": [(2, 5), (5, 2)]})
DENSE = random_structure(random.Random(0), 4, {"q": 0.7, "e": 0.8, "t": 0.8})
GENERAL = [
    (SOURCE, TARGET),
    (DENSE.restrict([3, 1, 0]), DENSE),
    (Structure({"t": [(0, 1, 2), (2, 1, 0)]}), Structure({"t": [(0, 1, 2), (2, 1, 3), (3, 1, 0)]})),
    (Structure({"done": [()]}), TARGET),
    (Structure(), TARGET),
]
ARCS = Structure({"e": [("a", "b")]}), Structure({"e": [("x", "y")]})
PLAIN = [(from_networkx(nx.cycle_graph(k)), from_networkx(nx.petersen_graph())) for k in (4, 5)]
GLASGOW = ["glasgow_subgraph_solver", "--format"]


def run_minisat(path):
    with Minisat22(bootstrap_with=CNF(from_file=str(path))) as solver:
        if not solver.solve():
            return "s UNSATISFIABLE\n"
        return f"c comment\ns SATISFIABLE\nv {' '.join(map(str, solver.get_model()))}\nv 0\n"


def assert_decodes(export, output, source, target):
    assert export.decode(output) in (list(brute_force(source, target)) or [None])


@pytest.mark.parametrize("paper", [False, True])
def test_dimacs_on_minisat(tmp_path, paper):
    for instance in GENERAL:
        export = encode(*instance, "cnf", paper=paper)
        assert_decodes(export, run_minisat(*export.write(tmp_path / "model.cnf")), *instance)


@pytest.mark.parametrize(
    ("to", "paper", "command", "instances"),
    [
        ("flatzinc", False, ["fzn-gecode"], GENERAL),
        ("flatzinc", True, ["fzn-gecode"], GENERAL),
        ("flatzinc-gecode", False, ["fzn-gecode"], GENERAL),
        ("minizinc", False, ["minizinc", "--solver", "gecode"], GENERAL),
        ("minizinc", True, ["minizinc", "--solver", "gecode"], GENERAL[:3]),
        ("lad", False, [*GLASGOW, "lad"], PLAIN),
        ("directedlad", False, [*GLASGOW, "directedlad"], PLAIN),
        ("vertexlabelledlad", False, [*GLASGOW, "vertexlabelledlad"], GENERAL + PLAIN),
        ("labelledlad", False, [*GLASGOW, "labelledlad"], GENERAL + PLAIN),
        ("labelledlad", True, [*GLASGOW, "labelledlad"], GENERAL),
        ("dimacs-graph", False, [*GLASGOW, "dimacs"], PLAIN),
        ("csv", False, [*GLASGOW, "csv"], GENERAL[:-1]),
    ],
)
def test_exports_on_programs(tmp_path, to, paper, command, instances):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on PATH")
    for instance in instances:
        export = encode(*instance, to, paper=paper)
        paths = export.write(tmp_path / f"model{export.dialect.suffix}")
        ran = subprocess.run([*command, *paths], capture_output=True, text=True, timeout=120)
        assert ran.returncode == 0, ran.stderr
        assert_decodes(export, ran.stdout, *instance)


@pytest.mark.parametrize("to", ["graphml", "graph", "dimacs-graph", "vertexlabelledlad", "struct"])
def test_exports_read_back_with_the_same_answer(to):
    for instance in GENERAL:
        texts = encode(*instance, to).texts.values()
        pair = [*loads(text, to.removesuffix("-graph")) for text in texts]
        assert bool(embed(*pair)) == bool(list(brute_force(*instance)))


@pytest.mark.parametrize("to", DIALECTS)
def test_no_name_reaches_a_model_file(to):
    name = 'odd";\n% #'
    edge = Structure({name: [(name, "b"), ("b", name)]})
    assert not any("odd" in text for text in encode(edge, edge, to).texts.values())


def test_the_authors_dialect_lists_isolated_elements():
    text = encode(Structure(universe="a"), Structure(universe="ab"), "struct").texts["model"]
    assert text.splitlines()[-2:] == ["{v(0)}", "{v(0), v(1)}"]


def test_a_plain_format_refuses_labels():
    with pytest.raises(InputError, match="vertexlabelledlad"):
        encode(SOURCE, TARGET, "lad")


def test_an_answer_is_checked():
    export = encode(SOURCE, TARGET, "minizinc")
    with pytest.raises(WrongAnswerError):
        export.decode("image = [0, 1, 2, 3];")
    with pytest.raises(InputError, match="neither"):
        export.decode("=====UNKNOWN=====")


@pytest.mark.parametrize(
    ("to", "output", "embedding"),
    [
        ("cnf", "SATISFIABLE\nSAT\n1 2 0\n", {"a": "x", "b": "y"}),  # MiniSat
        ("cnf", "UNSATISFIABLE\nUNSAT\n", None),
        ("cnf", " s satisfiable\r\n v 1\r\nv\t2 0\r\n", {"a": "x", "b": "y"}),
        ("struct", "SAT\n1->1\n0->0", {"a": "x", "b": "y"}),
        ("minizinc", "image = [0,\n 1];\n----------\n", {"a": "x", "b": "y"}),
    ],
)
def test_answers_as_solvers_print_them(to, output, embedding):
    assert encode(*ARCS, to).decode(output) == embedding


@pytest.mark.parametrize(
    ("to", "output", "message"),
    [
        ("struct", "unsat\nsat\n0 -> 0, 1 -> 1", "both 'sat' and 'unsat'"),
        ("cnf", "s UNSATISFIABLE\ns SATISFIABLE\nv 1 2 0", "both"),
        ("cnf", "s SATISFIABLE\nv x1 x2", "'x1' in place of a number"),
        ("minizinc", "image = [0, 99999999999];", "in place of a number"),
    ],
)
def test_a_garbled_answer_is_no_answer(to, output, message):
    with pytest.raises(InputError, match=message):
        encode(*ARCS, to).decode(output)


@pytest.fixture
def pairs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path, triangle = from_networkx(nx.path_graph(3)), from_networkx(nx.cycle_graph(3))
    write_instances("pairs.struct", [(SOURCE, TARGET), (path, triangle)])
    return ["encode", "pairs.struct"]


@pytest.mark.parametrize(
    ("question", "embedding"),
    [
        (["--pair", "1"], {"1": "1", "2": "4", "3": "5", "4": "2"}),
        (["--pair", "2", "--induced"], None),
    ],
)
def test_encode_solve_and_decode(pairs, tmp_path, capsys, question, embedding):
    command = [*pairs, "--to", "cnf", *question]
    assert main(command) == 0
    (tmp_path / "model.cnf").write_text(capsys.readouterr().out)
    (tmp_path / "answer").write_text(run_minisat("model.cnf"))
    assert main([*command, "--decode", "answer"]) == 0
    assert json.loads(capsys.readouterr().out)["embedding"] == embedding


def test_graphs_go_to_two_files(pairs, tmp_path, capsys):
    assert main([*pairs, "--pair", "2", "--to", "lad", "--out", "g.lad"]) == 0
    assert capsys.readouterr().out.split() == ["g.source.lad", "g.target.lad"]
    assert (tmp_path / "g.source.lad").read_text() == "3\n1 1\n2 0 2\n1 1\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--to cnf", "pairs.struct: choose a pair from 1 to 2"),
        ("--to cnf --pair 3", "choose a pair from 1 to 2"),
        ("--to xcsp", "unknown format 'xcsp'"),
        ("--to lad --pair 2", "name them with --out"),
        ("--to struct --pair 1 --out pairs.struct", "this is the input too"),
        ("--to cnf --pair 1 --decode pairs.struct", "pairs.struct: the solver printed neither"),
    ],
)
def test_bad_input_gets_one_message(pairs, capsys, words, message):
    assert main([*pairs, *words.split()]) == 2
    assert message in capsys.readouterr().err


def test_a_missing_solver_is_named_with_how_to_get_it(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert main(["solvers"]) == 0
    lines = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert "missing" in lines["gecode"] and "apt-get install flatzinc" in lines["gecode"]
    assert "available" in lines["kissat"]
    assert main(["solvers", "--json", "vf2:paper"]) == 0
    assert json.loads(capsys.readouterr().out)["version"] == f"networkx {nx.__version__}"
    assert main(["solvers", "minisat"]) == 2
