"""Typed integer expressions without side effects, and what they evaluate to.

C's implicit conversions are all explicit here. A comparison has type `BOOL`, and so has every
condition. Expressions are tuples: immutable, picklable, and quick to hash.
"""

import functools
import operator
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple


class UndefinedError(ArithmeticError):
    """Signed overflow, division by zero or a shift out of range. Such a run does not count."""


class IntType(NamedTuple):
    bits: int
    signed: bool

    @property
    def minimum(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def maximum(self) -> int:
        return (1 << self.bits - self.signed) - 1

    def wrap(self, value: int) -> int:
        """The value of this type with the same low bits."""
        return ((value - self.minimum) & ((1 << self.bits) - 1)) + self.minimum

    def includes(self, other: IntType) -> bool:
        return self.minimum <= other.minimum and other.maximum <= self.maximum


BOOL = IntType(1, False)
INT = IntType(32, True)
UNSIGNED = IntType(32, False)


class Constant(NamedTuple):
    value: int
    """Within the range of the type."""
    type: IntType


class Variable(NamedTuple):
    name: str
    """Unique in the program: `x` for a global, `main::x` for a local."""
    type: IntType
    is_global: bool = False


class Cast(NamedTuple):
    """Wraps, and is always defined. C's conversion to `_Bool` is a `!=` instead."""

    operand: Expression
    type: IntType


class Not(NamedTuple):
    operand: Expression

    @property
    def type(self) -> IntType:
        return BOOL


class Binary(NamedTuple):
    """One of `+ - * / % & | ^ << >>`, `== != < <= > >=` or the short-circuit `&& ||`.

    Both operands have one type, except in a shift. `-x` is `0 - x`, and `~x` is `-1 - x`.
    """

    operator: str
    left: Expression
    right: Expression
    type: IntType


class Conditional(NamedTuple):
    condition: Expression
    then: Expression
    otherwise: Expression
    type: IntType


Expression = Constant | Variable | Cast | Not | Binary | Conditional
Evaluator = Callable[[Mapping[Variable, int]], int]

TRUE = Constant(1, BOOL)
FALSE = Constant(0, BOOL)

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_TOTAL = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}


def apply(symbol: str, left: int, right: int, type: IntType) -> int:
    """The result of a strict binary operator, or `UndefinedError`."""
    return int(_operation(symbol, type)(left, right))


@functools.cache
def _operation(symbol: str, type: IntType) -> Callable[[int, int], int]:
    if symbol in COMPARISONS:
        return COMPARISONS[symbol]
    lowest, highest, exact = type.minimum, type.maximum, _TOTAL.get(symbol, operator.add)

    def total(left: int, right: int) -> int:
        result: int = exact(left, right)
        if lowest <= result <= highest:
            return result
        if type.signed:
            raise UndefinedError("signed overflow")
        return result & highest

    def divide(left: int, right: int) -> int:
        if right == 0 or (right == -1 and left == lowest):
            raise UndefinedError("division by zero, or with overflow")
        quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
        return quotient if symbol == "/" else left - quotient * right

    def shift(left: int, right: int) -> int:
        """As in GCC, a signed left shift moves bits and cannot overflow."""
        if not 0 <= right < type.bits:
            raise UndefinedError("shift out of range")
        return left >> right if symbol == ">>" else type.wrap(left << right)

    return total if symbol in _TOTAL else divide if symbol in ("/", "%") else shift


def evaluate(expression: Expression, values: Mapping[Variable, int]) -> int:
    """The value, or `UndefinedError`. Only the variables that are really read need a value."""
    return int(evaluator(expression)(values))


@functools.lru_cache(maxsize=1 << 16)
def evaluator(expression: Expression) -> Evaluator:
    """`evaluate` as a closure, which is several times faster. A condition may give a `bool`."""
    parts = [evaluator(operand) for operand in operands(expression)]
    match expression, parts:
        case Constant(value), _:
            return lambda _: value
        case Cast(operand, type), [first]:
            return first if type.includes(operand.type) else lambda at: type.wrap(first(at))
        case Not(), [first]:
            return lambda at: not first(at)
        case Binary("&&"), [first, second]:
            return lambda at: first(at) and second(at)
        case Binary("||"), [first, second]:
            return lambda at: first(at) or second(at)
        case Binary(symbol, _, _, type), [first, second]:
            operation = _operation(symbol, type)
            return lambda at: operation(first(at), second(at))
        case Conditional(), [first, second, third]:
            return lambda at: second(at) if first(at) else third(at)
    read: Evaluator = operator.itemgetter(expression)
    return read


def operands(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Binary(_, left, right):
            return left, right
        case Cast(operand) | Not(operand):
            return (operand,)
        case Conditional(condition, then, otherwise):
            return condition, then, otherwise
    return ()


def subexpressions(expression: Expression) -> Iterator[Expression]:
    """The expression and all its parts, left to right."""
    pending = [expression]
    while pending:
        part = pending.pop()
        yield part
        pending.extend(reversed(operands(part)))


@functools.lru_cache(maxsize=1 << 16)
def variables(expression: Expression) -> frozenset[Variable]:
    return frozenset(part for part in subexpressions(expression) if isinstance(part, Variable))


def substitute(expression: Expression, replace: Callable[[Variable], Expression]) -> Expression:
    """Replace every variable, and fold what becomes constant."""
    match expression:
        case Variable():
            return replace(expression)
        case Binary(symbol, left, right):
            return binary(symbol, substitute(left, replace), substitute(right, replace))
        case Cast(operand, type):
            return cast(substitute(operand, replace), type)
        case Not(operand):
            return negate(substitute(operand, replace))
        case Conditional():
            return conditional(*(substitute(part, replace) for part in operands(expression)))
    return expression


# The constructors below fold constants. They never remove undefined behaviour.


def binary(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol in ("&&", "||"):
        neutral = TRUE if symbol == "&&" else FALSE
        if isinstance(left, Constant):
            return right if left == neutral else left
        return left if right == neutral else Binary(symbol, left, right, BOOL)
    type = BOOL if symbol in COMPARISONS else left.type
    if isinstance(left, Constant) and isinstance(right, Constant):
        try:
            return Constant(apply(symbol, left.value, right.value, type), type)
        except UndefinedError:
            pass
    return Binary(symbol, left, right, type)


def cast(operand: Expression, type: IntType) -> Expression:
    if operand.type == type:
        return operand
    if isinstance(operand, Constant):
        return Constant(type.wrap(operand.value), type)
    if isinstance(operand, Cast) and operand.type.includes(operand.operand.type):
        return cast(operand.operand, type)
    return Cast(operand, type)


def negate(condition: Expression) -> Expression:
    match condition:
        case Constant(value):
            return Constant(1 - value, BOOL)
        case Not(operand):
            return operand
        case Binary(symbol, left, right) if symbol in _OPPOSITES:
            return Binary(_OPPOSITES[symbol], left, right, BOOL)
    return Not(condition)


def conditional(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    if isinstance(condition, Constant):
        return then if condition.value else otherwise
    return Conditional(condition, then, otherwise, then.type)


def show(expression: Expression, nested: bool = False) -> str:
    """As C, without casts and without the scopes of variables."""
    match expression:
        case Constant(value):
            return str(value)
        case Variable(name):
            return name.rpartition("::")[2]
        case Cast(operand):
            return show(operand, nested)
        case Not(operand):
            return f"!{show(operand, True)}"
        case Binary(symbol, left, right):
            text = f"{show(left, True)} {symbol} {show(right, True)}"
        case Conditional():
            text = "{} ? {} : {}".format(*(show(part, True) for part in operands(expression)))
    return f"({text})" if nested else text
