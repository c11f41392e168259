"""The symbolic engines and `auto`, against the interpreter's exhaustive run."""

from functools import partial

import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.verifier.api import load_engine, load_program, read_task, run_engine
from matchembeds.verifier.cfa import Program
from matchembeds.verifier.cpa import guesses, horn, plans, spacer, workloads
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.inference import Inference
from matchembeds.verifier.cpa.rules import Rules
from matchembeds.verifier.smt import INTEGERS
from matchembeds.verifier.symbolic import bmc
from matchembeds.verifier.symbolic.system import System, flatten
from matchembeds.verifier.symbolic.unrolling import SmtUnrolling
from matchembeds.verifier.tasks import EXAMPLES, find_tasks
from matchembeds.verifier.verdict import Counterexample, Deadline, Outcome, Verdict
from tests.verifier.programs import compile_source, exhaustive_verdict, random_program, task_of

ENGINES = ["bmc", "bmc-smt", "bdd"]
SEQUENTIAL = EXAMPLES / "sequential"


def spacer_proves(program, invariants=None, bam=False):
    plan = plans.all_blocks(program) if bam else plans.fewest_blocks(program)
    rules = Rules(Flow(program, plan), INTEGERS, Deadline())
    system = horn.whole_system(rules, invariants or {}, Deadline())
    return spacer.is_solvable(system, rules, Deadline(), Deadline())


@pytest.mark.parametrize("engine", [*ENGINES, "auto"])
@pytest.mark.parametrize("seed", range(16))
def test_random_programs(engine, seed):
    task = task_of(random_program(seed, linear=seed % 2, recursion=seed % 3 == 0, size=3))
    assert run_engine(task, engine).status == exhaustive_verdict(load_program(task))


@pytest.mark.parametrize("seed", range(16))
def test_horn_clauses_on_random_programs(seed):
    program = compile_source(random_program(seed, linear=True, recursion=True, size=3))
    safe = spacer_proves(program, bam=seed % 2)
    assert safe == (exhaustive_verdict(program) == "safe")


@pytest.mark.parametrize("by_cases", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_inferred_invariants_never_hide_a_bug(seed, by_cases):
    """Some of these bugs lie deeper than the unrolling, where only a false invariant proves."""
    program = compile_source(f"""int main() {{
        unsigned char x = {seed}; int y = 0;
        while (__VERIFIER_nondet_bool() && y < 40) {{ y++; x += y < 20 ? 8 : {seed % 4 * 4}; }}
        assert(x % 8 == {seed % 8} && y != {36 + seed});
    }}""")
    system = System(flatten(program), INTEGERS, Deadline())
    flat = Program({"main": system.function})
    rules = Rules(Flow(flat, plans.fewest_blocks(flat)), INTEGERS, Deadline())
    clauses = horn.whole_system(rules, {}, Deadline()).without_error()
    guess = partial(guesses.Cases if by_cases else guesses.hull, quadratic=False)
    invariants = dict(Inference(clauses, rules, guess).run(Deadline()))
    verdict = bmc.unwind(system, SmtUnrolling, Deadline(), 2, invariants)
    safe = exhaustive_verdict(program) == "safe"
    assert verdict.status == ("safe" if safe else "unknown")
    if safe:
        assert spacer_proves(flat, invariants)


@pytest.mark.parametrize("path", find_tasks(SEQUENTIAL), ids=lambda path: path.stem)
def test_auto_decides_the_examples(path):
    task = read_task(path)
    assert run_engine(task, "auto", 300).status == task.expected


def test_auto_summarises_a_call_tree_too_large_to_inline():
    assert run_engine(workloads.nested_calls(30), "auto", 300).status == "safe"


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", ["shift_register", "traffic_light_bug", "recursion_bug"])
def test_examples(engine, name):
    task = read_task(SEQUENTIAL / f"{name}.yml")
    assert run_engine(task, engine).status == task.expected


@pytest.mark.parametrize("engine", ["bmc", "bmc-smt"])
def test_the_bound_is_no_proof(engine):
    task = task_of("int main() { for (int i = 0;; i++) assert(i < 20); }")
    assert run_engine(task, f"{engine}:bound=10").status == "unknown"
    assert run_engine(task, f"{engine}:bound=30").status == "unsafe"


@pytest.mark.parametrize("engine", ["bmc", "bmc-smt"])
def test_induction_looks_back_several_steps(engine):
    source = "int main() { int a = 0, b = 0, c = 0; for (;;) { assert(!a); a = b; b = c; c = 0; } }"
    assert run_engine(task_of(source), engine).reason == "by 4-induction"


@pytest.mark.parametrize("engine", [*ENGINES, "auto"])
def test_a_timeout_is_no_proof(engine):
    task = task_of("int main() { unsigned x = 1; while (x != 3) x = x * x + x + 1; ERROR:; }")
    assert run_engine(task, engine, timeout=1e-9).status == "timeout"


@pytest.mark.parametrize("name", ["arithmetic", "shift_register", "traffic_light_bug"])
def test_dimacs_is_satisfiable_just_when_unsafe(name, tmp_path):
    task = read_task(SEQUENTIAL / f"{name}.yml")
    run_engine(task, "bmc", dimacs=tmp_path / "formula.cnf")
    with Solver(bootstrap_with=CNF(from_file=str(tmp_path / "formula.cnf"))) as solver:
        assert solver.solve() == (task.expected == "unsafe")


def test_a_false_alarm_never_reaches_the_user(monkeypatch):
    monkeypatch.setattr(bmc, "unwind", lambda *_: Verdict(Outcome.UNSAFE, Counterexample((0, 0))))
    with pytest.raises(WrongAnswerError):
        run_engine(read_task(SEQUENTIAL / "arithmetic.c"), "bmc")


@pytest.mark.parametrize("name", ["cbmc", "bmc:depth=3", "bmc:bound=x", "bmc:bound=-1", "auto:a"])
def test_bad_engine_names(name):
    with pytest.raises(InputError):
        load_engine(name)
