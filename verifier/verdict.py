"""What an engine answers, and the two ways in which it gives up."""

import math
import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple


class Outcome(StrEnum):
    SAFE = "safe"
    UNSAFE = "unsafe"
    UNKNOWN = "unknown"
    TIMEOUT = "timeout"
    MEMOUT = "memout"
    ERROR = "error"

    def __repr__(self) -> str:
        return repr(self.value)


class UnsupportedError(Exception):
    """The program is beyond the front end or the engine. The verdict is `unknown`."""


class Deadline:
    def __init__(self, seconds: float | None = None) -> None:
        self._end = time.monotonic() + (math.inf if seconds is None else seconds)

    @property
    def remaining(self) -> float:
        """In seconds; infinite when there is no limit."""
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        """Raise `TimeoutError` once the time is up. The verdict is `timeout`."""
        if time.monotonic() >= self._end:
            raise TimeoutError


class Counterexample(NamedTuple):
    """The choices that lead a run to the error. The automaton determines the rest."""

    inputs: tuple[int, ...]
    """The value of each `Havoc` edge, in the order they are taken."""
    schedule: tuple[int, ...] = ()
    """For a threaded program, the thread that takes each edge, atomic or not."""


class Step(NamedTuple):
    """One line of a trace."""

    thread: int
    line: int
    statement: str
    values: dict[str, int]
    """The variables that the statement mentions, after it."""


@dataclass(slots=True)
class Verdict:
    """An engine sets the first four fields; `run_engine` replays and adds the rest."""

    status: Outcome
    counterexample: Counterexample | None = None
    reason: str | None = None
    """Why the engine gave up, or how it proved the program safe."""
    statistics: dict[str, float] = field(default_factory=dict)
    trace: list[Step] | None = None
    """When `unsafe`, the replayed run. For a `.pa` task the engine puts the accepted word here."""
    seconds: float = 0.0
    expected: Outcome | None = None
    """What the task's `.yml` file says."""

    @property
    def decided(self) -> bool:
        return self.status in (Outcome.SAFE, Outcome.UNSAFE)

    def __bool__(self) -> bool:
        raise TypeError("a verdict is neither true nor false; compare its status")

    def __repr__(self) -> str:
        suffix = f": {self.reason}" if self.reason else ""
        return f"<Verdict {self.status} in {self.seconds:.3g} s{suffix}>"
