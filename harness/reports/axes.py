"""Axes for times that span seven decades, and for counts. An axis is named "x" or "y"."""

import math
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from matchembeds.harness.reports.style import GREY, NOTE

_TIME_UNITS = {" s": 1, " ms": 1e-3, " µs": 1e-6, " ns": 1e-9}
_COUNT_UNITS = {"G": 1e9, "M": 1e6, "k": 1e3, "": 1}


def value_range(values: ArrayLike, limit: float | None = None) -> tuple[float, float]:
    """The least and the greatest of the finite values and the limit."""
    finite = np.append(values, limit or np.inf)
    finite = finite[np.isfinite(finite)]
    if not finite.any():
        return 0.1, 1.0
    return finite.min() if np.ptp(finite) else finite.min() / 10, finite.max()


def value_axis(
    axes: Axes,
    name: str,
    low: float,
    high: float,
    heading: str,
    *,
    log: bool = True,
    timed: bool = True,
    ticks: int = 9,
) -> None:
    """Show `low` to `high`, with at most so many labelled `ticks`, each naming its unit."""
    axis = axes.xaxis if name == "x" else axes.yaxis
    if log:
        margin = max(high / low, 10) ** 0.03
        low, high = low / margin, high * margin
        axes.set(**{f"{name}scale": "log"})
        major, minor = _log_ticks(low, high, ticks)
        axis.set_ticks(major)
        axis.set_ticks(minor, minor=True)
        axis.set_minor_formatter(NullFormatter())
    else:
        low, high = -0.015 * high, 1.04 * high
    units = _TIME_UNITS if timed else _COUNT_UNITS
    axis.set_major_formatter(FuncFormatter(partial(_tick_label, units)))
    axes.set(**{f"{name}lim": (low, high), f"{name}label": heading})


def count_axis(axes: Axes, name: str, low: float, high: float, heading: str) -> None:
    axis = axes.xaxis if name == "x" else axes.yaxis
    axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axis.set_major_formatter("{x:,.0f}")
    axes.set(**{f"{name}lim": (low, high), f"{name}label": heading})


def mark_limit(axes: Axes, name: str, limit: float | None) -> None:
    """A dotted line across the time axis at the limit, if there is one."""
    if limit is None:
        return
    line = axes.axvline if name == "x" else axes.axhline
    line(limit, color=GREY, linewidth=0.6, dashes=(1, 2), zorder=1.7)
    words = f"limit {_tick_label(_TIME_UNITS, limit)}"
    if name == "x":
        place = "data", "axes fraction"
        axes.annotate(words, (limit, 1), (0, 2.5), xycoords=place, ha="center", **NOTE)
    else:
        axes.annotate(words, (0, limit), (4, 2.5), xycoords=("axes fraction", "data"), **NOTE)


def _log_ticks(low: float, high: float, most: int) -> tuple[list[float], list[float]]:
    """The finest round values of which no more than `most` are in range, and a finer set."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    choices = [
        [step * 10.0**power for power in powers for step in steps]
        for steps in (np.arange(1, 10, 0.1), (1, 1.5, *range(2, 10)), (1, 2, 5), (1,))
    ]
    choices += [
        [10.0**power for power in powers if power % stride == 0] for stride in (2, 3, len(powers))
    ]
    within = [[tick for tick in ticks if low <= tick <= high] for ticks in choices]
    chosen = next(place for place, ticks in enumerate(within) if len(ticks) <= most)
    return within[chosen], within[3] if chosen > 3 else []


def _tick_label(units: dict[str, float], value: float, _position: int | None = None) -> str:
    for unit, size in units.items():
        if value >= size * 0.9999:
            return f"{value / size:,.6g}{unit}"
    return f"{value:g}"
