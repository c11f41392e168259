"""The shapes of assertion that can be inferred from examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Protocol

from matchembeds.verifier import terms
from matchembeds.verifier.cfa import Assume, Location
from matchembeds.verifier.cpa.hull import Hull
from matchembeds.verifier.cpa.rules import Rules
from matchembeds.verifier.expressions import (
    BOOL,
    Expression,
    UndefinedError,
    evaluate,
    negate,
    variables,
)
from matchembeds.verifier.terms import Term, all_of, any_of

MOST_POINTS = 32
MOST_CONDITIONS = 4


class Guess(Protocol):
    """A set of values for the variables of a location, which can grow only finitely often."""

    def add(self, point: Sequence[int]) -> None: ...

    def formula(self) -> Term: ...


def hull(rules: Rules, location: Location, quadratic: bool = False) -> Hull:
    """For rules over the integers."""
    one, zero = terms.integer(1), terms.integer(0)
    pairs = zip(rules.variables[location], rules.vocabulary[location], strict=True)
    axes = [terms.choice(symbol, one, zero) if v.type == BOOL else symbol for v, symbol in pairs]
    return Hull(axes, rules.flow.program.thresholds, quadratic)


class Cases:
    """One hull for each outcome of a few of the program's own conditions."""

    def __init__(self, rules: Rules, location: Location, quadratic: bool) -> None:
        self._variables = rules.variables[location]
        self._conditions = _conditions_after(rules, location)
        self._tests = [rules.theory.holds(each, rules.symbol) for each in self._conditions]
        new_hull = partial(hull, rules, location, quadratic)
        self._hulls = defaultdict[tuple[bool, ...], Hull](new_hull)

    def add(self, point: Sequence[int]) -> None:
        values = dict(zip(self._variables, point, strict=True))

        def holds(condition: Expression) -> bool:
            try:
                return bool(evaluate(condition, values))
            except UndefinedError:
                return False

        self._hulls[tuple(map(holds, self._conditions))].add(point)

    def formula(self) -> Term:
        return any_of(
            all_of([*self._outcome(case), points.formula()]) for case, points in self._hulls.items()
        )

    def _outcome(self, case: Sequence[bool]) -> list[Term]:
        pairs = zip(self._tests, case, strict=True)
        return [test if holds else terms.negation(test) for test, holds in pairs]


def _conditions_after(rules: Rules, location: Location) -> list[Expression]:
    """The first few that speak of the location's variables."""
    edges, live, found = rules.flow.edges, rules.flow.live[location], list[Expression]()
    first = next(index for index, edge in enumerate(edges) if edge.source == location)
    for edge in (*edges[first:], *edges[:first]):
        match edge.operation:
            case Assume(test) if variables(test) and variables(test) <= live:
                if test not in found and negate(test) not in found:
                    found.append(test)
        if len(found) == MOST_CONDITIONS:
            break
    return found


class Points:
    """The points themselves. When there are too many, the most varied coordinate is dropped."""

    def __init__(self, rules: Rules, location: Location) -> None:
        self._points: dict[tuple[tuple[int, int], ...], None] = {}
        self._dropped: set[int] = set()
        symbols, known = rules.vocabulary[location], rules.variables[location]
        self._equal = cache(lambda i, x: symbols[i] == rules.theory.constant(x, known[i].type))

    def add(self, point: Sequence[int]) -> None:
        self._points[self._project(enumerate(point))] = None
        while len(self._points) > MOST_POINTS:
            columns = zip(*self._points, strict=True)
            (index, _), *_ = max(map(set, columns), key=len)
            self._dropped.add(index)
            self._points = dict.fromkeys(map(self._project, self._points))

    def _project(self, point: Iterable[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
        return tuple(pair for pair in point if pair[0] not in self._dropped)

    def formula(self) -> Term:
        return any_of(all_of(self._equal(*pair) for pair in point) for point in self._points)
