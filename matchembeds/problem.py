"""What a solver is asked, and the protocol that every solver follows."""

import bisect
import functools
from typing import NamedTuple, Protocol

import numpy as np

from matchembeds.errors import InputError
from matchembeds.result import Result
from matchembeds.structure import Integers, Structure, Vocabulary


class Instance(NamedTuple):
    source: Structure
    target: Structure


class Options(NamedTuple):
    timeout: float | None = None
    seed: int = 0
    threads: int = 1
    induced: bool = False
    node_limit: int | None = None
    """Give up after this much search, whatever the clock says. Only our own solvers count nodes."""


class Solver(Protocol):
    interruptible: bool
    """Whether `solve` obeys the timeout and Ctrl-C; if not, it is run in a killable child."""
    handles_induced: bool
    """If not, an induced instance is first rewritten as a plain one."""

    def version(self) -> str:
        """The back end's version. Raises `InputError`, saying how to get it, when it is missing."""

    def load(self) -> None:
        """Import and compile all that `solve` needs, so that no run is charged for it."""

    def solve(self, source: Structure, target: Structure, options: Options) -> Result: ...


@functools.lru_cache(maxsize=4096)
def align(source: Vocabulary, target: Vocabulary) -> Integers:
    """For each source predicate, its number in the target, or -1. Arities must agree."""
    counterparts = []
    for name, arity in source:
        number = bisect.bisect_left(target, (name,))
        if number == len(target) or target[number][0] != name:
            number = -1
        elif target[number][1] != arity:
            raise InputError(
                f"predicate {name} has arity {arity} in the source "
                f"and {target[number][1]} in the target"
            )
        counterparts.append(number)
    return np.array(counterparts, np.int32)
