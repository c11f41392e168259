"""What the runner adds to a run, on instances that take no time to solve.

Overhead is the wall time of a race, less the solvers' own, for each run. It includes the fork, the
limits, checking the answer and the store. Servers are warm: a solver is loaded once for a race.
"""

import argparse
import tempfile
import time
from functools import partial

import pandas as pd

from matchembeds import Instance, Structure, bench, embed
from matchembeds.harness.cases import Case
from matchembeds.harness.reports import format_table
from matchembeds.limits import run_limited


def _instances(count: int) -> list[Instance]:
    path = Structure({"e": [(0, 1), (1, 2)]})
    targets = (Structure({"e": [(0, 1), (1, 2), (2, k % 8)]}, range(8)) for k in range(count))
    return [Instance(path, target) for target in targets]


def _race(solver: str, instances: list[Instance]) -> dict[str, object]:
    cases = [Case(str(number), instance) for number, instance in enumerate(instances)]
    bench(cases[:1], solver)
    with tempfile.TemporaryDirectory() as folder:
        race = partial(bench, cases, solver, out=folder)
        started = time.perf_counter()
        runs = race()
        raced = time.perf_counter()
        race()
        resumed = time.perf_counter()
    direct = [embed(*instance, solver=solver).seconds for instance in instances[:50]]
    return {
        "work": f"bench, {solver}",
        "overhead (ms a run)": 1000 * (raced - started - runs["seconds"].sum()) / len(cases),
        "resuming (ms a run)": 1000 * (resumed - raced) / len(cases),
        "median charged (ms)": 1000 * runs["seconds"].median(),
        "in one process (ms)": 1000 * pd.Series(direct).median(),
    }


def _empty_calls(count: int) -> dict[str, object]:
    run_limited(int)
    started = time.perf_counter()
    for _ in range(count):
        run_limited(int, timeout=10, memory=1 << 30)
    spent = time.perf_counter() - started
    return {"work": "run_limited, empty call", "overhead (ms a run)": 1000 * spent / count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("solvers", nargs="*", default=["auto", "cadical", "ortools", "vf2"])
    arguments = parser.parse_args()
    instances = _instances(arguments.count)
    rows = [_empty_calls(arguments.count), *(_race(name, instances) for name in arguments.solvers)]
    print(format_table(pd.DataFrame(rows), "md"), end="")


if __name__ == "__main__":
    main()
