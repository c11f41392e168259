"""Task files, and `verify` as a function and as a command."""

import json
import pickle

import pytest

from matchembeds import InputError, verify
from matchembeds.harness.cli import main
from matchembeds.verifier.api import read_task, run_engine
from matchembeds.verifier.tasks import EXAMPLES, find_tasks

SEQUENTIAL = EXAMPLES / "sequential"
DEFINITION = """format_version: '2.0'
input_files: a.c
properties:
  - property_file: ../termination.prp
    expected_verdict: false
  - property_file: ../unreach-call.prp
    expected_verdict: true
"""


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name.replace("_", ".")).write_text(text, newline="")
    return folder


def test_a_definition_sets_the_data_model_and_the_verdict(tmp_path):
    source = "int main() { assert(sizeof(long) == 8); }"
    write(
        tmp_path, a_c=source, a_yml=DEFINITION + "options:\n  data_model: LP64", ci_yml="on: push"
    )
    assert find_tasks(tmp_path) == [tmp_path / "a.yml"]
    task = pickle.loads(pickle.dumps(read_task(tmp_path / "a.yml")))
    assert run_engine(task, "bmc-smt").status == task.expected == "safe"
    assert run_engine(read_task(tmp_path / "a.c"), "bmc-smt").status == "unsafe"


def test_a_property_about_a_call_leaves_the_label_alone(tmp_path):
    folder = write(tmp_path / "task", a_c="int main() { ERROR: return 1; }", a_yml=DEFINITION)
    plain = read_task(folder / "a.yml")
    (tmp_path / "unreach-call.prp").write_text(
        "CHECK( init(main()), LTL(G ! call(reach_error())) )"
    )
    stated = read_task(folder / "a.yml")
    assert [run_engine(task, "bmc-smt").status for task in (plain, stated)] == ["unsafe", "safe"]
    assert plain.digest != stated.digest


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DEFINITION.replace("2.0", "3.0"), "newer"),
        (DEFINITION.replace("unreach-call", "valid-memsafety"), "only unreach-call"),
        (DEFINITION.replace("a.c", "[a.c, b.c]"), "one input file"),
        (DEFINITION.replace("true", "maybe"), "expected_verdict"),
        ("input_files: [", "a.yml:1: not valid YAML"),
        ("- 1", "not an SV-COMP task"),
    ],
)
def test_bad_definitions(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_task(write(tmp_path, a_yml=text) / "a.yml")


def test_the_digest_follows_the_question_and_not_the_file(tmp_path):
    source = '#include "a.h"\nint main() {\n  assert(N < LIMIT);\n}\n'
    here = write(tmp_path / "here", a_c=source, a_h="#define LIMIT 3") / "a.c"
    saved = "\ufeff" + source.replace("\n", "\r\n")
    there = write(tmp_path / "there", a_c=saved, a_h="#define LIMIT 3") / "a.c"
    assert read_task(here, {"N": 2}).digest == read_task(there, {"N": 2}).digest
    assert read_task(here, {"N": 2}).digest != read_task(here, {"N": 3}).digest


def test_verify_gives_a_trace():
    verdict = verify(SEQUENTIAL / "arithmetic_bug.c", engine="bmc-smt")
    assert verdict.status == "unsafe"
    assert (verdict.trace[-1].line, verdict.trace[-1].values) == (9, {"z": 11})


def test_a_batch_goes_on_past_a_bad_file(tmp_path, capsys):
    write(
        tmp_path, a_c="int main() { assert(N); }", b_c="int main( {", c_c="int main() { ERROR:; }"
    )
    assert main(["verify", str(tmp_path), "--json", "-DN", "--engine", "bmc-smt"]) == 2
    output, errors = capsys.readouterr()
    safe, unsafe = map(json.loads, output.splitlines())
    assert (safe["status"], unsafe["status"]) == ("safe", "unsafe")
    assert unsafe["trace"] == [{"thread": 0, "line": 1, "statement": "error", "values": {}}]
    assert "b.c:1: syntax error" in errors


def test_a_verdict_against_the_task_exits_with_1(tmp_path, capsys):
    write(tmp_path, a_c="int main() { reach_error(); }", a_yml=DEFINITION)
    assert main(["verify", str(tmp_path), "--engine", "bmc-smt"]) == 1
    assert "expects safe" in capsys.readouterr().err


def test_safe_says_what_it_leaves_out(capsys):
    assert main(["verify", str(SEQUENTIAL / "arithmetic.c"), "--engine", "bmc-smt"]) == 0
    assert "undefined behaviour" in capsys.readouterr().out
