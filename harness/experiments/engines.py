"""The sequential model checkers: a race of all, copy-on-write refinement, and parallel BAM."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import pandas as pd
lazy from matplotlib.figure import Figure

from matchembeds.harness import reports
from matchembeds.harness.cases import Case
from matchembeds.harness.experiments.declaration import Experiment, Scale, Setting
from matchembeds.verifier import engines
from matchembeds.verifier.cpa import workloads
from matchembeds.verifier.tasks import EXAMPLES, Task, find_tasks, read_task

IN_PLACE = "+refinement=in-place"
SEQUENTIAL = EXAMPLES / "sequential"
SHIPPED = len(list(SEQUENTIAL.glob("*.yml")))
BAM = ("bam-value:blocks=all", "bam-predicate:blocks=all")
"""By default small functions are inlined, which would leave no cached graph to refine."""


def _cases(tasks: Iterable[Task]) -> list[Case]:
    return [Case(Path(task.path).stem, task) for task in tasks]


def _shipped(setting: Setting) -> list[Case]:
    return _cases(map(read_task, find_tasks(SEQUENTIAL)[: setting.count]))


def _few_and_many_refinements(setting: Setting) -> Iterator[Task]:
    for index in range(setting.count):
        size = index // 2
        if index % 2:
            yield workloads.layered_driver(2 + size // 2, setting.seed + size)
        else:
            yield workloads.nested_calls(2 + 3 * size)


def _by_refinements(runs: pd.DataFrame) -> pd.DataFrame:
    """A task's group is set by the engine's run with copy-on-write."""
    runs = runs.assign(engine=runs["solver"].str.partition(":")[0])
    counts = runs["refinements"].where(runs["solver"].isin(BAM))
    several = counts.groupby([runs["instance"], runs["engine"]]).transform("max") > 1
    return runs.assign(refined=several.map({False: "at most once", True: "more often"}))


def _scatters(runs: pd.DataFrame) -> Mapping[str, Figure]:
    sides = {True: "in place", False: "copy-on-write"}
    named = _by_refinements(runs).assign(solver=runs["solver"].str.endswith(IN_PLACE).map(sides))
    return {
        f"scatter-{engine}": reports.scatter(
            part, sides[True], sides[False], split="refined", title=f"Refinement in {engine}"
        )
        for engine, part in named.groupby("engine")
    }


def _refinement_table(runs: pd.DataFrame) -> pd.DataFrame:
    grouped = _by_refinements(runs).assign(solved=runs["status"] == "safe")
    columns = ["solved", "seconds", "refinements", "repeated_counterexamples", "holes_met"]
    return grouped.groupby(["refined", "solver"], as_index=False)[columns].sum()


def _block_sizes(setting: Setting) -> Iterator[Case]:
    for rounds in (1000 * 4**size for size in range(setting.count)):
        task = workloads.independent_blocks(8, rounds)
        yield Case(Path(task.path).stem, task, columns={"loops": f"{rounds:,} rounds"})


def _with_jobs(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(jobs=runs["solver"].str.extract(r"jobs=(\d+)")[0].fillna("1").astype(int))


def _against_jobs(runs: pd.DataFrame) -> Mapping[str, Figure]:
    title = "Parallel BAM on eight independent loops"
    return {"time": reports.scaling(_with_jobs(runs), x="jobs", by="loops", title=title)}


def _jobs_table(runs: pd.DataFrame) -> pd.DataFrame:
    solved = _with_jobs(runs[runs["status"] == "safe"])
    seconds = solved.pivot_table("seconds", "loops", "jobs", "median")
    by_size = seconds.sort_index(key=lambda loops: loops.str.len(), kind="stable")
    return by_size.add_prefix("jobs=").reset_index()


ENGINES = Experiment(
    name="engines",
    summary="every sequential engine on the shipped tasks",
    cases=_shipped,
    solvers=[name for name in engines.ENGINES if name != "proof-space"],
    small=Scale(SHIPPED, 2),
    full=Scale(SHIPPED, 60),
    figures=lambda runs: {"cactus": reports.cactus(runs, title="Engines on the shipped tasks")},
)
COPY_ON_WRITE = Experiment(
    name="copy-on-write",
    summary="BAM with copy-on-write refinement against refinement in place",
    cases=lambda setting: _cases(_few_and_many_refinements(setting)),
    solvers=[engine + option for engine in BAM for option in ("", IN_PLACE)],
    small=Scale(28, 5),
    full=Scale(120, 120),
    figures=_scatters,
    table=_refinement_table,
)
PARALLEL_BAM = Experiment(
    name="parallel-bam",
    summary="the time of BAM against its number of jobs",
    cases=_block_sizes,
    solvers=[f"bam-value:jobs={jobs}" for jobs in (1, 2, 3, 4)],
    small=Scale(4, 20),
    full=Scale(5, 300),
    figures=_against_jobs,
    table=_jobs_table,
    repeats=3,
    alone=True,
    note="Median seconds. Jobs beyond the number of cores gain nothing.",
)
