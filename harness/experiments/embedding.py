"""The four races on random instances in Murphy and Kincaid (VMCAI 2019)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd
lazy from matplotlib.figure import Figure

from matchembeds.generators import PRESETS, Aim, generate, preset
from matchembeds.harness import reports
from matchembeds.harness.cases import Case, read_cases
from matchembeds.harness.experiments.declaration import Experiment, Scale, Setting
from matchembeds.solvers import OURS, PAPER, SOLVERS

TOUR_SOLVERS = [*OURS, "ortools", "gecode", "lingeling", "cadical", "vf2", "vf2-rustworkx"]

# The published graphs have a median typical ln E near 20. At the threshold, no peer finishes any.
_RECIPES = PRESETS | {"graphs": preset("graphs", aim=Aim(20, typical=True))}


def _cases(suite: str, setting: Setting) -> Iterator[Case]:
    manifest = generate(
        _RECIPES[suite],
        setting.folder / f"seed-{setting.seed}",
        count=setting.count,
        seed=setting.seed,
        jobs=setting.jobs,
        progress=setting.progress,
    )
    paths = manifest.paths[: setting.count]
    for path, case in zip(paths, read_cases(paths), strict=True):
        yield replace(case, name=f"{path.parent.name}/{path.name}", suite=suite)


def _figures(suite: str, runs: pd.DataFrame) -> Mapping[str, Figure]:
    """A cactus plot for each kind of encoding, since one with both has too many lines to read."""
    model = _RECIPES[suite].model
    title = f"{suite.capitalize()}, {model.source_size} into {model.target_size}"
    paper, ours = runs["solver"].str.endswith(PAPER), runs["solver"].isin(OURS)
    figures = {}
    if not paper.all():
        figures["cactus"] = reports.cactus(runs[~paper], title=f"{title}: best encodings")
    if paper.any():
        title += ": the paper's encodings"
        figures["cactus-paper"] = reports.cactus(runs[paper | ours], title=title)
    return figures


def _table(published: Mapping[str, int], out_of: int, runs: pd.DataFrame) -> pd.DataFrame:
    """Each published count goes beside the paper's encoding if that ran, else beside the best."""
    table = reports.summary(runs)
    ran = set(table["solver"])
    beside = {
        name + PAPER if name + PAPER in ran else name: f"{solved} of {out_of}"
        for name, solved in published.items()
    }
    return table.assign(published=table["solver"].map(beside))


def _race(suite: str, small: Scale, full: Scale, published: Mapping[str, int]) -> Experiment:
    counts = ", ".join(f"{name} {solved}" for name, solved in published.items())
    return Experiment(
        name=suite,
        summary=f"every solver on random {suite.removesuffix('s')} instances",
        cases=partial(_cases, suite),
        solvers=list(SOLVERS),
        small=small,
        full=full,
        figures=partial(_figures, suite),
        table=partial(_table, published, full.count),
        note=f"Published, on {full.count} other instances with {full.timeout:g} s each: {counts}.",
    )


# The paper's VF2 is Boost's, in C++, so its counterpart is rustworkx's and not networkx's.
MONADIC = _race(
    "monadic",
    Scale(20, 1),
    Scale(100, 100),
    {"matchembeds": 100, "haifacsp": 100, "cryptominisat": 87, "lingeling": 86},
)
BINARY = _race(
    "binary",
    Scale(20, 1),
    Scale(100, 100),
    {
        "matchembeds": 95,
        "cryptominisat": 64,
        "vf2-rustworkx": 58,
        "ortools": 56,
        "lingeling": 53,
        "haifacsp": 31,
        "gecode": 27,
    },
)
TERNARY = _race(
    "ternary", Scale(20, 1), Scale(100, 100), {"matchembeds": 65, "ortools": 29, "gecode": 29}
)
GRAPHS = _race("graphs", Scale(10, 2), Scale(200, 1000), {"glasgow": 118, "matchembeds": 13})

PUBLISHED = (MONADIC, BINARY, TERNARY, GRAPHS)
TOUR = [replace(each, solvers=TOUR_SOLVERS) for each in (MONADIC, BINARY, TERNARY)]
"""What plain `reproduce` runs: ours against two each of CSP, SAT and VF2."""
