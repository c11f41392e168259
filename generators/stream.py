"""Random draws that a seed fixes for good.

NumPy may change its distributions between versions, and its logarithms differ between processors.
So the bits come from SHAKE-128, and only exactly rounded arithmetic is applied to them.
"""

import hashlib
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_DENSE = 1 / 8  # from here up, one coin for each member costs less than sorting the chosen ones


class Stream:
    """Draws named by a key. Streams with different keys are independent."""

    def __init__(self, *key: int | str) -> None:
        self._key = "/".join(map(str, key))
        self._calls = 0

    def _bytes(self, count: int) -> bytes:
        self._calls += 1
        return hashlib.shake_128(f"{self._key}#{self._calls}".encode()).digest(count)

    def below(self, bound: int) -> int:
        return int.from_bytes(self._bytes(16), "little") % bound

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        return low + (high - low) * (self.below(2**53) / 2**53)

    def choice[Item](self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def injection(self, size: int, into: int) -> list[int]:
        """`size` distinct numbers below `into`, in random order: a sparse Fisher-Yates shuffle."""
        moved: dict[int, int] = {}
        for at in range(size):
            other = at + self.below(into - at)
            moved[at], moved[other] = moved.get(other, other), moved.get(at, at)
        return [moved[at] for at in range(size)]

    def subset(self, population: int, density: float) -> NDArray[np.int64]:
        """Each number below `population` with probability `density`, in time linear in those."""
        if density >= _DENSE:
            coins = np.frombuffer(self._bytes(4 * population), "<u4")
            return np.flatnonzero(coins < np.int64(density * 2**32))
        wanted = self._binomial(population, density)
        unused_bits = np.uint64(64 - population.bit_length())
        chosen = np.empty(0, np.int64)
        while len(chosen) < wanted:
            missing = wanted - len(chosen)
            words = np.frombuffer(self._bytes(8 * (2 * missing + 64)), "<u8") >> unused_bits
            fresh = words[words < population][:missing].astype(np.int64)
            merged = np.concatenate([chosen, np.sort(fresh)])
            merged.sort(kind="stable")
            chosen = merged[np.diff(merged, prepend=-1) != 0]
        return chosen

    def _binomial(self, trials: int, probability: float) -> int:
        """Invert the distribution, whose mass lies within nine deviations of its mean."""
        mean = trials * probability
        reach = 9 * math.sqrt(mean) + 20
        counts = np.arange(max(0, int(mean - reach)), min(trials, int(mean + reach)) + 1)
        ratios = (trials - counts[:-1]) / counts[1:] * (probability / (1 - probability))
        mass = np.cumsum(np.cumprod(np.append(1.0, ratios)))
        return int(counts[np.searchsorted(mass, self.uniform() * mass[-1])])
