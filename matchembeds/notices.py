"""What the user is told once, however many of our processes have cause to say it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_given: set[str] = set()
_relays: list[Callable[[str], object]] = []


def notify(notice: str) -> None:
    if notice not in _given:
        _given.add(notice)
        if _relays:
            _relays[-1](notice)
        else:
            print(f"matchembeds: {notice}", file=sys.stderr)


@contextmanager
def relayed(send: Callable[[str], object]) -> Iterator[None]:
    """Hand notices to `send`, which takes them to the process that the user started."""
    _relays.append(send)
    try:
        yield
    finally:
        _relays.pop()
