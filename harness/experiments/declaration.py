"""What an experiment is: cases, solvers, limits and figures."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
lazy from matplotlib.figure import Figure

from matchembeds.harness import reports
from matchembeds.harness.cases import Case


@dataclass(frozen=True)
class Scale:
    count: int
    """How many cases."""
    timeout: float


@dataclass(frozen=True)
class Setting:
    """What an experiment makes its cases from."""

    count: int
    full: bool
    seed: int
    folder: Path
    """Its run folder, where generated files may go."""
    jobs: int
    progress: bool


@dataclass(frozen=True, kw_only=True)
class Experiment:
    name: str
    summary: str
    cases: Callable[[Setting], Iterable[Case]]
    """Name them without the machine's paths. `Case.columns` holds a size for a scaling plot."""
    solvers: Sequence[str]
    """Solvers or engines. A third-party solver that is not installed is named and left out."""
    small: Scale
    full: Scale
    figures: Callable[[pd.DataFrame], Mapping[str, Figure]]
    """From the runs to figures, by file stem."""
    table: Callable[[pd.DataFrame], pd.DataFrame] = reports.summary
    note: str = ""
    """Printed under the table."""
    stop_at_timeout: bool = False
    """Each solver takes the cases of a suite in order, and leaves it at its first timeout."""
    repeats: int = 1
    alone: bool = False
    """One run at a time, whatever `jobs` is, since a run uses several cores itself."""


def catalogue() -> dict[str, Experiment]:
    """Every `Experiment` that a module of this package holds at its top level, by name."""
    found = pkgutil.iter_modules([str(Path(__file__).parent)], f"{__package__}.")
    modules = [importlib.import_module(each.name) for each in found]
    values = [*vars(module).values() for module in modules]
    return {value.name: value for value in values if isinstance(value, Experiment)}
