"""A curve for each solver: cactus plots and performance profiles."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import NDArray
lazy from scipy.stats import binom

from matchembeds.errors import InputError
from matchembeds.harness.reports.axes import count_axis, mark_limit, value_axis, value_range
from matchembeds.harness.reports.race import VIRTUAL_BEST, Race
from matchembeds.harness.reports.style import Plot, canvas, label, side_legend, styled

Floats = NDArray[np.float64]

RESOLUTION = 800
"""Positions along an axis that print tells apart. A curve needs no more points than that."""
MARKER_SPACING = 0.16
"""The distance between markers along a curve, as a share of the plot's diagonal."""
_VIRTUAL_LINE = {"color": "#C8C8C8", "linewidth": 4.5, "zorder": 1.8}


@styled()
def cactus(
    runs: pd.DataFrame | Race,
    *,
    time_axis: Literal["x", "y"] = "y",
    log: bool = True,
    virtual_best: bool = False,
    bands: bool = False,
    title: str | None = None,
) -> Plot:
    """How many instances each solver decides, given so much time for each.

    `virtual_best` adds the best time on each instance; `bands` adds 95% bootstrap bands.
    """
    if time_axis not in ("x", "y"):
        raise InputError(f"the time axis is 'x' or 'y', not {time_axis!r}")
    race = Race.of(runs).with_virtual_best() if virtual_best else Race.of(runs)
    times = race.positive_times if log else race.times
    figure, axes = canvas(title, times.columns)
    low, high = value_range(times, race.limit)
    grid = np.geomspace(low, high, RESOLUTION) if log else np.linspace(0, high, RESOLUTION)
    entries = []
    for rank, name in enumerate(times.columns):
        line = _VIRTUAL_LINE if name == VIRTUAL_BEST else race.looks[name].line
        seconds = _sorted_finite(times[name])
        if time_axis == "y":
            counts = _telling_counts(seconds, grid)
            curve = _curve(axes, counts, seconds[counts - 1], line, rank)
        else:
            curve = _curve(axes, *_steps(seconds, grid), line, rank)
        if bands and name != VIRTUAL_BEST:
            fill = axes.fill_betweenx if time_axis == "y" else axes.fill_between
            band = bootstrap_band(seconds.searchsorted(grid, "right"), len(times))
            fill(grid, *band, color=race.looks[name].colour, alpha=0.14, linewidth=0)
        entries.append((f"{label(name)} ({len(seconds):,})", curve))
    other_axis = "x" if time_axis == "y" else "y"
    value_axis(axes, time_axis, low, high, "Time per instance", log=log)
    count_axis(axes, other_axis, 0, len(times) * 1.02, f"Instances solved (of {len(times):,})")
    mark_limit(axes, time_axis, race.limit)
    side_legend(axes, entries)
    return figure


@styled()
def profile(runs: pd.DataFrame | Race, *, title: str | None = None) -> Plot:
    """Dolan and Moré's performance profile: the share solved within a factor of the best time."""
    race = Race.of(runs)
    times = race.positive_times
    ratios = times.div(times.min(axis="columns"), axis="index")
    widest = max(value_range(ratios)[1], 2) ** 1.03
    grid = np.geomspace(1, widest, RESOLUTION)
    figure, axes = canvas(title, times.columns)
    entries = []
    for rank, name in enumerate(times.columns):
        factors, counts = _steps(_sorted_finite(ratios[name]), grid)
        curve = _curve(axes, factors, counts / len(times), race.looks[name].line, rank)
        entries.append((label(name), curve))
    value_axis(axes, "x", 1, widest, "Time as a multiple of the fastest solver's", timed=False)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylim=(0, 1.02), ylabel=f"Instances solved (of {len(times):,})")
    side_legend(axes, entries)
    return figure


def bootstrap_band(solved: NDArray[np.intp], instances: int) -> tuple[Floats, Floats]:
    """95% bounds on each count of solved instances, under resampling of the instances.

    If k of n instances are solved by a given time, the count in a resample is Binomial(n, k/n).
    Its quantiles are the bootstrap's, without drawing a sample.
    """
    counts, places = np.unique(solved, return_inverse=True)
    bounds = np.asarray(binom.ppf([[0.025], [0.975]], instances, counts / instances))
    return bounds[0, places], bounds[1, places]


def _sorted_finite(column: pd.Series) -> Floats:
    values = column.to_numpy()
    return np.sort(values[np.isfinite(values)])


def _telling_counts(seconds: Floats, grid: Floats) -> NDArray[np.intp]:
    """Of the counts from 1 up, enough to show every visible move along either axis."""
    even = np.linspace(1, len(seconds), min(len(seconds), RESOLUTION)).round().astype(np.intp)
    counts = np.union1d(even, seconds.searchsorted(grid, "right"))
    return counts[counts > 0]


def _steps(values: Floats, grid: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """How many values are at most each point of the grid, from where that leaves zero."""
    counts = values.searchsorted(grid, "right")
    shown = np.append(counts[1:], counts[-1]) > 0
    return grid[shown], counts[shown]


def _curve(axes: Axes, x: NDArray[Any], y: NDArray[Any], line: dict[str, Any], rank: int) -> Artist:
    """A line with a few markers, offset by rank so that lines on top of each other all show."""
    options = {"zorder": 3 - rank / 1000, **line}
    spacing = MARKER_SPACING * (0.15 + rank * 0.382 % 1), MARKER_SPACING
    (curve,) = axes.plot(x, y, markevery=spacing if len(x) > 12 else None, **options)
    axes.plot(x[-1:], y[-1:], **options)
    return curve
