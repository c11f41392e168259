"""Users' own solvers, and programs that fail."""

import os
import pickle
import shutil
import time

import pytest

from matchembeds import (
    CommandSolver,
    FunctionSolver,
    InputError,
    Structure,
    bench,
    embed,
    write_instances,
)
from matchembeds.encoders.backends.programs import HaifaCsp
from matchembeds.errors import WrongAnswerError
from matchembeds.solvers import get_solver, solver_name
from tests.oracle import brute_force

ARC = Structure({"e": [("a", "b")]})
PATH = Structure({"e": [(1, 2), (2, 3)]})
TWO_CYCLE = Structure({"e": [(1, 2), (2, 1)]})
FOUR_CYCLE = Structure({"e": [(1, 2), (2, 3), (3, 4), (4, 1)]})
needs_gecode = pytest.mark.skipif(not shutil.which("fzn-gecode"), reason="no Gecode")


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def toml(tmp_path):
    script(tmp_path / "answer.sh", 'grep -q "v(2)" "$1" && echo sat && echo "0 -> 1, 1 -> 2"')
    path = tmp_path / "mine.toml"
    path.write_text('format = "struct"\ncommand = "./answer.sh {model}"\nversion = "1.2"\n')
    return path


def test_a_command_runs_in_a_child_without_its_toml_file(toml):
    solver = get_solver(toml)
    toml.unlink()
    assert solver_name(solver) == "mine"
    assert embed(ARC, PATH, solver=solver, timeout=60).embedding == {"a": 2, "b": 3}


def test_a_commands_version_follows_its_program_and_arguments(toml):
    versions = [get_solver(str(toml)).version() for _ in range(2)]
    script(toml.with_name("answer.sh"), "echo unsat")
    versions.append(get_solver(str(toml)).version())
    toml.write_text(toml.read_text().replace("{model}", "-q {model}"))
    versions.append(get_solver(str(toml)).version())
    assert versions[0] == versions[1] and len(set(versions)) == 3
    assert all(version.startswith("1.2 ") for version in versions)


def test_toml_as_windows_saves_it(toml):
    clean = get_solver(str(toml)).version()
    toml.write_bytes(b"\xef\xbb\xbf" + toml.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert get_solver(str(toml)).version() == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('format = "cnf"\ncommand = sh', r"mine.toml:2: not TOML"),
        ('format = "cnf"', "'command' is missing"),
        ('format = "cnf"\ncomand = "sh"', "unknown key 'comand'"),
        ('format = "cnf"\ncommand = 3', "command must be a string or a list"),
        ('format = "cnf"\ncommand = []', "must have {model}"),
        ('format = "cnf"\ncommand = "sh \'{model}"', "No closing quotation"),
        ('format = "lad"\ncommand = "sh {source}"', "must have {target}"),
        ('format = "opb"\ncommand = "sh {model}"', "unknown format 'opb'"),
        ('format = "cnf"\ncommand = "./absent {model}"', "absent was not found"),
        ('format = "cnf"\ncommand = "./mine.toml {model}"', "mine.toml is not executable"),
    ],
)
def test_a_bad_description_gets_one_message(toml, text, message):
    toml.write_text(text + "\n")
    with pytest.raises(InputError, match=message) as raised:
        get_solver(str(toml))
    assert raised.value.path == str(toml)


@pytest.mark.parametrize(
    ("body", "status", "reason"),
    [
        ("exit 0", "error", "status 0"),
        ("echo s UNKNOWN", "error", "s UNKNOWN"),
        ("echo c not s UNSATISFIABLE; echo no licence >&2; exit 20", "error", "no licence"),
        ("kill -TERM $$", "error", "signal"),
        ("echo std::bad_alloc >&2; exit 1", "memout", "out of memory"),
    ],
)
def test_a_program_that_gives_no_answer_has_not_said_no(tmp_path, body, status, reason):
    solver = CommandSolver([script(tmp_path / "solver", body), "{model}"], "cnf")
    result = embed(ARC, PATH, solver=solver)
    assert result.status == status and reason in result.reason


def test_an_instance_that_the_format_cannot_hold_is_an_error():
    result = embed(ARC, PATH, solver=CommandSolver("true {source} {target}", "lad"))
    assert result.status == "error" and "cannot be written" in result.reason


def test_a_program_gets_the_seed_and_threads(tmp_path):
    program = script(tmp_path / "solver", '[ "$1 $2" = "-s7 3" ] && echo s UNSATISFIABLE')
    solver = CommandSolver([program, "-s{seed}", "{threads}", "{model}"], "cnf")
    assert embed(TWO_CYCLE, TWO_CYCLE, solver=solver, seed=7, threads=3).status == "unsat"


@needs_gecode
@pytest.mark.parametrize("paper", [False, True])
def test_the_haifacsp_adapter_with_gecode_standing_in(tmp_path, monkeypatch, paper):
    script(
        tmp_path / "hcsp.big", '[ "$1 $2" = "-F fzn" ] && ! grep gecode_ "$3" && fzn-gecode "$3"'
    )
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert embed(PATH, FOUR_CYCLE, solver=HaifaCsp(paper)).status == "sat"
    assert embed(TWO_CYCLE, FOUR_CYCLE, solver=HaifaCsp(paper)).status == "unsat"


def test_a_function_answers_every_question():
    def first(source, target):
        return next(brute_force(source, target), None)

    assert embed(ARC, PATH, solver=first, partial={"b": 3}).embedding == {"a": 2, "b": 3}
    assert embed(ARC, TWO_CYCLE, solver=first, induced=True).status == "unsat"
    assert solver_name(first) == "first"


def test_a_lambda_pickles_and_is_held_to_the_timeout():
    solver = FunctionSolver(lambda source, target: time.sleep(600), "sleeper", "3")
    copy = pickle.loads(pickle.dumps(solver))
    assert (copy.name, copy.version()) == ("sleeper", "3")
    assert embed(ARC, PATH, solver=copy, timeout=0.05).status == "timeout"


def test_a_functions_version_follows_what_it_captures():
    def constant(answer):
        return FunctionSolver(lambda source, target: answer).version()

    assert constant({"a": 1}) == constant({"a": 1}) != constant({"a": 2})


@pytest.mark.parametrize("answer", [True, False, {"a": 1}, {"a": 1, "b": 9}, {"a": 2, "b": 1}])
def test_a_functions_wrong_answer_is_caught(answer):
    with pytest.raises(WrongAnswerError):
        embed(ARC, PATH, solver=lambda source, target: answer)


def test_both_kinds_race_in_a_benchmark(toml, tmp_path):
    write_instances(tmp_path / "pair.struct", [(ARC, PATH)])
    guess = FunctionSolver(lambda source, target: {"a": "1", "b": "2"}, "guess")
    runs = bench(tmp_path / "pair.struct", [str(toml), guess], out=tmp_path / "runs", timeout=60)
    assert dict(zip(runs.solver, runs.status, strict=True)) == {"mine": "sat", "guess": "sat"}
