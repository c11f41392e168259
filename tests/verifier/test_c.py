"""What C means: each program is run exhaustively, so no engine is involved."""

# ruff: noqa: E501
import pickle
import shutil
import subprocess

import pytest

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.verifier.api import load_program, read_task, run_engine
from matchembeds.verifier.cfa import ERROR, Assume, Havoc, evaluated, written
from matchembeds.verifier.expressions import UndefinedError, Variable, negate, subexpressions
from matchembeds.verifier.interpreter import explore, replay
from matchembeds.verifier.liveness import live_variables
from matchembeds.verifier.machine import Machine
from matchembeds.verifier.verdict import Counterexample
from tests.verifier.programs import (
    CELLS,
    GLOBALS,
    compile_source,
    random_pool_program,
    random_program,
    random_threaded_program,
    task_of,
)


def fails(source, atomic_statements=False):
    program = compile_source(source, atomic_statements)
    found = explore(program, inputs=lambda type: sorted({type.minimum, 0, 1, type.maximum}))
    return found is not None and replay(program, found)[-1].statement.endswith("error")


@pytest.mark.parametrize(
    ("declarations", "statements", "fact"),
    [
        ("", "", "-1 > 1u && -1 < 1LL && -1L > 1u && (char)200 == -56 && '\\xff' == -1"),
        ("", "", "-7 / 2 == -3 && -7 % 2 == -1 && 7 % -2 == 1 && -8 >> 1 == -4 && 010 == 8"),
        ("", "", "0u - 1 == 4294967295 && 0x80000000 > 0 && -2147483648 < 0 && ~0u >> 31 == 1"),
        ("", "", "sizeof(long) == 4 && sizeof 1LL == 8 && sizeof(void *) == 4 && '\\n' == 10"),
        ("", "_Bool b = 256; unsigned char c = 255; c++; b++;", "b == 1 && c == 0"),
        ("", "int x = 1, y = sizeof(x++);", "x == 1 && y == 4"),
        ("int g; int f(void) { return ++g; }", "int y = g + f() * 10 + g;", "y == 11"),
        ("int g; int f(void) { return ++g; }", "0 && f(); 1 || f(); g ? f() : 0;", "g == 0"),
        ("", "int x = 5, y = x++, z = (x += 2, x--);", "x == 7 && y == 5 && z == 8"),
        ("int x = 1;", "int y; { int x = 2; { int x = 3; } y = x; }", "x == 1 && y == 2"),
        ("int f(void) { static int n = 5; return n++; }", "f(); f();", "f() == 7"),
        ("int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }", "", "f(7) == 13"),
        ("int f(a, b) char b; { return a + b; }", "", "f(1, 257) == 2"),
        ("typedef enum { A, B = 5, C } e; typedef e t;", "t x = C;", "x == 6 && A == 0"),
        ("", "int i = 0; goto in; while (i < 3) { i += 10; in: i++; }", "i == 12"),
        ("", "int s = 0; for (int i = 0;; i++) { if (i == 1) continue; if (i > 3) break; s += i; }", "s == 5"),
        ("", "int s = 0; switch (7) { case 1: s++; default: s += 2; case 2: s += 4; break; case 3: s = 9; }", "s == 6"),
        ("", "int n = 2, s = 0; switch (n) { case 0: do { s++; case 2: s += 10; } while (--n); }", "s == 21"),
        ("", "int x = ({ int t = 2; t * 3; });", "x == 6"),
        ("int f(void) __attribute__((const, section(\")\"))); int f(void) { return 1; }", "", "f()"),
        ("typedef int byte __attribute__ ((__mode__ (__QI__)));", "byte b = 257;", "b == 1"),
        ("#include <stdint.h>\n#include <stdlib.h>\n#include <math.h>\n", "uint8_t x = abs(-257);", "x == 1"),
        ("#line 70 \"other.c\"\n#define TWICE(x) \\\n (2 * (x))\n", "", "TWICE(1 + 1) == 4"),
        ("#define MINUS -1\n#define NEGATE(x) -x\n", "int lo\\\nng_name = 5-MINUS;", "NEGATE(-long_name) == 6"),
        ("int unused(int *p) { return *p; } double d; int a[3];", 'printf("%d", 1);', "rand() >= 0"),
        ("int g; void reach_error_count(void) { g++; }", "reach_error_count();", "g == 1"),
        ("", "", "'\\xA' == 10 && '\\0' == 0 && '\\'' == 39 && '\\?' == 63 && \"text\" && !!\"text\""),
        ("extern int abs(int); struct s { enum { A = 3 } kind; };", "", "abs(-3) == A"),
        ("#include <stdio.h>\n", 'int x = 0; fprintf(stderr, "%d %s", x++, __func__);', "x == 1"),
        ("void swap(int *a, int *b) { int t = *a; *a = *b; *b = t; } int g = 1;", "int t = 2; swap(&t, &g); swap(&t, &t);", "t == 1 && g == 2"),
        ("int add(int *p) { static int n; *p += ++n; return n; } int twice(int *p) { add(p); return add(&*p); }", "int x = 1, y = x + twice(&x);", "x == 4 && y == 3"),
        ("int g = 5; int f(int *p) { again: if ((*p)++ < 3) goto again; return g; }", "int g = 0; while (1) { g = f(&g) + f(&g); break; }", "g == 10"),
        ("void up(int *p) { ++*p; } int f(int n) { int m = n; if (n) m += f(n - 1); up(&m); return m; }", "", "f(2) == 6"),
        ("__thread int own = 3;", "own++;", "own == 4"),
        ("", "int n = 0; again: if (n) goto past; int y = 7; past: if (!n++) goto again;", "y == 7"),
    ],
)  # fmt: skip
def test_meaning(declarations, statements, fact):
    source = declarations + "\nvoid main() { " + statements + " assert(%s); }"
    assert not fails(source.replace("(%s)", f"({fact})"))
    assert fails(source.replace("(%s)", f"(!({fact}))"))


@pytest.mark.parametrize(
    "statement",
    [
        "int x = 2147483647; x++;",
        "int x = -2147483647 - 1; -x;",
        "int x = -2147483647 - 1; x = x % -1;",
        "unsigned x = 0; x = 1 / x;",
        "int x = 32; x = 1u << x;",
        "abort();",
        "exit(1);",
        "assume(0);",
        "while (1);",
        "extern void die(int) __attribute__((__nothrow__)) __attribute__ ((cold, __noreturn__)); die(1);",
        "_Noreturn void die(void); die();",
        "pthread_join(1, 0);",
    ],
)
def test_a_run_ends_quietly(statement):
    assert not fails(f"int main() {{ ; {statement} reach_error(); }}")


@pytest.mark.parametrize(
    "source",
    [
        "int main() { ERROR: return 0; }",
        "void reach_error() {} int main() { reach_error(); }",
        "int main() { int x; assert(x == 0); }",
        "extern int x; int main() { assert(x == 0); }",
        "int f(int); int main() { assert(f(1) == f(1)); }",
        "int f(int x) { if (x) return 0; } int main() { assert(f(0) == 0); }",
        "int main() { for (int i = 0; i < 2; i++) { int x; if (i) assert(x == 5); x = 5; } }",
        "int main() { goto past; int x = 0; past: assert(x == 0); }",
        "int main() { for (int i = 0; i < 2; i++) { goto in; { int x; in: assert(!i || x); x = 1; } } }",
        "int main() { for (int i = 0; i < 2; i++) switch (i) { int x; case 1: assert(x); default: x = 1; } }",
        "int __VERIFIER_nondet_uint(); int main() { assert(__VERIFIER_nondet_uint() >= 0); }",
        "void (*hook)(void) __attribute__((noreturn)); void f(void); int main() { f(); assert(0); }",
        "int main() { int x = 0; if (x == 0 || 1 / x) __VERIFIER_error(); }",
    ],
)
def test_errors_and_arbitrary_values(source):
    assert fails(source)


def two_threads(body, check="x == 2", extra=""):
    return f"""#include <pthread.h>
        int x; pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER; {extra}
        void *run(void *unused) {{ {body} return NULL; }}
        int main() {{
            pthread_t a, b;
            pthread_create(&a, NULL, run, NULL); pthread_create(&b, NULL, &run, NULL);
            pthread_join(a, NULL); pthread_join(b, NULL);
            assert({check});
        }}"""


@pytest.mark.parametrize(
    ("body", "extra", "by_default", "with_atomic_statements"),
    [
        ("x++;", "", True, False),
        ("int old = x++;", "", True, False),
        ("int t = x; x = t + 1;", "", True, True),
        ("f();", "void f() { int t = x; x = t + 1; }", True, True),
        ("pthread_mutex_lock(&m); x++; pthread_mutex_unlock(&m);", "", False, False),
        ("__VERIFIER_atomic_begin(); int t = x; x = t + 1; __VERIFIER_atomic_end();", "", False, False),
        ("int t = x; __VERIFIER_atomic_begin(); x = t + 1; __VERIFIER_atomic_end();", "", True, True),
        ("__VERIFIER_atomic_f();", "void g() { x++; } void __VERIFIER_atomic_f() { g(); return; }", False, False),
        ("f(); x = 7;", "void f() { pthread_mutex_lock(&m); x++; pthread_mutex_unlock(&m); pthread_exit(0); }", False, False),
        ("x = x; __VERIFIER_atomic_f();", "void __VERIFIER_atomic_f() { x++; }", True, False),
        ("up(&x);", "void up(int *p) { ++*p; }", True, False),
        ("up(&x);", "void up(int *p) { int t = *p; *p = t + 1; }", True, True),
        ("__VERIFIER_atomic_up(&x);", "void __VERIFIER_atomic_up(int *p) { int t = *p; *p = t + 1; }", False, False),
        ("up(&m);", "void up(pthread_mutex_t *p) { pthread_mutex_lock(p); x++; pthread_mutex_unlock(p); }", False, False),
        ("up(); x = own;", "__thread int own = 1; void up() { own++; }", False, False),
        ("assert(x == x); x = 2;", "", True, False),
        ("assert((x = 1) == 1); x = 2;", "", False, False),
    ],
)  # fmt: skip
def test_threads(body, extra, by_default, with_atomic_statements):
    source = two_threads(body, extra=extra)
    assert (fails(source), fails(source, True)) == (by_default, with_atomic_statements)


@pytest.mark.parametrize(
    ("statement", "construct"),
    [
        ("int n = 1; int a[n++];", "an array"),
        ("_Atomic int n; n++;", "an atomic variable"),
        ("int x; scanf(0, &x);", "this use of a pointer"),
        ("void *p = malloc(4);", "the heap"),
        ("int x = 1.5;", "floating point"),
        ("float f; if (f) return 1;", "floating point"),
        ("union { int x; } s; s.x = 1;", "a union"),
        ('__asm__ volatile ("nop" : : );', "asm"),
        ("pthread_cancel(1);", "pthread_cancel"),
        ("int x __attribute__((cleanup(f)));", "the attribute cleanup"),
        ("int (*f)(void); f();", "a function pointer"),
        ("atexit(main);", "a function pointer"),
        ("long place[8]; longjmp(place, 1);", "this use of a pointer"),
        ("int *p; *p = 1;", "a pointer (p)"),
        ("int x = 1; __typeof__(x) y = x;", "`__typeof__`"),
        ("switch (1) { case 0 ... 3: break; }", "`...`"),
        ("int x = 0 ?: 1;", "`?:`"),
        (
            "typedef unsigned long uint64_t; uint64_t x = 1;",
            "uint64_t from the headers of another data model",
        ),
        ("static pthread_mutex_t recursive = {{0, 0, 1}};", "the initialiser list"),
    ],
)
def test_unsupported_c_is_unknown(statement, construct):
    verdict = run_engine(
        task_of(f"#include <pthread.h>\nint main() {{\n{statement}\nreach_error(); }}"), "bmc-smt"
    )
    assert verdict.status == "unknown"
    assert verdict.reason.startswith(f"line 3: {construct}")


@pytest.mark.parametrize(
    ("function", "construct"),
    [
        ("void f(int *p) { p++; }", "changing a pointer or taking its address (p)"),
        ("void f(int *p) { p[1] = 1; }", "arithmetic on a pointer"),
        ("void f(int *p) { elsewhere(p); }", "this use of a pointer (p)"),
        ("void f(int *p) { int *q; { int *p; *p = 1; } }", "a pointer (p)"),
        ("void f(char *p) { *p = 1; }", "a pointer of another type"),
        ("void f(void *p) { *(char *)p = 1; }", "a pointer of another type"),
        ("void f(int *p) { f(p); }", "recursion with a pointer"),
    ],
)
def test_an_address_can_only_be_lent(function, construct):
    verdict = run_engine(task_of(function + " int main() { int x; f(&x); }"), "bmc-smt")
    assert verdict.status == "unknown"
    assert verdict.reason.startswith(f"line 1: {construct}")


def test_an_unused_thread_argument_may_be_an_address():
    assert fails(two_threads("x++;").replace("run, NULL", "run, (void *)&x"))


@pytest.mark.parametrize("start", ["if (0)", "stop();"])
def test_a_thread_that_never_starts(start):
    source = f"""void *run(void *unused) {{ reach_error(); }} void stop() {{ abort(); }}
        int main() {{ long t; {start} pthread_create(&t, 0, run, 0); pthread_join(t, 0); ERROR:; }}"""
    assert run_engine(task_of(source), "bmc-smt").status == "safe"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("int main() {\n/* a\nb */ int x = ;\n}", "program.c:3: syntax error"),
        (
            "#define F(a, b) a + b\nint main() { F(1,\n2) + \\\n y; }",
            "program.c:4: y is not declared",
        ),
        ("int main() {\nint x\nreturn 0;\n}", "program.c:3: syntax error"),
        ("int main() {\nreturn 0;\n", "program.c:2: syntax error"),
        ("#include <stdlib.h>\nint main() {\ny = 1; }", "program.c:3: y is not declared"),
        ("int main() {\ngoto out; }", "program.c:2: there is no label out"),
        ("int main() {\nbreak; }", "program.c:2: break outside a loop"),
        ('\n#include "absent.h"', "program.c:2: cannot find the header absent.h"),
        ("\n\n#error no", "program.c:3: #error no"),
        ("#include __FILE__", "nests deeper"),
        ("", "there is no function main"),
        ("int main() { return " + "(" * 20_000 + "1" + ")" * 20_000 + "; }", "nest deeper"),
    ],
    ids=range(12),
)
def test_invalid_c_names_the_place(source, message):
    with pytest.raises(InputError, match=message):
        compile_source(source)


def test_long_and_deep_programs_are_read():
    assert fails("int main() { int x = 1; assert(" + "+".join(["x"] * 2000) + " != 2000); }")
    assert fails("int main() { int x = 1;" + "if (x) {" * 1000 + "ERROR:;" + "}" * 1001)


@pytest.mark.parametrize("seed", range(45))
def test_the_automaton_keeps_its_guarantees(seed):
    source = [
        random_threaded_program(seed),
        random_pool_program(seed),
        random_program(seed, recursion=True, aggregates=seed % 2),
    ][seed % 3]
    program = compile_source(source)
    assert pickle.loads(pickle.dumps(program)) == program
    for edges in list(program.leaving.values()):
        if len(edges) > 1:
            first, second = (edge.operation for edge in edges)
            assert second == Assume(negate(first.condition))
    for function in program.functions.values():
        unwritten = live_variables(function)[function.entry] - set(function.parameters)
        assert all(variable.is_global and function.name != "main" for variable in unwritten)
        assert all(e.target != function.entry and e.source != function.exit for e in function.edges)
    for edge in program.edges if program.threaded and "atomic" not in source else []:
        parts = [*subexpressions(e) for e in evaluated(edge.operation)]
        parts.append(written(edge.operation))
        assert sum(isinstance(part, Variable) and part.is_global for part in parts) <= 1


@pytest.mark.parametrize("inputs", [(), (0,), (300,), (127,)])
def test_replay_refuses_a_false_counterexample(inputs):
    program = compile_source("int main() { char c; if (c * 20000000 > 0) reach_error(); }")
    assert replay(program, Counterexample((1,)))[0].values == {"c": 1}
    with pytest.raises(WrongAnswerError):
        replay(program, Counterexample(inputs))


DRIVER = """
#include <stdio.h>
#include <stdlib.h>
static void finish(const char *how);
#define __VERIFIER_nondet_uchar() %(input)d
#define __VERIFIER_nondet_bool() (%(input)d & 1)
#define __VERIFIER_assume(condition)
#define reach_error() finish("error")
#define main program
%(source)s
#undef main
static void finish(const char *how) {
    printf("%%s", how);
    %(prints)s
    exit(0);
}
int main(void) { program(); finish("end"); }
"""


def interpret(source, input):
    machine = Machine(compile_source(source))
    while edge := machine.enabled(0):
        is_bool = isinstance(edge.operation, Havoc) and edge.operation.target.type.bits == 1
        machine.take(0, edge, input & 1 if is_bool else input)
    if machine.stacks[0][-1].location not in (ERROR, machine.program.main.exit):
        raise UndefinedError("an index is out of bounds")
    values = {variable.name: value % 2**64 for variable, value in machine.shared.items()}
    return "error" if machine.stacks[0][-1].location == ERROR else "end", values


def test_the_interpreter_agrees_with_gcc(tmp_path):
    def compiled(text):
        command = ["gcc", "-m32", "-w", "-xc", "-", "-o", tmp_path / "program"]
        return subprocess.run(command, input=text, text=True, capture_output=True).returncode == 0

    if not shutil.which("gcc") or not compiled("#include <stdio.h>\nint main(void) {}"):
        pytest.skip("needs gcc -m32")
    compared = 0
    for seed in range(80):
        source = random_program(seed, recursion=True, wide=True, aggregates=seed >= 40, size=12)
        try:
            ending, values = interpret(source, seed % 4)
        except UndefinedError:
            continue
        names = GLOBALS + CELLS * (seed >= 40)
        prints = "".join(f'printf(" %llu", 0ULL + {name});' for name in names)
        assert compiled(DRIVER % {"input": seed % 4, "source": source, "prints": prints})
        how, *numbers = subprocess.check_output(tmp_path / "program", text=True).split()
        assert how == ending, seed
        assert values.items() <= set(zip(names, map(int, numbers), strict=True)), seed
        compared += 1
    assert compared >= 50


def test_the_output_of_gcc_is_read(tmp_path):
    headers = "assert pthread stdint stdio stdlib string unistd limits stdbool math signal"
    includes = "".join(f"#include <{name}.h>\n" for name in headers.split())
    if not shutil.which("gcc"):
        pytest.skip("needs gcc")
    locked = 'pthread_mutex_lock(&m); x += abs(-1); fprintf(stderr, "."); pthread_mutex_unlock(&m);'
    for body, status in ((locked, "safe"), ("x++;", "unsafe")):
        source = includes + two_threads(body, 'x == 2 && "no update is lost"')
        command = ["gcc", "-E", "-xc", "-", "-o", tmp_path / "program.i"]
        subprocess.run(command, input=source, text=True, check=True)
        program = load_program(read_task(tmp_path / "program.i"))
        assert (explore(program) is None) == (status == "safe")
