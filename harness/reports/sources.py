"""Run folders and CSV files, joined into one frame."""

import os
from pathlib import Path

import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike
from matchembeds.harness.reports.columns import tidy
from matchembeds.harness.reports.timings import read_timings
from matchembeds.harness.store import JOURNAL, TABLE, load_runs


def load(*paths: PathLike) -> pd.DataFrame:
    """The runs in some run folders and CSV files of timings.

    A solver that two of them ran on the same instance becomes `SOLVER:FOLDER` in each, so that a
    comparison of before and after is not taken for repeats. Instances that share a name but
    not their content are told apart too.
    """
    sources = {Path(path).resolve(): Path(path) for path in paths}
    frames = {resolved: _load_one(path) for resolved, path in sources.items()}
    if len(frames) == 1:
        return next(iter(frames.values()))
    common = os.path.commonpath([path.parent for path in frames])
    tags = [path.relative_to(common).as_posix().removesuffix(".csv") for path in frames]
    runs = pd.concat(frames.values(), ignore_index=True)
    tag = pd.Series(tags).repeat([len(frame) for frame in frames.values()]).reset_index(drop=True)
    if "digest" in runs:
        edited = runs.groupby(["suite", "instance"])["digest"].transform("nunique") > 1
        runs["instance"] = runs["instance"].mask(edited, runs["instance"] + " in " + tag)
    shared = tag.groupby([runs["suite"], runs["instance"], runs["solver"]]).transform("nunique") > 1
    compared = runs["solver"].isin(runs["solver"][shared])
    return runs.assign(solver=runs["solver"].mask(compared, runs["solver"] + ":" + tag))


def _load_one(path: Path) -> pd.DataFrame:
    if path.name == JOURNAL:
        path = path.parent
    elif not path.is_dir():
        return read_timings(path)
    if (path / TABLE).exists() and not (path / JOURNAL).exists():
        return read_timings(path / TABLE)
    runs = load_runs(path)
    if runs.empty:
        raise InputError("there are no runs to report", path)
    return tidy(runs)
