"""Whether a run of the program follows an error path, by symbolic execution."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import z3

from matchembeds.verifier import smt
from matchembeds.verifier.cfa import Assign, Assume, Edge, Havoc
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.paths import Move, Nested, Trace, unwind
from matchembeds.verifier.expressions import BOOL, Constant, Expression, Variable, substitute
from matchembeds.verifier.symbolic.blocks import Input
from matchembeds.verifier.terms import TRUE, Term, all_of
from matchembeds.verifier.verdict import Counterexample, Deadline

Store = Mapping[Variable, Constant | Term]
"""Constants stay out of z3, which makes the deterministic part of a path cheap."""


class Execution:
    def __init__(self, flow: Flow, theory: smt.Theory, deadline: Deadline) -> None:
        self.flow, self.theory, self.deadline = flow, theory, deadline
        self.conditions: list[Term] = []
        self.inputs: list[Input] = []
        self._determined: dict[tuple[Trace, tuple[Constant, ...]], Store] = {}

    def find_run(
        self, path: Sequence[Trace], step: Callable[[Move, Store], Store]
    ) -> Counterexample | None:
        """`step` executes a move other than a call, and records its conditions and inputs here."""
        start = {v: Constant(0, v.type) for v in self.flow.inputs(self.flow.blocks["main"])}
        unwind(self._run(path[-1], start, step))
        solver = z3.SimpleSolver() if self.theory is smt.INTEGERS else z3.SolverFor("QF_BV")
        solver.add(all_of(self.conditions))
        if not smt.satisfiable(solver, self.deadline):
            return None
        model, decode = solver.model(), self.theory.decode
        read = [input for input in self.inputs if decode(model, input.read, BOOL)]
        return Counterexample(tuple(decode(model, input.symbol, input.type) for input in read))

    def _run(
        self, trace: Trace, store: Store, step: Callable[[Move, Store], Store]
    ) -> Nested[Store]:
        key = trace, tuple(store.values())
        is_constant = all(isinstance(value, Constant) for value in key[1])
        if is_constant and key in self._determined:
            return self._determined[key]
        before = len(self.conditions), len(self.inputs)
        for move in trace.moves:
            self.deadline.check()
            if move.callee is None:
                store = step(move, store)
                continue
            _, arguments, returns = self.flow.sites[move.source]
            inner = {v: self._evaluate(argument, store) for v, argument in arguments.items()}
            inner = yield self._run(move.callee, inner, step)
            results = returns[move.label].results
            store = {**store, **{variable: inner[result] for variable, result in results.items()}}
        if is_constant and before == (len(self.conditions), len(self.inputs)):
            self._determined[key] = store
        return store

    def follow(self, edges: Iterable[Edge], before: Store) -> Store:
        """Execute one edge after the other."""
        store = dict(before)
        for edge in edges:
            match edge.operation:
                case Assume(condition):
                    self.require(self.term(self._evaluate(condition, store)))
                case Assign(target, value):
                    store[target] = self._evaluate(value, store)
                case Havoc(target):
                    store[target] = self.theory.symbol(f"#{len(self.inputs)}", target.type)
                    self.inputs.append(Input(store[target], target.type, TRUE))
                    self.require(self.theory.in_range(store[target], target.type))
        return store

    def require(self, condition: Term) -> None:
        if condition is not TRUE:
            self.conditions.append(condition)

    def term(self, value: Constant | Term) -> Term:
        return self.theory.constant(*value) if isinstance(value, Constant) else value

    def _evaluate(self, expression: Expression, store: Store) -> Constant | Term:
        folded = substitute(expression, lambda v: c if isinstance(c := store[v], Constant) else v)
        if isinstance(folded, Constant):
            return folded
        term, defined = self.theory.translate(folded, store.__getitem__)
        self.require(defined)
        return term
