"""How large a model is, and how large it may grow."""

import os
from typing import NamedTuple

# At each of these a solver needs about 4 GB to hold the model: half of a small machine's memory.
_FOR_8_GB = {
    "pairs of elements": 100_000_000,
    "table entries": 50_000_000,
    "literals": 50_000_000,
    "variables": 10_000_000,
    "conjunctions": 5_000_000,
    "edges": 5_000_000,
    "words of matrices": 500_000_000,
}
_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
_SCALE = min(max(1, round(_MEMORY / 2**33)), 4)
LIMITS = {unit: _SCALE * count for unit, count in _FOR_8_GB.items()}


class Size(NamedTuple):
    variables: int
    """Variables, or vertices of the pattern."""
    constraints: int
    """Clauses, constraints, or edges of the pattern."""
    model_size: int
    """Literals, table entries, or vertices and edges of both graphs."""


def check_size(count: int, unit: str) -> None:
    """Called before a part of a model is built, so that giving up costs nothing."""
    if count > LIMITS[unit]:
        raise MemoryError(f"the model needs more than {LIMITS[unit]:,} {unit}")
