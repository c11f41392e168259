"""Safe programs of any size that have what BAM, copy-on-write and parallel BAM are each for."""

import random

from matchembeds.verifier.tasks import Task
from matchembeds.verifier.verdict import Outcome


def _task(name: str, lines: list[str]) -> Task:
    head = ["int __VERIFIER_nondet_int(void);", "void reach_error(void);"]
    return Task(f"{name}.c", "\n".join(head + lines) + "\n", expected=Outcome.SAFE)


def nested_calls(depth: int) -> Task:
    """Each function calls the one below twice, and the lowest takes and releases a lock."""
    lines = [
        "int locked, uses;",
        "void level0(void) {",
        "  if (locked) reach_error();",
        "  locked = 1;",
        "  while (__VERIFIER_nondet_int()) uses++;",
        "  locked = 0;",
        "}",
    ]
    for level in range(1, depth + 1):
        lines.append(f"void level{level}(void) {{ level{level - 1}(); level{level - 1}(); }}")
    lines.append(f"int main(void) {{ level{depth}(); if (locked) reach_error(); return 0; }}")
    return _task(f"nested-calls-{depth}", lines)


def repeated_calls(calls: int, rounds: int = 200) -> Task:
    """`main` calls one routine with a loop again and again, with three different arguments."""
    lines = [
        "int scale(int factor) {",
        "  int product = 0;",
        f"  for (int i = 0; i < {rounds}; i++) product += factor;",
        "  return product;",
        "}",
        "int main(void) {",
        "  int result;",
    ]
    for factor in (call % 3 + 1 for call in range(calls)):
        lines.append(f"  result = scale({factor}); if (result != {factor * rounds}) reach_error();")
    return _task(f"repeated-calls-{calls}", [*lines, "  return 0;", "}"])


def calls_on_inputs(calls: int) -> Task:
    """One routine with a loop, on a new input each time. Only a relation can summarise it."""
    routine = "int copy(int n) { int i = 0; while (i < n) i++; return i; }"
    call = "  x = __VERIFIER_nondet_int(); if (x < 0) return 0; if (copy(x) != x) reach_error();"
    lines = [routine, "int main(void) {", "  int x;", *[call] * calls, "  return 0;", "}"]
    return _task(f"calls-on-inputs-{calls}", lines)


def protocol_sessions(sessions: int) -> Task:
    """Four kinds of session open a connection, read from it with retries, and close it."""
    lines = [
        "int is_open;",
        "void connect(void) { if (is_open != 0) reach_error(); is_open = 1; }",
        "void disconnect(void) { if (is_open != 1) reach_error(); is_open = 0; }",
        "int receive(void) {",
        "  if (is_open != 1) reach_error();",
        "  int retries = 0;",
        "  while (retries < 3 && __VERIFIER_nondet_int()) retries++;",
        "  return retries;",
        "}",
    ]
    body = "connect(); if (receive() > 3) reach_error(); receive(); disconnect();"
    lines += [f"void session{kind}(void) {{ {body} }}" for kind in range(4)]
    calls = [f"  session{number % 4}();" for number in range(sessions)]
    return _task(f"protocol-sessions-{sessions}", [*lines, "int main(void) {", *calls, "}"])


def layered_driver(resources: int, seed: int = 0) -> Task:
    """Routines that hold a resource each while they call lower ones: many small refinements.

    A routine is reached from several callers, which therefore share its block abstractions.
    """
    rng = random.Random(seed)
    lines = [f"int {', '.join(f'held{i}' for i in range(resources))};"]
    for i in range(resources):
        lower = rng.sample(range(i), min(i, 2))
        lines += [f"int use{i}(int mode) {{", "  int status = mode;", f"  held{i} = 1;"]
        for j in lower:
            lines.append(f"  if (__VERIFIER_nondet_int()) status = use{j}({rng.randint(0, 1)});")
        lines += [f"  if (held{i} != 1) reach_error();", f"  held{i} = 0;", "  return status;", "}"]
    lines += ["int main(void) {", "  while (__VERIFIER_nondet_int()) {"]
    for i in rng.sample(range(resources), resources):
        lines.append(f"    if (__VERIFIER_nondet_int() && use{i}(0) > 1) reach_error();")
        lines.append(f"    if (held{i}) reach_error();")
    return _task(f"layered-driver-{resources}-{seed}", [*lines, "  }", "  return 0;", "}"])


def independent_blocks(blocks: int, rounds: int, in_a_row: bool = False) -> Task:
    """Routines with a long loop each. `main` lets an input choose one, or calls all in a row."""
    lines = []
    for i in range(blocks):
        lines += [
            f"int count{i}(void) {{",
            "  int hits = 0;",
            f"  for (int i = 0; i < {rounds}; i++) if (i % {i + 2} == 0) hits++;",
            "  return hits;",
            "}",
        ]
    hits = [len(range(0, rounds, i + 2)) for i in range(blocks)]
    if in_a_row:
        body = [f"  total += count{i}();" for i in range(blocks)]
        body = ["  int total = 0;", *body, f"  if (total != {sum(hits)}) reach_error();"]
    else:
        body = [
            f"  case {i}: if (count{i}() != {n}) reach_error(); break;" for i, n in enumerate(hits)
        ]
        body = ["  switch (__VERIFIER_nondet_int()) {", *body, "  }"]
    name = f"blocks-{'in-a-row' if in_a_row else 'by-choice'}-{blocks}x{rounds}"
    return _task(name, [*lines, "int main(void) {", *body, "  return 0;", "}"])
