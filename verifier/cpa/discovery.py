"""Where predicates come from. They are only ever hints: the abstraction checks each by itself.

The program's own assertions come first. After that, no one way of solving the clauses of a path is
best, and each can run for ever. So they take turns with a share of the time spent so far, and one
that runs out sits out until its share has doubled.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import z3

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa import guesses, horn, spacer
from matchembeds.verifier.cpa.assertions import assertions
from matchembeds.verifier.cpa.domain import Increment
from matchembeds.verifier.cpa.horn import Solution, System
from matchembeds.verifier.cpa.inference import Inference
from matchembeds.verifier.cpa.paths import Trace
from matchembeds.verifier.cpa.rules import Rules
from matchembeds.verifier.smt import INTEGERS, name_of
from matchembeds.verifier.terms import Term
from matchembeds.verifier.verdict import Deadline, UnsupportedError

FIRST_SHARE = 0.15
"""In seconds."""
FEW_VARIABLES, FEW_CONSTANTS = 8, 16
"""Hulls grow with both. Up to these numbers they usually come before Spacer has an answer."""
Solver = Callable[[System, Rules, Deadline], Solution]


class _Method(NamedTuple):
    solve: Solver
    unrolled: bool


def _by_examples(
    new_guess: Callable[[Rules, Location], guesses.Guess],
    system: System,
    rules: Rules,
    deadline: Deadline,
) -> Solution:
    return Inference(system, rules, new_guess).run(deadline)


def _solvers(rules: Rules) -> list[Solver]:
    points, hulls = partial(_by_examples, guesses.Points), partial(_by_examples, guesses.hull)
    if rules.theory is not INTEGERS:
        return [points, spacer.solve]
    widest = max(map(len, rules.variables.values()))
    if widest <= FEW_VARIABLES and len(rules.flow.program.constants) <= FEW_CONSTANTS:
        return [hulls, spacer.solve, points]
    return [spacer.solve, hulls, points]


class Discovery:
    def __init__(self, rules: Rules, deadline: Deadline) -> None:
        self.rules, self.deadline, self.started = rules, deadline, time.monotonic()
        solvers = _solvers(rules)
        self.methods = [_Method(solve, unrolled) for unrolled in (False, True) for solve in solvers]
        self.exhausted = defaultdict[_Method, float](float)
        """The last share that was not enough."""
        self.has_asserted = False
        self.scopes = defaultdict[str, set[Location]](set)
        """The cuts at which each symbol has a meaning."""
        for cut, variables in rules.variables.items():
            for variable in variables:
                self.scopes[name_of(variable)].add(cut)
        self.tried: set[tuple[object, System]] = set()

    def attempts(self, path: Sequence[Trace]) -> Iterator[Increment]:
        rules = self.rules
        if not self.has_asserted:
            self.has_asserted = True
            asserted = dict.fromkeys(assertions(rules.flow))
            yield self._predicates(rules.theory.translate(a, rules.symbol)[0] for a in asserted)
        systems = [horn.system_of(path, rules, unrolled) for unrolled in (False, True)]
        methods, least = list(self.methods), FIRST_SHARE
        while methods:
            share = max(least, (time.monotonic() - self.started) / 2)
            for method in [m for m in methods if share >= 2 * self.exhausted[m]]:
                solution = self._try(method, systems[method.unrolled], share)
                if solution is not None:
                    methods.remove(method)
                    yield self._predicates(assertion for _, assertion in solution)
            least = 2 * min(map(self.exhausted.__getitem__, methods), default=0)

    def _try(self, method: _Method, system: System, share: float) -> Solution | None:
        """None if the time ran out."""
        if (method.solve, system) in self.tried:
            return []
        try:
            solution = method.solve(
                system, self.rules, Deadline(min(share, self.deadline.remaining))
            )
        except TimeoutError:
            self.deadline.check()
            self.exhausted[method] = share
            return None
        except UnsupportedError, z3.Z3Exception:  # Spacer refuses some operators
            solution = []
        self.tried.add((method.solve, system))
        return solution

    def _predicates(self, formulas: Iterable[Term]) -> Increment:
        """A predicate goes wherever it has a meaning, since other paths tend to need it too."""
        increment = defaultdict[Location, set[str]](set)
        parts = {part.get_id(): part for formula in formulas for part in _conjuncts(formula)}
        for part in parts.values():
            predicate = " ".join(part.sexpr().split())
            names = [word for word in re.split(r"[ ()|]", predicate) if "::" in word]
            for cut in set.intersection(*map(self.scopes.__getitem__, names)) if names else ():
                increment[cut].add(predicate)
        return increment


def _conjuncts(assertion: Term) -> Iterator[Term]:
    if z3.is_and(assertion):
        for part in assertion.children():
            yield from _conjuncts(part)
    elif not z3.is_true(assertion):
        yield assertion
