"""Lazy imports: what they keep out of start-up, and functions of users that depend on one."""

import pickle
import subprocess
import sys

import pytest

import matchembeds
from matchembeds import available_solvers
from matchembeds.harness import attempt, reports
from matchembeds.harness.cli import COMMANDS
from matchembeds.limits import run_limited
from matchembeds.pickling import serialize
from tests.verifier.programs import task_of

LARGE_LIBRARIES = {"matplotlib", "networkx", "numba", "ortools", "oxidd", "pandas", "pysat", "z3"}


def list_loaded_libraries(script):
    command = [sys.executable, "-c", f"{script}\nimport sys; print(*sys.modules)"]
    return LARGE_LIBRARIES & set(subprocess.check_output(command, text=True).split())


@pytest.mark.parametrize("package", [matchembeds, reports], ids=lambda package: package.__name__)
def test_every_public_name_resolves(package):
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__


def test_building_the_parsers_loads_no_large_library():
    script = f"from matchembeds.harness.cli import build_parser; [*map(build_parser, {COMMANDS})]"
    assert list_loaded_libraries(script) == set()


def test_embed_loads_only_numba():
    script = "from matchembeds import Structure, embed; embed(Structure(), Structure())"
    assert list_loaded_libraries(script) == {"numba"}


def test_a_solver_function_may_use_a_lazy_import():
    namespace = {"__name__": "__main__"}
    exec("lazy from builtins import dict as make\nsolve = lambda *_: make(a=1, b=2)", namespace)
    arc = matchembeds.Structure({"e": [("a", "b")]})
    path = matchembeds.Structure({"e": [(1, 2), (2, 3)]})
    result = matchembeds.embed(arc, path, solver=namespace["solve"], timeout=60)
    assert result.embedding == {"a": 1, "b": 2}


def test_a_pickle_does_not_depend_on_the_file_name_of_a_notebook_cell():
    first, second = (
        serialize(eval(compile("lambda: [lambda: 7]", name, "eval"), {"__name__": "__main__"}))
        for name in ("kernel-1/cell.py", "kernel-2/cell.py")
    )
    assert first == second
    assert pickle.loads(first)()[0]() == 7


@pytest.mark.parametrize(
    ("name", "checks_programs"),
    [
        *((name, False) for name in available_solvers() if not name.endswith(":paper")),
        *((name, True) for name in ("auto", "bmc", "bdd", "predicate")),
    ],
)
def test_a_benchmark_run_imports_nothing_after_the_fork(name, checks_programs):
    """Otherwise every run would repeat the import, and might be charged for it."""
    contestant = attempt.Contestant(name, checks_programs)
    path = matchembeds.Structure({"e": [(1, 2), (2, 3)]})
    program = task_of("int main() { assert(__VERIFIER_nondet_int() != 3); }")
    question = program if checks_programs else matchembeds.Instance(path, path)
    terms = attempt.Terms(attempt.Limits(60, 1 << 32), 0, False)

    def list_new_modules():
        loaded = set(sys.modules)
        _, answer = attempt._attempt(contestant, question, terms)
        return answer.status, set(sys.modules) - loaded

    outcome = run_limited(list_new_modules, setup=attempt._setup(contestant))
    assert outcome.value == ("unsafe" if checks_programs else "sat", set())
