"""A whole report: every plot, the summary in every format, and the page that shows them."""

import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from matchembeds.formats.files import PathLike, check_folder, write_atomically
from matchembeds.harness.reports import curves, page, pairs, style
from matchembeds.harness.reports.race import INSTANCE, Race
from matchembeds.harness.reports.tables import save_table, summary
from matchembeds.harness.reports.text import file_name


def report(
    runs: pd.DataFrame | Race,
    out: PathLike,
    *,
    title: str = "Benchmark report",
    time_axis: Literal["x", "y"] = "y",
    log: bool = True,
    virtual_best: bool = False,
    bands: bool = False,
    pair: Sequence[str] | None = None,
    split: str | None = None,
    jobs: int = 1,
) -> list[Path]:
    """Write `cactus.*`, `profile.*`, `scatter.*`, `summary.*` and `report.html` into `out`.

    With several suites, each also gets `cactus-SUITE.*`. The scatter plot compares the two solvers
    in `pair`, or else the two best. `jobs` processes draw the plots. Returns the paths written.
    """
    check_folder(out)
    race = Race.of(runs)
    figures: dict[str, style.Plot] = {}
    for stem, name, part in _parts(race):
        figures[stem] = curves.cactus(
            part, time_axis=time_axis, log=log, virtual_best=virtual_best, bands=bands, title=name
        )
    if len(race.times.columns) > 1:
        figures["profile"] = curves.profile(race)
    if pair := pair or _best_pair(race):
        figures["scatter"] = pairs.scatter(race, pair[0], pair[1], split=split)
    table = summary(race, virtual_best=virtual_best)

    files = {
        f"{stem}.{suffix}": data
        for stem, formats in zip(figures, _render(list(figures.values()), jobs), strict=True)
        for suffix, data in formats.items()
    }
    pictures = {stem: files[f"{stem}.svg"] for stem in figures}
    files["report.html"] = page.render(title, race, table, pictures).encode(errors="replace")
    for name, data in files.items():
        write_atomically(Path(out, name), data)
    return [*(Path(out, name) for name in files), *save_table(table, Path(out, "summary"))]


def _render(figures: list[style.Plot], jobs: int) -> list[dict[str, bytes]]:
    workers = min(jobs, len(figures))
    if workers <= 1:
        return [style.render(figure) for figure in figures]
    # Forked workers have matplotlib loaded already. Ctrl-C is the parent's to handle.
    context = multiprocessing.get_context("fork")
    with context.Pool(workers, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return pool.map(style.render, figures, chunksize=1)


def _best_pair(race: Race) -> tuple[str, str] | None:
    """The best solver, and the best of those that ran on an instance with it."""
    best, *others = race.times.columns
    instances = race.runs.loc[race.runs["solver"] == best, INSTANCE]
    rivals = set(race.runs.merge(instances)["solver"])
    return next(((best, name) for name in others if name in rivals), None)


def _parts(race: Race) -> Iterator[tuple[str, str | None, Race]]:
    """The file stem, title and runs of each cactus plot."""
    if len(race.suites) == 1:
        yield "cactus", next(iter(race.suites)), race
        return
    yield "cactus", "All suites", race
    taken: set[str] = set()
    for name, suite in race.suites.items():
        stem = f"cactus-{file_name(name)}"
        while stem.lower() in taken:
            stem += "_"
        taken.add(stem.lower())
        yield stem, name, suite
