"""Drawing and solving many instances, for calibration and for phase diagrams."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from matchembeds.generators.difficulty import Effort, is_trivial
from matchembeds.generators.expectation import log_expected
from matchembeds.generators.model import Densities, Model
from matchembeds.generators.parallel import Workers
from matchembeds.generators.sampling import UnreachableAimError, sample
from matchembeds.result import Status

_BATCH = 25  # trials that share the cost of starting a worker
_BATCHES_A_JOB = 4  # at least, or a slow batch leaves the other workers idle


class Trial(NamedTuple):
    model: Model
    key: tuple[int | str, ...]


class Observation(NamedTuple):
    densities: Densities
    log_typical: float
    status: Status
    cost: float

    @property
    def decided(self) -> bool:
        return self.status in (Status.SAT, Status.UNSAT)


def observe(
    trials: Sequence[Trial], effort: Effort, workers: Workers, title: str, nontrivial: bool = False
) -> list[Observation | None]:
    """The outcome of each trial, or None where its aim is out of reach or its draw is dropped."""
    share = math.ceil(len(trials) / (_BATCHES_A_JOB * workers.jobs))
    size = min(_BATCH, share) if workers.jobs > 1 else 1
    batches = [(at, trials[at : at + size]) for at in range(0, len(trials), size)]
    work = partial(_observe_batch, effort, nontrivial)
    found = {at: batch for (at, _), batch in workers.run(work, batches, title, effort.solver)}
    return [*found[at] for at in sorted(found)]


def _observe_batch(
    effort: Effort, nontrivial: bool, batch: tuple[int, Sequence[Trial]]
) -> list[Observation | None]:
    return [_observe_one(trial, effort, nontrivial) for trial in batch[1]]


def _observe_one(trial: Trial, effort: Effort, nontrivial: bool) -> Observation | None:
    try:
        instance, densities, _ = sample(trial.model, *trial.key)
    except UnreachableAimError:
        return None
    if nontrivial and is_trivial(instance):
        return None
    result = effort.spend(instance)
    return Observation(
        densities,
        log_expected(trial.model, densities, typical=True),
        result.status,
        effort.cost(result) if result.decided else effort.amount,
    )
