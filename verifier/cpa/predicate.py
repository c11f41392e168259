"""Cartesian predicate abstraction, at loop heads and at the borders of blocks."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import z3

from matchembeds.verifier import smt, terms
from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.discovery import Discovery
from matchembeds.verifier.cpa.domain import Increment, Precision
from matchembeds.verifier.cpa.feasibility import Execution, Store
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.paths import Move, Trace
from matchembeds.verifier.cpa.rules import Atom, Rule, Rules
from matchembeds.verifier.smt import name_of
from matchembeds.verifier.terms import Term, all_of
from matchembeds.verifier.verdict import Counterexample, Deadline

Cube = frozenset[str]
"""The predicates that are known to hold, in SMT-LIB."""


class Fact(NamedTuple):
    """A predicate of some terms."""

    id: int
    term: Term


class PredicateDomain:
    top: Cube = frozenset()

    def __init__(self, flow: Flow, deadline: Deadline) -> None:
        self.flow, self.theory, self.deadline = flow, smt.theory_for(flow.program), deadline
        self.rules = Rules(flow, self.theory, deadline)
        self.solver = z3.SimpleSolver()
        self.parsed: dict[str, Term] = {}
        self.instances: dict[tuple[Hashable, str], Fact] = {}
        self.answers: dict[tuple[int, frozenset[int]], dict[int, bool] | None] = {}
        """For a constraint and premises, which conclusions follow; None if they contradict.

        The terms go by their z3 identities, so equal code in different places shares answers."""
        self.discovery = Discovery(self.rules, deadline)

    def transfer(
        self, source: Location, state: Cube, precision: Precision
    ) -> Iterator[tuple[int, Location, Cube]]:
        return self._successors(self.rules.steps(source), (state,), precision)

    def _successors(
        self, rules: Mapping[Location, Rule], states: tuple[Cube, ...], precision: Precision
    ) -> Iterator[tuple[int, Location, Cube]]:
        for target, rule in rules.items():
            if (after := self._abstract(rule, states, precision)) is not None:
                yield target, target, after

    def merge(self, state: Cube, reached: Mapping[Cube, int]) -> Cube:
        return state

    def stop(self, state: Cube, reached: Mapping[Cube, int]) -> int | None:
        return next((node for other, node in reached.items() if other <= state), None)

    def reduce(self, site: Location, state: Cube, precision: Precision) -> Cube | None:
        return self._abstract(self.rules.call(site), (state,), precision)

    def expand(
        self, site: Location, state: Cube, exit: Location, result: Cube, precision: Precision
    ) -> Iterator[tuple[int, Location, Cube]]:
        return self._successors(self.rules.back(site, exit), (state, result), precision)

    def show(self, state: Cube) -> str:
        return " && ".join(sorted(state)) or "true"

    def show_step(self, source: Location, label: int) -> str:
        line = self.flow.leaving[source][0].line
        return f"loop-free paths from line {line}" if line else "loop-free paths"

    def _abstract(self, rule: Rule, states: tuple[Cube, ...], precision: Precision) -> Cube | None:
        """The predicates that follow from the states by the rule. None if nothing gets through."""
        atoms = zip(rule.premises, states, strict=True)
        given = dict(self._instance(atom, p) for atom, state in atoms for p in sorted(state))
        predicates = sorted(precision[rule.conclusion.location])
        wanted = [self._instance(rule.conclusion, predicate) for predicate in predicates]
        key = rule.constraint.get_id(), frozenset(given)
        known = self.answers.get(key, dict.fromkeys(given, True))
        if known is None:
            return None
        candidates = {id: term for id, term in wanted if id not in known}
        if candidates or key not in self.answers:
            implied = self._implied(all_of([rule.constraint, *given.values()]), candidates)
            if implied is None:
                self.answers[key] = None
                return None
            self.answers[key] = known = known | {id: id in implied for id in candidates}
        return frozenset(p for p, fact in zip(predicates, wanted, strict=True) if known[fact.id])

    def _implied(self, premise: Term, candidates: dict[int, Term]) -> dict[int, Term] | None:
        """Each model refutes many candidates, and one last query proves all the others."""
        solver = self.solver
        solver.push()
        try:
            terms.add(solver, premise)
            if not smt.satisfiable(solver, self.deadline):
                return None
            while candidates:
                model = solver.model()
                candidates = {
                    i: term for i, term in candidates.items() if terms.allows(model, term)
                }
                terms.add(solver, terms.negation(all_of(candidates.values())))
                if not candidates or not smt.satisfiable(solver, self.deadline):
                    break
        finally:
            solver.pop()
        return candidates

    def _instance(self, atom: Atom, predicate: str) -> Fact:
        key = atom.meaning, predicate
        if key not in self.instances:
            symbols = self.rules.vocabulary[atom.location]
            if predicate not in self.parsed:
                names = map(name_of, self.rules.variables[atom.location])
                meaning = dict(zip(names, symbols, strict=True))
                (self.parsed[predicate],) = z3.parse_smt2_string(
                    f"(assert {predicate})", decls=meaning
                )
            term = terms.substitute(self.parsed[predicate], symbols, atom.terms)
            self.instances[key] = Fact(term.get_id(), term)
        return self.instances[key]

    def refine(self, path: Sequence[Trace]) -> Counterexample | Iterable[Increment]:
        execution = Execution(self.flow, self.theory, self.deadline)

        def step(move: Move, store: Store) -> Store:
            values = {v: execution.term(store[v]) for v in self.flow.live[move.source]}
            encoder = self.rules.encoders[self.flow.owner[move.source].name]
            inputs, transitions = encoder.block(move.source, values, str(len(execution.inputs)))
            execution.inputs += inputs
            execution.require(transitions[move.target].guard)
            return transitions[move.target].values

        run = execution.find_run(path, step)
        return self.discovery.attempts(path) if run is None else run
