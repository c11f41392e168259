"""Which stored runs still count. A run belongs to an instance's content, not to its name."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from matchembeds.harness.attempt import Contestant, Limits
from matchembeds.harness.spool import Entry
from matchembeds.harness.store import Run

type Identity = tuple[str, str]
"""An instance's name and digest."""


class Sorting(NamedTuple):
    """Stored runs as a race sees them, under their instances' present names."""

    current: list[Run]
    outdated: list[Run]
    """Of an edited instance, or with another version or seed."""
    unrelated: list[Run]
    """Of an instance or a solver that is not in the race."""


def sort_out(
    stored: Collection[Run], entries: Sequence[Entry], versions: Mapping[Contestant, str], seed: int
) -> Sorting:
    names = {entry.name for entry in entries}
    racing = {(each.name, each.checks_programs): version for each, version in versions.items()}
    homes = _homes({(run.instance, run.digest) for run in stored}, entries)
    current, outdated, unrelated = sorting = Sorting([], [], [])
    for run in stored:
        if (home := homes.get((run.instance, run.digest))) is None:
            (outdated if run.instance in names else unrelated).append(run)
            continue
        moved = run._replace(
            instance=home.name, suite=home.suite, expected=home.expected, columns=home.columns
        )
        if (version := racing.get((run.solver, home.is_program))) is None:
            unrelated.append(moved)
        elif (run.version, run.seed) == (version, seed + run.repeat):
            current.append(moved)
        else:
            outdated.append(moved)
    return sorting


def _homes(known: set[Identity], entries: Sequence[Entry]) -> dict[Identity, Entry]:
    """The entry that each stored instance is now: the same one, or a new name for its content."""
    present = {entry.name: entry for entry in entries}
    newcomers: dict[str, list[Entry]] = {}
    for entry in reversed(entries):
        if (entry.name, entry.digest) not in known:
            newcomers.setdefault(entry.digest, []).append(entry)
    homes: dict[Identity, Entry] = {}
    for name, digest in sorted(known):
        if name in present and present[name].digest == digest:
            homes[name, digest] = present[name]
        elif newcomers.get(digest):
            homes[name, digest] = newcomers[digest].pop()
    return homes


def settles(run: Run, limits: Limits) -> bool:
    """Whether running again under `limits` would tell nothing new."""
    if run.status == "timeout":
        return run.timeout >= limits.timeout
    return run.status != "memout" or run.memory_limit >= limits.memory


def under(limits: Limits, run: Run) -> Run:
    """A run as it would have ended under `limits`, which may be lower than its own."""
    status = run.status
    if run.seconds > limits.timeout and run.timeout > limits.timeout:
        status = "timeout"
    elif run.peak_memory > limits.memory:
        status = "memout"
    return run._replace(status=status, timeout=limits.timeout, memory_limit=limits.memory)
