"""Which variables the value domain must track to rule out an error path.

The path is run with every variable tracked, and each value carries the variables it came from. A
path often fails in several places. As in refinement selection (Beyer, Löwe and Wendler, 2015), we
take the failure that needs the fewest counters, because tracking a counter unrolls its loop.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from matchembeds.verifier.cfa import Assign, Edge, Location, Operation, reads, written
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.partial import Action, Values, action, perform
from matchembeds.verifier.cpa.paths import Nested, Trace, unwind
from matchembeds.verifier.expressions import Variable
from matchembeds.verifier.verdict import Deadline

CHOICES = 4
Origins = dict[str, int]
"""For each known value the variables it came from, as a set of bits."""
_ARGUMENT = "(argument)"
"""Arguments pass through it, because in a recursion caller and callee have the same variables."""


class _Step(NamedTuple):
    act: Action
    reads: list[str]
    target: str | None


@dataclass
class _Findings:
    failures: set[int] = field(default_factory=set)
    """The origins of each condition that is false."""
    guard: int = 0
    """The origins of the last condition, which leads to the error."""
    bounds: int = 0
    """The origins of all conditions on counters."""
    calls: dict[Any, tuple[Values, Origins]] = field(default_factory=dict)


class Slicer:
    def __init__(
        self, flow: Flow, edges: Callable[[Location, int], Sequence[Edge]], deadline: Deadline
    ) -> None:
        self.flow, self.deadline = flow, deadline
        self.variables = sorted(frozenset[Variable]().union(*flow.live.values()))
        self.bits = {variable.name: 1 << i for i, variable in enumerate(self.variables)}
        self.increments = defaultdict[str, set[str]](set)
        """For each counter, the variables that its updates read."""
        for edge in flow.edges:
            if (target := written(edge.operation)) and target in (read := reads(edge.operation)):
                self.increments[target.name].update(variable.name for variable in read)
        counters = set(self.increments)
        recursive = map(flow.program.functions.__getitem__, flow.program.recursive)
        counters.update(variable.name for function in recursive for variable in function.locals)
        self.counters = sum(self.bits.get(name, 0) for name in counters)
        self.steps = cache(lambda at, label: [_step(edge.operation) for edge in edges(at, label)])
        self.passing = cache(self._passing)

    def _passing(self, site: Location) -> list[tuple[str, _Step]]:
        return [
            (variable.name, _step(Assign(Variable(_ARGUMENT, variable.type), value)))
            for variable, value in self.flow.sites[site].arguments.items()
        ]

    def explain(self, path: Sequence[Trace]) -> list[frozenset[Variable]]:
        """Sets of variables whose values each rule out the path, the best first."""
        found, reasons = _Findings(), []
        unwind(self._run(path[-1], {}, {}, found))
        for origins in heapq.nsmallest(CHOICES, found.failures - {0}, key=self._cost):
            if origins & self.counters:
                # Without its bounds a loop unrolls for ever, and without the guard, twice.
                origins |= found.bounds | found.guard
                origins |= self._increments_of(origins)
            reasons.append(frozenset(v for v in self.variables if self.bits[v.name] & origins))
        return reasons

    def _increments_of(self, origins: int) -> int:
        """A path that skips a loop does not show what its counters grow by."""
        bits, counters = self.bits, self.increments.items()
        return sum({bits[name] for c, read in counters if bits[c] & origins for name in read})

    def _cost(self, origins: int) -> tuple[int, int, int]:
        return (origins & self.counters).bit_count(), origins.bit_count(), origins

    def _run(
        self, trace: Trace, values: Values, origins: Origins, found: _Findings
    ) -> Nested[tuple[Values, Origins]]:
        for _, _, source, _, label, callee in trace.moves:
            self.deadline.check()
            if callee is None:
                for step in self.steps(source, label):
                    self._take(step, values, origins, found)
                continue
            inner, sources = self._arguments(source, values, origins, found)
            key = callee, *inner.items(), *sources.values()
            if key not in found.calls:
                found.calls[key] = yield self._run(callee, inner, sources, found)
            inner, sources = found.calls[key]
            for variable, result in self.flow.sites[source].returns[label].results.items():
                values[variable.name] = inner.get(result.name)
                origins[variable.name] = sources.get(result.name, 0) | self.bits[variable.name]
        return values, origins

    def _arguments(
        self, site: Location, values: Values, origins: Origins, found: _Findings
    ) -> tuple[Values, Origins]:
        inner, sources = Values(), Origins()
        for name, step in self.passing(site):
            self._take(step, values, origins, found)
            if (value := values[_ARGUMENT]) is not None:
                inner[name], sources[name] = value, origins[_ARGUMENT] | self.bits.get(name, 0)
        return inner, sources

    def _take(self, step: _Step, values: Values, origins: Origins, found: _Findings) -> None:
        used, changed = 0, []
        for name in step.reads:
            if values.get(name) is None:
                changed.append(name)  # a condition may reveal its value
            else:
                used |= origins[name]
        if step.target:
            changed = [step.target]
        elif step.reads:
            found.guard = used
            found.bounds |= used if used & self.counters else 0
        if not perform([step.act], values):  # go on regardless, to find the later failures too
            found.failures.add(used)
            values.update(dict.fromkeys(changed))
        for name in changed:
            origins[name] = used | self.bits.get(name, 0)


def _step(operation: Operation) -> _Step:
    target = written(operation)
    names = [variable.name for variable in reads(operation)]
    return _Step(action(operation), names, target.name if target else None)
