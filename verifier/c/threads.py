"""Threaded programs: where a thread may be interrupted, and where not."""

import itertools
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import NamedTuple

from matchembeds.verifier.cfa import (
    ERROR,
    SKIP,
    Assign,
    Assume,
    Call,
    Edge,
    Function,
    Join,
    Location,
    Spawn,
    evaluated,
    leaving_edges,
    written,
)
from matchembeds.verifier.expressions import (
    Expression,
    Variable,
    negate,
    subexpressions,
    substitute,
)
from matchembeds.verifier.verdict import UnsupportedError

# Until this module has run, these mark their places as calls of functions that do not exist.
ATOMIC_BEGIN = Call("__VERIFIER_atomic_begin", (), None)
ATOMIC_END = Call("__VERIFIER_atomic_end", (), None)
THREAD_EXIT = Call("pthread_exit", (), None)
NESTING_LIMIT = 16


class _Place(NamedTuple):
    location: Location
    depth: int
    """How many atomic sections are open."""
    started: bool
    """Whether the section has done anything. Until then, an interruption does no harm."""


def resolve_sections(
    function: Function, indivisible: Set[Location], fresh: Iterator[Location]
) -> tuple[Function, set[Location], set[Location]]:
    """Replace the markers of an inlined function by atomic locations.

    A location that is reached both inside and outside a section is duplicated. Returns the
    function, its atomic locations, and the locations whose edges are inside a section.
    """
    leaving = leaving_edges(function.edges)
    start, end = _Place(function.entry, 0, False), _Place(function.exit, 0, False)
    numbers = {_Place(ERROR, 0, False): ERROR, start: next(fresh), end: next(fresh)}
    pending, edges = [start], []
    while pending:
        place = pending.pop()
        for edge in leaving[place.location]:
            after = _after(place, edge, function.exit, indivisible)
            if after not in numbers:
                numbers[after] = next(fresh)
                pending.append(after)
            operation = SKIP if isinstance(edge.operation, Call) else edge.operation
            edges.append(Edge(numbers[place], operation, numbers[after], edge.line))
    resolved = replace(function, entry=numbers[start], exit=numbers[end], edges=tuple(edges))
    atomic = {number for place, number in numbers.items() if place.started}
    return resolved, atomic, {number for place, number in numbers.items() if place.depth}


def _after(place: _Place, edge: Edge, exit: Location, indivisible: Set[Location]) -> _Place:
    target = exit if edge.operation == THREAD_EXIT else edge.target
    if target in (ERROR, exit):
        return _Place(target, 0, False)
    depth = max(0, place.depth + (edge.operation == ATOMIC_BEGIN) - (edge.operation == ATOMIC_END))
    if depth > NESTING_LIMIT:
        raise UnsupportedError(f"line {edge.line}: atomic sections nest without end")
    acts = edge.operation != SKIP and not isinstance(edge.operation, Call)
    return _Place(target, depth, (place.started or acts) and (depth > 0 or target in indivisible))


def split_accesses(
    function: Function, protected: Set[Location], fresh: Iterator[Location]
) -> Function:
    """Load globals into temporaries, left to right, until each edge makes one shared access."""
    edges: list[Edge] = []
    for source, leaving in leaving_edges(function.edges).items():
        edges += leaving if source in protected else _split(function.name, leaving, fresh)
    return replace(function, edges=tuple(edges))


def _split(function: str, leaving: list[Edge], fresh: Iterator[Location]) -> list[Edge]:
    first = leaving[0]
    operation, target = first.operation, written(first.operation)
    parts = itertools.chain.from_iterable(map(subexpressions, evaluated(operation)))
    loads = sum(isinstance(part, Variable) and part.is_global for part in parts)
    surplus = loads - (not (target and target.is_global))
    if surplus <= 0:
        return leaving
    edges: list[Edge] = []
    source = first.source

    def load(variable: Variable) -> Expression:
        nonlocal source
        if not variable.is_global or len(edges) == surplus:
            return variable
        middle = next(fresh)
        copy = Variable(
            f"{function}::{middle}::${variable.name.rpartition('::')[2]}", variable.type
        )
        edges.append(Edge(source, Assign(copy, variable), middle, first.line))
        source = middle
        return copy

    value = substitute(evaluated(operation)[0], load)
    if isinstance(operation, Assume):
        branches = zip(leaving, (value, negate(value)), strict=False)
        return edges + [Edge(source, Assume(test), e.target, e.line) for e, test in branches]
    last = Assign(target, value) if target else Join(value)
    return [*edges, Edge(source, last, first.target, first.line)]


def without_markers(functions: Mapping[str, Function]) -> Iterator[Function]:
    """Where no thread starts, atomic sections mean nothing, and exiting or joining ends the run."""
    for function in functions.values():
        edges = (
            replace(edge, operation=SKIP) if edge.operation in (ATOMIC_BEGIN, ATOMIC_END) else edge
            for edge in function.edges
            if edge.operation != THREAD_EXIT and not isinstance(edge.operation, Spawn | Join)
        )
        yield replace(function, edges=tuple(edges))
