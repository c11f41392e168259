"""How many C tasks each engine decides, and whether any verdict is wrong.

    python -m benchmarks.engines [FOLDER TABLE] [--engines auto,bmc] [--timeout 10] [--jobs 2]

TABLE is tab-separated, with the columns repository, path and status; a program is at
FOLDER/repository/path. Without them, the shipped sequential examples are run. Tasks that start
threads are left out, or with --threaded are the only ones run.
"""

import argparse
import csv
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from matchembeds.harness.benchmark import bench
from matchembeds.harness.cases import Case
from matchembeds.harness.disagreement import DisagreementError
from matchembeds.harness.reports import format_table
from matchembeds.verifier.api import load_program, read_task
from matchembeds.verifier.cfa import ERROR
from matchembeds.verifier.tasks import EXAMPLES, Task, find_tasks
from matchembeds.verifier.verdict import UnsupportedError


def listed(folder: Path | None, table: Path | None) -> Iterator[tuple[Path, str | None]]:
    if folder is None or table is None:
        yield from ((path, None) for path in find_tasks(folder or EXAMPLES / "sequential"))
        return
    for row in csv.DictReader(table.read_text().splitlines(), delimiter="\t"):
        yield folder / row["repository"] / row["path"], row["status"]


def cases(folder: Path | None, table: Path | None, threaded: bool) -> Iterator[Case]:
    for path, status in listed(folder, table):
        task = read_task(path)
        if ("pthread_create" in task.text) != threaded:
            continue
        if status == "unsafe" and has_no_error(task):
            print(f"Left out, listed as unsafe but with no error to reach: {path.name}  ")
        else:
            yield Case(str(path), task, path.parent.name, status)


def has_no_error(task: Task) -> bool:
    try:
        return all(edge.target != ERROR for edge in load_program(task).edges)
    except UnsupportedError:
        return False


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    decided = runs["status"].isin(["safe", "unsafe"])
    wrong = decided & runs["expected"].notna() & (runs["status"] != runs["expected"])
    marked = runs.assign(decided=decided, wrong=wrong, crashed=runs["status"] == "error")
    marked["spent"] = runs["seconds"].where(decided)
    table = marked.groupby("solver").agg(
        tasks=("decided", "size"),
        decided=("decided", "sum"),
        percent=("decided", lambda column: round(100 * column.mean())),
        wrong=("wrong", "sum"),
        unknown=("status", lambda column: (column == "unknown").sum()),
        crashed=("crashed", "sum"),
        median_seconds=("spent", "median"),
    )
    return table.sort_values("decided", ascending=False).rename_axis("engine").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("table", nargs="?", type=Path)
    parser.add_argument("--engines", default="auto")
    parser.add_argument("--threaded", action="store_true")
    parser.add_argument("--timeout", type=float, default=10)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, help="keep the runs, for `matchembeds report`")
    given = parser.parse_args()
    chosen = list(cases(given.folder, given.table, given.threaded))
    try:
        runs = bench(chosen, given.engines, timeout=given.timeout, jobs=given.jobs, out=given.out)
    except DisagreementError as error:
        print(error)
        runs = error.runs
    print(f"\n{format_table(summarise(runs), 'md')}")


if __name__ == "__main__":
    main()
