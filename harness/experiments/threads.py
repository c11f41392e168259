"""The two model-checking experiments in Murphy and Kincaid (VMCAI 2019)."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd
lazy from matplotlib.figure import Figure

from matchembeds.harness import reports
from matchembeds.harness.cases import Case
from matchembeds.harness.experiments.declaration import Experiment, Scale, Setting
from matchembeds.solvers import OURS, PEERS
from matchembeds.verifier.tasks import EXAMPLES, read_task

# Concrete runs are off: they would settle some sizes without a single embedding.
ENGINES = {
    f"proof-space:solver={solver}+index={index}+concrete=off": (solver, variant)
    for solver in OURS | PEERS
    for index, variant in (("kd", "k-d tree"), ("list", "list"))
}
THREADS = (5, 10, 20, 30, 45, 65, 85, 130, 170, 250, 400)


def _cases(example: str, expected: str, setting: Setting) -> Iterator[Case]:
    for threads in THREADS[: setting.count]:
        task = read_task(EXAMPLES / f"{example}.c", {"THREADS": threads})
        yield Case(f"{example}-{threads}", task, example, expected, {"threads": threads})


def _by_back_end(runs: pd.DataFrame) -> pd.DataFrame:
    parts = [ENGINES.get(engine, (engine, "k-d tree")) for engine in runs["solver"]]
    return runs.assign(back_end=[solver for solver, _ in parts], index=[kind for _, kind in parts])


def _figures(title: str, runs: pd.DataFrame) -> Mapping[str, Figure]:
    runs = _by_back_end(runs)
    draw = partial(reports.scaling, x="threads", by="back_end", variant="index")
    # The calls depend on the index alone, so the solver that gets furthest stands for all.
    furthest = runs["back_end"].isin(_table(runs)["solver"].head(1))
    figures = {"time": draw(runs, title=title)}
    if furthest.any():
        title += ": calls of the solver"
        figures["calls"] = draw(runs[furthest], y="embedding_calls", title=title)
    return figures


def _table(runs: pd.DataFrame) -> pd.DataFrame:
    """The largest case that each line decided."""
    runs = _by_back_end(runs)
    decided = runs[runs["status"] == runs["expected"]]
    ordered = decided.sort_values(["threads", "seconds"], ascending=[False, True])
    counts = dict.fromkeys(["covering_queries", "embedding_calls"], int)
    columns = ["back_end", "index", "threads", "seconds", *counts]
    table = ordered.drop_duplicates("solver").reindex(columns=columns)
    return table.astype(counts).rename(columns={"back_end": "solver"})


def _experiment(title: str, example: str, expected: str, published: str) -> Experiment:
    return Experiment(
        name=title.lower().replace(" ", "-"),
        summary=f"proof spaces on {title}, with each solver and each index",
        cases=partial(_cases, example, expected),
        solvers=list(ENGINES),
        small=Scale(7, 4),
        full=Scale(len(THREADS), 600),
        figures=partial(_figures, title),
        table=_table,
        note=f"Published, with another model checker and 600 s for each run: {published}.",
        stop_at_timeout=True,
    )


COUNT_THREADS = _experiment(
    "Count Threads", "count_threads", "safe", "matchembeds 85 threads, the next best 25"
)
SECRET_SHARING = _experiment(
    "Secret Sharing", "secret_sharing_bug", "unsafe", "every solver about 65 threads"
)
