"""A sequential program as a transition system, which BMC, BDDs and invariants all work on."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import z3

from matchembeds.verifier.cfa import ERROR, Assign, Function, Havoc, Location, Program
from matchembeds.verifier.expressions import BOOL, Cast, Constant, Expression, Variable
from matchembeds.verifier.inlining import CUTOFF, inline
from matchembeds.verifier.liveness import live_variables
from matchembeds.verifier.simplify import tidy
from matchembeds.verifier.smt import BIT_VECTORS, Theory, name_of
from matchembeds.verifier.symbolic.blocks import Encoder, Input, Values, depth_first, select
from matchembeds.verifier.terms import FALSE, Term, all_of, any_of
from matchembeds.verifier.verdict import Deadline


def flatten(program: Program, depth: int = 1) -> Function:
    """`main` with every call inlined, and recursion cut off at that depth."""
    return tidy(inline(program.functions, "main", itertools.count(ERROR + 1), depth)[0])


def deepening(program: Program) -> Iterator[Function]:
    """Ever deeper inlinings, for as long as the caller finds that the cut-off can be reached."""
    depth = 1
    while True:
        yield flatten(program, depth)
        depth += 1 + depth // 3


class Relation(NamedTuple):
    """One step of the whole system, as a function of the state and the inputs."""

    state: Sequence[Term]
    """Symbols: a flag for each of the system's `locations`, and then the variables."""
    successor: Sequence[Term]
    inputs: Sequence[Input]


class System:
    """A step runs from one loop head to the next, or along one edge with `small_steps`."""

    def __init__(
        self, function: Function, theory: Theory, deadline: Deadline, small_steps: bool = False
    ) -> None:
        self.function, self.theory = function, theory
        order, heads = depth_first(function)
        sources = {edge.source for edge in function.edges} if small_steps else heads
        self.heads = [location for location in order[1:] if location in sources]
        self.locations = [function.entry, ERROR, CUTOFF, *self.heads]
        self.live = live_variables(function)
        self.widths = narrow_widths(function) if theory is BIT_VECTORS else {}
        variables = sorted(set().union(*(self.live[head] for head in self.heads)))
        self.symbols = {variable: self._symbol(variable) for variable in variables}
        self.values = {variable: self._widened(variable) for variable in variables}
        encoder = Encoder(function, theory, set(self.locations), self.live, deadline)
        self.blocks = {
            start: encoder.block(start, self.values, str(start))
            for start in (function.entry, *self.heads)
        }

    def _symbol(self, variable: Variable) -> Term:
        if variable in self.widths:
            return z3.BitVec(name_of(variable), self.widths[variable])
        return self.theory.symbol(name_of(variable), variable.type)

    def _widened(self, variable: Variable) -> Term:
        spare = variable.type.bits - self.widths.get(variable, variable.type.bits)
        return z3.ZeroExt(spare, self.symbols[variable]) if spare else self.symbols[variable]

    def stored(self, variable: Variable, value: Term) -> Term:
        """The value, in the sort of the variable's symbol."""
        return z3.Extract(self.widths[variable] - 1, 0, value) if variable in self.widths else value

    def in_range(self, variables: Iterable[Variable]) -> Term:
        return all_of(self.theory.in_range(self.values[v], v.type) for v in sorted(variables))

    @cached_property
    def flags(self) -> Mapping[Location, Term]:
        """At most one holds. None does once the run has ended."""
        return {location: z3.Bool(f"at {location}") for location in self.locations}

    @cached_property
    def relation(self) -> Relation:
        arrivals: defaultdict[Location, list[tuple[Term, Values]]] = defaultdict(list)
        inputs = []
        for start, block in self.blocks.items():
            here = self.flags[start]
            inputs += [each._replace(read=all_of([here, each.read])) for each in block.inputs]
            for target, (guard, values) in block.transitions.items():
                arrivals[target].append((all_of([here, guard]), values))
        successor = [any_of([FALSE, *(g for g, _ in arrivals[end])]) for end in self.locations]
        for variable, value in self.values.items():
            ends = (end for end in self.heads if variable in self.live[end])
            cases = [(guard, values[variable]) for end in ends for guard, values in arrivals[end]]
            successor.append(self.stored(variable, select(cases) if cases else value))
        return Relation([*self.flags.values(), *self.symbols.values()], successor, inputs)

    @property
    def initial(self) -> Term:
        return all_of(f if at == self.function.entry else z3.Not(f) for at, f in self.flags.items())

    def anywhere(self, invariants: Mapping[Location, Term]) -> Term:
        """The states from which an induction step starts: at one loop head, in its invariant."""
        flags = self.flags
        known = (z3.Implies(flags[head], invariant) for head, invariant in invariants.items())
        alone = z3.AtMost(*flags.values(), 1), z3.Not(flags[self.function.entry])
        return all_of([*alone, self.in_range(self.values), *known])


def narrow_widths(function: Function) -> dict[Variable, int]:
    """Bits enough for the variables that only ever hold copies of small constants."""
    largest: defaultdict[Variable, int] = defaultdict(int)

    def bound(value: Expression | None) -> int:
        match value:
            case Constant(number) if number >= 0:
                return number
            case Variable():
                return largest[value]
            case Cast(operand, type) if bound(operand) <= type.maximum:
                return bound(operand)
        return 1 if value and value.type == BOOL else 1 << 64

    writes = {
        (operation.target, operation.value if isinstance(operation, Assign) else None)
        for edge in function.edges
        if isinstance(operation := edge.operation, Assign | Havoc)
    }
    while grown := [(t, bound(value)) for t, value in writes if bound(value) > largest[t]]:
        for target, number in grown:
            largest[target] = max(largest[target], number)
    widths = {variable: max(1, number.bit_length()) for variable, number in largest.items()}
    return {variable: width for variable, width in widths.items() if width < variable.type.bits}
