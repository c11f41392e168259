import pytest

from matchembeds import InputError, Result, Status, StructureIndex, embed
from matchembeds.formats import read_instances
from matchembeds.verifier.api import load_program, read_task, run_engine
from matchembeds.verifier.interpreter import replay
from matchembeds.verifier.proofspace import recording
from matchembeds.verifier.proofspace.enumeration import enumerate_states
from matchembeds.verifier.tasks import EXAMPLES
from matchembeds.verifier.testing import Tester as RandomRuns
from tests.verifier.programs import (
    compile_source,
    exhaustive_verdict,
    random_pool_program,
    random_threaded_program,
    task_of,
)
from tests.verifier.proofspace.programs import locking_program, tricky_program

PROOF = "proof-space:concrete=off"


def example(name, **defines):
    return read_task(EXAMPLES / f"{name}.c", defines)


def conclusion(strategy):
    return next((verdict for verdict in strategy if verdict is not None), None)


def two_threads(first, second="", main=""):
    return f"""#include <pthread.h>
        int x, y;
        void *first(void *unused) {{ {first} return 0; }}
        void *second(void *unused) {{ {second} return 0; }}
        int main(void) {{
            pthread_t s, t;
            pthread_create(&s, 0, first, 0);
            pthread_create(&t, 0, second, 0);
            {main}
        }}"""


@pytest.mark.parametrize("name", ["ticket_lock", "count_threads", "secret_sharing"])
def test_examples(name):
    assert run_engine(example(name), PROOF).status == "safe"
    verdict = run_engine(example(f"{name}_bug"), PROOF)
    assert verdict.status == "unsafe"
    assert len({step.thread for step in verdict.trace}) > 2
    lines = (EXAMPLES / f"{name}_bug.c").read_text().splitlines()
    assert "assert" in lines[verdict.trace[-1].line - 1]


def test_petersons_lock_needs_its_turn():
    source = (EXAMPLES / "peterson.c").read_text()
    assert run_engine(task_of(source), PROOF).status == "safe"
    assert run_engine(task_of(source.replace("turn = 1;", "")), PROOF).status == "unsafe"


def test_a_philosopher_needs_both_forks():
    source = (EXAMPLES / "philosophers.c").read_text()
    assert run_engine(task_of(source)).status == "safe"
    careless = source.replace("pthread_mutex_lock(&forks[next]);", "")
    assert run_engine(task_of(careless)).status == "unsafe"


@pytest.mark.parametrize("generate", [random_threaded_program, tricky_program, locking_program])
def test_agrees_with_exhaustive_interleaving(generate):
    answers = set()
    for seed in range(30):
        task, atomic = task_of(generate(seed)), seed % 3 == 0
        program = load_program(task, atomic)
        answers.add(expected := exhaustive_verdict(program))
        assert run_engine(task, PROOF, atomic_statements=atomic).status == expected, seed
        enumerated = conclusion(enumerate_states(program))
        assert enumerated.status == expected, seed
        if expected == "unsafe":
            assert replay(program, enumerated.counterexample)
    assert answers == {"safe", "unsafe"}


@pytest.mark.parametrize(
    "ending",
    ["abort();", "while (1) {}", "int n = 2147483647; n++;", "int n = 0; __VERIFIER_assume(n);"],
)
def test_a_write_is_seen_though_its_thread_then_gets_stuck(ending):
    source = two_threads(f"x = 1; {ending}", "assert(x == 0);")
    assert run_engine(task_of(source), PROOF).status == "unsafe"
    assert conclusion(enumerate_states(compile_source(source))).status == "unsafe"


@pytest.mark.parametrize("seed", range(12))
def test_threads_with_arrays_and_arguments(seed):
    task = task_of(random_pool_program(seed))
    program = load_program(task)
    assert run_engine(task, PROOF).status == (expected := exhaustive_verdict(program))
    assert conclusion(enumerate_states(program)).status == expected


def test_a_lost_update_needs_split_statements():
    task = task_of(
        two_threads("x++;", "x++;", "pthread_join(s, 0); pthread_join(t, 0); assert(x == 2);")
    )
    assert run_engine(task, PROOF).status == "unsafe"
    assert run_engine(task, PROOF, atomic_statements=True).status == "safe"


@pytest.mark.parametrize(("leaving", "expected"), [("x--;", "safe"), ("x = 0;", "unsafe")])
def test_any_number_of_readers_keep_the_writers_out(leaving, expected):
    atomic = "__VERIFIER_atomic_begin(); {} __VERIFIER_atomic_end();".format
    reader = f"{atomic('__VERIFIER_assume(!y); x++;')} assert(!y); {atomic(leaving)}"
    writer = f"{atomic('__VERIFIER_assume(!x && !y); y = 1;')} y = 0;"
    source = two_threads(reader, writer, "while (1) pthread_create(&s, 0, first, 0);")
    assert run_engine(task_of(source), PROOF).status == expected


def test_counting_takes_logarithmically_many_refinements():
    verdict = run_engine(example("count_threads", THREADS=30), PROOF)
    assert verdict.status == "safe"
    assert verdict.statistics["refinements"] < 12
    assert verdict.statistics["configurations"] < 2 * 30**2


def test_what_is_not_linear_is_unknown_or_really_found():
    draw = "int n = __VERIFIER_nondet_int(); __VERIFIER_assume(0 < n && n < 99); x = n * n;"
    assert run_engine(task_of(two_threads(draw, "assert(x != 49);")), PROOF).status == "unsafe"
    verdict = run_engine(task_of(two_threads(draw, "assert(x != 50);")), PROOF)
    assert verdict.status == "unknown"
    assert "line 4" in verdict.reason


def test_concrete_runs_decide_what_the_proof_cannot():
    task = task_of(two_threads("y = 3; y = 7; x = y * y;", "assert(x != 50);"))
    assert run_engine(task, PROOF).status == "unknown"
    assert run_engine(task, "proof-space").status == "safe"


def test_random_runs_find_a_bug_that_needs_lockstep():
    loop = "for (int k = 0; k < 12; k++)"
    program = compile_source(
        two_threads(f"{loop} x = y + 1;", f"{loop} y = x + 1;", "assert(y < 24);")
    )
    assert replay(program, conclusion(RandomRuns(program).progress).counterexample)


def test_enumeration_tries_each_kind_of_input_or_gives_no_verdict():
    draw = "int n = __VERIFIER_nondet_int();"
    compared = compile_source(two_threads(f"{draw} if (n > 500) assert(n >= 502);"))
    assert conclusion(enumerate_states(compared)).counterexample.inputs == (501,)
    assert conclusion(enumerate_states(compile_source(two_threads(f"{draw} x = n;")))) is None


def test_calls_are_inlined_and_recursion_is_unknown():
    source = "int f(int n) { return %s; } int main(void) { assert(f(2) == 3); }"
    assert run_engine(task_of(source % "n + 1"), PROOF).status == "safe"
    assert "recursion" in run_engine(task_of(source % "n ? f(n - 1) : 3"), PROOF).reason


def test_a_timeout_is_not_safe():
    assert run_engine(example("count_threads", THREADS=5000), PROOF, 0.2).status == "timeout"


def test_a_solver_that_gives_up_makes_the_verdict_unknown(monkeypatch):
    monkeypatch.setattr(StructureIndex, "_solve", lambda *_: Result(Status.MEMOUT))
    verdict = run_engine(example("ticket_lock"), PROOF)
    assert (verdict.status, "gave up" in verdict.reason) == ("unknown", True)


def test_the_list_and_other_solvers_give_the_same_proof():
    task = example("count_threads", THREADS=3)
    tree, plain, peer = (
        run_engine(task, f"{PROOF}+{option}").statistics
        for option in ("index=kd", "index=list", "solver=cadical")
    )
    assert tree == peer
    assert tree["configurations"] == plain["configurations"]
    assert 0 < 5 * tree["embedding_calls"] < plain["embedding_calls"]


def test_queries_are_saved_as_a_suite(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MAX_INSTANCES", 20)
    verdict = run_engine(example("ticket_lock"), PROOF, queries=tmp_path)
    instances = [*read_instances(path) for path in tmp_path.iterdir()]
    assert len(instances) == 20 < verdict.statistics["embedding_calls"]
    assert any(embed(source, target) for source, target in instances)
    with pytest.raises(InputError, match="already holds"):
        run_engine(example("ticket_lock"), PROOF, queries=tmp_path)
