"""Error paths through nested graphs.

A path is a list of traces, one for each graph and exit that it uses, callees before their callers.
Equal calls share a trace, so a path can be exponentially shorter than the run it stands for.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.graph import ROOT, Graph, GraphId

type Nested[T] = Generator[Any, Any, T]
"""A recursive function that yields its recursive calls, for `unwind`."""


class Move(NamedTuple):
    """A step or a call. A call shares its nodes with the step that follows it."""

    parent: int
    node: int
    source: Location
    target: Location
    label: int
    """The domain's label, or for a call the exit location of the callee."""
    callee: Trace | None


@dataclass(frozen=True, eq=False)
class Trace:
    graph: Graph
    moves: list[Move]
    end: Location | None
    """None for a hole: refinement in place has deleted the exit that the caller relied on."""


def unwind[T](call: Nested[T]) -> T:
    """Run a recursion as deep as that of the program under analysis, off Python's stack."""
    stack = [call]
    result: Any = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as stop:
            stack.pop()
            result = stop.value
    return result  # type: ignore[no-any-return]


def path_to(graphs: Mapping[GraphId, Graph], root: GraphId, error: int) -> list[Trace]:
    traces: dict[tuple[GraphId, int], Trace] = {}

    def follow(graph: Graph, exit: int) -> Nested[Trace]:
        nodes, moves = graph.nodes, []
        node, end = (exit, nodes[exit][0]) if exit in nodes else (ROOT, None)
        while node != ROOT:
            target, _, parent, via, _ = nodes[node]
            source = nodes[parent][0]
            if isinstance(via, int):
                moves.append(Move(parent, node, source, target, via, None))
            else:
                id, last, landing, label = via
                callee = traces.get((id, last)) or (yield follow(graphs[id], last))
                moves.append(Move(parent, node, landing, target, label, None))
                moves.append(Move(parent, node, source, landing, callee.end or 0, callee))
            node = parent
        traces[graph.id, exit] = Trace(graph, moves[::-1], end)
        return traces[graph.id, exit]

    unwind(follow(graphs[root], error))
    return list(traces.values())


def fingerprint(path: Sequence[Trace]) -> int:
    """Equal for paths along the same edges of the program, whatever their abstract states."""
    hashes: dict[Trace | None, int] = {None: 0}
    for trace in path:
        hashes[trace] = hash(tuple((m.source, m.label, hashes[m.callee]) for m in trace.moves))
    return hashes[path[-1]]
