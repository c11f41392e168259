"""Explicit values of the variables that counterexamples have shown to matter."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from matchembeds.verifier.cfa import SKIP, Edge, Havoc, Location, describe, written
from matchembeds.verifier.cpa.domain import Increment, Precision
from matchembeds.verifier.cpa.feasibility import Execution
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.partial import Action, Evaluator, Values, action, evaluator, perform
from matchembeds.verifier.cpa.paths import Trace
from matchembeds.verifier.cpa.slicing import Slicer
from matchembeds.verifier.expressions import UndefinedError, Variable
from matchembeds.verifier.smt import Theory, theory_for
from matchembeds.verifier.verdict import Counterexample, Deadline

Valuation = tuple[frozenset[str], tuple[int | None, ...]]
"""The tracked variables, and their values in order of name."""
FEW, CROWD = 256, 1 << 20
APART = "(apart)"
"""In a precision: join the states of a location once they are a `CROWD`, and not just a `FEW`."""
NARROW = 8
SPLIT = "(narrow inputs)"
"""In a precision: try every value of an input of up to `NARROW` bits."""


class _Run(NamedTuple):
    """Edges without a branch or a join between them."""

    narrow: Variable | None
    """The input that the first edge reads, if it is narrow. The edge then has no action."""
    actions: list[Action]
    label: int
    """The last edge. It determines the way back to a cut, since every join is one."""
    target: Location


def _narrow_input(edge: Edge) -> Variable | None:
    is_narrow = isinstance(edge.operation, Havoc) and edge.operation.target.type.bits <= NARROW
    return written(edge.operation) if is_narrow else None


def _read(input: Variable, values: Values, tracked: frozenset[str]) -> list[Values]:
    choices = range(input.type.minimum, input.type.maximum + 1) if SPLIT in tracked else [None]
    return [values | {input.name: choice} for choice in choices]


class ValueDomain:
    top: Valuation = (frozenset(), ())

    def __init__(self, flow: Flow, deadline: Deadline) -> None:
        self.flow, self.deadline = flow, deadline
        self.leaving = defaultdict(list)
        for index, edge in enumerate(flow.edges):
            self.leaving[edge.source].append(index)
        joins = {location for location, edges in flow.entering.items() if len(edges) > 1}
        # With a cut before each, inputs in a row cannot multiply within one step.
        self.cuts = flow.cuts | joins | {edge.source for edge in flow.edges if _narrow_input(edge)}
        self.scopes = defaultdict(list)
        for cut in self.cuts:
            for variable in flow.live[cut]:
                self.scopes[variable].append(cut)
        self.order = cache(sorted)
        self.runs, self.arguments = cache(self._runs), cache(self._arguments)
        self.edges = cache(self._edges)
        self.slicer = Slicer(flow, self.edges, deadline)

    @cached_property
    def theory(self) -> Theory:
        return theory_for(self.flow.program)

    def _runs(self, source: Location) -> list[_Run]:
        runs, edges = [], self.flow.edges
        for index in self.leaving[source]:
            narrow = _narrow_input(edges[index])
            operations = [] if narrow else [edges[index].operation]
            while (at := edges[index].target) not in self.cuts and len(self.leaving[at]) == 1:
                (index,) = self.leaving[at]
                operations.append(edges[index].operation)
            actions = [action(operation) for operation in operations if operation is not SKIP]
            runs.append(_Run(narrow, actions, index, at))
        return runs

    def _edges(self, source: Location, label: int) -> Sequence[Edge]:
        edges = [self.flow.edges[label]]
        while edges[-1].source != source:
            edges.append(self.flow.entering[edges[-1].source][0])
        return edges[::-1]

    def _arguments(self, site: Location) -> list[tuple[str, Evaluator]]:
        return [(v.name, evaluator(e)) for v, e in self.flow.sites[site].arguments.items()]

    def _values(self, state: Valuation) -> Values:
        return dict(zip(self.order(state[0]), state[1]))  # noqa: B905 (checking costs a tenth)

    def _state(self, values: Values, tracked: frozenset[str]) -> Valuation:
        return tracked, tuple(map(values.get, self.order(tracked)))

    def transfer(
        self, source: Location, state: Valuation, precision: Precision
    ) -> list[tuple[int, Location, Valuation]]:
        return self._successors(source, self._values(state), precision)

    def _successors(
        self, source: Location, start: Values, precision: Precision
    ) -> list[tuple[int, Location, Valuation]]:
        successors, pending = [], [(source, start)]
        for location, before in pending:
            for narrow, actions, label, target in self.runs(location):
                for values in (
                    _read(narrow, before, precision[source]) if narrow else (before.copy(),)
                ):
                    if not perform(actions, values):
                        continue
                    if target in self.cuts:
                        successors.append((label, target, self._state(values, precision[target])))
                    else:
                        pending.append((target, values))
        return successors

    def merge(self, state: Valuation, reached: Mapping[Valuation, int]) -> Valuation:
        if len(reached) < (CROWD if APART in state[0] else FEW):
            return state
        newest = self._values(next(reversed(reached.keys())))  # type: ignore[call-overload]
        return self._state(dict(newest.items() & self._values(state).items()), state[0])

    def stop(self, state: Valuation, reached: Mapping[Valuation, int]) -> int | None:
        return reached.get(state)

    def reduce(self, site: Location, state: Valuation, precision: Precision) -> Valuation | None:
        values = self._values(state)
        try:
            inner = {name: value(values) for name, value in self.arguments(site)}
        except UndefinedError:
            return None
        return self._state(inner, precision[self.flow.sites[site].block.entry])

    def expand(
        self,
        site: Location,
        state: Valuation,
        exit: Location,
        result: Valuation,
        precision: Precision,
    ) -> list[tuple[int, Location, Valuation]]:
        landing, results = self.flow.sites[site].returns[exit]
        values, inner = self._values(state), self._values(result)
        for variable, returned in results.items():
            values[variable.name] = inner.get(returned.name)
        return self._successors(landing, values, precision)

    def refine(self, path: Sequence[Trace]) -> Counterexample | Iterable[Increment]:
        if reasons := self.slicer.explain(path):
            # If they are all tracked already, a join has lost their values.
            return chain(map(self._track, reasons), [dict.fromkeys(self.cuts, frozenset([APART]))])
        execution = Execution(self.flow, self.theory, self.deadline)
        run = execution.find_run(
            path, lambda move, store: execution.follow(self.edges(move.source, move.label), store)
        )
        if run is not None:
            return run
        if all(input.type.bits > NARROW for input in execution.inputs):
            return []
        live = self.flow.live
        return [{cut: {SPLIT, APART, *(v.name for v in live[cut])} for cut in self.cuts}]

    def _track(self, variables: frozenset[Variable]) -> Increment:
        """A variable that matters on one path is tracked wherever it is live."""
        scope = {*self.scopes[variable] for variable in variables}
        return {cut: {v.name for v in variables & self.flow.live[cut]} for cut in scope}

    def show(self, state: Valuation) -> str:
        known = [f"{name} == {x}" for name, x in self._values(state).items() if x is not None]
        return " && ".join(known) or "true"

    def show_step(self, source: Location, label: int) -> str:
        shown = (e for e in self.edges(source, label) if e.line and e.operation is not SKIP)
        return "\n".join(f"{edge.line}: {describe(edge.operation)}" for edge in shown)
