"""The one place that runs work in a killable child, under time and memory limits.

    outcome = run_limited(partial(solve, instance), timeout=10, setup=partial(load, "kissat"))

Several solvers cannot be interrupted, and an ordinary user has no cgroup, so limits come from
outside. `client` asks, `server` holds what `setup` loaded, and `warden` forks and watches each run.
"""

from matchembeds.limits.child import restart_clock
from matchembeds.limits.client import run_limited, stop_servers
from matchembeds.limits.forking import call_in_fork
from matchembeds.limits.messages import Outcome

__all__ = ["Outcome", "call_in_fork", "restart_clock", "run_limited", "stop_servers"]
