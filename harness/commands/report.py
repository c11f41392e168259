"""Make plots, tables and report.html from run folders, or from your own CSV files of timings.

Several inputs make one report. It goes into the first run folder, or for timings.csv into
timings-report/, unless --out says otherwise.

example: matchembeds report results/race --virtual-best --scatter auto ortools
"""

import argparse
import os
import sys
import warnings
from pathlib import Path

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.harness.commands.arguments import seconds
lazy from matchembeds.harness.reports import Race, format_table, load, report, summary
lazy from matchembeds.harness.reports.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="DIR", help="a run folder or a CSV file")
    add("--out", type=Path, metavar="DIR", help="where to write the report")
    add("--solvers", metavar="A,B", help="report on these solvers only")
    add("--timeout", type=seconds, metavar="S", help="judge the runs as if this was the limit")
    add("--title", help="the heading of the page")
    add = parser.add_argument_group("cactus plots").add_argument
    add("--time-axis", choices=["x", "y"], default="y", help="the axis for time (default: y)")
    add("--linear", action="store_true", help="a linear time axis in place of the logarithmic one")
    add("--virtual-best", action="store_true", help="add the best time on each instance")
    add("--bands", action="store_true", help="add 95%% bootstrap bands")
    add = parser.add_argument_group("scatter plot").add_argument
    add("--scatter", nargs=2, metavar=("X", "Y"), help="its solvers (default: the best two)")
    add("--split", metavar="COLUMN", help="group its points by this column (default: the answer)")


def run(arguments: argparse.Namespace) -> int:
    first = arguments.paths[0]
    runs = load(*arguments.paths)
    out = arguments.out or (first if first.is_dir() else first.with_name(f"{first.stem}-report"))
    if (out / "summary.csv").resolve() in [path.resolve() for path in arguments.paths]:
        raise InputError("the report would overwrite it; choose another --out", out / "summary.csv")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # they are notes too
        race = Race.of(runs, solvers=arguments.solvers, timeout=arguments.timeout)
    warnings.filterwarnings("ignore", "Glyph .* missing")  # else once for each letter and plot
    report(
        race,
        out,
        title=arguments.title or ", ".join(path.resolve().name for path in arguments.paths),
        time_axis=arguments.time_axis,
        log=not arguments.linear,
        virtual_best=arguments.virtual_best,
        bands=arguments.bands,
        pair=arguments.scatter,
        split=arguments.split,
        jobs=min(os.process_cpu_count() or 1, 8),
    )
    print(format_table(summary(race, virtual_best=arguments.virtual_best)), end="")
    for line in (*race.notes, f"The plots and tables are in {out}; open {out / 'report.html'}"):
        print(printable(line), file=sys.stderr)
    if race.dispute:
        raise WrongAnswerError(printable(race.dispute))
    return 0
