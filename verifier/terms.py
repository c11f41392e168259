"""z3 terms, built through its C interface.

z3's Python operators spend ten times as long on checking and coercing their arguments as on the
term, and that would be most of the time of a small verification. Here the sorts must be right.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import z3

Term = Any
"""A z3 expression; z3 ships no types."""

TRUE: Term = z3.BoolVal(True)
FALSE: Term = z3.BoolVal(False)
_CONTEXT = TRUE.ctx
_C = _CONTEXT.ref()
_INTEGER = z3.IntSort()
_KINDS = {z3.IntNumRef: z3.ArithRef, z3.BitVecNumRef: z3.BitVecRef}
_RELATIONS = {
    "==": z3.Z3_mk_eq,
    "!=": lambda context, *pair: z3.Z3_mk_distinct(context, 2, (z3.Ast * 2)(*pair)),
    "<": z3.Z3_mk_lt,
    "<=": z3.Z3_mk_le,
    ">": z3.Z3_mk_gt,
    ">=": z3.Z3_mk_ge,
}
_RING = {"+": z3.Z3_mk_add, "-": z3.Z3_mk_sub, "*": z3.Z3_mk_mul}


def _array(terms: Sequence[Term]) -> Any:
    return (z3.Ast * len(terms))(*(term.ast for term in terms))


def _formula(ast: Any) -> Term:
    return z3.BoolRef(ast, _CONTEXT)


def all_of(terms: Iterable[Term]) -> Term:
    return _connect(z3.Z3_mk_and, TRUE, terms)


def any_of(terms: Iterable[Term]) -> Term:
    return _connect(z3.Z3_mk_or, FALSE, terms)


def _connect(make: Any, neutral: Term, terms: Iterable[Term]) -> Term:
    kept = [term for term in terms if term is not neutral]
    if len(kept) < 2:
        return kept[0] if kept else neutral
    return _formula(make(_C, len(kept), _array(kept)))


def negation(formula: Term) -> Term:
    return _formula(z3.Z3_mk_not(_C, formula.ast))


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    kind = _KINDS.get(type(then), type(then))
    return kind(z3.Z3_mk_ite(_C, test.ast, then.ast, otherwise.ast), _CONTEXT)


def integer(value: int) -> Term:
    return z3.IntNumRef(z3.Z3_mk_numeral(_C, str(value), _INTEGER.ast), _CONTEXT)


def arithmetic(symbol: str, operands: Sequence[Term]) -> Term:
    """`+`, `-` or `*` of one or more integers."""
    if len(operands) == 1:
        return operands[0]
    return z3.ArithRef(_RING[symbol](_C, len(operands), _array(operands)), _CONTEXT)


def comparison(symbol: str, left: Term, right: Term) -> Term:
    """Of integers, or for `==` and `!=` of any sort."""
    return _formula(_RELATIONS[symbol](_C, left.ast, right.ast))


def application(relation: Term, arguments: Sequence[Term]) -> Term:
    return _formula(z3.Z3_mk_app(_C, relation.ast, len(arguments), _array(arguments)))


def substitute(formula: Term, old: Sequence[Term], new: Sequence[Term]) -> Term:
    return _formula(z3.Z3_substitute(_C, formula.ast, len(old), _array(old), _array(new)))


def add(solver: Any, formula: Term) -> None:
    z3.Z3_solver_assert(_C, solver.solver, formula.ast)


def allows(model: Any, formula: Term) -> bool:
    """Whether the formula is anything but false in the model."""
    value = (z3.Ast * 1)()
    evaluated = z3.Z3_model_eval(_C, model.model, formula.ast, True, value)
    return not evaluated or value[0].value != FALSE.ast.value
