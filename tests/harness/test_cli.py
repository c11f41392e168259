"""What every command has in common: help with an example, and one line for bad input."""

import shlex
from pathlib import Path

import pytest

from matchembeds.harness.cli import COMMANDS, build_parser, main

FILES = {
    "pair.struct": "{p(1, 2)} {p(1, 2), p(2, 3)}",
    "malformed.struct": "{p(1, 2} {p(1, 2)}",
    "arities.struct": "{p(1, 2), p(3)} {p(1, 2)}",
    "blank.struct": "",
    "safe.c": "int main(void) { return 0; }",
    "timings.csv": "instance,a,b\nx,1,2\n",
}
READERS = ["solve {}", "convert {} out.struct", "encode {} --to cnf", "bench {}"]
WRITERS = [
    "generate binary --source-size 9",
    "phase binary",
    "bench pair.struct",
    "report timings.csv",
    "reproduce monadic",
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)


def exit_status(line):
    try:
        return main(shlex.split(line))
    except SystemExit as leaving:
        return leaving.code


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_parse(command, capsys):
    assert exit_status(f"{command} --help") == 0
    lines = [line.removeprefix("example:").strip() for line in capsys.readouterr().out.splitlines()]
    examples = [line for line in lines if line.startswith(f"matchembeds {command}")]
    assert examples
    for example in examples:
        build_parser(command).parse_args(shlex.split(example)[1:])


def test_no_command_lists_the_commands(capsys):
    assert exit_status("") == 0
    assert COMMANDS["verify"] in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        *((line.format("absent"), "No such file") for line in [*READERS, "report {}", "verify {}"]),
        *((line.format("empty"), "empty: ") for line in [*READERS, "report {}", "verify {}"]),
        *((line.format("malformed.struct"), "malformed.struct:1: ") for line in READERS),
        *((line.format("arities.struct"), "two arities") for line in READERS),
        *((line.format("blank.struct"), "blank.struct: ") for line in READERS),
        *((f"{line} --out safe.c/out", "safe.c is a file") for line in WRITERS),
        ("solve pair.struct --timeout -1", "positive number of seconds"),
        ("verify safe.c --timeout soon", "positive number of seconds"),
        ("generate binary --count 1.5 --out suite", "whole number"),
        ("solve pair.struct --solver oracle", "unknown solver"),
        ("phase binary --solver oracle", "unknown solver"),
        ("reproduce monadic --solvers oracle", "unknown solver"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(line, cause, capsys):
    assert exit_status(line) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {path.name for path in Path().iterdir()} == {*FILES, "empty"}


def test_verify_goes_on_after_an_empty_folder(capsys):
    assert exit_status("verify empty safe.c") == 2
    assert "safe.c: safe" in capsys.readouterr().out
