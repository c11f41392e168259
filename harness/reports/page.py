"""report.html: one file, with the plots and the tables inside it."""

import base64
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from matchembeds.harness.reports.race import Race
from matchembeds.version import __version__

_CAPTIONS = {
    "cactus": "Each solver's solved instances, from its fastest to its slowest.",
    "profile": "The share of instances solved within a factor of the fastest solver's time.",
    "scatter": "A point for each instance. Above the diagonal, the x axis's solver wins.",
}
_FIRST_COLUMNS = ["suite", "instance", "solver", "status", "seconds"]


def render(title: str, race: Race, summary: pd.DataFrame, pictures: Mapping[str, bytes]) -> str:
    """The page for a race, given its summary and the SVG of each plot by file stem."""
    runs = race.recorded
    extras = runs.drop(columns=_FIRST_COLUMNS).dropna(axis="columns", how="all")
    constant = [name for name, values in extras.items() if values.eq(values.iloc[0]).all()]
    first = _FIRST_COLUMNS if len(race.suites) > 1 else _FIRST_COLUMNS[1:]
    plots = [
        {"name": stem, "caption": _CAPTIONS.get(stem), "svg": base64.b64encode(svg).decode()}
        for stem, svg in pictures.items()
    ]
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html").render(
        title=title,
        race=race,
        plots=plots,
        tables={
            "summary": _columns(summary),
            "runs": _columns(runs[[*first, *extras.columns.drop(constant)]]),
        },
        constants={name: extras[name].iloc[0] for name in constant},
        colours=[(name, look.colour) for name, look in race.looks.items()],
        version=__version__,
    )


def _columns(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Each column's distinct values once, and for each row an index into them (-1 for a gap)."""
    columns = []
    for name, values in table.items():
        numeric = values.dtype.kind in "iuf"
        shown = values.replace([np.inf, -np.inf], np.nan) if numeric else values.astype("str")
        if values.dtype.kind == "f":
            shown = shown.round(9)  # nanoseconds: further digits only make the page heavier
        codes, distinct = pd.factorize(shown)
        content = {"values": distinct.tolist(), "codes": codes.tolist()}
        columns.append({"name": str(name), "numeric": numeric, **content})
    return columns
