"""Guess which calls come after a block that is still being explored, so that they can overlap it.

The callers are run ahead as if every call gave unknown results. A call whose entry state does not
depend on those results is guessed right. A wrong guess only leaves an unused graph in the cache.
"""

from collections import deque
from collections.abc import Iterator
from typing import Any

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.algorithm import Analysis
from matchembeds.verifier.cpa.blocks import reachable
from matchembeds.verifier.cpa.graph import GraphId
from matchembeds.verifier.verdict import Deadline


def upcoming_calls(analysis: Analysis, id: GraphId, budget: Deadline) -> Iterator[tuple[str, Any]]:
    """Blocks that may take long, with their entry states, the nearest first."""
    flow, domain, precision = analysis.flow, analysis.domain, analysis.precision
    waited_for = reachable([id], lambda callee: [graph for graph, _ in analysis.callers[callee]])
    sites = (*analysis.callers[callee] for callee in waited_for)
    pending = deque(analysis.graphs[graph].nodes[node][:2] for graph, node in sites)
    seen: set[tuple[Location, Any]] = set()
    while pending and budget.remaining:
        location, state = point = pending.popleft()
        if point in seen:
            continue
        seen.add(point)
        if location not in flow.sites:
            pending.extend(step[1:] for step in domain.transfer(location, state, precision))
            continue
        block, _, returns = flow.sites[location]
        entry = domain.reduce(location, state, precision)
        if entry is not None and block.name in flow.repeating:
            yield block.name, entry
        for exit in returns:
            steps = domain.expand(location, state, exit, domain.top, precision)
            pending.extend(step[1:] for step in steps)
