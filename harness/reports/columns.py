"""The columns that every plot and table relies on, checked and spelled one way."""

import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from matchembeds.errors import InputError
from matchembeds.harness.reports.text import WRONG

SOLVED = ("sat", "unsat", "safe", "unsafe", "solved")
UNSOLVED = ("timeout", "memout", "unknown", "error", "wrong")
OPPOSITES = {"sat": "unsat", "unsat": "sat", "safe": "unsafe", "unsafe": "safe"}

_COLUMN_NAMES = {
    "instance": "instances benchmark problem task program file filename name",
    "solver": "engine tool algorithm method approach config configuration",
    "status": "result answer verdict outcome state",
    "seconds": "secs time runtime wall walltime elapsed duration cputime",
    "timeout": "timelimit cutoff",
    "suite": "",
    "expected": "",
    "solved": "success",
}
_STATUS_NAMES = {
    "sat": "satisfiable",
    "unsat": "unsatisfiable",
    "solved": "ok success done optimal",
    "timeout": "to timedout timelimit outoftime tle dnf",
    "memout": "mo oom outofmemory memoryout memorylimit",
    "unknown": "unsolved indeterminate",
    "error": "crash crashed fail failed segfault",
}
_STATUSES = {
    spelling: status
    for status in SOLVED + UNSOLVED
    for spelling in (status, *_STATUS_NAMES.get(status, "").split())
}

Source = Path | None


def _letters(text: object) -> str:
    return re.sub(r"[\W_]", "", str(text).lower())


def column_names(header: list[str]) -> dict[str, str]:
    """Our name for each column that we know under some spelling, such as `Wall time (s)`."""
    spellings = {
        _letters(re.sub(r"(?i)[\s_(\[]+(s|secs?|seconds)[)\]]?\s*$", "", str(name))): name
        for name in reversed(header)
    }
    names = {}
    for ours, others in _COLUMN_NAMES.items():
        found = [spellings[word] for word in (ours, *others.split()) if word in spellings]
        if found:
            names[ours if ours in header else found[0]] = ours
    return names


def _statuses(words: pd.Series) -> pd.Series:
    """The status that each word stands for; missing where it stands for none."""
    return words.map({word: _STATUSES.get(_letters(word)) for word in words.unique()}).astype("str")


def tidy(runs: pd.DataFrame, path: Source = None) -> pd.DataFrame:
    """A checked copy of `runs`, with a `suite` column. With `path`, the index holds line numbers.

    Without a `status` column, a time means solved, and a word such as TO in its place says why not.
    An answer that contradicts the `expected` column, or failed its check, gets the status `wrong`.
    """
    runs = row_for_each_run(runs.rename(columns=column_names(list(runs.columns))), path)
    require(runs, "seconds", path=path)
    for name in ("instance", "solver"):
        refuse(runs[name].isna(), runs[name], f"the {name} is missing", path)
    seconds = pd.to_numeric(runs["seconds"], errors="coerce").astype(float)
    status = _stated(runs, path) if "status" in runs else _implied(runs, seconds, path)
    untimed = status.isin(SOLVED) & ~seconds.between(0, np.inf, inclusive="left")
    refuse(untimed, runs["seconds"], "a solved run needs a number of seconds, not {!r}", path)
    if "timeout" in runs:
        limit = pd.to_numeric(runs["timeout"], errors="coerce").astype(float)
        bad = runs["timeout"].notna() & ~(limit > 0)
        refuse(bad, runs["timeout"], "a timeout is a positive number of seconds, not {!r}", path)
        runs = runs.assign(timeout=limit.replace(np.inf, np.nan))
    return runs.assign(
        suite=runs["suite"].astype("str").fillna("") if "suite" in runs else "",
        instance=runs["instance"].astype("str"),
        solver=runs["solver"].astype("str"),
        status=status.astype("str"),
        seconds=seconds.replace(np.inf, np.nan),
    ).reset_index(drop=True)


def row_for_each_run(runs: pd.DataFrame, path: Source) -> pd.DataFrame:
    """A table with no `solver` column holds one solver's runs, or a column for each solver."""
    require(runs, "instance", path=path)
    if runs.empty:
        raise InputError("there are no runs to report", path)
    if "solver" in runs:
        return runs
    shared = [name for name in ("suite", "instance", "timeout", "expected") if name in runs]
    if "seconds" in runs:
        if path and not runs.duplicated([*shared, *runs.columns.intersection(["repeat"])]).any():
            return runs.assign(solver=path.stem)
    elif solvers := [name for name in runs.columns.drop(shared) if _holds_times(runs[name])]:
        return runs.melt(shared, solvers, "solver", "seconds", ignore_index=False)
    raise _lacking(runs, "solver", path)


def _holds_times(column: pd.Series) -> bool:
    """Whether it is a solver's column, as opposed to one of remarks or answers."""
    numeric = column.astype("str").str.match(r">?\s*[.,]?\d").any()
    words = _statuses(column.dropna())
    return bool(numeric or (len(words) and words.isin(UNSOLVED).all()))


def _stated(runs: pd.DataFrame, path: Source) -> pd.Series:
    status = _statuses(runs["status"])
    choices = ", ".join(SOLVED + UNSOLVED)
    refuse(status.isna(), runs["status"], f"unknown status {{!r}}; use one of {choices}", path)
    if "reason" in runs:
        status = status.mask(runs["reason"].astype("str").str.startswith(WRONG), "wrong")
    if "expected" in runs:
        return status.mask(_statuses(runs["expected"]) == status.map(OPPOSITES), "wrong")
    return status


def _implied(runs: pd.DataFrame, seconds: pd.Series, path: Source) -> pd.Series:
    written = runs["seconds"]
    status = _statuses(written.where(seconds.isna())).mask(seconds.notna(), "solved")
    status = status.mask((seconds == np.inf) | written.astype("str").str.startswith(">"), "timeout")
    status = status.mask(written.isna(), "unknown")
    refuse(status.isna(), written, "{!r} is neither seconds nor a word such as timeout", path)
    if "solved" not in runs:
        return status
    flags = runs["solved"].astype("str").str.lower().str.removesuffix(".0")
    yes, no = flags.isin(["true", "yes", "1"]), flags.isin(["false", "no", "0"])
    refuse(~yes & ~no, runs["solved"], "solved is true or false, not {!r}", path)
    return status.mask(no & (status == "solved"), "unknown")


def check_machines(runs: pd.DataFrame) -> list[str]:
    """Warn if the runs were timed on different CPU models, and return the warning as a note."""
    if "cpu" not in runs or runs["cpu"].dtype.kind == "f" or runs["cpu"].nunique() < 2:
        return []  # a column of numbers by that name holds CPU time
    note = f"These timings mix CPU models: {'; '.join(map(str, runs['cpu'].dropna().unique()))}."
    warnings.warn(note, stacklevel=2)
    return [note]


def refuse(bad: pd.Series, values: pd.Series, cause: str, path: Source) -> None:
    """Raise for the first bad row, if there is one, with its value put into `cause`."""
    if bad.any():
        position = int(bad.to_numpy().argmax())
        value, row = values.iloc[position], values.index[position]
        cause = cause.format("" if pd.isna(value) else str(value))
        raise InputError(cause, path, row) if path else InputError(f"row {row}: {cause}")


def require(runs: pd.DataFrame, *names: str | None, path: Source = None) -> None:
    """Raise unless every name given is a column."""
    for name in names:
        if name is not None and name not in runs:
            raise _lacking(runs, name, path)


def _lacking(runs: pd.DataFrame, name: str, path: Source) -> InputError:
    return InputError(f"no {name!r} column among {', '.join(map(repr, runs))}", path)
