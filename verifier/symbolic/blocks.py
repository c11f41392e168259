"""Large-block encoding: all paths between two cut points become one formula.

After Beyer et al., "Software Model Checking via Large-Block Encoding" (FMCAD 2009).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple

from matchembeds.verifier.cfa import Assign, Assume, Edge, Function, Havoc, Location, leaving_edges
from matchembeds.verifier.expressions import IntType, Variable
from matchembeds.verifier.smt import Theory
from matchembeds.verifier.terms import TRUE, Term, all_of, any_of, choice
from matchembeds.verifier.verdict import Deadline

Values = Mapping[Variable, Term]


class Input(NamedTuple):
    symbol: Term
    type: IntType
    read: Term
    """Whether the run passes this `Havoc`."""


class Transition(NamedTuple):
    guard: Term
    values: Values
    """Of the variables that are live at the target, and perhaps others."""


class Block(NamedTuple):
    inputs: Sequence[Input]
    """In an order that every path respects."""
    transitions: Mapping[Location, Transition]
    """By target. Their guards exclude each other."""


def depth_first(function: Function) -> tuple[list[Location], set[Location]]:
    """The locations in reverse post-order, and the loop heads, which cut every cycle."""
    leaving = leaving_edges(function.edges)
    finished: dict[Location, None] = {}
    stack, heads = {function.entry: iter(leaving[function.entry])}, set()
    while stack:
        location = next(reversed(stack))
        edge = next(stack[location], None)
        if edge is None:
            del stack[location]
            finished[location] = None
        elif edge.target in stack:
            heads.add(edge.target)
        elif edge.target not in finished:
            stack[edge.target] = iter(leaving[edge.target])
    return list(reversed(finished)), heads


class Encoder:
    """Encodes the blocks of one function. A `Call` edge must start at a cut, and is left out."""

    def __init__(
        self,
        function: Function,
        theory: Theory,
        cuts: Set[Location],
        live: Mapping[Location, Set[Variable]],
        deadline: Deadline,
    ) -> None:
        self._theory, self._cuts, self._live, self._deadline = theory, cuts, live, deadline
        self._leaving = leaving_edges(function.edges)
        self._rank = {location: rank for rank, location in enumerate(depth_first(function)[0])}

    def block(self, start: Location, values: Values, tag: str = "") -> Block:
        """Blocks that are to meet in one formula need different tags, which name their inputs."""
        inputs: list[Input] = []
        inner: defaultdict[Location, list[Transition]] = defaultdict(list)
        ends: defaultdict[Location, list[Transition]] = defaultdict(list)
        inner[start].append(Transition(TRUE, values))
        while inner:
            self._deadline.check()
            location = min(inner, key=self._rank.__getitem__)
            before = _merge(inner.pop(location), self._live[location])
            for edge in self._leaving[location]:
                after = self._follow(edge, before, inputs, tag)
                (ends if edge.target in self._cuts else inner)[edge.target].append(after)
        return Block(inputs, {end: _merge(paths, self._live[end]) for end, paths in ends.items()})

    def _follow(self, edge: Edge, before: Transition, inputs: list[Input], tag: str) -> Transition:
        guard, values = before
        match edge.operation:
            case Assume(condition):
                holds = self._theory.holds(condition, values.__getitem__)
                return Transition(all_of([guard, holds]), values)
            case Assign(target, value):
                term, defined = self._theory.translate(value, values.__getitem__)
            case Havoc(target):
                term = self._theory.symbol(f"input {tag}#{len(inputs)}", target.type)
                defined = self._theory.in_range(term, target.type)
                inputs.append(Input(term, target.type, guard))
            case _:
                raise AssertionError(f"{edge} inside a block")
        return Transition(all_of([guard, defined]), {**values, target: term})


def _merge(paths: Sequence[Transition], live: Iterable[Variable]) -> Transition:
    if len(paths) == 1:
        return paths[0]
    values = {v: select([(path.guard, path.values[v]) for path in paths]) for v in sorted(live)}
    return Transition(any_of(path.guard for path in paths), values)


def select(cases: Sequence[tuple[Term, Term]]) -> Term:
    """The value of the case whose guard holds. At most one does; if none, any value will do."""
    guards = defaultdict(list)
    for guard, term in cases:
        guards[id(term)].append((guard, term))
    *others, commonest = sorted(guards.values(), key=len)
    result = commonest[0][1]
    for group in others:
        result = choice(any_of(guard for guard, _ in group), group[0][1], result)
    return result
