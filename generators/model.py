"""The random model: each tuple is a fact with probability a in the source and b in the target."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from matchembeds.errors import InputError
from matchembeds.structure import MAX_ARITY

type Density = float | tuple[float, float] | Literal["solve"]
"""Fixed, drawn uniformly from a range for each instance, or solved for to meet the aim."""
type Densities = Mapping[str, float]
"""One instance's densities, by name: a2 is the source's at arity 2, and b2 the target's."""

MAX_SIZE = 10_000_000
MAX_PREDICATES = 10_000
MAX_TUPLES = 2**62  # possible ones of one predicate, each of which has a number
MAX_ARGUMENTS = 50_000_000  # expected, in all the facts of one structure


@dataclass(frozen=True)
class Aim:
    """The value of ln E that the solved density gives each instance."""

    level: float
    typical: bool = False
    """Aim the typical ln E instead, in whose terms the threshold moves much less."""
    slopes: Mapping[str, float] = field(default_factory=dict)
    """How much the level rises with each of the other densities."""

    def at(self, densities: Densities) -> float:
        return self.level + math.fsum(
            slope * densities[name] for name, slope in self.slopes.items()
        )


@dataclass(frozen=True)
class Model:
    """Sizes, the number of predicates of each arity, and two densities for each arity."""

    source_size: int
    target_size: int
    predicates: Mapping[int, int]
    densities: Mapping[str, Density]
    aim: Aim | None = None
    """Needed to draw when a density is solved for. `calibrate` finds the one at the threshold."""
    undirected: bool = False
    """Whether binary predicates are symmetric and without loops."""
    planted: bool = False
    """Whether an embedding is hidden in each instance."""

    def __post_init__(self) -> None:
        self._check_shape()
        self._check_densities()

    @property
    def needs_aim(self) -> bool:
        """Whether it must be calibrated before it is drawn from."""
        return self.solved is not None and self.aim is None

    def _check_shape(self) -> None:
        if not 1 <= self.source_size <= self.target_size <= MAX_SIZE:
            raise InputError(
                f"cannot embed {self.source_size:,} elements into {self.target_size:,}: the source "
                f"size must be from 1 to the target size, and that at most {MAX_SIZE:,}"
            )
        if sum(self.predicates.values()) > MAX_PREDICATES:
            raise InputError(f"a model has at most {MAX_PREDICATES:,} predicates")
        for arity, count in self.predicates.items():
            if count < 1 or not 0 <= arity <= MAX_ARITY:
                raise InputError(
                    f"cannot make {count} predicates of arity {arity}: "
                    f"give at least one, of arity 0 to {MAX_ARITY}"
                )
            if self.target_size**arity > MAX_TUPLES:
                raise InputError(
                    f"{self.target_size:,} elements have more tuples of arity {arity} than the "
                    "limit of 2^62; lower the arity or the target size"
                )

    def _check_densities(self) -> None:
        names = [f"{side}{arity}" for arity in sorted(self.predicates) for side in "ab"]
        if missing := [name for name in names if name not in self.densities]:
            raise InputError(f"give a density for {' and '.join(missing)}")
        for name, density in self.densities.items():
            if name not in names:
                raise InputError(f"unknown density {name}; these predicates have {' '.join(names)}")
            if density == "solve":
                continue
            low, high = self.bounds(name)
            if not 0 <= low <= high <= 1:
                raise InputError(
                    f"density {name} must be from 0 to 1, or a rising range of such, not {density}"
                )
        solved = [name for name in names if self.densities[name] == "solve"]
        if len(solved) > 1:
            raise InputError(
                f"only one density can be solved for, not {' and '.join(solved)}; "
                "give the others a number or a range"
            )
        if self.aim is not None and self.solved is None:
            raise InputError("aiming at a value of ln E needs one density set to solve")
        if self.aim is not None and not math.isfinite(self.aim.level):
            raise InputError(f"ln E must be a finite number, not {self.aim.level}")

    @property
    def solved(self) -> str | None:
        """The name of the density that is solved for."""
        return next((name for name, value in self.densities.items() if value == "solve"), None)

    @property
    def given(self) -> list[str]:
        """The names of the other densities."""
        return sorted(name for name in self.densities if name != self.solved)

    @property
    def centre(self) -> Densities:
        """The middle of each given density's range."""
        return {name: sum(self.bounds(name)) / 2 for name in self.given}

    def bounds(self, name: str) -> tuple[float, float]:
        density = self.densities[name]
        if isinstance(density, str):
            raise InputError(f"density {name} must be a number, a range or solve, not {density!r}")
        return (density[0], density[1]) if isinstance(density, tuple | list) else (density, density)

    def tuples(self, arity: int, size: int) -> int:
        """How many independent coins decide the predicates of one arity over `size` elements."""
        each = math.comb(size, 2) if self.undirected and arity == 2 else int(size**arity)
        return self.predicates[arity] * each

    def with_densities(self, densities: Mapping[str, Density]) -> Model:
        """Replace some densities, keeping the aim if the same one is still solved for."""
        merged = {**self.densities, **densities}
        still_solved = self.solved is not None and merged[self.solved] == "solve"
        return replace(self, densities=merged, aim=self.aim if still_solved else None)
