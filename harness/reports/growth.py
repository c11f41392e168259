"""How a cost grows with a parameter, such as the number of threads or jobs."""

from itertools import chain, cycle

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from matchembeds.errors import InputError
from matchembeds.harness.reports.axes import count_axis, mark_limit, value_axis, value_range
from matchembeds.harness.reports.columns import SOLVED, check_machines, refuse, require, tidy
from matchembeds.harness.reports.looks import SOLID, VARIANT_DASHES, Look, looks
from matchembeds.harness.reports.style import GREY, Plot, canvas, label, side_legend, styled
from matchembeds.harness.reports.text import natural_order


@styled()
def scaling(
    runs: pd.DataFrame,
    x: str,
    y: str = "seconds",
    *,
    by: str = "solver",
    variant: str | None = None,
    log: bool = True,
    title: str | None = None,
) -> Plot:
    """Column `y` against column `x`, with a colour for each value of column `by`.

    The values of column `variant`, in sorted order, are solid, dashed, dotted and so on. A point
    is the median of its runs, unsolved ones counting as infinite: a line ends where half fail.
    """
    runs = tidy(runs)
    check_machines(runs)
    points = _medians(runs, x, y, by, variant)
    points = points.where(np.isfinite(points) & ((points > 0) | (not log)))
    names = _furthest_first(points)
    palette = looks(names)
    variants = sorted(points.index.unique("variant"), key=natural_order)
    dashes = dict(zip(variants, chain([SOLID], cycle(VARIANT_DASHES)), strict=False))

    figure, axes = canvas(title, [*names, *variants])
    for name, kind in dict.fromkeys(key[:2] for key in points.index):
        look = palette[name]._replace(dashes=dashes[kind]) if variant else palette[name]
        line = points[name, kind]
        spacing = max(1, len(line) // 16)
        axes.plot(line, markevery=spacing, zorder=3 - names.index(name) / 1000, **look.line)
    keys = [(label(name), palette[name]) for name in names]
    if variant:
        keys.append(("", Look("none", "")))
        keys += [(label(kind), Look(GREY, "", dashes[kind])) for kind in variants]
    side_legend(axes, [(text, Line2D([], [], **look.line)) for text, look in keys])

    limit = _limit(runs) if y == "seconds" else None
    timed = y.endswith("seconds")
    value_axis(axes, "y", *value_range(points, limit), _heading(y), log=log, timed=timed)
    mark_limit(axes, "y", limit)
    axes.set_xlabel(_heading(x))
    if (points.index.unique("x") % 1 == 0).all():
        count_axis(axes, "x", *axes.get_xlim(), _heading(x))
    return figure


def _medians(runs: pd.DataFrame, x: str, y: str, by: str, variant: str | None) -> pd.Series:
    require(runs, x, y, by, variant)
    points = pd.DataFrame(
        {
            "name": runs[by].astype("str"),
            "variant": runs[variant].astype("str").fillna("") if variant else "",
            "x": _numbers(runs[x]),
            "y": _numbers(runs[y]).where(runs["status"].isin(SOLVED), np.inf),
        }
    ).dropna()
    if points.empty:
        raise InputError(f"no run has both {x!r} and {y!r}")
    return points.groupby(["name", "variant", "x"])["y"].median()


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    refuse(numbers.isna() & column.notna(), column, "{!r} is not a number", None)
    return numbers


def _furthest_first(points: pd.Series) -> list[str]:
    """The names by how far their lines get, and then by how low they end."""
    ends = points.dropna().reset_index().sort_values(["x", "y"], ascending=[False, True])
    return list(dict.fromkeys([*ends["name"], *points.index.unique("name")]))


def _limit(runs: pd.DataFrame) -> float | None:
    stopped = runs[runs["status"] == "timeout"]
    limits = stopped["timeout"].dropna().unique() if "timeout" in runs else []
    return float(limits[0]) if len(limits) == 1 else None


def _heading(column: str) -> str:
    words = label(column).replace("_", " ").replace("seconds", "time")
    return words[:1].upper() + words[1:]
