"""The default engine: methods take turns, with more time in each round, until one decides.

No method is best. Testing finds most bugs, unrolling the deep ones, guessed invariants prove most
loops, Spacer the rest and recursion, BDDs the programs that are mostly control, and BAM those that
call the same functions many times.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import NamedTuple

from matchembeds.verifier.cfa import Location, Program
from matchembeds.verifier.cpa import guesses, horn, plans, spacer
from matchembeds.verifier.cpa.engine import PREDICATE_PRICE, check_bam_predicate, check_bam_value
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.inference import Inference
from matchembeds.verifier.cpa.rules import Rules
from matchembeds.verifier.smt import INTEGERS, theory_for
from matchembeds.verifier.symbolic import bdd, bmc
from matchembeds.verifier.symbolic.system import System, flatten
from matchembeds.verifier.symbolic.unrolling import SmtUnrolling
from matchembeds.verifier.terms import Term
from matchembeds.verifier.testing import Tester
from matchembeds.verifier.verdict import Deadline, Outcome, UnsupportedError, Verdict

GROWTH = 3
USUAL_EDGES = 2000
"""A larger program gets longer turns, or every method would spend its turn on setting up."""
BDD_MEGABYTES = 256
"""A BDD operation cannot be interrupted, but it stops when the node table is full."""


class _Method(NamedTuple):
    run: Callable[[Deadline], Verdict]
    seconds: float
    """Its turn in the first round."""
    finds_bugs: bool = True


def check(program: Program, deadline: Deadline) -> Verdict:
    """For sequential programs. `run_engine` hands the others to `proof-space`."""
    portfolio = _Portfolio(program, deadline)
    methods, scale = portfolio.methods(), max(1, len(program.edges) / USUAL_EDGES)
    while True:
        for method in list(methods):
            deadline.check()
            if method.finds_bugs or not portfolio.fails:
                verdict = _turn(method, Deadline(min(method.seconds * scale, deadline.remaining)))
                if verdict.decided:
                    return verdict
                if verdict.status is not Outcome.TIMEOUT:
                    methods.remove(method)  # never the tester, which does not give up
        scale *= GROWTH


def _turn(method: _Method, deadline: Deadline) -> Verdict:
    try:
        return method.run(deadline)
    except TimeoutError:
        return Verdict(Outcome.TIMEOUT)
    except UnsupportedError, MemoryError:
        return Verdict(Outcome.UNKNOWN)


class _Portfolio:
    """What the methods share, and keep between their turns."""

    def __init__(self, program: Program, deadline: Deadline) -> None:
        self._program, self._end = program, deadline
        self._system: System | None = None
        self._inferences: dict[bool, Inference] = {}
        self._invariants: Mapping[Location, Term] = {}
        self.fails = False
        """Spacer has shown that there is a bug, so only its inputs are still wanted."""

    def methods(self) -> list[_Method]:
        program = self._program
        test, values = Tester(program).check, partial(check_bam_value, program)
        linear = theory_for(program) is INTEGERS
        unroll = partial(bmc.check_smt if linear else bmc.check_sat, program)
        plan = plans.paying_blocks(program, PREDICATE_PRICE, loops=False)
        repeats_calls = plan != plans.fewest_blocks(program)
        summaries = [_Method(partial(check_bam_predicate, program), 0.4)] if repeats_calls else []
        if program.recursive:
            return [
                _Method(test, 0.05),
                _Method(values, 0.2),
                *summaries,
                _Method(self._spacer, 0.8, finds_bugs=False),
                _Method(test, 1),
                _Method(unroll, 0.2),
            ]
        return [
            _Method(test, 0.03),
            _Method(values, 0.15),
            *summaries,
            _Method(partial(self._induct, by_cases=False), 0.2, finds_bugs=False),
            _Method(unroll, 0.3),
            _Method(self._spacer, 0.5, finds_bugs=False),
            _Method(partial(self._spacer, helped=True), 0.15, finds_bugs=False),
            _Method(partial(self._induct, by_cases=True), 0.15, finds_bugs=False),
            _Method(partial(bdd.check, program, megabytes=BDD_MEGABYTES), 0.8),
        ]

    @cached_property
    def _flat(self) -> Program:
        return Program({"main": flatten(self._program)})

    def _induct(self, deadline: Deadline, by_cases: bool) -> Verdict:
        if by_cases and not self._invariants:  # the easier inference has yet to finish
            return Verdict(Outcome.TIMEOUT)
        system = self._system = self._system or System(self._flat.main, INTEGERS, deadline)
        if by_cases not in self._inferences:
            clauses = horn.whole_system(self._rules, {}, deadline).without_error()
            quadratic = theory_for(self._program) is not INTEGERS
            guess = partial(guesses.Cases if by_cases else guesses.hull, quadratic=quadratic)
            self._inferences[by_cases] = Inference(clauses, self._rules, guess)
        invariants = dict(self._inferences[by_cases].run(deadline))
        self._invariants = self._invariants or invariants
        verdict = bmc.unwind(system, SmtUnrolling, deadline, 2, invariants)
        assert verdict is not None
        if verdict.status is Outcome.SAFE and system.heads:
            verdict.reason = f"{verdict.reason} with inferred invariants"
        return verdict

    @cached_property
    def _rules(self) -> Rules:
        """Without recursion they speak of the locations of the flat program, as invariants do."""
        try:
            program = self._program if self._program.recursive else self._flat
            flow = Flow(program, plans.fewest_blocks(program))
        except UnsupportedError:  # too large to inline, which summaries do not need
            flow = Flow(self._program, plans.all_blocks(self._program))
        return Rules(flow, INTEGERS, self._end)

    def _spacer(self, deadline: Deadline, helped: bool = False) -> Verdict:
        """Known invariants lead Spacer astray about as often as they help, so both are tried."""
        if helped and not self._invariants:
            return Verdict(Outcome.TIMEOUT)
        checking = Deadline(min(GROWTH * deadline.remaining, self._end.remaining))
        known = self._invariants if helped else {}
        system = horn.whole_system(self._rules, known, deadline)
        if spacer.is_solvable(system, self._rules, deadline, checking):
            return Verdict(Outcome.SAFE, None, "by Spacer's invariants")
        self.fails = True
        return Verdict(Outcome.UNKNOWN)
