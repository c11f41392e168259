"""Bit-blasting, by z3, onto Booleans whose names we choose."""

from collections.abc import Mapping, Sequence
from typing import Any

import z3

from matchembeds.verifier.smt import milliseconds
from matchembeds.verifier.terms import Term
from matchembeds.verifier.verdict import Deadline

_ONE, _ZERO = z3.BitVecVal(1, 1), z3.BitVecVal(0, 1)


def width(term: Term) -> int:
    return 1 if z3.is_bool(term) else int(term.size())


def from_bits(names: Sequence[str], like: Term) -> Term:
    """A term of the sort of `like`, made of the named Booleans, least significant first."""
    if z3.is_bool(like):
        return z3.Bool(names[0])
    bits = [z3.If(z3.Bool(name), _ONE, _ZERO) for name in reversed(names)]
    return z3.Concat(bits) if len(bits) > 1 else bits[0]


def blast(formula: Term, deadline: Deadline, *then: str) -> Any:
    """An equivalent goal over Booleans, to which the further tactics are applied."""
    tactic = z3.Then("simplify", "card2bv", "simplify", "bit-blast", *then)
    try:
        (goal,) = z3.TryFor(tactic, milliseconds(deadline))(formula)
    except z3.Z3Exception:
        if deadline.remaining < 0.01:
            raise TimeoutError from None
        raise
    return goal


def to_cnf(formula: Term, deadline: Deadline) -> tuple[list[int], Mapping[str, int]]:
    """Tseitin's encoding: clauses, each ended by 0, and the number of each named Boolean."""
    goal = blast(formula, deadline, "simplify", "tseitin-cnf")
    if goal.inconsistent():
        return [1, 0, -1, 0], {}
    literals, numbers = list[int](), {}
    for line in goal.dimacs().splitlines()[1:]:
        if line.startswith("c"):
            _, number, name = line.split(maxsplit=2)
            numbers[name] = int(number)
        else:
            literals += map(int, line.split())
    return literals, numbers
