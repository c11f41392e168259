"""The summary table, and any table as plain text, CSV, Markdown or LaTeX."""

from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import write_atomically
from matchembeds.harness.reports import text
from matchembeds.harness.reports.columns import OPPOSITES, UNSOLVED
from matchembeds.harness.reports.race import Race

Format = Literal["text", "csv", "md", "tex"]


def summary(runs: pd.DataFrame | Race, *, virtual_best: bool = False) -> pd.DataFrame:
    """A row for each solver, best first; with several suites, for each suite and solver.

    `PAR-2` is the mean seconds for an instance, where an unsolved one costs twice the limit.
    `not run` counts the suite's instances that the solver has no run on; they are unsolved.
    """
    race = Race.of(runs).with_virtual_best() if virtual_best else Race.of(runs)
    parts = {name: _suite_summary(suite) for name, suite in race.suites.items()}
    table = pd.concat(parts, names=["suite", "solver"]).reset_index()
    seen = set(race.runs["status"])
    answers = [name for name, opposite in OPPOSITES.items() if {name, opposite} & seen]
    failures = [name for name in (*UNSOLVED, "not run") if table[name].any()]
    suite = ["suite"] if len(parts) > 1 else []
    return table[[*suite, "solver", "instances", "solved", *answers, *failures, "PAR-2"]]


def _suite_summary(race: Race) -> pd.DataFrame:
    runs, instances = race.runs, len(race.times)
    counts = runs.groupby(["solver", "status"]).size().unstack(fill_value=0)
    table = counts.reindex(index=race.times.columns, columns=[*OPPOSITES, *UNSOLVED], fill_value=0)
    table["instances"] = instances
    table["not run"] = instances - counts.sum(axis="columns")
    table["solved"] = runs["solved"].groupby(runs["solver"]).sum()
    spent = runs["seconds"].where(runs["solved"], 0).groupby(runs["solver"]).sum()
    penalty = 2 * runs["timeout"].iloc[0] * (instances - table["solved"])
    table["PAR-2"] = (spent + penalty) / instances
    return table.rename_axis(columns=None)


def format_table(table: pd.DataFrame, form: Format = "text") -> str:
    """Any frame as aligned text, CSV, a Markdown table, or a LaTeX tabular (needs booktabs)."""
    table = table.rename(columns=str)
    numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
    if form == "csv":
        return csv_text(table, digits=6)
    if form == "text":
        rows = _aligned(table, numeric, text.printable)
        return "".join(f"{'  '.join(row).rstrip()}\n" for row in rows)
    if form == "md":
        head, *body = _aligned(table, numeric, text.markdown)
        rule = ["-" * (len(h) - 1) + "-:"[n] for h, n in zip(head, numeric, strict=True)]
        return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))
    if form == "tex":
        return _latex(table, numeric)
    raise InputError(f"unknown table format {form!r}; use text, csv, md or tex")


def save_table(table: pd.DataFrame, stem: Path) -> list[Path]:
    """Write `stem.csv`, `stem.md` and `stem.tex`."""
    forms: tuple[Format, ...] = ("csv", "md", "tex")
    paths = {form: Path(f"{stem}.{form}") for form in forms}
    for form, path in paths.items():
        write_atomically(path, format_table(table, form).encode())
    return list(paths.values())


def csv_text(table: pd.DataFrame, digits: int) -> str:
    """With so many significant digits, and no cell that a spreadsheet would take for a formula."""
    safe, words = table.copy(), table.select_dtypes(exclude="number").columns
    safe[words] = table[words].map(_cell, na_action="ignore")
    safe = safe.rename(columns=text.spreadsheet)
    return safe.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")


def _cell(value: object) -> object:
    return value if isinstance(value, Real) else text.spreadsheet(value)


def _latex(table: pd.DataFrame, numeric: list[bool]) -> str:
    head, *body = (" & ".join(row) + r" \\" for row in _aligned(table, numeric, text.latex))
    if "suite" in table:
        starts = table["suite"].ne(table["suite"].shift()).to_numpy().nonzero()[0]
        for start in reversed(starts[1:]):
            body.insert(start, r"\midrule")
    alignment = "".join("r" if number else "l" for number in numeric)
    top = [r"% Needs \usepackage{booktabs}.", rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    return "\n".join([*top, head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""])


def _aligned(
    table: pd.DataFrame, numeric: list[bool], escape: Callable[[object], str]
) -> list[tuple[str, ...]]:
    """The header and rows as cells of equal width, with numbers to the right."""
    columns = []
    for (name, values), number in zip(table.items(), numeric, strict=True):
        show = _number if number else escape
        cells = [escape(name), *("" if pd.isna(value) else show(value) for value in values)]
        width = max(2, *map(len, cells))
        columns.append([cell.rjust(width) if number else cell.ljust(width) for cell in cells])
    return list(zip(*columns, strict=True))


def _number(value: object) -> str:
    """Three significant digits or the whole part, and never an exponent."""
    if not isinstance(value, float) or not np.isfinite(value):
        return str(value)
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:.{max(0, 2 - exponent)}f}" if value else "0"
