"""What an edge does, as a choice among guarded linear assignments.

The cases are read off the front end's translation to z3's integers, so C has one meaning only. What
is not linear becomes an arbitrary input: that allows more runs, and so keeps `safe` sound.
"""

import functools
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import z3

from matchembeds.verifier import expressions
from matchembeds.verifier.cfa import (
    Assign,
    Assume,
    Edge,
    Havoc,
    Join,
    Program,
    Spawn,
    reads,
    written,
)
from matchembeds.verifier.expressions import BOOL, Constant, Expression, Variable
from matchembeds.verifier.proofspace.linear import (
    ACTOR,
    GLOBAL,
    INPUT,
    ONE,
    PARTNER,
    Linear,
    Ranges,
    Symbol,
    combine,
    extent,
    simplify,
    substitute,
)
from matchembeds.verifier.smt import INTEGERS
from matchembeds.verifier.terms import TRUE, Term
from matchembeds.verifier.verdict import UnsupportedError

MAX_CASES = 2000
STARTED: Symbol = ("#threads", GLOBAL)  # how many have been started
NUMBER = "#number"  # each thread's own

type Guards = tuple[Linear, ...]
type Case = tuple[Guards, Linear]


class Effect(NamedTuple):
    """All its expressions speak of the state before."""

    guards: Guards
    updates: Mapping[Symbol, Linear]
    limits: Guards = ()
    """Guards that only keep values within their types. Proofs are better without them."""

    def then(self, other: Effect, ranges: Ranges) -> Effect | None:
        """This effect followed by another, or None when they plainly exclude each other."""
        guards, limits = (
            simplify([*first, *(substitute(guard, self.updates) for guard in second)], ranges)
            for first, second in ((self.guards, other.guards), (self.limits, other.limits))
        )
        if guards is None or limits is None:
            return None
        updates = {key: substitute(value, self.updates) for key, value in other.updates.items()}
        return Effect(guards, {**self.updates, **updates}, limits)


class Effects:
    """The cases of every edge of a program, and the range that each variable stays within."""

    def __init__(self, program: Program) -> None:
        self._variables = {v.name: v for e in program.edges if (v := written(e.operation))}
        self._types = {n: (v.type.minimum, v.type.maximum) for n, v in self._variables.items()}
        self._inputs = itertools.count()
        self._constants: dict[Variable, Expression] = {}
        self.partial: set[Edge] = set()
        """The edges whose expression may be undefined."""
        self.cases = {edge: self._translate(edge) for edge in program.edges}
        self.ranges = self._infer_ranges()
        # A variable with a single value, such as a parameter, can make `x % n` linear.
        self._constants = {
            variable: Constant(int(low), variable.type)
            for name, (low, high) in self.ranges.items()
            if low == high and (variable := self._variables.get(name))
        }
        for edge in program.edges:
            if not self._constants.keys().isdisjoint(reads(edge.operation)):
                self.cases[edge] = self._translate(edge)

    def _infer_ranges(self) -> Ranges:
        """Intervals that hold at all times. A bound that keeps moving jumps to its type's."""
        ranges: dict[str, tuple[float, float]] = {STARTED[0]: (0, math.inf), NUMBER: (0, math.inf)}
        updates = [
            (name, value)
            for effect in itertools.chain(*self.cases.values())
            for (name, _), value in effect.updates.items()
            if name in self._types
        ]
        for sweep in itertools.count():
            before = dict(ranges)
            for name, value in updates:
                if any(used in self._types and used not in ranges for used, _ in value):
                    continue
                low, high = extent(value.items(), ranges)
                least, greatest = self._types[name]
                old_low, old_high = ranges.get(name, (low, high))
                low = old_low if low >= old_low else low if sweep < 3 else least
                high = old_high if high <= old_high else high if sweep < 3 else greatest
                ranges[name] = (min(max(low, least), greatest), max(min(high, greatest), least))
            if ranges == before:
                break
        return ranges

    def _translate(self, edge: Edge) -> Sequence[Effect]:
        match edge.operation:
            case Assume(condition):
                term, limits = self._evaluate(condition, edge)
                return [Effect(guards, {}, limits) for guards in self._when(term, True)]
            case Assign(target, value):
                term, limits = self._evaluate(value, edge)
                return [Effect(g, {_symbol(target): v}, limits) for g, v in self._values(term)]
            case Havoc(target):
                chosen = self._input()
                limits = _between(chosen, target.type.minimum, target.type.maximum)
                return [Effect((), {_symbol(target): chosen}, limits)]
            case Spawn(_, target):
                numbered = [STARTED, (NUMBER, PARTNER), *([_symbol(target)] if target else [])]
                return [Effect((), dict.fromkeys(numbered, combine((1, {STARTED: 1, ONE: 1}))))]
            case Join(thread):
                term, limits = self._evaluate(thread, edge)
                return [
                    Effect(g + _between(combine((1, v), (-1, {(NUMBER, PARTNER): 1})), 0, 0), {})
                    for g, v in self._values(term)
                ]
        raise UnsupportedError(f"line {edge.line}: proof-space does not handle recursion")

    def _evaluate(self, expression: Expression, edge: Edge) -> tuple[Term, Guards]:
        """The z3 term, and the linear part of the condition under which it is defined."""

        def lookup(variable: Variable) -> Term:
            self._variables.setdefault(variable.name, variable)
            return z3.Int(variable.name) > 0 if variable.type == BOOL else z3.Int(variable.name)

        expression = expressions.substitute(expression, lambda v: self._constants.get(v, v))
        term, defined = INTEGERS.translate(expression, lookup)
        limits: list[Linear] = []
        pending = [] if defined is TRUE else [defined]
        while pending:
            self.partial.add(edge)
            if z3.is_and(part := pending.pop()):
                pending += part.children()
            elif len(cases := self._when(part, True)) == 1:
                limits += cases[0]
        return term, tuple(limits)

    def _when(self, term: Term, truth: bool) -> list[Guards]:
        """The conjunctions of which one holds when the Boolean term has that truth value."""
        kind, parts = term.decl().kind(), term.children()
        if kind in (z3.Z3_OP_TRUE, z3.Z3_OP_FALSE):
            return [()] if truth == (kind == z3.Z3_OP_TRUE) else []
        if kind == z3.Z3_OP_NOT:
            return self._when(parts[0], not truth)
        if kind == z3.Z3_OP_IMPLIES:
            return self._when(z3.Or(z3.Not(parts[0]), parts[1]), truth)
        if kind in (z3.Z3_OP_AND, z3.Z3_OP_OR):
            choices = [self._when(part, truth) for part in parts]
            if truth != (kind == z3.Z3_OP_AND):
                return list(itertools.chain(*choices))
            return functools.reduce(
                lambda left, right: self._feasible(a + b for a in left for b in right), choices
            )
        if kind == z3.Z3_OP_ITE:
            return self._when(z3.If(parts[0], *(z3.If(p, 1, 0) for p in parts[1:])) > 0, truth)
        if kind not in _SIGNS:
            return [()]
        return self._feasible(
            guards + _between(difference, low, high)
            for guards, difference in self._sums(parts, [1, -1])
            for low, high in _SIGNS[kind][truth]
        )

    def _values(self, term: Term) -> list[Case]:
        """The values that a term can have, each with the guards under which it does."""
        if z3.is_bool(term):
            term = z3.If(term, 1, 0)
        kind, parts = term.decl().kind(), term.children()
        if z3.is_int_value(term):
            return [((), combine((term.as_long(), {ONE: 1})))]
        if kind == z3.Z3_OP_UNINTERPRETED:
            return [((), {_symbol(self._variables[term.decl().name()]): 1})]
        if kind in (z3.Z3_OP_ADD, z3.Z3_OP_SUB):
            return self._sums(parts, [1] + [1 if kind == z3.Z3_OP_ADD else -1] * (len(parts) - 1))
        if kind == z3.Z3_OP_UMINUS:
            return self._sums(parts, [-1])
        if kind == z3.Z3_OP_ITE:
            return [
                (guards, value)
                for truth, branch in ((True, parts[1]), (False, parts[2]))
                for inner, value in self._values(branch)
                for guards in self._feasible(outer + inner for outer in self._when(parts[0], truth))
            ]
        if kind == z3.Z3_OP_MUL:
            for factor, other in (parts, parts[::-1]):
                if z3.is_int_value(factor):
                    return self._sums([other], [factor.as_long()])
        if kind in _DIVISIONS and z3.is_int_value(parts[1]) and parts[1].as_long() > 0:
            return self._divide(parts[0], parts[1].as_long(), kind == z3.Z3_OP_MOD)
        return [((), self._input())]

    def _sums(self, terms: Sequence[Term], factors: Sequence[int]) -> list[Case]:
        sums: list[Case] = [((), {})]
        for term, factor in zip(terms, factors, strict=True):
            sums = [
                (guards, combine((1, total), (factor, value)))
                for own, value in self._values(term)
                for earlier, total in sums
                for guards in self._feasible([earlier + own])
            ]
            _check_size(sums)
        return sums

    def _divide(self, term: Term, divisor: int, remainder: bool) -> list[Case]:
        """Small dividends get a case of their own, which needs no reasoning about divisibility."""
        quotient, cases = self._input(), []
        for guards, value in self._values(term):
            rest = combine((1, value), (-divisor, quotient))
            for small in self._feasible([guards + _between(value, 0, divisor - 1)]):
                cases.append((small, value if remainder else {}))
            for side in (_between(value, None, -1), _between(value, divisor, None)):
                for large in self._feasible([guards + side + _between(rest, 0, divisor - 1)]):
                    cases.append((large, rest if remainder else quotient))
        return cases

    def _feasible(self, conjunctions: Iterable[Guards]) -> list[Guards]:
        kept: list[Guards] = []
        for conjunction in conjunctions:
            if (guards := simplify(conjunction, self._types)) is not None:
                kept.append(guards)
                _check_size(kept)
        return kept

    def _input(self) -> Linear:
        return {(f"#input{next(self._inputs)}", INPUT): 1}


_DIVISIONS = (z3.Z3_OP_IDIV, z3.Z3_OP_MOD)
type _Intervals = list[tuple[int | None, int | None]]
_SIGNS: dict[int, tuple[_Intervals, _Intervals]] = {  # of left - right, when false and when true
    z3.Z3_OP_LE: ([(1, None)], [(None, 0)]),
    z3.Z3_OP_LT: ([(0, None)], [(None, -1)]),
    z3.Z3_OP_GE: ([(None, -1)], [(0, None)]),
    z3.Z3_OP_GT: ([(None, 0)], [(1, None)]),
    z3.Z3_OP_EQ: ([(None, -1), (1, None)], [(0, 0)]),
    z3.Z3_OP_DISTINCT: ([(0, 0)], [(None, -1), (1, None)]),
}


def _symbol(variable: Variable) -> Symbol:
    return variable.name, GLOBAL if variable.is_global else ACTOR


def _between(value: Linear, low: int | None, high: int | None) -> Guards:
    sides = ((-1, low), (1, high))
    return tuple(combine((s, value), (-s * end, {ONE: 1})) for s, end in sides if end is not None)


def _check_size(cases: Sequence[object]) -> None:
    if len(cases) > MAX_CASES:
        raise UnsupportedError(f"an expression has more than {MAX_CASES} linear cases")
