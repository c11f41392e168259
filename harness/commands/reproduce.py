"""Run the papers' experiments: runs go under results/, figures under plots/.

With no experiment named, this is a tour of a few minutes: small monadic, binary and ternary suites,
our solvers against CSP, SAT and VF2. A named experiment has every available solver, on the paper's
encoding and on its best one. --full uses the paper's counts and limits, and first says how long
that may take. The same command resumes.

example: matchembeds reproduce binary --count 50 --timeout 5
"""

import argparse
from pathlib import Path

from matchembeds.harness.commands.arguments import natural, positive, seconds
from matchembeds.harness.commands.bench import configure_running, report_troubles, running_options
lazy from matchembeds.harness.experiments import Reproduction, catalogue, reproduce
lazy from matchembeds.harness.reports import format_table


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiments", nargs="*", metavar="EXPERIMENT", help="names from --list, or all")
    add("--list", action="store_true", help="list the experiments and stop")
    add("--full", action="store_true", help="use the paper's counts and limits")
    add("--out", type=Path, default=".", metavar="DIR", help="where results/ and plots/ go")
    add("--label", default="", metavar="NAME", help="use results/NAME/ and plots/NAME/")
    add("--count", type=positive, metavar="N", help="instances in each experiment")
    add("--timeout", type=seconds, metavar="S", help="for each run")
    add("--solvers", metavar="A,B", help="these in place of the experiment's own")
    add("--seed", type=natural, default=0, metavar="S", help="for instances, order and solvers")
    configure_running(parser, jobs="half the CPUs, and at least two")


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        for name, experiment in catalogue().items():
            print(f"{name:16}{experiment.summary}")
        return 0
    names = ("full", "out", "label", "count", "timeout", "solvers", "seed")
    done = reproduce(
        arguments.experiments,
        progress=True,
        on_finished=_show,
        **{name: getattr(arguments, name) for name in names},
        **running_options(arguments),
    )
    print(f"The runs are under {done[0].folder.parent}/. The plots, also as SVG and PDF, are:")
    for path in (path for each in done for path in each.figures if path.suffix == ".png"):
        print(f"  {path}")
    return 0


def _show(done: Reproduction) -> None:
    print(f"\n{done.experiment.name}, {done.runs['timeout'].max():g} s for each run")
    print(f"{format_table(done.table)}{done.experiment.note}".rstrip(), end="\n\n", flush=True)
    report_troubles(done.runs)
