"""The one translation of expressions to z3, into either of two theories.

Both are exact. `BIT_VECTORS` decides everything, while `INTEGERS` is far better at invariants and
interpolants as long as the program `is_linear`. A `BOOL` is a z3 Boolean in both.

    theory = theory_for(program)
    x = theory.symbol("x@0", INT)                  # and assert theory.in_range(x, INT)
    term, defined = theory.translate(expression, {variable: x}.__getitem__)

An edge can be taken only where `defined` holds, and `term` means nothing elsewhere.
"""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import z3

from matchembeds.verifier.cfa import Program, evaluated
from matchembeds.verifier.expressions import (
    BOOL,
    COMPARISONS,
    Binary,
    Cast,
    Conditional,
    Constant,
    Expression,
    IntType,
    Not,
    Variable,
    subexpressions,
)
from matchembeds.verifier.terms import (
    FALSE,
    TRUE,
    Term,
    all_of,
    any_of,
    arithmetic,
    choice,
    comparison,
    integer,
    negation,
)
from matchembeds.verifier.verdict import Deadline, UnsupportedError

Lookup = Callable[[Variable], Term]

_RING = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


def name_of(variable: Variable) -> str:
    """Always with a scope, since a global may be called `and` or `true`."""
    return f"::{variable.name}" if variable.is_global else variable.name


def satisfiable(solver: Any, deadline: Deadline, *assumptions: Term) -> bool:
    """Ask a z3 solver. Its `unknown` raises, so that it can never read as no."""
    deadline.check()
    solver.set("timeout", milliseconds(deadline))
    try:
        answer = solver.check(*assumptions)
    except z3.Z3Exception as error:
        deadline.check()
        raise UnsupportedError(f"z3 gave up: {error}") from None
    finally:
        solver.set("timeout", 2**32 - 1)  # or a later `push` could be cancelled
    if answer == z3.unknown:
        if deadline.remaining < 0.01 or solver.reason_unknown() in ("timeout", "canceled"):
            raise TimeoutError
        raise UnsupportedError(f"z3 gave up: {solver.reason_unknown()}")
    return bool(answer == z3.sat)


def milliseconds(deadline: Deadline) -> int:
    return int(min(deadline.remaining * 1000 + 1, 2**32 - 1))


class Theory(ABC):
    def symbol(self, name: str, type: IntType) -> Term:
        return z3.Const(name, self.sort(type))

    def constant(self, value: int, type: IntType) -> Term:
        return (TRUE if value else FALSE) if type == BOOL else self._numeral(value, type)

    def decode(self, model: Any, term: Term, type: IntType) -> int:
        value = model.eval(term, model_completion=True)
        return int(z3.is_true(value)) if type == BOOL else type.wrap(value.as_long())

    def translate(self, expression: Expression, lookup: Lookup) -> tuple[Term, Term]:
        """The value of the expression, and the condition under which it is defined."""
        match expression:
            case Variable():
                return lookup(expression), TRUE
            case Constant(value, type):
                return self.constant(value, type), TRUE
            case Not(operand):
                term, defined = self.translate(operand, lookup)
                return negation(term), defined
            case Cast(operand, type):
                term, defined = self.translate(operand, lookup)
                return self._cast(term, operand.type, type), defined
            case Conditional(condition, then, otherwise):
                test, defined = self.translate(condition, lookup)
                first, first_defined = self.translate(then, lookup)
                second, second_defined = self.translate(otherwise, lookup)
                branches = _when(test, first_defined), _when(negation(test), second_defined)
                return choice(test, first, second), all_of([defined, *branches])
            case Binary():
                return self._binary(expression, lookup)

    def holds(self, condition: Expression, lookup: Lookup) -> Term:
        """The condition is defined and true, so its `Assume` edge can be taken."""
        term, defined = self.translate(condition, lookup)
        return all_of([defined, term])

    def _binary(self, expression: Binary, lookup: Lookup) -> tuple[Term, Term]:
        symbol = expression.operator
        left, left_defined = self.translate(expression.left, lookup)
        right, right_defined = self.translate(expression.right, lookup)
        if symbol == "&&":
            return all_of([left, right]), all_of([left_defined, _when(left, right_defined)])
        if symbol == "||":
            return any_of([left, right]), all_of(
                [left_defined, _when(negation(left), right_defined)]
            )
        if symbol in COMPARISONS:
            term, defined = self._compare(symbol, left, right, expression.left.type), TRUE
        else:
            term, fits = self._arithmetic(expression, left, right)
            defined = all_of([self._in_domain(expression, left, right), fits])
        return term, all_of([left_defined, right_defined, defined])

    def _in_domain(self, expression: Binary, left: Term, right: Term) -> Term:
        symbol, _, operand, type = expression
        known = operand.value if isinstance(operand, Constant) else None
        if symbol in ("/", "%") and known in (None, 0, -1):
            fits = any_of([left != type.minimum, right != -1]) if type.signed else TRUE
            return all_of([right != 0, fits])
        if symbol in ("<<", ">>") and known not in range(type.bits):
            return all_of([right >= 0, right < type.bits])
        return TRUE

    def _cast(self, term: Term, source: IntType, target: IntType) -> Term:
        if source == BOOL:
            return choice(term, self.constant(1, target), self.constant(0, target))
        return term % 2 == 1 if target == BOOL else self._resize(term, source, target)

    @abstractmethod
    def sort(self, type: IntType) -> Any: ...

    @abstractmethod
    def in_range(self, term: Term, type: IntType) -> Term:
        """What to assert of a fresh symbol, so that it stands for a value of the type."""

    @abstractmethod
    def _numeral(self, value: int, type: IntType) -> Term: ...

    @abstractmethod
    def _compare(self, symbol: str, left: Term, right: Term, type: IntType) -> Term: ...

    @abstractmethod
    def _resize(self, term: Term, source: IntType, target: IntType) -> Term: ...

    @abstractmethod
    def _arithmetic(self, expression: Binary, left: Term, right: Term) -> tuple[Term, Term]:
        """The result, and that it does not overflow."""


def _when(condition: Term, consequence: Term) -> Term:
    return TRUE if consequence is TRUE else z3.Implies(condition, consequence)


class BitVectors(Theory):
    def sort(self, type: IntType) -> Any:
        return z3.BoolSort() if type == BOOL else z3.BitVecSort(type.bits)

    def in_range(self, term: Term, type: IntType) -> Term:
        return TRUE

    def _numeral(self, value: int, type: IntType) -> Term:
        return z3.BitVecVal(value, type.bits)

    def _resize(self, term: Term, source: IntType, target: IntType) -> Term:
        if target.bits <= source.bits:
            return term if target.bits == source.bits else z3.Extract(target.bits - 1, 0, term)
        return (z3.SignExt if source.signed else z3.ZeroExt)(target.bits - source.bits, term)

    def _compare(self, symbol: str, left: Term, right: Term, type: IntType) -> Term:
        unsigned = {} if type.signed else {"<": z3.ULT, "<=": z3.ULE, ">": z3.UGT, ">=": z3.UGE}
        return unsigned.get(symbol, COMPARISONS[symbol])(left, right)

    def _arithmetic(self, expression: Binary, left: Term, right: Term) -> tuple[Term, Term]:
        symbol, _, operand, type = expression
        if symbol in _RING:
            result = _RING[symbol](left, right)
            return result, self._fits(expression, left, right, result) if type.signed else TRUE
        if symbol in _BITWISE:
            return _BITWISE[symbol](left, right), TRUE
        if symbol == "/":
            return left / right if type.signed else z3.UDiv(left, right), TRUE
        if symbol == "%":
            return (z3.SRem if type.signed else z3.URem)(left, right), TRUE
        distance = self._resize(right, operand.type, type)
        if symbol == "<<":
            return left << distance, TRUE
        return left >> distance if type.signed else z3.LShR(left, distance), TRUE

    def _fits(self, expression: Binary, left: Term, right: Term, result: Term) -> Term:
        if expression.operator == "+":
            return (left ^ result) & (right ^ result) >= 0
        if expression.operator == "-":
            return (left ^ right) & (left ^ result) >= 0
        type = expression.type
        for factor, other in ((expression.left, right), (expression.right, left)):
            if isinstance(factor, Constant) and factor.value > 0:  # no need for a wider multiplier
                lowest, highest = -(-type.minimum // factor.value), type.maximum // factor.value
                return all_of([other >= lowest, other <= highest])
        bits = type.bits
        return z3.SignExt(bits, left) * z3.SignExt(bits, right) == z3.SignExt(bits, result)


class Integers(Theory):
    def sort(self, type: IntType) -> Any:
        return z3.BoolSort() if type == BOOL else z3.IntSort()

    def in_range(self, term: Term, type: IntType) -> Term:
        if type == BOOL:
            return TRUE
        lowest, highest = integer(type.minimum), integer(type.maximum)
        return all_of([comparison(">=", term, lowest), comparison("<=", term, highest)])

    def _numeral(self, value: int, type: IntType) -> Term:
        return integer(value)

    def _compare(self, symbol: str, left: Term, right: Term, type: IntType) -> Term:
        return comparison(symbol, left, right)

    def _resize(self, term: Term, source: IntType, target: IntType) -> Term:
        if target.includes(source):
            return term
        if source.bits > target.bits:
            return _wrap(term, target)
        size = 1 << target.bits
        if source.signed:
            return choice(term < 0, term + size, term)
        return choice(term > target.maximum, term - size, term)

    def _arithmetic(self, expression: Binary, left: Term, right: Term) -> tuple[Term, Term]:
        symbol, _, operand, type = expression
        size = 1 << type.bits
        if symbol in _RING:
            exact = arithmetic(symbol, [left, right])
            if type.signed:
                return exact, self.in_range(exact, type)
            if symbol == "+":  # a case split is much easier on the solver than a modulus
                return choice(exact < size, exact, exact - size), TRUE
            return choice(exact >= 0, exact, exact + size) if symbol == "-" else exact % size, TRUE
        if symbol in ("/", "%"):  # z3 keeps the remainder positive, where C rounds towards zero
            divide = operator.truediv if symbol == "/" else operator.mod
            if type.signed:
                return choice(left >= 0, divide(left, right), -divide(-left, right)), TRUE
            return divide(left, right), TRUE
        if isinstance(operand, Constant) and _is_linear(expression):
            if symbol in _BITWISE:
                common = _mask(left, operand.value)
                shared = {"|": 1, "^": 2}.get(symbol)
                return left + right - shared * common if shared else common, TRUE
            factor = 1 << operand.value
            return left / factor if symbol == ">>" else _wrap(left * factor, type), TRUE
        vectors = z3.Int2BV(left, type.bits), z3.Int2BV(right, operand.type.bits)
        return z3.BV2Int(BIT_VECTORS._arithmetic(expression, *vectors)[0], type.signed), TRUE


def _mask(term: Term, mask: int) -> Term:
    """`term & mask`, as a sum over the runs of ones in the mask."""
    if mask < 0:
        return term - _mask(term, ~mask)
    runs = [run.span() for run in re.finditer("1+", f"{mask:b}"[::-1])]
    fields = [
        term % (1 << end) - term % (1 << low) if low else term % (1 << end) for low, end in runs
    ]
    return z3.Sum(fields) if fields else z3.IntVal(0)


def _wrap(term: Term, type: IntType) -> Term:
    size = 1 << type.bits
    return (term - type.minimum) % size + type.minimum if type.signed else term % size


BIT_VECTORS = BitVectors()
INTEGERS = Integers()


def _is_linear(part: Binary) -> bool:
    known = part.right.value if isinstance(part.right, Constant) else None
    match part.operator:
        case "*":
            return known is not None or isinstance(part.left, Constant)
        case "/" | "%" | "&" | "|" | "^":
            return known is not None
        case "<<" | ">>":
            return known in range(part.type.bits)
    return True


def is_linear(expression: Expression) -> bool:
    """Whether `INTEGERS` translates it to linear arithmetic."""
    return all(_is_linear(part) for part in subexpressions(expression) if isinstance(part, Binary))


def theory_for(program: Program) -> Theory:
    """Integers where they suffice, and otherwise bit-vectors."""
    linear = all(is_linear(e) for edge in program.edges for e in evaluated(edge.operation))
    return INTEGERS if linear else BIT_VECTORS
