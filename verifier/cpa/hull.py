"""The strongest conjunction of equalities, bounds and congruences that some points satisfy.

These are the abstract domains of Karr, Miné and Granger. A bound jumps from threshold to threshold,
so a hull can grow only finitely often.
"""

import functools
import itertools
import math
import operator
from bisect import bisect_left
from collections.abc import Sequence

from matchembeds.verifier.terms import Term, all_of, arithmetic, comparison, integer

FEW_FOR_PAIRS = 12
FEW_FOR_PRODUCTS = 5
LARGEST_COEFFICIENT = 1 << 20
"""An equality with a larger one is a coincidence among few examples, and slows the solver."""
Form = tuple[tuple[int, tuple[int, ...]], ...]
"""A polynomial: coefficients, each with the axes that it multiplies."""


class Hull:
    """The strongest guess that includes the points so far."""

    def __init__(self, axes: Sequence[Term], thresholds: Sequence[int], quadratic: bool) -> None:
        self._axes, self._thresholds, dimension = axes, thresholds, len(axes)
        indices = range(dimension)
        self._monomials: list[tuple[int, ...]] = [(), *((index,) for index in indices)]
        if quadratic and dimension <= FEW_FOR_PRODUCTS:
            self._monomials += itertools.combinations_with_replacement(indices, 2)
        self._equalities = [[int(a == b) for a in self._monomials] for b in self._monomials]
        forms: list[Form] = [((sign, (index,)),) for index in indices for sign in (1, -1)]
        if dimension <= FEW_FOR_PAIRS:
            pairs = itertools.product(itertools.combinations(indices, 2), (1, -1), (1, -1))
            forms += (((first, (a,)), (second, (b,))) for (a, b), first, second in pairs)
        self._bounds = dict.fromkeys(forms, thresholds[0])
        self._fact = functools.cache(functools.partial(_fact, axes))
        self._first: Sequence[int] = ()
        self._moduli = [0 for _ in indices]

    def add(self, point: Sequence[int]) -> None:
        self._first = self._first or point
        differences = map(operator.sub, point, self._first, strict=True)
        self._moduli = list(map(math.gcd, self._moduli, differences, strict=True))
        products = [math.prod(point[index] for index in each) for each in self._monomials]
        self._equalities = _orthogonal(self._equalities, products)
        for form, bound in list(self._bounds.items()):
            value = sum(sign * point[index] for sign, (index,) in form)
            if value > self._thresholds[-1]:
                del self._bounds[form]
            elif value > bound:
                self._bounds[form] = self._thresholds[bisect_left(self._thresholds, value)]

    def formula(self) -> Term:
        facts = []
        for constant, *factors in self._equalities:
            if max(map(abs, factors)) <= LARGEST_COEFFICIENT:
                form = tuple(p for p in zip(factors, self._monomials[1:], strict=True) if p[0])
                facts.append(self._fact(form, "==", -constant))
        for form, bound in self._bounds.items():
            if all(self._moduli[index] for _, (index,) in form):  # or an equality says more
                facts.append(self._fact(form, "<=", bound))
        for axis, modulus, first in zip(self._axes, self._moduli, self._first, strict=True):
            if modulus > 1:
                facts.append(axis % modulus == first % modulus)
        return all_of(facts)


def _fact(axes: Sequence[Term], form: Form, symbol: str, constant: int) -> Term:
    products = [
        arithmetic("*", [*([] if factor == 1 else [integer(factor)]), *(axes[i] for i in monomial)])
        for factor, monomial in form
    ]
    return comparison(symbol, arithmetic("+", products), integer(constant))


def _orthogonal(basis: list[list[int]], vector: Sequence[int]) -> list[list[int]]:
    """A basis of the part of the space that is orthogonal to the vector."""
    products = [sum(map(operator.mul, row, vector, strict=True)) for row in basis]
    pivot = next((index for index, product in enumerate(products) if product), None)
    if pivot is None:
        return basis
    rows = []
    for index, (row, product) in enumerate(zip(basis, products, strict=True)):
        if index != pivot:
            mixed = [
                products[pivot] * a - product * b for a, b in zip(row, basis[pivot], strict=True)
            ]
            divisor = math.gcd(*mixed)
            rows.append([coefficient // divisor for coefficient in mixed])
    return rows
