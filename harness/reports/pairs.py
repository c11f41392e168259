"""One solver against another, instance by instance."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from matchembeds.errors import InputError
from matchembeds.harness.reports.axes import value_axis, value_range
from matchembeds.harness.reports.columns import require
from matchembeds.harness.reports.looks import PALETTE
from matchembeds.harness.reports.race import INSTANCE, Race, require_solvers
from matchembeds.harness.reports.style import GREY, NOTE, Plot, canvas, label, side_legend, styled
from matchembeds.harness.reports.text import natural_order

VECTOR_POINTS = 2000
"""More points than this are drawn as one image, which keeps the SVG and the PDF small."""
STRIP = 0.06
"""The width of the margins that hold unsolved runs, as a share of an axis."""
_DOWNWARDS: dict[str, Any] = {"rotation": -90, "rotation_mode": "anchor", **NOTE}


@styled()
def scatter(
    runs: pd.DataFrame | Race, x: str, y: str, *, split: str | None = None, title: str | None = None
) -> Plot:
    """The times of solver `y` against solver `x`, a point for each instance that both ran.

    Points are grouped by the column `split`, or else by answer. Unsolved runs lie in the margins.
    """
    race = Race.of(runs)
    require_solvers((x, y), race.times.columns)
    require(race.runs, split)
    groups = _groups(race, x, y, split)
    times = race.positive_times.reindex(index=groups.index, columns=[x, y])
    low, high = value_range(times, race.limit if np.isinf(times.to_numpy()).any() else None)
    strip = max(high / low, 10) ** STRIP
    first, second = np.minimum(times.to_numpy(), high * strip).T
    names = sorted(groups.unique(), key=lambda name: (name == "unsolved", natural_order(name)))
    figure, axes = canvas(title, [*names, split or ""], width=3.9, height=3.8)
    entries = []
    for place, name in enumerate(names):
        chosen = (groups == name).to_numpy()
        (points,) = axes.plot(first[chosen], second[chosen], **_points(place, name, len(times)))
        entries.append((f"{label(name)} ({chosen.sum():,})", points))
    for axis, solver, wins in (("x", x, first < second), ("y", y, second < first)):
        value_axis(axes, axis, low, high, f"{label(solver)} (faster on {wins.sum():,})", ticks=6)
    _frame(axes, edge=high * strip**0.5, top=high * strip**1.5)
    scale = 4 / points.get_markersize()
    side_legend(axes, entries, title=split and label(split), handlelength=1, markerscale=scale)
    return figure


def _groups(race: Race, x: str, y: str, split: str | None) -> pd.Series:
    """The group of each instance that both solvers ran: by `x`'s value, or else by `y`'s."""
    answers = race.runs["status"].where(race.runs["solved"])
    values = race.runs.assign(group=answers if split is None else race.runs[split])
    first, second = (values[values["solver"] == name].set_index(INSTANCE) for name in (x, y))
    groups: pd.Series = first["group"].fillna(second["group"])[first.index.isin(second.index)]
    if groups.empty:
        raise InputError(f"{x!r} and {y!r} ran on no instance in common")
    if groups.dtype.kind == "f":
        groups = groups.map("{:g}".format, na_action="ignore")
    groups = groups.astype("str").fillna("unsolved" if split is None else "none")
    common = groups.value_counts().index
    if len(common) > len(PALETTE):
        return groups.where(groups.isin(common[: len(PALETTE) - 1]), "other")
    return groups


def _points(place: int, name: str, count: int) -> dict[str, Any]:
    """Open markers, so that one group does not hide another."""
    colour, marker = (GREY, "x") if name == "unsolved" else PALETTE[place][:2]
    many = count > VECTOR_POINTS
    return {
        "linestyle": "",
        "marker": marker,
        "markeredgecolor": (colour, 0.6 if many else 0.9),
        "markerfacecolor": "none",
        "markersize": 2 if many else 3.6,
        "markeredgewidth": 0.35 if many else 0.65,
        "rasterized": many,
    }


def _frame(axes: Axes, edge: float, top: float) -> None:
    """A square with margins from `edge` to `top`, and diagonals at factors of ten."""
    bottom = axes.get_xlim()[0]
    axes.set(xlim=(bottom, top), ylim=(bottom, top), box_aspect=1, anchor="W")
    for span in (axes.axvspan, axes.axhspan):
        span(edge, top, color="#F0F0F0", linewidth=0, zorder=0.6)
    axes.plot([bottom, top], [bottom, top], color=GREY, linewidth=0.7, zorder=1.6)

    def write(words: str, at: float, align: str) -> None:
        axes.annotate(words, (at, top), (0, 2.5), ha=align, **NOTE)
        align = "right" if align == "left" else align
        axes.annotate(words, (top, at), (2.5, 0), ha=align, **_DOWNWARDS)

    write("unsolved", bottom, "left")
    for factor in (10, 100):
        if factor < (top / bottom) ** 0.75:
            ends = [bottom * factor, top], [bottom, top / factor]
            for across, up in (ends, ends[::-1]):
                axes.plot(across, up, color="#AAAAAA", linewidth=0.5, dashes=(5, 4), zorder=1.6)
            write(f"{factor}\N{MULTIPLICATION SIGN}", top / factor, "center")
