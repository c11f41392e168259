"""Which variables may be read before they are written."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from matchembeds.verifier.cfa import Edge, Function, Location, Operation, reads, written
from matchembeds.verifier.expressions import Variable

Live = frozenset[Variable]


class Demand(NamedTuple):
    """What is live at `later` makes `needs` of it live at `earlier`."""

    later: Location
    earlier: Location
    needs: Callable[[Live], Live]


def across(edge: Edge, reading: Callable[[Operation], Live] = reads) -> Demand:
    needs = partial(_before, reading(edge.operation), written(edge.operation))
    return Demand(edge.target, edge.source, needs)


def _before(read: Live, target: Variable | None, after: Live) -> Live:
    # Most edges change nothing, and sharing their sets saves most of the memory.
    before = after - {target} if target in after and target not in read else after
    return before if read <= before else before | read


def liveness(
    demands: Iterable[Demand], given: Mapping[Location, Live] | None = None
) -> defaultdict[Location, Live]:
    """The least sets that include those given and meet all demands."""
    live = defaultdict[Location, Live](frozenset, given or {})
    watching = defaultdict(list)
    for demand in demands:
        watching[demand.later].append(demand)
    pending = dict.fromkeys(watching)
    while pending:
        location, _ = pending.popitem()
        for _, earlier, needs in watching[location]:
            known, needed = live[earlier], needs(live[location])
            if needed is not known and not needed <= known:
                live[earlier] = needed if known <= needed else known | needed
                pending[earlier] = None
    return live


def live_variables(
    function: Function, reading: Callable[[Operation], Live] = reads
) -> defaultdict[Location, Live]:
    """From each location on. Callees are not entered, and `reading` says which reads count."""
    returned = {function.exit: frozenset(filter(None, [function.result]))}
    return liveness((across(edge, reading) for edge in function.edges), returned)


def local_reads(operation: Operation) -> Live:
    return frozenset(variable for variable in reads(operation) if not variable.is_global)
