"""What a solver answers."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

_SHORT = reprlib.Repr()
_SHORT.maxdict = 50


class Status(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    TIMEOUT = "timeout"
    MEMOUT = "memout"
    ERROR = "error"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(slots=True)
class Result:
    """A solver sets `status`, `images`, `reason` and `statistics`; `embed` adds the rest."""

    status: Status
    images: Sequence[int] | None = None
    """When `sat`, the position in the target of each source element's image."""
    reason: str | None = None
    """Why an `unsat` needed no search, or why the solver gave up."""
    statistics: dict[str, float] = field(default_factory=dict)
    embedding: dict[Any, Any] | None = None
    """When `sat`, a checked map from source elements to target elements."""
    seconds: float = 0.0

    @property
    def decided(self) -> bool:
        return self.status in (Status.SAT, Status.UNSAT)

    def __bool__(self) -> bool:
        """Whether there is an embedding. Giving up must not read as no, so that raises."""
        if not self.decided:
            raise ValueError(f"the solver gave up ({self.status}), which is neither yes nor no")
        return self.status is Status.SAT

    def __repr__(self) -> str:
        detail = self.reason if self.embedding is None else _SHORT.repr(self.embedding)
        suffix = "" if detail is None else f": {detail}"
        return f"<Result {self.status} in {self.seconds:.3g} s{suffix}>"
