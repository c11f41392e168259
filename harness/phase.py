"""Phase diagrams: the satisfiable share and the search cost, as curves or as heat maps."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import EngFormatter, PercentFormatter

from matchembeds.formats.files import check_folder
from matchembeds.generators import Effort, Model, preset
from matchembeds.generators.sweep import EFFORT, SAMPLES, sweep
from matchembeds.harness.reports.axes import value_axis
from matchembeds.harness.reports.style import Plot, label, save, styled

STEPS = 21

_BLUE, _GREY = "#0072B2", "#BBBBBB"
_PREDICTIONS = {
    "log_expected": ("ln E = 0", "solid"),
    "log_typical": ("typical ln E = 0", "dashed"),
}
_AXES = {"n": "source size", "m": "target size", "lnE": "ln E", "typical": "typical ln E"}


def phase(
    model: str | Model,
    out: str | os.PathLike[str],
    axes: Mapping[str, Sequence[float]] | None = None,
    *,
    samples: int = SAMPLES,
    effort: Effort = EFFORT,
    seed: int = 0,
    jobs: int = 1,
    progress: bool = False,
) -> pd.DataFrame:
    """Sweep a model, and write `phase.csv` and `phase.{png,svg,pdf}` into the folder `out`.

    Without `axes`, the highest arity's target density goes from 0 to 1.
    """
    model = preset(model).model if isinstance(model, str) else model
    axes = axes or {f"b{max(model.predicates)}": np.linspace(0, 1, 2 * STEPS - 1).tolist()}
    check_folder(out)
    frame = sweep(
        model, axes, samples=samples, effort=effort, seed=seed, jobs=jobs, progress=progress
    )
    Path(out).mkdir(parents=True, exist_ok=True)
    frame.to_csv(Path(out) / "phase.csv", index=False, float_format="%.6g")
    source = "n" if "n" in axes else model.source_size
    target = "m" if "m" in axes else model.target_size
    title = f"{source} into {target} elements, {samples} draws a point, {label(effort.solver)}"
    save(phase_figure(frame, title), Path(out) / "phase")
    return frame


def phase_figure(frame: pd.DataFrame, title: str = "") -> Plot:
    """Draw a sweep's frame, in which the swept parameters come before the column `sat`."""
    swept = list(frame.columns[: list(frame.columns).index("sat")])
    unit = "nodes" if "median_nodes" in frame else "seconds"
    with styled():
        figure = Plot(figsize=(7.4, 3.5), layout="constrained")
        shares, costs = figure.subplots(1, 2, sharex=True, sharey=len(swept) == 2)
        draw = _draw_curves if len(swept) == 1 else _draw_maps
        entries = draw(frame, swept, unit, shares, costs)
        shares.set(title="Satisfiable", xlabel=_axis_title(swept[0]))
        costs.set(title=f"Median search cost ({unit})", xlabel=_axis_title(swept[0]))
        if not frame[f"median_{unit}"].any():
            costs.text(0.03, 0.93, "no search needed", transform=costs.transAxes, va="top")
        figure.suptitle(title, fontsize=10)
        figure.legend(handles=entries, loc="outside lower center", ncols=4)
    return figure


def _axis_title(name: str) -> str:
    return _AXES.get(name) or f"{'source' if name[0] == 'a' else 'target'} density {name}"


def _floored(costs: pd.DataFrame, unit: str) -> pd.DataFrame:
    """A logarithmic scale has no place for a cost of 0."""
    return costs.clip(lower=1 if unit == "nodes" else 1e-6)


def _draw_curves(
    frame: pd.DataFrame, swept: list[str], unit: str, shares: Axes, costs: Axes
) -> list[Line2D | Patch]:
    frame = frame.dropna(subset="log_expected")
    x, draws = frame[swept[0]], frame.sat + frame.unsat + frame.unknown
    entries: list[Line2D | Patch] = []
    if frame.unknown.any():
        shares.fill_between(x, frame.sat / draws, 1 - frame.unsat / draws, color=_GREY, lw=0)
        entries.append(Patch(color=_GREY, label="undecided"))
    shares.plot(x, frame.sat / draws, color=_BLUE, marker="o", markersize=2.5)
    shares.set_ylim(-0.03, 1.03)
    shares.yaxis.set_major_formatter(PercentFormatter(1))

    quartiles = _floored(frame.filter(like=f"_{unit}"), unit)
    lower, median, upper = quartiles.to_numpy().T
    costs.fill_between(x, lower, upper, color=_BLUE, alpha=0.2, lw=0)
    costs.plot(x, median, color=_BLUE, marker="o", markersize=2.5)
    value_axis(costs, "y", lower.min(), upper.max(), "", timed=unit == "seconds")
    entries.append(Patch(color=_BLUE, alpha=0.2, lw=0, label="quartiles"))

    for column, (name, style) in _PREDICTIONS.items():
        rising = frame[np.isfinite(frame[column])].sort_values(column)
        if rising[column].min() <= 0 <= rising[column].max():
            for axes in (shares, costs):
                zero = float(np.interp(0, rising[column], rising[swept[0]]))
                line = axes.axvline(zero, color="black", ls=style, lw=0.8, label=name)
            entries.append(line)
    return entries


def _draw_maps(
    frame: pd.DataFrame, swept: list[str], unit: str, shares: Axes, costs: Axes
) -> list[Line2D | Patch]:
    def grid(column: str) -> pd.DataFrame:
        return frame.pivot(index=swept[1], columns=swept[0], values=column)

    median = _floored(grid(f"median_{unit}"), unit)
    least, most = np.nanmin(median), np.nanmax(median)
    panels = (
        (shares, grid("satisfiable"), "RdBu", Normalize(0, 1), PercentFormatter(1)),
        (costs, median, "YlGnBu", LogNorm(least, max(most, 10 * least)), EngFormatter(sep="")),
    )
    for axes, values, colours, scale, ticks in panels:
        palette = colormaps[colours].with_extremes(bad=_GREY)
        mesh = axes.pcolormesh(
            values.columns, values.index, values, cmap=palette, norm=scale, rasterized=True
        )
        axes.figure.colorbar(mesh, ax=axes, format=ticks, pad=0.02)
        axes.grid(visible=False)
    shares.set_ylabel(_axis_title(swept[1]), labelpad=8)

    entries: list[Line2D | Patch] = []
    if frame.satisfiable.isna().any():
        entries.append(Patch(color=_GREY, label="no draw decided"))
    for column, (name, style) in _PREDICTIONS.items():
        levels = grid(column).replace(-np.inf, np.nan)
        if frame[column].min() < 0 < frame[column].max():
            for axes in (shares, costs):
                line = axes.contour(
                    levels.columns, levels.index, levels, [0], colors="black", linestyles=style
                )
                line.set_path_effects([withStroke(linewidth=2.4, foreground="white")])
            entries.append(Line2D([], [], color="black", ls=style, label=name))
    return entries
