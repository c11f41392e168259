"""Runs reduced to a fair comparison: one run for each solver and instance, under one limit."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from matchembeds.errors import InputError
from matchembeds.harness.reports.columns import OPPOSITES, SOLVED, check_machines, tidy
from matchembeds.harness.reports.looks import Look, looks
from matchembeds.harness.reports.text import split_names

INSTANCE = ["suite", "instance"]
VIRTUAL_BEST = "virtual best"


@dataclass(frozen=True)
class Race:
    """What the plots and tables are made from. They all take a plain frame as well."""

    runs: pd.DataFrame
    """The median run of each solver on each instance, with `solved` and its suite's `timeout`."""
    recorded: pd.DataFrame
    """Every run, repeats included, with the status that it was recorded with."""
    looks: dict[str, Look]
    notes: tuple[str, ...]
    """What a reader must know to trust the figures."""
    limits_known: bool
    """False if a limit had to be inferred, which no plot may then present as a fact."""

    @classmethod
    def of(
        cls,
        runs: pd.DataFrame | Self,
        *,
        solvers: str | Sequence[str] | None = None,
        timeout: float | None = None,
    ) -> Self:
        """Keep only `solvers`, if given, and judge every run as if the limit was `timeout`."""
        if not isinstance(runs, pd.DataFrame) and solvers is None and timeout is None:
            return runs
        runs = tidy(runs) if isinstance(runs, pd.DataFrame) else runs.recorded
        palette = looks(runs["solver"].unique())
        if chosen := split_names(solvers) if isinstance(solvers, str) else solvers:
            require_solvers(chosen, palette)
            runs = runs[runs["solver"].isin(chosen)]
        limits = _limits(runs, timeout)
        late = runs["status"].isin(SOLVED) & (runs["seconds"] >= limits)
        status = runs["status"].mask(late, "timeout")
        assumed = _assumed_limit(runs)
        judged = runs.assign(status=status, solved=status.isin(SOLVED))
        medians = _median_runs(judged.assign(timeout=limits.fillna(assumed)))
        notes = [*_notes(runs, medians), *_unknown_limit_notes(runs[limits.isna()], assumed)]
        if timeout is None and late.any():
            notes.append(f"Answers after a suite's shortest limit are timeouts ({late.sum()}).")
        return cls(medians, runs, palette, tuple(notes), bool(limits.notna().all()))

    def with_virtual_best(self) -> Self:
        """The race with one more solver, which has the best run on each instance."""
        real = self.runs[self.runs["solver"] != VIRTUAL_BEST]
        best = _best_first(real).drop_duplicates(INSTANCE).assign(solver=VIRTUAL_BEST)
        return replace(self, runs=pd.concat([real, best], ignore_index=True))

    @cached_property
    def times(self) -> pd.DataFrame:
        """Seconds by instance and solver, best solver first; infinite if unsolved or not run."""
        seconds = self.runs["seconds"].where(self.runs["solved"])
        times = self.runs.assign(seconds=seconds).pivot(
            index=INSTANCE, columns="solver", values="seconds"
        )
        real = times.columns != VIRTUAL_BEST
        order = np.lexsort(np.array([times.sum(), -times.count(), real]))
        return times[times.columns[order]].fillna(np.inf)

    @property
    def positive_times(self) -> pd.DataFrame:
        """`times` for a log axis: one that was rounded to zero counts as the least measured."""
        seconds = self.runs["seconds"]
        least = seconds[self.runs["solved"] & (seconds > 0)].min()
        return self.times.clip(lower=least if least > 0 else 1e-3)

    @property
    def limit(self) -> float | None:
        """The time limit, if it is known, all suites share it, and some run reached it."""
        shared = self.runs["timeout"].nunique() == 1 and (self.runs["status"] == "timeout").any()
        return float(self.runs["timeout"].iloc[0]) if shared and self.limits_known else None

    @cached_property
    def dispute(self) -> str | None:
        """A sentence naming the instances that have wrong or contradictory answers, if any do."""
        answers = self.recorded[[*INSTANCE, "status"]].drop_duplicates()
        opposites = answers.assign(status=answers["status"].map(OPPOSITES).astype("str"))
        disputed = pd.concat([answers.merge(opposites), answers[answers["status"] == "wrong"]])
        names = list(disputed.drop_duplicates(INSTANCE)["instance"])
        more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
        return f"Wrong or contradictory answers on {', '.join(names[:5])}{more}." if names else None

    @cached_property
    def suites(self) -> dict[str, Self]:
        """A race for each suite, in which the solvers look as they do here."""
        groups = self.runs.groupby("suite", sort=False)
        return {str(suite): replace(self, runs=runs) for suite, runs in groups}


def require_solvers(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"no runs of {name!r}; choose from {', '.join(known)}")


def _limits(runs: pd.DataFrame, timeout: float | None) -> pd.Series:
    """Each suite's limit is the shortest that stopped a run, as nothing is known beyond it."""
    if timeout is not None and not 0 < timeout < math.inf:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
    suite, timed_out = runs["suite"], runs["status"] == "timeout"
    recorded = runs["timeout"] if "timeout" in runs else pd.Series(np.nan, runs.index)
    shortest = recorded.where(timed_out).groupby(suite).transform("min")
    if timeout is not None:
        if timeout > shortest.min():
            raise InputError(f"runs were stopped at {shortest.min():g} s, before {timeout:g} s")
        return pd.Series(float(timeout), runs.index)
    return shortest.fillna(recorded.groupby(suite).transform("max"))


def _assumed_limit(runs: pd.DataFrame) -> float:
    """Where none is recorded: the time at which runs were stopped, or the slowest answer's."""
    # A run is stopped a little past its limit, which two digits leave out.
    stopped = float(f"{runs['seconds'][runs['status'] == 'timeout'].median():.2g}")
    slowest = runs["seconds"][runs["status"].isin(SOLVED)].max()
    return max((value for value in (stopped, slowest) if value > 0), default=1.0)


def _best_first(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.sort_values(["solved", "seconds"], ascending=[False, True])


def _median_runs(runs: pd.DataFrame) -> pd.DataFrame:
    """The middle run of each set of repeats, or the worse of the middle two. Unsolved is worst."""
    ordered = _best_first(runs)
    repeats = ordered.groupby([*INSTANCE, "solver"], sort=False)["solved"]
    return ordered[repeats.cumcount() == repeats.transform("size") // 2].sort_index()


def _notes(runs: pd.DataFrame, medians: pd.DataFrame) -> Iterator[str]:
    yield from check_machines(runs)
    if "version" in runs:
        versions = runs.groupby("solver")["version"].nunique()
        if mixed := ", ".join(versions.index[versions > 1]):
            yield f"These solvers ran in several versions, which count as one: {mixed}."
    if len(medians) < len(runs):
        yield "Where a run was repeated, its median counts."
    if len(medians) < medians["solver"].nunique() * medians.groupby(INSTANCE).ngroups:
        yield "Not every solver ran on every instance; a missing run counts as unsolved."


def _unknown_limit_notes(runs: pd.DataFrame, assumed: float) -> Iterator[str]:
    solved = runs["status"].isin(SOLVED)
    if not solved.all():
        yield f"No time limit is recorded, so PAR-2 assumes {assumed:g} s; --timeout sets it."
    if (ties := (runs["seconds"][solved] == assumed).sum()) > 1:
        yield f"{ties} solved runs took exactly {assumed:g} s; if that is the limit, use --timeout."
