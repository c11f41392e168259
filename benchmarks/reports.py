"""Time `matchembeds report`, start-up included, on made-up timings of growing size."""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from matchembeds.harness.reports import format_table
from matchembeds.harness.store import Run, Store

PEERS = ["glasgow", "ortools", "cadical", "kissat", "gecode", "cryptominisat", "lingeling"]
PEERS += ["vf2-rustworkx", "haifacsp", "vf2"]
SOLVERS = ["auto", "matchembeds", *PEERS, *(f"{name}:paper" for name in PEERS)]
SUITES = ["monadic", "binary", "ternary", "graphs"]
TIMEOUT = 100.0


def made_up_runs(count: int, seed: int = 0) -> pd.DataFrame:
    """About `count` runs of 22 solvers on four suites, from 10 microseconds to the limit."""
    random = np.random.default_rng(seed)
    instances = -(-count // len(SOLVERS))
    numbers = np.arange(instances)
    hardness = random.lognormal(0, 3, instances)
    answers = random.choice(["sat", "unsat"], instances)
    paces = np.concatenate([[1e-4, 4e-3], np.geomspace(0.02, 20, 10), np.geomspace(0.3, 200, 10)])
    frames = []
    for solver, pace in zip(SOLVERS, paces, strict=True):
        seconds = pace * (0.1 + hardness * random.lognormal(0, 1, instances))
        columns = {
            "suite": np.array(SUITES)[numbers % len(SUITES)],
            "instance": [f"instance-{number:06}.struct" for number in numbers],
            "solver": solver,
            "status": np.where(seconds < TIMEOUT, answers, "timeout"),
            "seconds": np.minimum(seconds, TIMEOUT),
            "timeout": TIMEOUT,
            "decisions": (seconds * 1e5).astype(int),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def store_runs(runs: pd.DataFrame, folder: Path) -> None:
    """Write a run folder, with every field that `bench` records."""
    setting: dict[str, Any] = dict.fromkeys(Run._fields, 0)
    setting |= {"expected": None, "reason": None, "version": "1.0", "cpu": "made up", "columns": {}}
    records = []
    for row in cast(list[dict[str, Any]], runs.to_dict("records")):
        row["statistics"] = {"decisions": row.pop("decisions")}
        row["digest"] = hashlib.md5(row["instance"].encode()).hexdigest()
        row["cpu_seconds"] = row["seconds"] * 0.99
        records.append(Run(**setting | row))
    folder.mkdir()
    Store(folder).keep_only(records)


def measure(count: int) -> Iterator[dict[str, object]]:
    runs = made_up_runs(count)
    with tempfile.TemporaryDirectory() as scratch:
        store_runs(runs, Path(scratch, "folder"))
        runs.to_csv(Path(scratch, "timings.csv"), index=False)
        for kind, source in (("run folder", "folder"), ("CSV file", "timings.csv")):
            command = [sys.executable, "-m", "matchembeds", "report", source, "--out", "out"]
            start = time.perf_counter()
            subprocess.run(command, cwd=scratch, check=True, capture_output=True)
            yield {
                "input": kind,
                "runs": len(runs),
                "seconds": time.perf_counter() - start,
                "files written": len(list(Path(scratch, "out").iterdir())),
                "report.html (MB)": Path(scratch, "out", "report.html").stat().st_size / 1e6,
            }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1_000, 100_000])
    rows = [*measure(count) for count in parser.parse_args().counts]
    print(format_table(pd.DataFrame(rows), "md"), end="")


if __name__ == "__main__":
    main()
