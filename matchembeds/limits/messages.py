"""What the caller, the fork server and the child tell each other."""

import pickle
import traceback
from dataclasses import dataclass
from typing import Any, NamedTuple

from matchembeds.pickling import serialize
from matchembeds.result import Status


@dataclass(frozen=True, slots=True)
class Outcome[Value]:
    """How a limited run ended, and what it cost. Costs leave out `setup` and unpickling."""

    failure: Status | None
    """None if the work returned within its limits, or `timeout`, `memout` or `error` (a crash)."""
    value: Value | None
    """What the work returned. With a `failure` it came too late, and is no answer."""
    reason: str | None
    seconds: float
    cpu_seconds: float
    """Of the child and all its descendants."""
    peak_memory: int
    """The most resident bytes that the child and its descendants added."""


class Request(NamedTuple):
    work: bytes
    timeout: float | None
    memory: int | None
    folder: str
    environment: dict[str, str]
    import_path: list[str]


class Started(NamedTuple):
    """The child's meters when the clock started."""

    clock: float
    cpu_seconds: float
    resident: int


class Finished(NamedTuple):
    seconds: float
    cpu_seconds: float
    reply: bytes
    out_of_memory: bool


def pack_value(value: object) -> bytes:
    return serialize((value, None))


def pack_error(error: BaseException) -> bytes:
    """An exception with its traceback as a note, or a stand-in if it does not survive pickling."""
    trace = "".join(traceback.format_exception(error)).rstrip()
    try:
        copy = pickle.loads(serialize(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In the child process:\n{trace}")
    return serialize((None, copy))


def unpack(reply: bytes) -> Any:
    """Return the packed value, or raise the packed error."""
    value, error = pickle.loads(reply)
    if error is not None:
        raise error
    return value
