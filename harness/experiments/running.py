"""`reproduce`: from declarations to runs under results/ and figures under plots/."""

import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, check_folder
from matchembeds.harness import reports
from matchembeds.harness.benchmark import bench
from matchembeds.harness.cases import Case
from matchembeds.harness.experiments.declaration import Experiment, Scale, Setting, catalogue
from matchembeds.harness.experiments.embedding import PUBLISHED, TOUR
from matchembeds.harness.machine import this_machine
from matchembeds.harness.reports.tables import save_table
from matchembeds.harness.reports.text import split_names
from matchembeds.harness.store import locked
from matchembeds.solvers import PEERS, availability


class Reproduction(NamedTuple):
    experiment: Experiment
    runs: pd.DataFrame
    table: pd.DataFrame
    folder: Path
    figures: list[Path]


def reproduce(
    experiments: str | Sequence[str | Experiment] = (),
    *,
    full: bool = False,
    out: PathLike = ".",
    label: str = "",
    count: int | None = None,
    timeout: float | None = None,
    solvers: str | Sequence[str] | None = None,
    jobs: int | None = None,
    seed: int = 0,
    progress: bool = False,
    on_finished: Callable[[Reproduction], object] | None = None,
    **options: Any,
) -> list[Reproduction]:
    """Run or resume experiments, into `out/results/label/NAME` and `out/plots/label/NAME`.

    With none named: three small suites on the best encodings or, if `full`, the paper's four.
    `count`, `timeout` and `solvers` replace the declared ones. `options` go to `bench`.
    """
    if label and (Path(label).name != label or label == ".."):
        raise InputError(f"a label is one folder name, not {label!r}")
    for kind in ("results", "plots"):
        check_folder(Path(out, kind, label))
    say = partial(print, file=sys.stderr if progress else io.StringIO())
    chosen = _choose([experiments] if isinstance(experiments, str) else experiments, full)
    if solvers is not None:
        names = split_names(solvers) if isinstance(solvers, str) else solvers
        if {each.name for each in chosen} & {each.name for each in PUBLISHED}:
            _check_solvers(names)  # before a suite is generated for them
        chosen = [replace(each, solvers=names) for each in chosen]
    else:
        chosen = _without_missing(chosen, say)
    scales = [_scale(each.full if full else each.small, count, timeout) for each in chosen]
    cores = this_machine().cores
    at_once = jobs or min(cores, max(2, cores // 2))  # spare the hyperthreads of a larger machine
    say(_estimate(chosen, scales, at_once))
    done = []
    for experiment, scale in zip(chosen, scales, strict=True):
        folder = Path(out, "results", label, experiment.name)
        runs = bench(
            _cases(experiment, Setting(scale.count, full, seed, folder, at_once, progress)),
            experiment.solvers,
            out=folder,
            timeout=scale.timeout,
            jobs=1 if experiment.alone else jobs if options.get("scheduler") else at_once,
            repeats=experiment.repeats,
            seed=seed,
            stop_at_timeout=experiment.stop_at_timeout,
            progress=progress and experiment.name,
            **options,
        )
        done.append(_present(experiment, runs, folder, Path(out, "plots", label, experiment.name)))
        if on_finished:
            on_finished(done[-1])
    return done


def _choose(names: Sequence[str | Experiment], full: bool) -> list[Experiment]:
    if not names:
        return list(PUBLISHED if full else TOUR)
    known, chosen = catalogue(), []
    for name in names:
        if isinstance(name, Experiment):
            chosen.append(name)
        elif name == "all":
            chosen += known.values()
        elif name in known:
            chosen.append(known[name])
        else:
            raise InputError(f"unknown experiment {name!r}; choose from {', '.join(known)} or all")
    return list({each.name: each for each in chosen}.values())


def _check_solvers(names: Sequence[str]) -> None:
    for name in names:
        if isinstance(name, str) and (advice := availability(name).advice):
            raise InputError(advice)


def _without_missing(chosen: list[Experiment], say: Callable[[str], object]) -> list[Experiment]:
    wanted = {word for each in chosen for name in each.solvers for word in _words(name)}
    probed = [availability(name) for name in PEERS if name in wanted]
    missing = {each.name: each.advice for each in probed if each.version is None}
    for name, advice in missing.items():
        say(f"Leaving out {name}: {advice}")
    return [
        replace(each, solvers=[s for s in each.solvers if _words(s).isdisjoint(missing)])
        for each in chosen
    ]


def _words(name: str) -> set[str]:
    """An engine names its solver in an option, as in `proof-space:solver=gecode`."""
    return set(re.split("[:+=]", name))


def _scale(declared: Scale, count: int | None, timeout: float | None) -> Scale:
    if count is not None and count < 1:
        raise InputError(f"the count must be at least 1, not {count}")
    return Scale(count or declared.count, declared.timeout if timeout is None else timeout)


def _estimate(chosen: Sequence[Experiment], scales: Sequence[Scale], jobs: int) -> str:
    runs, seconds = 0, 0.0
    for experiment, scale in zip(chosen, scales, strict=True):
        runs += (more := scale.count * len(experiment.solvers) * experiment.repeats)
        seconds += more * scale.timeout / (1 if experiment.alone else jobs)
    units = ("days", 86400), ("hours", 3600), ("minutes", 60), ("seconds", 1)
    unit, size = next((pair for pair in units if seconds >= 2 * pair[1]), units[-1])
    return (
        f"Up to {runs:,} runs, {jobs} at a time: {seconds / size:.0f} {unit} if every one times "
        "out. Ctrl-C loses nothing; the same command resumes."
    )


def _cases(experiment: Experiment, setting: Setting) -> Iterator[Case]:
    with locked(setting.folder):  # making them may write files
        yield from experiment.cases(setting)


def _present(experiment: Experiment, runs: pd.DataFrame, folder: Path, plots: Path) -> Reproduction:
    table = experiment.table(runs)
    save_table(table, folder / "table")
    figures = experiment.figures(runs)
    paths = [*reports.save(figures[stem], plots / stem) for stem in figures]
    return Reproduction(experiment, runs, table, folder, paths)
