"""Solve Horn clauses by examples: weaken a guess with each point that escapes it, until none does.

This is symbolic abstraction (Reps, Sagiv and Yorsh, VMCAI 2004).
"""

from collections import defaultdict
from collections.abc import Callable

import z3

from matchembeds.verifier import smt, terms
from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.guesses import Guess
from matchembeds.verifier.cpa.horn import Clause, Relation, Solution, System
from matchembeds.verifier.cpa.rules import Atom, Rules
from matchembeds.verifier.terms import FALSE, TRUE, Term, all_of
from matchembeds.verifier.verdict import Deadline


class Inference:
    """After a timeout, `run` goes on where it was."""

    def __init__(
        self, system: System, rules: Rules, new_guess: Callable[[Rules, Location], Guess]
    ) -> None:
        self._system, self._rules, self._new_guess = system, rules, new_guess
        self._guesses: dict[Relation, Guess] = {}
        self._formulas: dict[Relation, Term] = defaultdict(lambda: FALSE, {system.start: TRUE})
        self._users = defaultdict[Relation, list[int]](list)
        for index, clause in enumerate(system.clauses):
            for premise in clause.premises:
                self._users[premise].append(index)
        self._pending = set(self._users[system.start])

    def run(self, deadline: Deadline) -> Solution:
        """The strongest guesses that all clauses keep, unless those reach the error."""
        clauses, solver = self._system.clauses, z3.SimpleSolver()
        while self._pending:
            index = min(self._pending)  # a loop settles before the code after it is looked at
            rule, premises, conclusion = clause = clauses[index]
            solver.push()
            terms.add(
                solver,
                all_of([rule.constraint, *map(self._holds, premises, rule.premises, strict=True)]),
            )
            grown = False
            while (point := self._escape(solver, clause, deadline)) is not None:
                if conclusion == self._system.error:
                    return []
                self._weaken(conclusion, rule.conclusion.location, point)
                grown = True
            solver.pop()
            if not (grown and conclusion in premises):
                self._pending.remove(index)
        places = {clause.conclusion: clause.rule.conclusion.location for clause in clauses}
        return [(location, self._formulas[relation]) for relation, location in places.items()]

    def _holds(self, relation: Relation, atom: Atom) -> Term:
        vocabulary = self._rules.vocabulary[atom.location]
        return terms.substitute(self._formulas[relation], vocabulary, atom.terms)

    def _escape(self, solver: z3.Solver, clause: Clause, deadline: Deadline) -> list[int] | None:
        """A point that the clause leads to, outside the guess for its conclusion."""
        atom, decode = clause.rule.conclusion, self._rules.theory.decode
        solver.push()
        terms.add(solver, terms.negation(self._holds(clause.conclusion, atom)))
        point = None
        if smt.satisfiable(solver, deadline):
            model, variables = solver.model(), self._rules.variables[atom.location]
            point = [decode(model, t, v.type) for t, v in zip(atom.terms, variables, strict=True)]
        solver.pop()
        return point

    def _weaken(self, relation: Relation, location: Location, point: list[int]) -> None:
        if relation not in self._guesses:
            self._guesses[relation] = self._new_guess(self._rules, location)
        self._guesses[relation].add(point)
        self._formulas[relation] = self._guesses[relation].formula()
        self._pending.update(self._users[relation])
