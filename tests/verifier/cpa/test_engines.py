import gc
import multiprocessing
import os

import pytest

from matchembeds.errors import InputError
from matchembeds.verifier.api import run_engine
from matchembeds.verifier.cpa import discovery, parallel, plans, value, workloads
from matchembeds.verifier.verdict import Outcome
from tests.verifier.programs import compile_source, task_of

VALUE = ["value", "bam-value:blocks=all"]
PREDICATE = ["predicate", "bam-predicate:blocks=all"]
INPUT = "__VERIFIER_nondet_int()"
FIBONACCI = "int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }"
COUNT_DOWN = "int same(int n) { return n == 0 ? 0 : same(n - 1) + 1; }"


def check(engine, body, functions="", seconds=60):
    return run_engine(task_of(f"{functions}\nint main(void) {{ {body} }}"), engine, seconds)


@pytest.mark.parametrize("engine", VALUE)
def test_equal_recursive_calls_are_analysed_once(engine):
    verdict = check(engine, "if (fib(40) != 102334155) reach_error();", FIBONACCI)
    assert verdict.status is Outcome.SAFE
    assert verdict.statistics["states"] < 1000


@pytest.mark.parametrize("engine", VALUE)
def test_an_error_below_a_recursion_deeper_than_pythons_stack(engine):
    verdict = check(engine, "if (same(3000) == 3000) reach_error();", COUNT_DOWN)
    assert verdict.status is Outcome.UNSAFE


@pytest.mark.parametrize("engine", VALUE + PREDICATE)
def test_a_call_with_the_same_entry_state_reaches_a_fixed_point(engine):
    depth = f"int depth(void) {{ return {INPUT} ? 0 : (depth() + 1) % 3; }}"
    assert check(engine, "if (depth() == 2) reach_error();", depth).status is Outcome.UNSAFE
    assert check(engine, "if (depth() == 3) reach_error();", depth).status is Outcome.SAFE


@pytest.mark.parametrize("engine", VALUE + PREDICATE)
def test_a_recursive_call_leaves_the_callers_locals_alone(engine):
    keep = "int keep(int n) { int mine = n; if (n > 0) keep(n - 1); return mine; }"
    assert check(engine, "if (keep(2) != 2) reach_error();", keep).status is Outcome.SAFE


@pytest.mark.parametrize("engine", PREDICATE)
def test_a_summary_relates_result_and_argument(engine):
    body = f"int n = {INPUT}; if (n >= 0 && same(n) != n) reach_error();"
    assert check(engine, body, COUNT_DOWN).status is Outcome.SAFE


@pytest.mark.parametrize("engine", PREDICATE)
def test_a_loop_keeps_a_relation_to_a_variable_that_it_does_not_see(engine):
    body = f"int x = {INPUT}, y = x; while ({INPUT}) x++; if (x < y) reach_error();"
    assert check(engine, body).status is Outcome.SAFE


@pytest.mark.parametrize("engine", VALUE)
def test_a_path_that_values_cannot_rule_out_is_unknown(engine):
    spurious = f"int x = {INPUT}; if (x > 0 && x < 0) reach_error();"
    assert check(engine, spurious).status is Outcome.UNKNOWN
    real = f"for (int i = 0; i < 3; i++) ; if ({INPUT} == 7) reach_error();"
    assert check(engine, spurious + real).status is Outcome.UNSAFE


@pytest.mark.parametrize("engine", VALUE + PREDICATE)
def test_an_undefined_operand_that_may_be_skipped_does_not_end_the_path(engine):
    body = f"int zero = 0, x = {INPUT}; int y = x > 0 || 1 / zero; if (y) reach_error();"
    assert check(engine, body).status is Outcome.UNSAFE
    assert check(engine, body.replace("||", "|")).status is Outcome.SAFE


@pytest.mark.parametrize("engine", ["bam-value", "bam-value:jobs=2"])
def test_an_endless_block_hides_no_error(engine, monkeypatch):
    monkeypatch.setattr(parallel, "FIRST_LEAVE", 0.05)
    spin = "void spin(void) { for (unsigned long long i = 1; ; i++) if (i == 0) reach_error(); }"
    late = "for (int j = 0; j < 5000; j++) ; reach_error();"
    assert check(engine, f"if ({INPUT}) spin(); {late}", spin).status is Outcome.UNSAFE


def test_variables_may_have_the_names_of_smt_operators():
    body = f"while ({INPUT}) {{ and++; true++; }} if (and != true) reach_error();"
    assert check("predicate", body, "int and, true;").status is Outcome.SAFE


def test_crowded_states_are_joined(monkeypatch):
    monkeypatch.setattr(value, "CROWD", 300)
    body = "int i = 0; while (i < 1000000000) i++; if (i == 1000000000) reach_error();"
    verdict = check("value", body)
    assert verdict.status is Outcome.UNKNOWN
    assert verdict.statistics["states"] < 1000


@pytest.mark.parametrize("engine", VALUE)
def test_a_join_forgets_a_counter_and_keeps_a_flag(engine):
    loop = f"while ({INPUT}) {{ if (n == 1 && !flag) reach_error(); flag = 1; n++; }}"
    assert check(engine, f"int n = 0, flag = 0; {loop}").status is Outcome.SAFE


@pytest.mark.parametrize("domain", ["value", "predicate"])
def test_bam_explores_a_function_once_for_all_its_calls(domain):
    task = workloads.nested_calls(8)
    plain, bam = (run_engine(task, engine) for engine in (domain, f"bam-{domain}"))
    assert plain.status is bam.status is Outcome.SAFE
    assert plain.statistics["states"] > 4 * bam.statistics["states"]


def test_an_assertion_that_is_an_invariant_needs_no_search(monkeypatch):
    monkeypatch.setattr(discovery.Discovery, "_try", None)
    assert run_engine(workloads.nested_calls(3), "bam-predicate").status is Outcome.SAFE


@pytest.mark.parametrize("engine", ["value", "bam-value", "predicate", "bam-predicate"])
def test_more_calls_in_a_row_need_no_more_refinements(engine):
    verdict = run_engine(workloads.repeated_calls(40, rounds=5), engine)
    assert verdict.status is Outcome.SAFE
    assert verdict.statistics["refinements"] < 30


def test_only_functions_that_pay_become_blocks():
    source = f"""int x;
        void tiny(void) {{ x++; }}
        void large(void) {{ {"x++;" * 60} }}
        void loops(void) {{ while ({INPUT}) tiny(); }}
        void calls_a_block(void) {{ loops(); }}
        void loops_once(void) {{ while ({INPUT}) tiny(); }}
        void recursive(void) {{ if ({INPUT}) recursive(); }}
        int main(void) {{
          large(); large(); loops(); calls_a_block(); calls_a_block(); loops_once(); recursive();
        }}"""
    plan = plans.paying_blocks(compile_source(source), price=50, loops=False)
    assert plan.functions == {"main", "large", "loops", "calls_a_block", "recursive"}


def test_two_jobs_explore_the_same_states(monkeypatch):
    monkeypatch.setattr(parallel, "LARGE", 0)
    monkeypatch.setattr(parallel, "FIRST_LEAVE", 0.001)  # some graphs travel several times
    task = workloads.independent_blocks(3, 2000)
    one, two = (run_engine(task, f"bam-value:jobs={jobs}") for jobs in (1, 2))
    assert one.status is two.status is Outcome.SAFE
    assert two.statistics["jobs_sent"] >= 2
    assert two.statistics["states"] == pytest.approx(one.statistics["states"], rel=0.1)


def test_calls_in_a_row_are_guessed_and_explored_once(monkeypatch):
    monkeypatch.setattr(parallel, "LONG", 0)
    task = workloads.independent_blocks(4, 2000, in_a_row=True)
    one, two = (run_engine(task, f"bam-value:jobs={jobs}") for jobs in (1, 2))
    assert one.status is two.status is Outcome.SAFE
    assert two.statistics["jobs_sent"] >= 1
    assert two.statistics["states"] == pytest.approx(one.statistics["states"], rel=0.1)


def test_an_error_in_a_wrongly_guessed_call_does_not_count(monkeypatch):
    monkeypatch.setattr(parallel, "LONG", 0)
    functions = """
        int count(int n) { int i = 0; while (i < n) i++; return i; }
        void fail(void) { count(5); reach_error(); }"""
    verdict = check("bam-value:jobs=2", "if (count(3000) != 3000) fail();", functions)
    assert verdict.status is Outcome.SAFE


def test_a_timeout_leaves_nothing_behind():
    verdict = run_engine(workloads.independent_blocks(2, 10**9), "bam-value:jobs=2", 0.3)
    assert verdict.status is Outcome.TIMEOUT
    assert not multiprocessing.active_children()
    assert gc.isenabled()


def test_the_death_of_a_worker_is_unknown(monkeypatch):
    monkeypatch.setattr(parallel.ParallelAnalysis, "_work", lambda *_: os._exit(1))
    verdict = run_engine(workloads.independent_blocks(2, 10**5), "bam-value:jobs=2")
    assert verdict.status is Outcome.UNKNOWN
    assert "worker" in verdict.reason


@pytest.mark.parametrize("name", ["proof.txt", "missing/proof.dot"])
def test_a_bad_place_for_the_proof_is_refused(tmp_path, name):
    with pytest.raises(InputError):
        run_engine(workloads.nested_calls(1), "bam-value", proof=tmp_path / name)
