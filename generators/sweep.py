"""Sweeping one or two parameters of a model, and solving draws at each point."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from matchembeds.errors import InputError
from matchembeds.generators.calibration import aimed
from matchembeds.generators.difficulty import TUNED, Effort
from matchembeds.generators.expectation import central_log_expected
from matchembeds.generators.model import Aim, Model
from matchembeds.generators.observation import Observation, Trial, observe
from matchembeds.generators.parallel import Workers
from matchembeds.result import Status

SAMPLES = 10
EFFORT = Effort(TUNED, nodes=1_000_000)
MAX_TRIALS = 1_000_000
SIZES = ("n", "m")
LEVELS = ("lnE", "typical")


def sweep(
    model: Model,
    axes: Mapping[str, Sequence[float]],
    *,
    samples: int = SAMPLES,
    effort: Effort = EFFORT,
    seed: int = 0,
    jobs: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """One row for each point of the grid: how many draws were satisfiable, and what they cost.

    An axis is a density such as `b2`, a size (`n` or `m`), `lnE`, or the `typical` ln E.
    `satisfiable` is the share among decided draws; costs count an undecided draw at the limit.
    """
    _check_axes(model, axes, samples)
    workers = Workers(jobs, progress)
    if not axes.keys() & {*LEVELS, model.solved}:
        model = aimed(model, False, workers)
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    models = [_at(model, point) for point in points]
    trials = [
        Trial(moved, (seed, "phase", *(f"{value:.6g}" for value in point.values()), number))
        for point, moved in zip(points, models, strict=True)
        for number in range(samples)
    ]
    seen = observe(trials, effort, workers, "sweeping")
    if not any(seen):
        raise InputError(f"no {model.solved} from 0 to 1 gives these values of ln E")
    outcomes = iter(seen)
    return pd.DataFrame(
        point | _summarise(moved, list(filter(None, itertools.islice(outcomes, samples))), effort)
        for point, moved in zip(points, models, strict=True)
    )


def _check_axes(model: Model, axes: Mapping[str, Sequence[float]], samples: int) -> None:
    known = [*sorted(model.densities), *SIZES, *LEVELS]
    if not 1 <= len(axes) <= 2:
        raise InputError(f"sweep one or two parameters, not {len(axes)}")
    for name, values in axes.items():
        if name not in known:
            raise InputError(f"cannot sweep {name}; choose from {', '.join(known)}")
        if len(values) < 2 or not all(low < high for low, high in itertools.pairwise(values)):
            raise InputError(f"the sweep of {name} needs two or more rising values")
    if len(axes.keys() & {*LEVELS, model.solved}) > 1:
        raise InputError(f"{' and '.join(axes)} determine each other; sweep only one of them")
    if not 1 <= samples * math.prod(map(len, axes.values())) <= MAX_TRIALS:
        raise InputError(f"a sweep makes from 1 to {MAX_TRIALS:,} draws; change steps or samples")


def _at(model: Model, point: Mapping[str, float]) -> Model:
    model = model.with_densities({name: point[name] for name in point.keys() & model.densities})
    for name in point.keys() & LEVELS:
        model = replace(model, aim=Aim(point[name], typical=name == "typical"))
    return replace(
        model,
        source_size=int(point.get("n", model.source_size)),
        target_size=int(point.get("m", model.target_size)),
    )


def _summarise(model: Model, seen: Sequence[Observation], effort: Effort) -> dict[str, float]:
    statuses = [each.status for each in seen]
    sat, unsat = statuses.count(Status.SAT), statuses.count(Status.UNSAT)
    row: dict[str, float] = {"sat": sat, "unsat": unsat, "unknown": len(seen) - sat - unsat}
    if not seen:
        return row
    row["satisfiable"] = sat / (sat + unsat) if sat + unsat else math.nan
    row["log_expected"] = central_log_expected(model)
    row["log_typical"] = central_log_expected(model, typical=True)
    unit = "seconds" if effort.nodes is None else "nodes"
    quartiles = np.quantile([each.cost for each in seen], [0.25, 0.5, 0.75]).tolist()
    names = [f"{quartile}_{unit}" for quartile in ("lower", "median", "upper")]
    return row | dict(zip(names, quartiles, strict=True))
