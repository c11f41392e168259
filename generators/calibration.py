"""Locating the threshold, where half of the instances are satisfiable.

Bisection, as in the paper, finds its neighbourhood. A logistic regression of the answers on the
typical ln E and on each ranged density then finds the threshold, how it moves, and how sure we are.
"""

import contextlib
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.api import embed
from matchembeds.errors import InputError
from matchembeds.generators.difficulty import TUNED, Effort
from matchembeds.generators.expectation import central_log_expected, log_injections, reach
from matchembeds.generators.model import Aim, Model
from matchembeds.generators.observation import Observation, Trial, observe
from matchembeds.generators.parallel import Workers
from matchembeds.generators.sampling import UnreachableAimError, sample
from matchembeds.result import Status

SAMPLES = 300
NODES = 1_000_000
_PAPER_SAMPLES = 10
_MAX_BISECTIONS = 12
_ROUNDS = 4
_TRIAL_SECONDS = 2
_Z95 = 1.96


class TooHardError(InputError):
    """Too few draws near the threshold were decided to say where it is."""


@dataclass(frozen=True)
class Calibration:
    """The threshold. Its figures are values of ln E at the centre of the density ranges."""

    model: Model
    """The model, now aimed at the threshold."""
    interval: tuple[float, float] | None
    """95% confidence, whatever the answers to the undecided draws; bisection gives none."""
    samples: int
    unknown: int

    @property
    def log_expected(self) -> float:
        return central_log_expected(self.model)

    def __str__(self) -> str:
        sure = ", 95% interval {:.1f} to {:.1f}".format(*self.interval) if self.interval else ""
        return (
            f"threshold at ln E = {self.log_expected:.1f}{sure} "
            f"({self.samples} draws, {self.unknown} undecided)"
        )


def calibrate(
    model: Model,
    *,
    paper: bool = False,
    samples: int = SAMPLES,
    nodes: int = NODES,
    nontrivial: bool = False,
    seed: int = 0,
    jobs: int = 1,
    progress: bool = False,
) -> Calibration:
    """Aim the model's solved density at the threshold. `auto` gets `nodes` for each draw.

    `paper` stops at one value of ln E that splits ten draws 5-5 or 6-4. `nontrivial` balances the
    draws that the triviality filter keeps.
    """
    if model.solved is None:
        raise InputError("calibration needs one density set to solve")
    if samples < _ROUNDS * _PAPER_SAMPLES:
        raise InputError(f"calibration needs at least {_ROUNDS * _PAPER_SAMPLES} samples")
    unplanted = replace(model, planted=False)
    if progress:
        _warn_if_slow(unplanted, nodes)
    survey = _Survey(unplanted, Effort(TUNED, nodes=nodes), Workers(jobs, progress), seed)
    aim, interval = survey.bisect(typical=not paper), None
    if not paper:
        aim, interval = survey.regress(aim, samples, nontrivial)
    unknown = sum(not each.decided for each in survey.seen)
    return Calibration(replace(model, aim=aim), interval, len(survey.seen), unknown)


def aimed(model: Model, nontrivial: bool, workers: Workers) -> Model:
    """The model with an aim, if it needs one: calibrated or, where that is too hard, estimated."""
    if not model.needs_aim:
        return model
    if workers.progress:
        news = f"locating the threshold with over {SAMPLES} draws; --typical 0 estimates it at once"
        print(news, file=sys.stderr)
    try:
        found = calibrate(
            model, nontrivial=nontrivial, jobs=workers.jobs, progress=workers.progress
        )
    except TooHardError:
        model = replace(model, aim=Aim(0, typical=True))
        news = "too hard to calibrate: estimating the threshold at a typical ln E of 0"
    else:
        model, news = found.model, str(found)
    if workers.progress:
        print(news, file=sys.stderr)
    return model


def _warn_if_slow(model: Model, nodes: int) -> None:
    """At high arities a node takes milliseconds, and the bar's first step could take an hour."""
    with contextlib.suppress(UnreachableAimError):
        instance = sample(replace(model, aim=Aim(0, typical=True)), "trial").instance
        result = embed(*instance, solver=TUNED, node_limit=nodes, timeout=_TRIAL_SECONDS)
        if not result.decided and (spent := result.statistics.get("nodes", 0)) < nodes:
            print(
                f"this will take long: a trial draw was open after {_TRIAL_SECONDS} s and "
                f"{spent:,.0f} of its {nodes:,} nodes; smaller sizes, a lower "
                f"--density a{max(model.predicates)} and more --jobs shorten the wait",
                file=sys.stderr,
            )


class _Survey:
    def __init__(self, model: Model, effort: Effort, workers: Workers, seed: int) -> None:
        self.model, self.effort, self.workers, self.seed = model, effort, workers, seed
        self.seen: list[Observation] = []
        self.rounds = 0

    def _observe(
        self, aims: Iterable[Aim], stage: str, nontrivial: bool = False
    ) -> list[Observation]:
        self.rounds += 1
        trials = [
            Trial(replace(self.model, aim=aim), (self.seed, "calibration", self.rounds, number))
            for number, aim in enumerate(aims)
        ]
        outcomes = observe(trials, self.effort, self.workers, f"calibrating, {stage}", nontrivial)
        seen = [each for each in outcomes if each is not None]
        if not seen:
            raise InputError("no draw near the threshold is usable; change the sizes or densities")
        if 2 * sum(each.decided for each in seen) < len(seen):
            raise TooHardError(
                f"{TUNED} decides under half of the draws near the threshold in "
                f"{self.effort.nodes:,} nodes; raise --calibration-nodes or lower the sizes"
            )
        self.seen += seen
        return seen

    def bisect(self, typical: bool) -> Aim:
        least, high = reach(self.model, self.model.centre, typical)
        low = max(least, min(-abs(high), high - log_injections(self.model)))
        if not low < high:
            raise InputError(f"{self.model.solved} has no effect here; change the other densities")
        for step in range(1, _MAX_BISECTIONS + 1):
            aim = Aim((low + high) / 2, typical)
            seen = self._observe([aim] * _PAPER_SAMPLES, f"bisection step {step}")
            decided = [each for each in seen if each.decided]
            share = sum(each.status is Status.SAT for each in decided) / len(decided)
            if 0.4 <= share <= 0.6:
                return aim
            low, high = (aim.level, high) if share < 0.5 else (low, aim.level)
        raise InputError(
            f"no {self.model.solved} makes half of the draws satisfiable; "
            "change the other densities"
        )

    def regress(self, aim: Aim, samples: int, nontrivial: bool) -> tuple[Aim, tuple[float, float]]:
        """Each round samples across the transition as the rounds before it place it."""
        seen: list[Observation] = []
        spread = 1 + log_injections(self.model) / 8
        for number in range(1, _ROUNDS + 1):
            offsets = np.linspace(-spread, spread, samples // _ROUNDS).tolist()
            aims = [_shifted(aim, offset) for offset in offsets]
            seen += self._observe(aims, f"round {number} of {_ROUNDS}", nontrivial)
            fit = _fit(self.model, [each for each in seen if each.decided], Status.SAT)
            if fit is None:
                spread *= 2
            else:
                aim, spread = fit.aim, min(2 * spread, 2.5 * fit.width)
        if fit is None:
            raise InputError("the answers show no threshold; take more samples or larger sizes")
        return aim, (self._bound(seen, Status.SAT, -_Z95), self._bound(seen, Status.UNSAT, _Z95))

    def _bound(self, seen: Sequence[Observation], unknown_as: Status, errors: float) -> float:
        fit = _fit(self.model, seen, unknown_as)
        if fit is None:
            return errors * math.inf
        return central_log_expected(replace(self.model, aim=_shifted(fit.aim, errors * fit.error)))


class _Fit(NamedTuple):
    aim: Aim
    width: float
    """The rise in level that multiplies the odds of an embedding by e."""
    error: float
    """The standard error of the level at the centre of the ranges."""


def _fit(model: Model, seen: Sequence[Observation], unknown_as: Status) -> _Fit | None:
    """None if the odds of an embedding do not rise with the level."""
    ranged = [name for name in model.given if len(set(model.bounds(name))) > 1]
    table = np.array([[each.log_typical, *map(each.densities.get, ranged)] for each in seen])
    centre = np.array([table[:, 0].mean(), *map(model.centre.get, ranged)])
    scale = np.maximum(table.std(axis=0), 1e-9)
    design = np.column_stack([np.ones(len(seen)), (table - centre) / scale])
    answers = [each.status if each.decided else unknown_as for each in seen]
    weights, covariance = _logistic_regression(design, np.array(answers) == Status.SAT.value)
    if weights[1] < math.sqrt(covariance[1, 1]):
        return None
    width = scale[0] / weights[1]
    slopes = -width * weights[2:] / scale[1:]
    level = centre[0] - width * weights[0] - slopes @ centre[1:]
    gradient = width * np.array([-1, weights[0] / weights[1]])  # of the level: the delta method
    rounded = {name: float(f"{slope:.4g}") for name, slope in zip(ranged, slopes, strict=True)}
    aim = Aim(round(float(level), 2), typical=True, slopes=rounded)
    return _Fit(aim, round(float(width), 3), math.sqrt(gradient @ covariance[:2, :2] @ gradient))


def _logistic_regression(
    design: NDArray[np.float64], outcomes: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Weights and their covariance, by Newton's method. A weak prior keeps them finite."""
    prior = np.eye(design.shape[1]) / 100
    weights = np.zeros(design.shape[1])
    for _ in range(25):
        chances = (1 + np.tanh(design @ weights / 2)) / 2
        covariance = np.linalg.inv(design.T * (chances * (1 - chances)) @ design + prior)
        weights += covariance @ (design.T @ (outcomes - chances) - prior @ weights)
    return weights, covariance.astype(np.float64)


def _shifted(aim: Aim, offset: float) -> Aim:
    return replace(aim, level=aim.level + offset)
