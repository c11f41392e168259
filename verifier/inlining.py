"""Replace calls by copies of their callees."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from matchembeds.verifier.cfa import (
    ERROR,
    SKIP,
    Assign,
    Call,
    Edge,
    Function,
    Location,
    Operation,
    rename,
)
from matchembeds.verifier.expressions import Variable
from matchembeds.verifier.verdict import UnsupportedError

CUTOFF: Location = -1
"""Where a run goes when it recurses deeper than the inlining does."""
EDGE_LIMIT = 100_000


class _Copy(NamedTuple):
    function: Function
    entry: Location
    exit: Location
    active: Counter[str]
    """The frames of each function on the stack, this one included."""


def inline(
    functions: Mapping[str, Function], name: str, fresh: Iterator[Location], depth: int = 1
) -> tuple[Function, dict[Location, Location]]:
    """One flat function, and the location that each of its locations is a copy of.

    At most `depth` frames of a function are on the stack. A call of an unknown name is left alone.
    """
    root = _Copy(functions[name], next(fresh), next(fresh), Counter([name]))
    pending, edges, origins = [root], list[Edge](), dict[Location, Location]()
    while pending:
        function, entry, exit, active = pending.pop()
        copies = defaultdict(partial(next, fresh), {function.entry: entry, function.exit: exit})
        copies[ERROR] = ERROR
        frame = active[function.name]
        for edge in function.edges:
            source, target = copies[edge.source], copies[edge.target]
            operation = edge.operation
            if frame > 1:
                operation = rename(operation, partial(_in_frame, frame))
            if not (isinstance(operation, Call) and operation.function in functions):
                edges.append(Edge(source, operation, target, edge.line))
            elif active[operation.function] >= depth:
                edges.append(Edge(source, SKIP, CUTOFF, edge.line))
            else:
                stack = active + Counter([operation.function])
                callee = _Copy(functions[operation.function], next(fresh), next(fresh), stack)
                edges += _link(Edge(source, operation, target, edge.line), operation, callee, fresh)
                pending.append(callee)
        origins.update((copy, origin) for origin, copy in copies.items())
        if len(edges) > EDGE_LIMIT:
            raise UnsupportedError(f"inlining the calls takes more than {EDGE_LIMIT:,} edges")
    return replace(root.function, entry=root.entry, exit=root.exit, edges=tuple(edges)), origins


def _link(edge: Edge, call: Call, callee: _Copy, fresh: Iterator[Location]) -> list[Edge]:
    """The edges that pass the arguments and the result."""
    local = partial(_in_frame, callee.active[call.function])
    passing = map(Assign, map(local, callee.function.parameters), call.arguments, strict=False)
    steps: list[Operation] = [*passing] or [SKIP]
    stops = [edge.source, *(next(fresh) for _ in steps[1:]), callee.entry]
    edges = [Edge(stops[i], step, stops[i + 1], edge.line) for i, step in enumerate(steps)]
    result = callee.function.result
    back = Assign(call.target, local(result)) if call.target and result else SKIP
    return [*edges, Edge(callee.exit, back, edge.target, edge.line)]


def _in_frame(frame: int, variable: Variable) -> Variable:
    if frame == 1 or variable.is_global:
        return variable
    return variable._replace(name=f"{frame}::{variable.name}")
