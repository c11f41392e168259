"""Uninitialised handles and results would be inputs, and few inputs let all states be tried."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

from matchembeds.verifier.cfa import (
    NO_LINE,
    SKIP,
    Assign,
    Edge,
    Function,
    Havoc,
    Join,
    Operation,
    Program,
    Spawn,
    reads,
    written,
)
from matchembeds.verifier.expressions import Constant, Variable
from matchembeds.verifier.liveness import Demand, Live, across, live_variables, liveness


def settle_handles(threads: Mapping[str, Function]) -> dict[str, Function]:
    """Drop the handles that nothing reads. One that is only joined starts as no thread's."""
    operations = [edge.operation for edge in Program(threads).edges]
    read = frozenset().union(*map(reads, operations))
    inspected = frozenset().union(*(reads(o) for o in operations if not isinstance(o, Join)))
    only_joined = {o.target for o in operations if isinstance(o, Spawn)} - inspected

    def settle(edge: Edge) -> Edge:
        match edge.operation:
            case Spawn(routine, handle) if handle not in read:
                return replace(edge, operation=Spawn(routine, None))
            case Havoc(handle) if handle in only_joined:  # joining it now would be undefined
                nobody = Constant(handle.type.maximum, handle.type)
                return replace(edge, operation=Assign(handle, nobody), line=NO_LINE)
        return edge

    return {name: _mapped(thread, settle) for name, thread in threads.items()}


def settle_shared(threads: Mapping[str, Function], shared: Live) -> Function:
    """`main`, without the `Havoc` of each shared local that is written before anyone reads it."""
    main, results = threads["main"], _results(threads, shared)
    needs = {
        name: shared if Program({name: thread}).threaded else live_variables(thread)[thread.entry]
        for name, thread in threads.items()
    }

    def reading(operation: Operation) -> Live:
        return needs[operation.function] if isinstance(operation, Spawn) else reads(operation)

    def demand(edge: Edge) -> Demand:
        if isinstance(join := edge.operation, Join) and isinstance(handle := join.thread, Variable):
            done = results.get(handle, frozenset())
            return Demand(edge.target, edge.source, lambda after: after - done | {handle})
        return across(edge, reading)

    def settle(edge: Edge) -> Edge:
        if not (isinstance(edge.operation, Havoc) and edge.operation.target in shared):
            return edge
        # A thread that already runs may have written its result before this point.
        needed = live[edge.target].union(*(results.get(v, ()) for v in live[edge.target]))
        return edge if edge.operation.target in needed else replace(edge, operation=SKIP)

    live = liveness(map(demand, main.edges))
    return _mapped(main, settle)


def _results(threads: Mapping[str, Function], shared: Live) -> dict[Variable, Live]:
    """For each handle, the shared locals that its thread has surely written when it ends."""
    surely = {
        name: shared - liveness(map(across, thread.edges), {thread.exit: shared})[thread.entry]
        for name, thread in threads.items()
    }
    results = defaultdict(list)
    for edge in Program(threads).edges:
        if target := written(operation := edge.operation):
            results[target].append(
                surely[operation.function] if isinstance(operation, Spawn) else frozenset()
            )
    return {handle: frozenset.intersection(*sets) for handle, sets in results.items()}


def _mapped(function: Function, new: Callable[[Edge], Edge]) -> Function:
    return replace(function, edges=tuple(map(new, function.edges)))
