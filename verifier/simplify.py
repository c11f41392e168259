"""The clean-ups that keep an automaton small."""

from collections.abc import Iterator, Set
from dataclasses import replace

from matchembeds.verifier.cfa import (
    ERROR,
    SKIP,
    Assume,
    Call,
    Edge,
    Function,
    Havoc,
    Location,
    leaving_edges,
    written,
)
from matchembeds.verifier.expressions import FALSE
from matchembeds.verifier.liveness import live_variables, local_reads


def settle_locals(function: Function, fresh: Iterator[Location]) -> Function:
    """Give a `Havoc` to exactly the locals that may be read uninitialised."""
    live = live_variables(function, local_reads)
    edges = []
    for edge in function.edges:
        target, operation = written(edge.operation), edge.operation
        if target and not target.is_global and target not in live[edge.target]:
            if isinstance(operation, Havoc):
                operation = SKIP
            elif isinstance(operation, Call):
                operation = replace(operation, target=None)
        edges.append(edge if operation is edge.operation else replace(edge, operation=operation))
    entry = function.entry
    for variable in sorted(live[entry].difference(function.parameters)):
        edges.append(Edge(next(fresh), Havoc(variable), entry, function.edges[0].line))
        entry = edges[-1].source
    return replace(function, entry=entry, edges=tuple(edges))


def tidy(function: Function, atomic: Set[Location] = frozenset()) -> Function:
    """Drop unreachable edges and those that do nothing. The rest come in depth-first order."""
    leaving = leaving_edges(function.edges)
    # The edge into the error is kept for its line, and so is one that begins an atomic section.
    skips = {
        edge.source: edge.target
        for edge in function.edges
        if edge.operation == SKIP
        and edge.target > ERROR
        and (edge.source in atomic or edge.target not in atomic)
    }

    def destination(location: Location) -> Location:
        passed = []
        while location in skips:
            passed.append(location)
            location = skips.pop(location)  # so a cycle of skips ends where it began
        skips.update((stop, location) for stop in passed if stop != location)
        return location

    edges: list[Edge] = []
    entry = destination(function.entry)
    seen, pending = {entry}, [entry]
    while pending:
        for edge in leaving[pending.pop()]:
            target = destination(edge.target)
            if edge.operation == Assume(FALSE) or (
                edge.operation == SKIP and target == edge.source
            ):
                continue
            edges.append(Edge(edge.source, edge.operation, target, edge.line))
            if target not in seen:
                seen.add(target)
                pending.append(target)
    if entry != function.entry and (
        entry == function.exit or any(e.target == entry for e in edges)
    ):
        edges.insert(0, replace(leaving[function.entry][0], target=entry))
        entry = function.entry
    return replace(function, entry=entry, edges=tuple(edges))
