"""Seeded random threaded programs that stress the reductions of the proof-space engine.

They have spin loops, loops and spawns inside atomic sections, threads that start and join threads,
inputs, overflow and `abort`, and finitely many states.
"""

import random


def tricky_program(seed):
    rng = random.Random(seed)
    kind = rng.choice(["int", "int", "int", "unsigned"])

    def condition():
        left, right = rng.choice(["x", "y", "mine"]), rng.choice(["x", "y", "0", "1", "2"])
        return f"{left} {rng.choice(['==', '!=', '<', '>='])} {right}"

    def simple():
        target, other = rng.choice("xy"), rng.choice(["x", "y", "mine"])
        rare = [
            f"if ({condition()}) abort();",
            "{ int large = 2147483647; large += mine; }",
            f"{target} = {other} - 1;",
            "__VERIFIER_assume(mine == 1);",
            "while (mine == 0) {}",
        ]
        return rng.choice(
            [
                f"{target}++;",
                f"{target} = {rng.randint(0, 2)};",
                f"{target} = {other};",
                f"mine = {target};",
                f"while ({condition()}) {{}}",
                f"if (__VERIFIER_nondet_bool()) {target} = mine + 1;",
                rng.choice(rare),
            ]
        )

    def statement():
        twice = f"for (int k = 0; k < 2; k++) {simple()}"
        return rng.choice(
            [
                simple(),
                simple(),
                f"if ({condition()}) {{ {simple()} }} else {{ {simple()} }}",
                atomic(f"{simple()} {simple()}"),
                rng.choice([twice, atomic(twice), atomic(f"{simple()} {check()}")]),
                f"pthread_mutex_lock(&lock); {simple()} pthread_mutex_unlock(&lock);",
            ]
        )

    def atomic(text):
        return f"__VERIFIER_atomic_begin(); {text} __VERIFIER_atomic_end();"

    def check():
        return f"assert(!({condition()} && {condition()}));"

    def start(handle, routines):
        call = f"pthread_create(&{handle}, 0, {rng.choice(routines)}, 0);"
        return rng.choice([call, call, call, atomic(f"{call} {simple()}")])

    def body(lines):
        return ["pthread_t s, t;", f"{kind} mine = 0;", *lines, "return 0;\n}"]

    def maybe(chance, *lines):
        return list(lines) if rng.random() < chance else []

    inner = [statement(), *maybe(0.4, simple()), *maybe(0.4, check())]
    outer = [*maybe(0.25, start("s", ["inner"]), *maybe(0.5, "pthread_join(s, 0);")), statement()]
    main = [start("s", ["inner", "outer"]), *maybe(0.3, simple()), start("t", ["inner", "outer"])]
    main += [*maybe(0.4, "pthread_join(s, 0);"), *maybe(0.4, "pthread_join(t, 0);"), check()]
    return "\n".join(
        [
            *("#include <pthread.h>", f"{kind} x, y;", "pthread_mutex_t lock;"),
            *("void *inner(void *unused) {", *body(inner)),
            *("void *outer(void *unused) {", *body(outer)),
            *("int main(void) {", *body(main)),
        ]
    )


def locking_program(seed):
    """Three threads with locks and counters, mostly but not always used as they should be."""
    rng = random.Random(seed)

    def atomic(text):
        return f"__VERIFIER_atomic_begin(); {text} __VERIFIER_atomic_end();"

    def work():
        return rng.choice(
            [
                "x++; assert(x == 1); x--;",
                "x = 1; assert(x == 1); x = 0;",
                "assert(x == 0);",
                "mine = x; assert(mine == x);",
                "if (users == 0) { x = 2; x = 0; }",
                "assert(users > 0);",
                "assert(flag == 1);",
            ]
        )

    def section(inside):
        enter, leave = rng.choice(
            [
                ("pthread_mutex_lock(&lock);", "pthread_mutex_unlock(&lock);"),
                (atomic("__VERIFIER_assume(flag == 0); flag = 1;"), "flag = 0;"),
                (atomic("__VERIFIER_assume(users == 0); users++;"), atomic("users--;")),
                (atomic("users++;"), atomic("users--;")),
                ("users++;", "users--;"),
            ][: rng.choice([2, 3, 5])]
        )
        slips = [f"{inside} {leave}", f"{enter} {inside} {leave} {leave}", f"{enter} {inside}"]
        return rng.choice(slips + [f"{enter} {inside} {leave}"] * 12)

    lines = ["#include <pthread.h>", "int x, flag, users;", "pthread_mutex_t lock;"]
    for name in ("first", "second"):
        body = section(rng.choice([work(), section(work())]))
        lines.append(f"void *{name}(void *unused) {{ int mine; {body} return 0; }}")
    starts = (f"pthread_create(&t, 0, {name}, 0);" for name in ("first", "first", "second"))
    return "\n".join([*lines, "int main(void) { pthread_t t;", *starts, "}"])
