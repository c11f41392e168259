"""Unroll the loops that count through an array, so that indices and arguments become constants.

A location is copied for each valuation of the locals that they depend on. After that
`pthread_create(&t[i], 0, f, i)` in a loop is as if the user had written each call out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from dataclasses import replace

from matchembeds.verifier.c.types import SCALAR_LIMIT
from matchembeds.verifier.cfa import (
    ERROR,
    SKIP,
    Assign,
    Assume,
    Edge,
    Function,
    Location,
    Operation,
    Spawn,
    leaving_edges,
    with_operands,
    written,
)
from matchembeds.verifier.expressions import FALSE, Constant, Variable, substitute
from matchembeds.verifier.liveness import Live, live_variables, local_reads

MOST_COPIES = 2 * SCALAR_LIMIT
"""Of one location."""
MOST_NEW_EDGES = 10_000
ATTEMPTS = 4
"""Each gives up some counters. One for each of many long loops would take quadratic time."""

_Known = frozenset[tuple[Variable, Constant]]


class _TooLargeError(Exception):
    """Its argument is the variables that take the most values."""


def unroll(
    function: Function, indexing: Set[Variable], fresh: Iterator[Location]
) -> tuple[Function, dict[Location, Location]]:
    """The function, and the location that each of its locations is a copy of."""
    for wanted in (indexing, frozenset()):  # indices may stay variable, but arguments may not
        counters = _counters(function, wanted)
        for _ in range(ATTEMPTS):
            if not counters:
                break
            try:
                return _copy(function, counters, fresh)
            except _TooLargeError as error:
                counters -= error.args[0]
    return function, {edge.target: edge.target for edge in function.edges}


def _counters(function: Function, indexing: Set[Variable]) -> set[Variable]:
    """The locals that indices and arguments are computed from, or compared with."""
    pending, related = list[Variable](), defaultdict[Variable, list[Live]](list)
    for edge in function.edges:
        operation, read = edge.operation, local_reads(edge.operation)
        pending += read if isinstance(operation, Spawn) else read & indexing
        if isinstance(operation, Assign):
            related[operation.target].append(read)
        for variable in read if isinstance(operation, Assume) else ():
            related[variable].append(read)
    counters = set()
    while pending:
        counters.add(variable := pending.pop())
        pending += frozenset().union(*related.pop(variable, ()))
    return counters


def _copy(
    function: Function, counters: Set[Variable], fresh: Iterator[Location]
) -> tuple[Function, dict[Location, Location]]:
    leaving = leaving_edges(function.edges)
    live = live_variables(function, lambda operation: local_reads(operation) & counters)
    nothing: _Known = frozenset()
    copies = defaultdict[Location, dict[_Known, Location]](dict)
    for location in (ERROR, function.entry, function.exit):
        copies[location][nothing] = location
    pending, edges = [(function.entry, nothing)], list[Edge]()
    while pending:
        location, known = pending.pop()
        for edge in leaving[location]:
            operation, values = _step(edge.operation, dict(known), counters)
            if operation == Assume(FALSE):
                continue
            kept = () if edge.target == function.exit else live[edge.target]
            after = frozenset(item for item in values.items() if item[0] in kept)
            if after not in (targets := copies[edge.target]):
                targets[after] = next(fresh)
                pending.append((edge.target, after))
            edges.append(Edge(copies[location][known], operation, targets[after], edge.line))
            if len(targets) > MOST_COPIES or len(edges) > len(function.edges) + MOST_NEW_EDGES:
                spread = Counter(v for v, _ in frozenset().union(*max(copies.values(), key=len)))
                most = max(spread.values())
                raise _TooLargeError({v for v, count in spread.items() if count == most})
    origins = {copy: origin for origin, each in copies.items() for copy in each.values()}
    return replace(function, edges=tuple(edges)), origins


def _step(
    operation: Operation, values: dict[Variable, Constant], counters: Set[Variable]
) -> tuple[Operation, dict[Variable, Constant]]:
    """The operation with the known values put in, and the values that are known after it."""
    operation = with_operands(operation, lambda e: substitute(e, lambda v: values.get(v, v)))
    if (target := written(operation)) and target in counters:
        values.pop(target, None)
        if isinstance(operation, Assign) and isinstance(operation.value, Constant):
            values[target] = operation.value
            if "$" in target.name:  # nothing reads it any more, and it tells the user nothing
                return SKIP, values
    return operation, values
