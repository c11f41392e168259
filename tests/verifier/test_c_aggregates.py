"""Arrays, structs, pointers and what threads are given. Programs are run exhaustively."""

# ruff: noqa: E501
import pytest

from matchembeds.verifier.api import run_engine
from matchembeds.verifier.c import unrolling
from matchembeds.verifier.cfa import Havoc
from tests.verifier.programs import (
    compile_source,
    exhaustive_verdict,
    random_pool_program,
    random_program,
    task_of,
)
from tests.verifier.test_c import fails


@pytest.mark.parametrize(
    ("declarations", "statements", "fact"),
    [
        ("int a[] = {1, [3] = 4, 5};", "", "sizeof a / sizeof a[0] == 5 && !a[1] && a[4] == 5"),
        ("extern int a[3]; int a[] = {1}; extern int a[];", "", "a[0] + a[2] == 1"),
        ("", "char m[2][3] = {{1}, 2, 300}; int i = 1;", "m[i][i] == 44 && sizeof m[0] == 3"),
        ("const int N = 2;", "const int M = N + 1; int a[M]; a[2] = 7;", "a[2] == 7"),
        ("const void *p = 0;", "p = (void *)5;", "p"),
        ("int i, a[2]; int f(void) { return ++i; }", "a[i] = f(); a[0] += f();", "a[0] == 3 && !a[1]"),
        ("int up(int *p) { return ++*p; }", "int i = 0, a[3] = {0}; a[i] = up(&i); a[i] += up(&i);", "a[0] == 1 && a[1] == 2"),
        ("", "int i = 0, a[2] = {5, 6}; int x = a[i++]++, y = a[i]--;", "x == 5 && y == 6 && a[0] == 6 && i == 1"),
        ("", "int a[2] = {0, 5}; int x = (a[a[0]] = 1), y = ({ a[1]; });", "x == 1 && y == 5"),
        ("struct s { int next, v; } t[2] = {{1, 2}, {0, 3}};", "struct s u[2] = {1, 0}; u[0] = t[0]; u[u[1].next] = t[u[0].next];", "u[0].v == 3 && !u[0].next"),
        ("typedef struct n n; struct n { n *next; float f; int v; };", "n x = {0, 1.5, 2}, y = x; y.v++;", "x.v == 2 && y.v == 3"),
        ("struct s { int v; };", "struct s a = {1}; { struct s { char c, v; } b = {.v = 257}; a.v += b.v; }", "a.v == 2"),
        ("struct s { int v; }; int f(struct s c, int n) { return ++c.v + n; }", "struct s a = {1}; int r = f(a, a.v++);", "r == 3 && a.v == 2"),
        ("int sum(int n, int a[n]) { int s = 0; while (n--) s += a[n]; return s; }", "int a[] = {1, 2, 4};", "sum(2, a + 1) == 6"),
        ("int f(int m[][2]) { return m[1][0]; }", "int m[2][2] = {1, 2, 3};", "f(m) == 3"),
        ("", "int a[2] = {1, 2}; unsigned i = 2; int *end = &a[i]; i = 0;", "end[-1] == 2 && *(end - 2u) == 1"),
        ("", "int x = 1, *p; void *v = &x; p = v; ++*p; ++*(int *)v;", "x == 3"),
        ("int f(int n) { int a[2] = {n, n}; if (n) f(n - 1); return a[n & 1]; }", "", "f(3) == 3"),
        ("int f(int i) { static int seen[2] = {5}; return seen[i]++; }", "f(0);", "f(0) == 6 && !f(1)"),
        ("", "int a[2] = {0}; for (int i = 0; i < 600; i++) a[i % 2]++;", "a[1] == 300"),
        ("char *names[] = {\"a\"}, text[] = \"b\"; int big[1 << 30] = {1}; struct { int b : 1; } s = {1};", "", "1"),
        ("struct s { int v; };", "struct s a = {257}; struct s { char v; } b = {257};", "a.v == 257 && b.v == 1"),
        ("int sum(int *p, int n) { int s = 0; while (n--) s += p[n]; return s; }", "int m[2][2] = {1, 2, 4, 8};", "sum(&m[0][0], 4) == 15 && sum(m[1] - 1, 2) == 6"),
        ("struct { int v; } m[2][2][3] = {[1] = {[1] = {0, 7}}}; int i = 1;", "", "(m[i][0] + 4)->v == 7 && (&m[0][0][0])[9 + i].v == 7"),
        ("", "int i = 0; again: if (i) goto past; int x = 5; past: if (!i++) goto again;", "x == 5"),
        ("typedef unsigned char sem_t;", "sem_t s = 256;", "!s"),
    ],
)  # fmt: skip
def test_meaning(declarations, statements, fact):
    source = f"{declarations}\nvoid main() {{ {statements} assert(FACT); }}"
    assert not fails(source.replace("FACT", fact))
    assert fails(source.replace("FACT", f"!({fact})"))


@pytest.mark.parametrize(
    "access",
    ["a[2] = 0;", "a[-1];", "a[i]++;", "m[0][i] = 1;", "int *p = a + 1; i = p[1];", "*(m[1] + i);"],
)
def test_an_index_out_of_bounds_ends_the_run(access):
    assert not fails(f"int a[2], m[2][2], i = 2; int main() {{ {access} reach_error(); }}")


@pytest.mark.parametrize(
    "source",
    [
        "int main() { int a[2]; a[0] = 0; assert(!a[1]); }",
        "extern struct { int v; } s; int main() { assert(!s.v); }",
        "int main() { for (int i = 0; i < 2; i++) { goto in; { int a[1]; in: assert(!i || a[0]); a[0] = 1; } } }",
        "int main() { for (int i = 0; i < 2; i++) { if (i) goto past; int x = 0; past: assert(!x); } }",
        "void f(int *n) { if (*n) goto past; int a[1] = {0}; past: assert(!a[0]); } int main() { for (int i = 0; i < 2; i++) f(&i); }",
    ],
)
def test_arbitrary_values(source):
    assert fails(source)


@pytest.mark.parametrize(
    ("statements", "construct"),
    [
        ("int a[257]; a[0] = 1;", "an array or struct of more than 256 scalars"),
        ("int a[1 << 30][1 << 30] = {0};", "an array or struct of more than 256 scalars"),
        ("int n = 2, a[n]; a[0] = 1;", "an array whose length is not"),
        ("struct { int b : 1; } s; s.b = 2;", "a struct or array with bit-fields"),
        ("struct { int *p; } s; int x; s.p = &x;", "a pointer inside"),
        ("struct { int v; } s; return sizeof s;", "the size of"),
        ("int a[2] = {[0] = 1, [0] = 2};", "the initialiser list"),
        ("static char a[3] = \"ab\"; return a[0];", "a variable with such an initialiser"),
        ("int x, y, *p = &x; p = &y;", "changing a pointer"),
        ("int x, *p; if (x) p = &x;", "a pointer (p)"),
        ("int x; static int *p; p = &x;", "a pointer (p)"),
        ("int a[2]; void *p = a; *(int *)(p + 4) = 1;", "a pointer to no known"),
        ("int a[2]; *(char *)a = 1;", "a pointer of another type"),
        ("int a[2]; memset(a, 0, 8);", "this use of a pointer"),
    ],
)  # fmt: skip
def test_what_is_beyond_is_unknown(statements, construct):
    verdict = run_engine(task_of(f"int main() {{ {statements} reach_error(); }}"), "bmc-smt")
    assert verdict.status == "unknown"
    assert verdict.reason.startswith(f"line 1: {construct}")


def pool(body, argument="0", check="x == 2", extra="", before=""):
    return f"""#include <pthread.h>
        #include <semaphore.h>
        int x, a[2]; pthread_mutex_t m[2]; pthread_cond_t c = PTHREAD_COND_INITIALIZER; sem_t s; {extra}
        void *run(void *arg) {{ {body} return 0; }}
        int main() {{
            pthread_t t[2]; int own[2], i; {before}
            for (i = 0; i < 2; i++) {{ own[i] = i; pthread_create(&t[i], 0, run, {argument}); }}
            for (int k = 0; k < 2; k++) pthread_join(t[k], 0);
            assert({check});
        }}"""


def locked(body, mutex="m"):
    return f"pthread_mutex_lock({mutex}); {body} pthread_mutex_unlock({mutex});"


TAKE_TURN = (
    "(x != (long)arg) pthread_cond_wait(&c, m); x += x == (long)arg; pthread_cond_broadcast(&c);"
)


@pytest.mark.parametrize(
    ("source", "by_default", "with_atomic_statements"),
    [
        (pool("a[x]++;", check="a[0] == 2"), True, False),
        (pool("a[(long)arg]++;", "(void *)i", "a[0] == 1 && a[1] == 1"), False, False),
        (pool(locked("x++;", "&m[(long)arg]"), "(void *)i"), True, False),
        (pool(locked("x++;", "&m[(long)arg / 2]"), "(void *)i"), False, False),
        (pool(locked("x++;", "arg"), "m"), False, False),
        (pool("a[*(int *)arg] = 1;", "&own[i]", "a[0] && a[1]"), False, False),
        (pool("a[*(int *)arg % 2] = 1;", "&i", "a[0] && a[1]"), True, True),
        (pool("*(int *)arg += 5; return arg;", "own + i", "own[0] == 5 && own[1] == 6"), False, False),
        (pool("*(int *)arg = 1; return (void *)arg;", "(char *)&a[i]", "a[0] && a[1]"), False, False),
        (pool("((int *)arg)[1] = 1;", "&g[i][0]", "g[1][0]", extra="int g[3][1];"), False, False),
        (pool("++*(int *)arg;", "&n", "n == 2", before="int n = 0;"), True, False),
        (pool("x = ((int *)arg)[1];", "fresh", "x == 0", before="int fresh[2];"), True, True),
        (pool("*(int *)arg = 1;", "out + i", "out[0] && out[1]", before="int out[2];"), False, False),
        (pool("if (!x++) *(int *)arg = 0;", "out + i", "!out[0]", before="int out[2];"), True, True),
        (pool("*(int *)arg = 0;", "out + i", "1", before="int out[2];").replace("k++) pthread_join(t[k], 0);", "k++) { pthread_join(t[k], 0); assert(!out[1]); }"), True, True),
        (pool("mine[1]++; assert(mine[1] == 4);", check="1", extra="__thread int mine[2] = {0, 3};"), False, False),
        (pool(locked(f"while {TAKE_TURN}"), "(void *)i"), False, False),
        (pool(locked(f"if {TAKE_TURN}"), "(void *)i"), True, True),
        (pool(locked("a[0]++; pthread_cond_wait(&c, m); assert(a[0]-- == 1);"), check="1"), True, True),
        (pool("sem_wait(&s); x++; sem_post(&s);", before="sem_init(&s, 0, 1);"), False, False),
        (pool("sem_wait(&s); x++; sem_post(&s);", before="sem_init(&s, 0, 2);"), True, False),
        (pool("while (pthread_mutex_trylock(m)); x++; pthread_mutex_unlock(m);"), False, False),
        (pool("if (!pthread_mutex_trylock(m)) { x++; pthread_mutex_unlock(m); }"), True, True),
    ],
    ids=range(23),
)  # fmt: skip
def test_threads(source, by_default, with_atomic_statements):
    assert (fails(source), fails(source, True)) == (by_default, with_atomic_statements)
    assert fails(source.replace("assert(", "assert(0 && "))  # the end can be reached


def test_a_pool_means_what_it_does_when_written_out():
    answers = set()
    for seed in range(40):
        pool, plain = (compile_source(random_pool_program(seed, out)) for out in (False, True))
        answers.add(expected := exhaustive_verdict(plain))
        assert exhaustive_verdict(pool) == expected, seed
        assert not any(isinstance(edge.operation, Havoc) for edge in pool.edges)
    assert answers == {"safe", "unsafe"}


def test_arguments_are_unrolled_where_too_many_other_loops_are_not():
    loops = "for (int j = 0; j < 600; j++) a[j % 2] = 0;" * (unrolling.ATTEMPTS + 1)
    program = compile_source(pool("a[(long)arg]++;", "(void *)i", before=loops))
    assert len(program.functions) == 3


def test_results_and_handles_are_no_inputs():
    source = pool("*(int *)arg = 1;", "out + i", "out[0] == out[1]", before="int out[2];")
    for each in (source, pool("x++;", extra="int i;").replace("own[2], i;", "own[2];")):
        assert not any(isinstance(edge.operation, Havoc) for edge in compile_source(each).edges)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (pool("x = (long)arg;", "(void *)rand()"), "line 7: a thread's argument"),
        (pool("*(int *)arg = 1;", "&mine", extra="__thread int mine;"), "line 4: a pointer to another"),
        (pool("int n; pthread_t t; if (x++) *(int *)arg = 1; else pthread_create(&t, 0, run, &n);", "a"), "line 4: a pointer to another"),
        (pool("pthread_t t; pthread_create(&t, 0, run, (void *)((long)arg + 1));"), "a copy of the thread"),
    ],
    ids=range(4),
)  # fmt: skip
def test_arguments_that_are_unknown(source, reason):
    verdict = run_engine(task_of(source))
    assert verdict.status == "unknown"
    assert verdict.reason.startswith(reason)


@pytest.mark.parametrize("engine", ["bmc", "bmc-smt", "bdd", "value", "bam-predicate", "auto"])
@pytest.mark.parametrize("seed", range(5))
def test_engines_agree_with_the_interpreter(engine, seed):
    source = random_program(seed, linear=True, aggregates=True, size=3)
    assert run_engine(task_of(source), engine).status == exhaustive_verdict(compile_source(source))


def test_predicates_can_speak_of_an_element_at_a_computed_index():
    source = """int f(int n, int v) { return n > 0 ? f(n - 1, v) : v; }
        int main() { int a[] = {1, 2, 3}, i = rand(); assert(f(rand(), a[(i + 1) / 2]) > 0); }"""
    assert run_engine(task_of(source), "predicate", 60).status == "safe"


def test_a_trace_names_the_element():
    source = "int a[9]; int main() { a[__VERIFIER_nondet_int()] = 5; assert(!a[2]); }"
    statements = [step.statement for step in run_engine(task_of(source)).trace]
    assert statements == ["$1 = nondet()", "[$1 == 2]", "a[2] = 5", "[a[2] != 0] error"]
