"""Both theories against concrete evaluation, on the values at the edges of each type."""

import itertools

import pytest
import z3

from matchembeds.verifier.expressions import (
    BOOL,
    COMPARISONS,
    INT,
    UNSIGNED,
    Binary,
    Cast,
    Constant,
    IntType,
    UndefinedError,
    Variable,
    binary,
    evaluate,
)
from matchembeds.verifier.smt import BIT_VECTORS, INTEGERS

THEORIES = pytest.mark.parametrize("theory", [BIT_VECTORS, INTEGERS], ids=["bits", "integers"])


def edge_values(type):
    return sorted({type.wrap(v) for v in (type.minimum, -6, -1, 0, 1, 5, 32, type.maximum)})


def assert_same(theory, expression, values):
    term, defined = theory.translate(expression, lambda v: theory.constant(values[v], v.type))
    try:
        expected = theory.constant(evaluate(expression, values), expression.type)
    except UndefinedError:
        assert z3.is_false(z3.simplify(defined)), (expression, values)
    else:
        assert z3.is_true(z3.simplify(z3.And(defined, term == expected))), (expression, values)


@THEORIES
@pytest.mark.parametrize("symbol", [*"+-*/%&|^", "<<", ">>", *COMPARISONS])
def test_operators(theory, symbol):
    for type in (INT, UNSIGNED):
        x, y = Variable("x", type), Variable("y", type)
        for left, right in itertools.product(edge_values(type), repeat=2):
            for operand in (y, Constant(right, type))[: 1 if symbol in COMPARISONS else 2]:
                assert_same(theory, binary(symbol, x, operand), {x: left, y: right})


@THEORIES
def test_casts(theory):
    types = [IntType(bits, signed) for bits in (8, 32, 64) for signed in (True, False)]
    for source, target in itertools.permutations([BOOL, *types], 2):
        x = Variable("x", source)
        for value in edge_values(source):
            assert_same(theory, Cast(x, target), {x: value})


@THEORIES
@pytest.mark.parametrize("symbol", ["&&", "||"])
def test_short_circuits_guard_undefined_behaviour(theory, symbol):
    x, b = Variable("x", INT), Variable("b", BOOL)
    risky = binary("==", binary("/", x, x), x)
    for value, flag in itertools.product((0, 1), repeat=2):
        assert_same(theory, Binary(symbol, b, risky, BOOL), {x: value, b: flag})
