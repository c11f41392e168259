"""Edges compiled to closures over partly known values. None is an unknown value."""

from collections.abc import Callable, Iterable
from operator import methodcaller

from matchembeds.verifier.cfa import Assign, Assume, Havoc, Operation
from matchembeds.verifier.expressions import (
    BOOL,
    COMPARISONS,
    FALSE,
    TRUE,
    Binary,
    Cast,
    Conditional,
    Constant,
    Expression,
    Not,
    UndefinedError,
    Variable,
    apply,
    negate,
)

Values = dict[str, int | None]
"""By the name of the variable. A missing variable is unknown too."""
Evaluator = Callable[[Values], int | None]
"""Raises `UndefinedError` only if the expression is undefined whatever the unknown values are."""
Action = Callable[[Values], bool]
"""Updates the values, and says whether the edge may be taken."""


def evaluator(expression: Expression) -> Evaluator:
    match expression:
        case Constant(value):
            return lambda _: value
        case Variable(name):
            return methodcaller("get", name)
        case Cast(operand, type):
            inner, wrap = evaluator(operand), type.wrap
            if type.includes(operand.type):
                return inner
            return lambda values: None if (x := inner(values)) is None else wrap(x)
        case Not(operand):
            inner = evaluator(operand)
            return lambda values: None if (x := inner(values)) is None else 1 - x
        case Conditional(condition, then, otherwise):
            test, arms = evaluator(condition), (evaluator(otherwise), evaluator(then))
            return lambda values: None if (x := test(values)) is None else arms[x](values)
        case Binary():
            return (
                _logical(expression) if expression.operator in ("&&", "||") else _strict(expression)
            )


def _logical(expression: Binary) -> Evaluator:
    left, right = evaluator(expression.left), evaluator(expression.right)
    decisive = int(expression.operator == "||")

    def evaluate(values: Values) -> int | None:
        if (first := left(values)) is not None:
            return first if first == decisive else right(values)
        try:
            return decisive if right(values) == decisive else None
        except UndefinedError:  # only the runs that skip the right operand count
            return decisive

    return evaluate


def _strict(expression: Binary) -> Evaluator:
    symbol, type, left = expression.operator, expression.type, evaluator(expression.left)
    compare = COMPARISONS.get(symbol)
    if isinstance(expression.right, Constant):
        y = expression.right.value
        if compare:
            return lambda values: None if (x := left(values)) is None else +compare(x, y)
        return lambda values: None if (x := left(values)) is None else apply(symbol, x, y, type)
    right = evaluator(expression.right)

    def evaluate(values: Values) -> int | None:
        x, y = left(values), right(values)
        return None if x is None or y is None else apply(symbol, x, y, type)

    return evaluate


def action(operation: Operation) -> Action:
    if isinstance(operation, Assume):
        return _assume(operation.condition)
    assert isinstance(operation, Assign | Havoc)
    name = operation.target.name
    value = evaluator(operation.value) if isinstance(operation, Assign) else lambda _: None

    def assign(values: Values) -> bool:
        values[name] = value(values)
        return True

    return assign


def perform(actions: Iterable[Action], values: Values) -> bool:
    """Whether a run may get through all the actions."""
    try:
        for act in actions:
            if not act(values):
                return False
    except UndefinedError:
        return False
    return True


def _assume(condition: Expression) -> Action:
    test = evaluator(condition)
    lessons = [(variable, evaluator(value)) for variable, value in _equalities(condition)]

    def assume(values: Values) -> bool:
        if (truth := test(values)) is not None:
            return truth == 1
        for variable, value in lessons:
            if values.get(variable.name) is None and (x := value(values)) is not None:
                values[variable.name] = variable.type.wrap(x)
        return not lessons or test(values) != 0

    return assume


def _equalities(condition: Expression) -> list[tuple[Variable, Expression]]:
    """Values that variables must have for the condition to hold, up to their type's width."""
    match condition:
        case Variable():
            return [(condition, TRUE)]
        case Not(Variable() as flag):
            return [(flag, FALSE)]
        case Binary("&&", left, right):
            return _equalities(left) + _equalities(right)
        case Not(Binary("||", left, right)):
            return _equalities(negate(left)) + _equalities(negate(right))
        case Binary("==", left, right):
            sides = [(_uncast(left), right), (_uncast(right), left)]
            return [(side, other) for side, other in sides if isinstance(side, Variable)]
        case Binary("!=", left, Constant(0)) if _uncast(left).type == BOOL:
            return _equalities(_uncast(left))
    return []


def _uncast(expression: Expression) -> Expression:
    while isinstance(expression, Cast) and expression.type.bits >= expression.operand.type.bits:
        expression = expression.operand
    return expression
