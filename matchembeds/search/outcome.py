"""How a kernel's slice of work ends, and the limits that Python checks between slices.

Kernels never read the clock. Each does a given amount of *work*, in units of about a nanosecond,
and returns with its state intact. So runs repeat exactly, and timeouts and Ctrl-C act promptly.
"""

import math
import time

from matchembeds.problem import Options

# The work ran out; the kernel has what it looks for; there is no more of that.
PAUSED, FOUND, EXHAUSTED = range(3)
LONGEST_SLICE = 2_000_000
LEAST_NODE_WORK = 16


class Budget:
    """What a run may still spend."""

    def __init__(self, options: Options) -> None:
        self._deadline = math.inf if options.timeout is None else time.monotonic() + options.timeout
        self._node_limit = 1 << 62 if options.node_limit is None else options.node_limit
        self.nodes, self.cancelled = 0, False

    @property
    def nodes_left(self) -> int:
        return self._node_limit - self.nodes

    def is_spent(self) -> bool:
        return (
            self.cancelled or self.nodes >= self._node_limit or time.monotonic() >= self._deadline
        )

    def check(self) -> None:
        if self.is_spent():
            raise TimeoutError("the time limit was reached")
