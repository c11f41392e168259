"""From a task to the finished automaton, with the guarantees that `cfa` lists."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.verifier.c.handles import settle_handles, settle_shared
from matchembeds.verifier.c.parse import Node, SourceError, parse
from matchembeds.verifier.c.routines import Routines
from matchembeds.verifier.c.statements import Statements
from matchembeds.verifier.c.threads import resolve_sections, split_accesses, without_markers
from matchembeds.verifier.c.unrolling import unroll
from matchembeds.verifier.cfa import (
    NO_LINE,
    Assign,
    Edge,
    Function,
    Havoc,
    Location,
    Program,
    rename,
)
from matchembeds.verifier.expressions import Constant, Variable
from matchembeds.verifier.simplify import settle_locals, tidy
from matchembeds.verifier.tasks import Task

RECURSION_LIMIT = 30_000
"""Enough for a thousand levels of brackets or blocks."""


def lower(task: Task, atomic_statements: bool) -> Program:
    lowering, functions = _lower_functions(task)
    fresh = iter(lowering.builder.fresh, None)
    functions["main"] = _initialise(functions["main"], Program(functions).globals, lowering)
    if Program(functions).threaded:
        program = _threaded(functions, lowering, atomic_statements)
        if program.threaded:  # or else every `pthread_create` was unreachable
            return program
    unrolled = (unroll(f, lowering.memory.indexing, fresh)[0] for f in without_markers(functions))
    program = Program({function.name: _finish(function, set(), fresh) for function in unrolled})
    called = {"main", *program.callees["main"]}
    return Program({name: f for name, f in program.functions.items() if name in called})


def _lower_functions(task: Task) -> tuple[Statements, dict[str, Function]]:
    previous = sys.getrecursionlimit()
    sys.setrecursionlimit(max(previous, RECURSION_LIMIT))
    try:
        tree = parse(task.text, task.path)
        lowering, functions = _lower_tree(task, tree, set())
        # Which locals of `main` other threads use is known only now, and changes how it is lowered.
        others = (function for name, function in functions.items() if name != "main")
        shared = {v.name for f in others for v in f.locals if v.name.startswith("main::")}
        return _lower_tree(task, tree, shared) if shared else (lowering, functions)
    except SourceError as error:
        cause, node = error.args
        file = Path(task.path).parent / node.coord.file if node.coord else task.path
        raise InputError(cause, file, node.coord and node.coord.line) from None
    except RecursionError:
        raise InputError(
            "brackets or blocks nest deeper than the limit of 1000", task.path
        ) from None
    finally:
        sys.setrecursionlimit(previous)


def _lower_tree(task: Task, tree: Node, shared: Set[str]) -> tuple[Statements, dict[str, Function]]:
    lowering = Statements(64 if task.data_model == "LP64" else 32, task.error_label, shared)
    for node in tree.ext:
        lowering.declare(node)
    if "main" not in lowering.definitions:
        raise InputError("there is no function main", task.path)
    # The list grows as calls are met, so a function that is never called may hold anything.
    return lowering, {name: lowering.function(name) for name in lowering.needed}


def _initialise(
    function: Function, variables: Sequence[Variable], lowering: Statements
) -> Function:
    entry, edges = function.entry, list(function.edges)
    for variable in reversed(variables):
        value, line = lowering.initial.get(variable, (Constant(0, variable.type), NO_LINE))
        operation = Havoc(variable) if value is None else Assign(variable, value)
        edges.append(Edge(lowering.builder.fresh(), operation, entry, line))
        entry = edges[-1].source
    return replace(function, entry=entry, edges=tuple(edges))


def _finish(function: Function, atomic: Set[Location], fresh: Iterator[Location]) -> Function:
    return tidy(settle_locals(tidy(function, atomic), fresh), atomic)


def _threaded(
    functions: Mapping[str, Function], lowering: Statements, atomic_statements: bool
) -> Program:
    fresh = iter(lowering.builder.fresh, None)
    indivisible = lowering.builder.within_statement if atomic_statements else set()
    threads: dict[str, Function] = {}
    atomic: set[Location] = set()
    routines = Routines(functions, fresh)
    for name in routines.names:
        flat, origins = routines.flatten(name)
        flat, copied = unroll(_with_thread_locals(flat, lowering), lowering.memory.indexing, fresh)
        inside = {copy for copy, origin in copied.items() if origins.get(origin) in indivisible}
        flat, sections, protected = resolve_sections(flat, inside, fresh)
        flat = routines.resolve_spawns(flat)
        if not atomic_statements:
            flat = split_accesses(flat, protected, fresh)
        threads[name] = _finish(flat, sections, fresh)
        atomic |= sections & {edge.target for edge in threads[name].edges}
    threads = settle_handles(threads)
    if shared := frozenset(Program(threads).globals).difference(lowering.initial):
        threads["main"] = settle_shared(threads, shared)
    return Program(threads, frozenset(atomic))


def _with_thread_locals(thread: Function, lowering: Statements) -> Function:
    """Once its calls are inlined, a thread's own globals are just locals."""
    used = Program({thread.name: thread}).globals
    own = [v for v in used if re.split(r"[.[]", v.name)[0] in lowering.thread_local]
    if not own:
        return thread
    local = {v: Variable(f"{thread.name}::thread::{v.name}", v.type) for v in own}
    thread = _initialise(thread, own, lowering)
    edges = (
        replace(e, operation=rename(e.operation, lambda v: local.get(v, v))) for e in thread.edges
    )
    return replace(thread, edges=tuple(edges))
