"""What an instance must cost to be kept."""

import math
from dataclasses import dataclass

import numpy as np

from matchembeds.api import embed
from matchembeds.errors import InputError
from matchembeds.problem import Instance
from matchembeds.result import Result, Status
from matchembeds.signatures import candidates
from matchembeds.solvers import availability

TUNED = "auto"  # the fastest, for answers; its node counts change from release to release
PUBLISHED = "matchembeds"  # whose node counts stay as they are


@dataclass(frozen=True)
class Effort:
    """An amount of one solver's work: search nodes, which repeat exactly, or else seconds."""

    solver: str = PUBLISHED
    nodes: int | None = None
    seconds: float | None = None

    def __post_init__(self) -> None:
        if (self.nodes is None) == (self.seconds is None):
            raise InputError(f"give the effort for {self.solver} in either nodes or seconds")
        if not 0 < self.amount < 2**62:
            raise InputError(f"an effort must be positive and below 2^62, not {self.amount}")
        if self.nodes is not None and self.solver not in (TUNED, PUBLISHED):
            availability(self.solver)  # an unknown name is the first thing to mend
            raise InputError(
                f"only {TUNED} and {PUBLISHED} count nodes; give seconds for {self.solver} "
                "(--min-seconds or --max-seconds to generate, --timeout to phase)"
            )

    @property
    def amount(self) -> float:
        return self.nodes or self.seconds or 0

    def spend(self, instance: Instance) -> Result:
        """Solve the instance, giving up after this much work."""
        result = embed(*instance, solver=self.solver, node_limit=self.nodes, timeout=self.seconds)
        if result.status is Status.ERROR:
            raise InputError(f"{self.solver} failed on these instances: {result.reason}")
        return result

    def cost(self, result: Result) -> float:
        return result.seconds if self.nodes is None else result.statistics.get("nodes", 0)

    def describe(self, amount: float) -> str:
        return f"{amount:.3g} s" if self.nodes is None else f"{math.ceil(amount):,} nodes"


@dataclass(frozen=True)
class Difficulty:
    """The conditions that a draw must meet. By default there are none."""

    nontrivial: bool = False
    """Drop what `is_trivial` names."""
    at_least: Effort | None = None
    """Keep what this effort does not decide."""
    at_most: Effort | None = None
    """Keep what this effort decides. With `at_least` for another solver, it separates the two."""
    satisfiable: float | None = None
    """The exact share of satisfiable instances."""

    def __post_init__(self) -> None:
        if self.satisfiable is not None and not 0 <= self.satisfiable <= 1:
            raise InputError(f"the satisfiable share must be from 0 to 1, not {self.satisfiable}")
        least, most = self.at_least, self.at_most
        if least and most and least.solver == most.solver:
            comparable = (least.nodes is None) == (most.nodes is None)
            if comparable and least.amount >= most.amount:
                raise InputError(f"the least effort for {least.solver} must be below the most")

    @property
    def efforts(self) -> list[Effort]:
        return [effort for effort in (self.at_most, self.at_least) if effort is not None]

    def wanted_answer(self, index: int) -> Status | None:
        """The answers are interleaved, so that every prefix of a suite has the chosen mix."""
        if self.satisfiable is None:
            return None
        before, after = (math.floor(count * self.satisfiable + 0.5) for count in (index, index + 1))
        return Status.SAT if after > before else Status.UNSAT


def is_trivial(instance: Instance) -> bool:
    """Whether the published algorithm hardly searches or, if it never would, needs no matching."""
    source = instance.source
    if any(arity > 1 for _, arity in source.vocabulary):
        return Effort(PUBLISHED, nodes=2 * len(source)).spend(instance).decided
    return not _needs_matching(instance)


def _needs_matching(instance: Instance) -> bool:
    """Neither counting facts, nor an element without candidates, nor first fit decides it."""
    source, target = instance
    if any(
        len(rows) > len(target.relations.get(name, ())) for name, rows in source.relations.items()
    ):
        return False
    allowed = candidates(source, target)
    if not allowed.any(axis=1).all():
        return False
    free = np.ones(len(target), np.bool_)
    for row in allowed:
        if not (fitting := row & free).any():
            return True
        free[fitting.argmax()] = False
    return False
