"""Race solvers on instances, or engines on programs, each run in a child under limits.

Every finished run is kept in --out at once, and repeating the command resumes it. Answers are
checked against each other and against manifests, expected.tsv and task files; a conflict exits 1.

example: matchembeds bench suite/ --solvers auto,ortools,kissat --timeout 10 --out results/race
"""

import argparse
import shlex
import sys
from pathlib import Path
from typing import Any

lazy import pandas as pd

from matchembeds.errors import InputError
from matchembeds.harness.cli import complain
from matchembeds.harness.commands.arguments import natural, positive, seconds
lazy from matchembeds.harness.benchmark import bench
lazy from matchembeds.harness.disagreement import DisagreementError
lazy from matchembeds.harness.reports import format_table, summary
lazy from matchembeds.harness.reports.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help="a file or a folder")
    add(
        "--solvers",
        default="auto",
        metavar="A,B",
        help="solvers, engines (NAME:key=value+key=value) or FILE.toml (default: auto)",
    )
    add("--out", type=Path, default="results/bench", metavar="DIR", help="default: results/bench")
    add("--timeout", type=seconds, default=10, metavar="S", help="for each run (default: 10)")
    add("--repeats", type=positive, default=1, metavar="N", help="runs of each pair (default: 1)")
    add("--seed", type=natural, default=0, metavar="S", help="for the order and the solvers")
    add("--induced", action="store_true", help="ask for induced embeddings")
    add("--target", type=Path, metavar="FILE", help="one target for files of one source each")
    add("--format", metavar="F", help="the format of files whose extension does not tell")
    configure_running(parser, jobs="1")


def configure_running(parser: argparse.ArgumentParser, jobs: str) -> None:
    """The options that `reproduce` shares."""
    add = parser.add_argument_group("where and how to run").add_argument
    add("--jobs", type=positive, metavar="N", help=f"runs at once (default: {jobs})")
    add("--memory", metavar="SIZE", help="for each run (default: 4G, or its share if less)")
    add("--scheduler", metavar="ADDRESS", help="send the runs to this Dask scheduler")
    add("--retry-errors", action="store_true", help="make runs that ended in an error again")
    add("--mix-cpus", action="store_true", help="allow timings from several CPU models")


def running_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("jobs", "memory", "scheduler", "retry_errors", "mix_cpus")
    return {name: getattr(arguments, name) for name in names}


def run(arguments: argparse.Namespace) -> int:
    bad_files: list[InputError] = []

    def report_bad_file(error: InputError) -> None:
        bad_files.append(error)
        complain(error)

    try:
        runs = bench(
            arguments.paths,
            arguments.solvers,
            out=arguments.out,
            timeout=arguments.timeout,
            repeats=arguments.repeats,
            seed=arguments.seed,
            induced=arguments.induced,
            target=arguments.target,
            format=arguments.format,
            progress=True,
            on_bad_file=report_bad_file,
            **running_options(arguments),
        )
    except DisagreementError as error:
        _show(error.runs, arguments.out)
        raise
    if not runs.empty:
        _show(runs, arguments.out)
    return 2 if bad_files else 0


def _show(runs: pd.DataFrame, out: Path) -> None:
    print(format_table(summary(runs)), end="")
    report_troubles(runs)
    command = shlex.join(["matchembeds", "report", str(out)])
    print(f"The runs are in {out / 'runs.csv'}; `{command}` plots them.", file=sys.stderr)


def report_troubles(runs: pd.DataFrame) -> None:
    """Say what a table of counts hides: why solvers failed, and whether they were starved."""
    for run in runs[runs["status"] == "error"].drop_duplicates("solver").itertuples():
        print(printable(f"{run.solver} failed on {run.instance}: {run.reason}"), file=sys.stderr)
    long = runs[runs["seconds"] > 0.1]
    if len(long) and (share := (long["cpu_seconds"] / long["seconds"]).median()) < 0.7:
        print(
            f"Runs had only {share:.0%} of a core, so their times are too high. Unless the solvers "
            "sleep, use fewer --jobs or a quieter machine, and a new folder.",
            file=sys.stderr,
        )
