"""Linear expressions over the variables of several threads. As a constraint, one means `<= 0`."""

import math
from collections.abc import Iterable, Mapping

type Symbol = tuple[str, int]
"""A variable's name and its owner: a thread, or one of the constants below."""
type Linear = Mapping[Symbol, int]
type Terms = tuple[tuple[Symbol, int], ...]
type Ranges = Mapping[str, tuple[float, float]]

INPUT, GLOBAL = -2, -1  # an input is chosen during a step, and is gone after it
ACTOR, PARTNER = 0, 1  # the thread that takes a step, and the one that it starts or joins
ONE: Symbol = ("", GLOBAL)


def combine(*parts: tuple[int, Linear]) -> Linear:
    """The sum of the expressions, each times its factor."""
    total: dict[Symbol, int] = {}
    for factor, linear in parts:
        for symbol, coefficient in linear.items():
            total[symbol] = total.get(symbol, 0) + factor * coefficient
    return {symbol: coefficient for symbol, coefficient in total.items() if coefficient}


def substitute(linear: Linear, values: Mapping[Symbol, Linear]) -> Linear:
    if values.keys().isdisjoint(linear):
        return linear
    return combine(
        *((factor, values.get(symbol, {symbol: 1})) for symbol, factor in linear.items())
    )


def split(linear: Linear) -> tuple[Terms, int, int]:
    """Coprime terms, a positive divisor and a constant: `linear = divisor * terms + constant`."""
    terms = sorted(term for term in linear.items() if term[0] != ONE)
    divisor = math.gcd(*(coefficient for _, coefficient in terms)) or 1
    coprime = tuple((symbol, coefficient // divisor) for symbol, coefficient in terms)
    return coprime, divisor, linear.get(ONE, 0)


def negated(terms: Terms) -> Terms:
    return tuple((symbol, -coefficient) for symbol, coefficient in terms)


def extent(terms: Iterable[tuple[Symbol, int]], ranges: Ranges) -> tuple[float, float]:
    """The least and the greatest value of a sum, given the ranges of its variables."""
    least: float = 0
    greatest: float = 0
    for (name, _), coefficient in terms:
        low, high = ranges.get(name, (-math.inf, math.inf)) if name else (1, 1)
        least += coefficient * (low if coefficient > 0 else high)
        greatest += coefficient * (high if coefficient > 0 else low)
    return least, greatest


def simplify(constraints: Iterable[Linear], ranges: Ranges) -> tuple[Linear, ...] | None:
    """The constraints that say something, rounded to integers, or None on a plain contradiction."""
    bounds: dict[Terms, int] = {}
    for constraint in constraints:
        terms, divisor, constant = split(constraint)
        bound = -constant // divisor
        least, greatest = extent(terms, ranges)
        if bound < least or bound + bounds.get(negated(terms), math.inf) < 0:
            return None
        if bound < bounds.get(terms, greatest):
            bounds[terms] = bound
    return tuple(combine((1, dict(terms)), (-bound, {ONE: 1})) for terms, bound in bounds.items())


def narrow(ranges: Ranges, constraints: Iterable[Linear]) -> Ranges:
    """The ranges under those of the simplified constraints that mention a single global."""
    narrowed = dict(ranges)
    for constraint in constraints:
        match split(constraint):
            case [((name, owner), sign)], 1, constant if owner == GLOBAL:
                low, high = narrowed.get(name, (-math.inf, math.inf))
                narrowed[name] = (
                    (low, min(high, -constant)) if sign > 0 else (max(low, constant), high)
                )
    return narrowed
