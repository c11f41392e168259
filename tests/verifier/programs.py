"""Seeded random C programs, small enough for the interpreter to run exhaustively.

    task = task_of(random_program(seed))
    assert run_engine(task, "bmc").status == exhaustive_verdict(load_program(task))

Every program terminates, and side effects are sequenced as C demands, so gcc can run them too.
"""

import random
import re
import tempfile
from pathlib import Path

from matchembeds.verifier.api import load_program, read_task
from matchembeds.verifier.interpreter import explore
from matchembeds.verifier.verdict import Outcome

TYPES = ["int", "int", "unsigned", "unsigned", "char", "unsigned char", "short", "_Bool"]
WIDE_TYPES = ["long", "unsigned short", "long long", "unsigned long long"]
EDGE_VALUES = ["127", "255", "65535", "2147483647", "0x80000000", "4294967295u", "(-1)", "(-7)"]
GLOBALS = ["g0", "g1", "g2"]
CELLS = ["row[0]", "row[1]", "row[2]"]
CELLS += [f"box[{i}].{member}" for i in (0, 1) for member in ("tag", "pair[0]", "pair[1]")]


def task_of(source, suffix=".c"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "program" + suffix)
        path.write_text(source)
        return read_task(path)


def compile_source(source, atomic_statements=False):
    return load_program(task_of(source), atomic_statements)


def exhaustive_verdict(program):
    return Outcome.SAFE if explore(program) is None else Outcome.UNSAFE


def random_program(seed, *, linear=False, recursion=False, wide=False, aggregates=False, size=5):
    """A sequential program. `linear` leaves out bit operations and products of variables."""
    kind = _WithAggregates if aggregates else _Sequential
    return kind(random.Random(seed), linear, recursion, wide).program(size)


class _Sequential:
    def __init__(self, rng, linear, recursion, wide):
        self.rng, self.linear, self.recursion = rng, linear, recursion
        self.types = TYPES + WIDE_TYPES * wide
        self.names = list(GLOBALS)
        self.functions = []
        self.labels = 0
        self.inputs = 0

    def program(self, size):
        rng = self.rng
        lines = [f"{rng.choice(self.types)} {name} = {self.constant()};" for name in GLOBALS]
        lines += self.declarations()
        lines += [self.function(f"f{index}") for index in range(rng.randint(0, 2))]
        self.names, self.inputs = [*GLOBALS, "a", "b"], 2
        first, second = rng.choices(self.types, k=2)
        return "\n".join(
            [
                *lines,
                "int main(void) {",
                "unsigned char input = __VERIFIER_nondet_uchar();",
                "__VERIFIER_assume(input < 4);",
                f"{first} a = input - {rng.randint(0, 2)};",
                f"{second} b = {self.constant()};",
                self.block(size, 2),
                f"if ({self.condition()} && {self.condition()}) reach_error();",
                "return 0;\n}\n",
            ]
        )

    def declarations(self):
        return []

    def function(self, name):
        rng = self.rng
        self.names = [*GLOBALS, "p"]
        body = self.block(2, 1)
        if self.recursion and rng.random() < 0.7:
            body += f"\nif (depth > 0) {self.name()} = {name}({self.expression(1)}, depth - 1);"
        self.functions.append(name)
        result, parameter = rng.choices(self.types, k=2)
        head = f"{result} {name}({parameter} p, int depth)"
        return f"{head} {{\n{body}\nreturn {self.expression(1)};\n}}"

    def name(self):
        return self.rng.choice(self.names)

    def constant(self):
        rng = self.rng
        return rng.choice(EDGE_VALUES) if rng.random() < 0.15 else str(rng.randint(0, 5))

    def expression(self, depth):
        rng, roll = self.rng, self.rng.random()
        if depth == 0 or roll < 0.2:
            return self.name() if rng.random() < 0.7 else self.constant()
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        if roll < 0.5:
            return f"({left} {rng.choice('+-')} {right})"
        if roll < 0.65:
            return f"({left} {rng.choice(['*', '/', '%', '<<', '>>'])} {rng.randint(1, 4)})"
        if roll < 0.72:
            return rng.choice([f"(({rng.choice(self.types)}) {left})", f"(-{left})", f"(~{left})"])
        if roll < 0.8 or self.linear:
            return rng.choice([f"({self.condition(0)} ? {left} : {right})", self.condition(0)])
        return f"({left} {rng.choice(['*', '/', '%', '&', '|', '^', '&', '<<', '>>'])} {right})"

    def condition(self, depth=1):
        rng, roll = self.rng, self.rng.random()
        if depth and roll < 0.2:
            return f"({self.condition(0)} {rng.choice(['&&', '||'])} !{self.condition(0)})"
        comparison = rng.choice(["==", "!=", "<", "<=", ">", ">="])
        return f"({self.name()} {comparison} {self.expression(depth)})"

    def block(self, length, depth):
        return "\n".join(self.statement(depth) for _ in range(self.rng.randint(1, length)))

    def statement(self, depth):
        rng, roll = self.rng, self.rng.random()
        if depth and roll < 0.4:
            return self.compound(lambda: "{\n" + self.block(2, depth - 1) + "\n}")
        if roll < 0.55 and self.functions:
            call = f"{rng.choice(self.functions)}({self.expression(1)}, {rng.randint(0, 2)})"
            return f"{self.name()} = {call};"
        if roll < 0.62 and self.inputs:
            self.inputs -= 1
            return f"{self.name()} = __VERIFIER_nondet_bool();"
        if roll < 0.7:
            first, second = rng.sample(self.names, 2)
            step = rng.choice([f"{second}++", f"--{second}", f"({second} += 2)"])
            return rng.choice([f"{first} = {step};", f"{self.condition(0)} && {step};"])
        if roll < 0.73:
            return f"if ({self.condition()} && {self.condition()}) reach_error();"
        return f"{self.name()} {rng.choice(['=', '=', '+=', '-='])} {self.expression(2)};"

    def compound(self, body):
        rng = self.rng
        self.labels += 1
        counter, label, bound = f"i{self.labels}", f"l{self.labels}", rng.randint(1, 3)
        loop = f"for (int {counter} = 0; {counter} < {bound}; {counter}++)"
        match rng.randrange(6):
            case 0:
                return f"{loop} {body()}"
            case 1:
                leave = rng.choice(["break", "continue"])
                return f"{loop} {{\nif {self.condition()} {leave};\n{body()}\n}}"
            case 2:
                cases = f"case 0: {body()}\ncase 1: {body()} break;\ndefault: {body()}"
                return f"switch (+{self.name()}) {{\n{cases}\n}}"
            case 3:
                jump = f"int {counter} = 0;\nif {self.condition()} goto {label};"
                return f"{{ {jump}\ndo {{ {body()}\n{label}: ; }} while (++{counter} < {bound}); }}"
        return f"if {self.condition()} {body()} else {body()}"


class _WithAggregates(_Sequential):
    """Arrays, structs and pointers too. An index is pure, and rarely out of bounds."""

    def declarations(self):
        self.element, tag = self.rng.choices(self.types, k=2)
        a, b, c = (self.constant() for _ in range(3))
        row = self.rng.choice([f"[3] = {{{a}}}", f"[] = {{{a}, [2] = {b}}}", "[3]"])
        box = self.rng.choice([f"{a}, {b}, 0, {c}", f"{{{a}, {{{b}}}}}, {{.pair = {{1, {c}}}}}"])
        return [
            f"{self.element} row{row};",
            f"struct box {{ {tag} tag; {self.element} pair[2]; }} box[2] = {{{box}}};",
            f"void swap({self.element} *p, {self.element} q[]) {{",
            f"{self.element} t = *p; *p = q[0]; *q = t; }}",
            "void mix(struct box *to, struct box from) { from.tag ^= 1; to->pair[1] = from.tag; }",
        ]

    def index(self, length):
        name = self.rng.choice(self.names)
        if self.rng.random() < 0.02:
            return name
        nested = f"!row[{name} & 1]"
        return self.rng.choice([self.rng.randrange(length), f"({name} + 0u) % {length}", nested])

    def cell(self):
        pair = f"box[{self.index(2)}].pair[{self.index(2)}]"
        return self.rng.choice([f"row[{self.index(3)}]", f"(*(row + 2 - ({self.index(3)})))", pair])

    def expression(self, depth):
        if self.rng.random() < 0.25:
            return self.rng.choice([self.cell(), f"box[{self.index(2)}].tag"])
        return super().expression(depth)

    def statement(self, depth):
        if self.rng.random() < 0.5:
            return super().statement(depth)
        first, second, value = f"box[{self.index(2)}]", f"box[{self.index(2)}]", self.expression(1)
        name, cell = self.name(), self.cell()
        return self.rng.choice(
            [
                f"{cell} {self.rng.choice(['=', '+=', '-='])} {value};",
                f"{name} = {self.rng.choice([f'{cell}++', f'--{cell}', f'({cell} = {value})'])};",
                f"swap(&{cell}, &{self.cell()});",
                f"{first} = {second};",
                f"mix(&{first}, {second});",
                f"{{ {self.element} *q = &{cell}; {name} = {value}; *q = {name}; }}",
                f"{{ struct box own = {{{value}, {{{cell}}}}}; {first} = own; }}",
                f"for (int k = 0; k < 3; k++) if {self.condition(0)} row[k] = row[2 - k] ^ {name};",
                f"{{ int own[2]; for (int k = 2; k--;) own[k] = k - 1; {cell} = own[!{name}]; }}",
            ]
        )


def random_pool_program(seed, written_out=False):
    """Two threads that a loop starts, each with its number, on arrays of counters and of mutexes.

    `written_out` gives the same program with scalars only, and a routine for each thread.
    """
    rng = random.Random(seed)

    def simple():
        target, other = (f"count[{rng.choice(['id', '1 - id', '0', 'turn'])}]" for _ in range(2))
        return rng.choice(
            [
                f"@{target} = {other} + 1;",
                f"@{target}++;",
                f"@if ({other} == 0) turn = id;",
                f"@{target} = id + 1;",
            ]
        )

    def statement():
        lock = f"lock[{rng.choice(['id', '0', '0'])}]"
        locked = f"pthread_mutex_lock(&{lock}); {simple()} pthread_mutex_unlock(&{lock});"
        return rng.choice([simple(), locked])

    body = "\n".join(statement() for _ in range(rng.randint(1, 2)))
    check = f"assert(count[0] + count[1] {rng.choice(['!=', '>=', '<='])} {rng.randint(1, 4)});"
    give, take = rng.choice(
        [
            ("(void *)(long)i", "int id = (long)argument;"),
            ("&ids[i]", "int id = *(int *)argument;"),
            ("jobs + i", "struct job *job = argument; int id = job->id;"),
        ]
    )
    joined = rng.choice([0, 1, 2, 2, 2])
    if written_out:
        return _written_out(body, joined, check)
    return f"""#include <pthread.h>
        int count[2], turn; pthread_mutex_t lock[2]; struct job {{ char unused; int id; }};
        void *run(void *argument) {{ {take} {body.replace("@", "")} return 0; }}
        int main(void) {{
            pthread_t t[2]; int ids[2]; struct job jobs[2];
            for (int i = 0; i < 2; i++) {{
                ids[i] = jobs[i].id = i;
                pthread_create(&t[i], 0, run, {give});
            }}
            for (int i = 0; i < {joined}; i++) pthread_join(t[i], 0);
            {check}
        }}"""


def _written_out(body, joined, check):
    def by_cases(text):
        """Branch on each `count[turn]`, from the left."""
        if "[turn]" not in text:
            return text
        one, zero = (by_cases(text.replace("[turn]", f"[{k}]", 1)) for k in (1, 0))
        return f"if (turn) {{ {one} }} else {{ {zero} }}"

    lines = ["#include <pthread.h>", "int count0, count1, turn; pthread_mutex_t lock0, lock1;"]
    for id in (0, 1):
        own = re.sub(r"\bid\b", str(id), body.replace("1 - id", str(1 - id)))
        own = re.sub(r"@(.*?;)", lambda found: by_cases(found[1]), own)
        lines.append(f"void *run{id}(void *unused) {{ {own} return 0; }}")
    lines += ["int main(void) { pthread_t t0, t1;"]
    lines += [f"pthread_create(&t{id}, 0, run{id}, 0);" for id in (0, 1)]
    lines += [*(f"pthread_join(t{id}, 0);" for id in range(joined)), check, "}"]
    return re.sub(r"\[(\d)\]", r"\1", "\n".join(lines))


def random_threaded_program(seed):
    """Two or three threads on two counters, with a mutex, atomic sections and joins."""
    rng = random.Random(seed)

    def simple():
        target, other = rng.choice("xy"), rng.choice(["x", "y", "mine"])
        return rng.choice(
            [
                f"{target}++;",
                f"{target} = {other} + {rng.randint(0, 2)};",
                f"mine = {target};",
                f"if ({other} == {rng.randint(0, 2)}) {target} = {rng.randint(0, 2)};",
                f"__VERIFIER_assume({target} >= {rng.randint(0, 1)});",
            ]
        )

    def statement():
        return rng.choice(
            [
                simple(),
                simple(),
                f"__VERIFIER_atomic_begin(); {simple()} {simple()} __VERIFIER_atomic_end();",
                f"pthread_mutex_lock(&lock); {simple()} pthread_mutex_unlock(&lock);",
            ]
        )

    def check():
        bound = rng.choice(["y", str(rng.randint(0, 4))])
        return f"assert(x {rng.choice(['<=', '<=', '!=', '>='])} {bound});"

    lines = ["#include <pthread.h>", "int x, y;", "pthread_mutex_t lock;"]
    for name in ("first", "second"):
        body = [statement() for _ in range(rng.randint(1, 2))] + [check()] * (rng.random() < 0.2)
        lines += [f"void *{name}(void *unused) {{", "int mine = 0;", *body, "return 0;\n}"]
    lines += ["int main(void) {", "pthread_t s, t = 0;", "pthread_create(&s, 0, first, 0);"]
    start = f"pthread_create(&t, 0, {rng.choice(['first', 'second'])}, 0);"
    lines += [start if rng.random() < 0.8 else f"for (int i = 0; i < 2; i++) {start}"]
    lines += [f"pthread_join({handle}, 0);" for handle in "st" if rng.random() < 0.4]
    return "\n".join([*lines, check(), "return 0;\n}\n"])
