"""Solve Horn clauses by z3's Spacer (Komuravelli, Gurfinkel and Chaki, CAV 2014)."""

from collections.abc import Sequence
from typing import Any

import z3

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.horn import Relation, Solution, System
from matchembeds.verifier.cpa.rules import Atom, Rules
from matchembeds.verifier.smt import satisfiable
from matchembeds.verifier.terms import FALSE, TRUE, Term, all_of, application
from matchembeds.verifier.verdict import Deadline, UnsupportedError


def solve(system: System, rules: Rules, deadline: Deadline) -> Solution:
    formulas, relations = _formulas(system, rules, deadline)
    if (model := _model(formulas, deadline)) is None:
        return []
    return [(at, model.eval(application(f, rules.vocabulary[at]))) for at, f in relations]


def is_solvable(system: System, rules: Rules, search: Deadline, checking: Deadline) -> bool:
    """Spacer's solution is checked, just as a counterexample is replayed."""
    formulas, _ = _formulas(system, rules, search)
    if (model := _model(formulas, search)) is None:
        return False
    for formula in formulas:
        checker = z3.SimpleSolver()  # the default one's preprocessing ignores the time limit
        checker.add(z3.Not(model.eval(formula, model_completion=True)))
        if satisfiable(checker, checking):
            raise UnsupportedError("Spacer's invariants are not inductive")
    return True


def _model(formulas: Sequence[Term], deadline: Deadline) -> Any:
    """None if the clauses have no solution."""
    solver = z3.SolverFor("HORN")
    # Inlining would leave quantified assertions at the locations that it removes.
    for transformation in ("inline_linear", "inline_eager", "slice"):
        solver.set(f"fp.xform.{transformation}", False)
    solver.set("fp.engine", "spacer")
    solver.add(*formulas)
    return solver.model() if satisfiable(solver, deadline) else None


def _formulas(
    system: System, rules: Rules, deadline: Deadline
) -> tuple[list[Term], list[tuple[Location, Term]]]:
    """The clauses in z3, and the symbol of each relation with its location."""
    formulas, declared = [], dict[Relation, tuple[Location, Term]]()

    def holds(relation: Relation, atom: Atom) -> Term:
        if relation in (system.start, system.error):
            return TRUE if relation == system.start else FALSE
        if relation not in declared:
            sorts = [symbol.sort() for symbol in rules.vocabulary[atom.location]]
            function = z3.Function(f"@{len(declared)}", *sorts, z3.BoolSort())
            declared[relation] = atom.location, function
        return application(declared[relation][1], atom.terms)

    for rule, premises, conclusion in system.clauses:
        deadline.check()
        body = all_of([*map(holds, premises, rule.premises, strict=True), rule.constraint])
        clause = z3.Implies(body, holds(conclusion, rule.conclusion))
        formulas.append(z3.ForAll(rule.symbols, clause) if rule.symbols else clause)
    return formulas, [*declared.values()]
