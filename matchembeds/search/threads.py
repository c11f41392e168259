"""Dividing one search among threads. Kernels release the GIL, so the threads run in parallel."""

import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from matchembeds.search.engines import Engine
from matchembeds.search.outcome import EXHAUSTED, FOUND, LONGEST_SLICE, PAUSED, Budget
from matchembeds.search.path import share_left
from matchembeds.structure import Integers

_WORK_BEFORE_REOPENING = 12 * LONGEST_SLICE  # more than choosing an opening takes
_WORTH_REOPENING = 0.9  # with less of the tree left, choosing would cost more than it gains


class Frontier:
    """The parts of one search that are still open. Any thread may advance the next in line."""

    def __init__(self, engine: Engine, threads: int) -> None:
        self._waiting, self._shares = deque([engine]), {engine: 1.0}
        self._wanted = 2 * threads - 1  # spares, so that a thread that finishes never waits
        self._changed = threading.Condition()
        self._work_before_reopening: float = _WORK_BEFORE_REOPENING
        self.count = 0
        self.images: Integers | None = None

    @property
    def share_done(self) -> float:
        with self._changed:
            return max(0.0, 1 - sum(self._shares.values()))

    def advance(self, work: int, budget: Budget) -> int:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting or not self._shares, timeout=0.01):
                return PAUSED
            if not self._shares:
                return EXHAUSTED
            engine = self._waiting.popleft()
            self._work_before_reopening -= work
            if reopening := self._work_before_reopening < 0:
                self._work_before_reopening = math.inf
        if reopening and self._start_again(engine, budget):
            return PAUSED
        outcome = engine.advance(work, budget)
        if outcome == FOUND:
            self.images = engine.found[0]
            return FOUND
        parts = [] if outcome == EXHAUSTED else [engine]
        if parts and len(self._shares) < self._wanted and (other := engine.split()):
            parts.append(other)
        with self._changed:
            if engine not in self._shares:  # the search has started again meanwhile
                return PAUSED
            self.count, engine.count = self.count + engine.count, 0
            del self._shares[engine]
            self._shares.update({part: share_left(part.path) for part in parts})
            self._waiting.extend(parts)
            self._changed.notify_all()
            return PAUSED if self._shares else EXHAUSTED

    def _start_again(self, engine: Engine, budget: Budget) -> bool:
        """Once the search has proved long, swap it for a shorter one if there is one."""
        left = 1 - self.share_done
        if left < _WORTH_REOPENING or (shorter := engine.reopened(left, budget)) is None:
            return False
        with self._changed:
            self._waiting, self._shares, self.count = deque([shorter]), {shorter: 1.0}, 0
            self._changed.notify_all()
        return True


def first_to_finish[Answer](work: Callable[[int], Answer], threads: int, budget: Budget) -> Answer:
    """What `work(thread)` first returns or raises. The others stop when they check the budget."""
    if threads == 1:
        return work(0)
    try:
        with ThreadPoolExecutor(threads) as pool:
            try:
                runs = [pool.submit(work, thread) for thread in range(threads)]
                # Waking now and then lets an interrupt through that did not come as a signal.
                while not (done := wait(runs, 0.05, FIRST_COMPLETED).done):
                    pass
                return done.pop().result()
            finally:
                budget.cancelled = True
    finally:
        budget.cancelled = False
