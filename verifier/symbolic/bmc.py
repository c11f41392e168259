"""Bounded model checking, with k-induction for proofs.

After Biere et al. (TACAS 1999), and Sheeran, Singh and Stålmarck (FMCAD 2000). One step of the
unrolling is one loop iteration. Recursion is inlined, more deeply whenever a run can go deeper.
"""

import itertools
from collections.abc import Callable, Iterator, Mapping

from matchembeds.verifier.cfa import ERROR, Location, Program
from matchembeds.verifier.inlining import CUTOFF
from matchembeds.verifier.smt import BIT_VECTORS, Theory, theory_for
from matchembeds.verifier.symbolic.system import System, deepening
from matchembeds.verifier.symbolic.unrolling import SatUnrolling, SmtUnrolling, Unrolling
from matchembeds.verifier.terms import Term
from matchembeds.verifier.verdict import Counterexample, Deadline, Outcome, Verdict

Unroll = Callable[[System, Term, Deadline], Unrolling]

INDUCTION_LIMIT = 16
"""Longer inductions rarely succeed, and cost far more than the search for bugs."""


def check_sat(
    program: Program, deadline: Deadline, *, bound: int = 10_000, dimacs: str = ""
) -> Verdict:
    """The `bmc` engine. `dimacs` receives the last formula that was solved, however it ended."""
    bases: list[SatUnrolling] = []

    def unroll(system: System, start: Term, deadline: Deadline) -> Unrolling:
        unrolling = SatUnrolling(system, start, deadline)
        if start.eq(system.initial):
            bases[:] = [unrolling]
        return unrolling

    try:
        return _deepen(program, BIT_VECTORS, unroll, deadline, bound)
    finally:
        if dimacs and bases:
            bases[0].write_dimacs(dimacs, ERROR)


def check_smt(program: Program, deadline: Deadline, *, bound: int = 10_000) -> Verdict:
    """The `bmc-smt` engine."""
    return _deepen(program, theory_for(program), SmtUnrolling, deadline, bound)


def _deepen(
    program: Program, theory: Theory, unroll: Unroll, deadline: Deadline, bound: int
) -> Verdict:
    for function in itertools.islice(deepening(program), max(1, bound)):
        verdict = unwind(System(function, theory, deadline), unroll, deadline, bound, {})
        if verdict is not None:
            return verdict
    return Verdict(Outcome.UNKNOWN, reason="the recursion goes beyond the bound")


def unwind(
    system: System,
    unroll: Unroll,
    deadline: Deadline,
    bound: int,
    invariants: Mapping[Location, Term],
) -> Verdict | None:
    """None means that a run reaches the cut-off of recursion."""
    base = unroll(system, system.initial, deadline)
    induction = _induction(system, unroll, deadline, invariants)
    for steps in range(1, bound + 1):
        deadline.check()
        statistics: dict[str, float] = {"steps": steps}
        base.extend()
        if base.can_end_at([ERROR]):
            return Verdict(Outcome.UNSAFE, Counterexample(base.inputs()), statistics=statistics)
        if base.can_end_at([CUTOFF]):
            return None
        if not base.can_end_at(system.heads):
            return Verdict(Outcome.SAFE, None, "by complete unrolling", statistics)
        if steps <= INDUCTION_LIMIT and next(induction):
            return Verdict(Outcome.SAFE, None, f"by {steps}-induction", statistics)
    return Verdict(Outcome.UNKNOWN, reason=f"no error within the bound of {bound} steps")


def _induction(
    system: System, unroll: Unroll, deadline: Deadline, invariants: Mapping[Location, Term]
) -> Iterator[bool]:
    """For k = 1, 2, ...: whether no run fails in its k-th step from a loop head."""
    unrolling = unroll(system, system.anywhere(invariants), deadline)
    while True:
        unrolling.extend()
        yield not unrolling.can_end_at([ERROR, CUTOFF])
