"""Write a suite of random instances at the phase transition, with a manifest.

A seed fixes the bytes, and instance k is the same whatever --count and --jobs are. Repeating the
command carries on where it stopped. With other sizes or densities, the threshold is located first.

examples:
  matchembeds generate binary --count 100 --seed 1 --out suites/binary
  matchembeds generate binary --min-nodes 100000 --satisfiable 0.5 --count 10 --out suites/hard
  matchembeds generate graphs --source-size 12 --target-size 60 --planted --out suites/planted
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace

from matchembeds.errors import InputError
from matchembeds.harness.commands.arguments import natural, positive, seconds
from matchembeds.harness.commands.models import add_model_options, chosen_recipe
from matchembeds.result import Status
lazy from matchembeds.formats.files import check_folder
lazy from matchembeds.generators import Difficulty, Effort, Recipe, generate
lazy from matchembeds.generators.calibration import NODES, SAMPLES, calibrate


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="DIR", help="the suite's folder")
    parser.add_argument("--count", type=positive, default=100, metavar="N", help="default: 100")
    parser.add_argument("--force", action="store_true", help="replace another suite in DIR")
    add_model_options(parser)
    _add_calibration_options(parser)
    _add_difficulty_options(parser)


def _add_calibration_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("locating the threshold afresh")
    group.add_argument(
        "--calibrate",
        choices=("regression", "paper"),
        help="by logistic regression, or by the paper's bisection with ten samples",
    )
    group.add_argument("--calibration-samples", type=positive, metavar="N", help="default: 300")
    group.add_argument(
        "--calibration-nodes", type=positive, metavar="N", help="for each; default: 1000000"
    )


def _add_difficulty_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("difficulty")
    group.add_argument(
        "--keep-trivial",
        action=argparse.BooleanOptionalAction,
        help="keep draws that need next to no search; by default only a changed model does",
    )
    group.add_argument(
        "--solver",
        default="matchembeds",
        metavar="NAME",
        help="whose effort is meant; default: matchembeds, whose node counts never change",
    )
    least = group.add_mutually_exclusive_group()
    least.add_argument("--min-nodes", type=positive, metavar="N", help="keep what costs this much")
    least.add_argument("--min-seconds", type=seconds, metavar="S", help="likewise, for any solver")
    most = group.add_mutually_exclusive_group()
    most.add_argument("--max-nodes", type=positive, metavar="N", help="keep what costs no more")
    most.add_argument("--max-seconds", type=seconds, metavar="S", help="likewise, for any solver")
    group.add_argument(
        "--easy-for", metavar="NAME", help="apply --max-* to this solver, to separate the two"
    )
    group.add_argument(
        "--satisfiable", type=float, metavar="SHARE", help="the exact mix of answers, from 0 to 1"
    )
    group.add_argument(
        "--max-draws", type=positive, default=2000, metavar="N", help="for each; default: 2000"
    )
    group.add_argument(
        "--answer-nodes",
        type=natural,
        metavar="N",
        help="what auto may spend on each answer; default: up to 200000, or 50000000 for a mix",
    )


def run(arguments: argparse.Namespace) -> int:
    check_folder(arguments.out)  # before --calibrate spends its minutes
    recipe = chosen_recipe(arguments)
    recipe = replace(recipe, difficulty=_difficulty(arguments, recipe.difficulty))
    manifest = generate(
        _calibrated(arguments, recipe),
        arguments.out,
        count=arguments.count,
        seed=arguments.seed,
        max_draws=arguments.max_draws,
        answer_nodes=arguments.answer_nodes,
        force=arguments.force,
        jobs=arguments.jobs,
        progress=True,
    )
    answers = Counter(entry.answer for entry in manifest.instances)
    print(
        f"{answers.total()} instance{'s' * (answers.total() > 1)} in {manifest.folder}: "
        f"{answers[Status.SAT]} sat, {answers[Status.UNSAT]} unsat, {answers[None]} unknown"
    )
    return 0


def _difficulty(arguments: argparse.Namespace, usual: Difficulty) -> Difficulty:
    least = (arguments.min_nodes, arguments.min_seconds)
    most = (arguments.max_nodes, arguments.max_seconds)
    if arguments.easy_for and not any(most):
        raise InputError("--easy-for needs --max-nodes or --max-seconds")
    if arguments.solver != "matchembeds" and not any(least + most):
        raise InputError("--solver needs an effort, such as --min-nodes or --min-seconds")
    return Difficulty(
        usual.nontrivial if arguments.keep_trivial is None else not arguments.keep_trivial,
        Effort(arguments.solver, *least) if any(least) else None,
        Effort(arguments.easy_for or arguments.solver, *most) if any(most) else None,
        arguments.satisfiable,
    )


def _calibrated(arguments: argparse.Namespace, recipe: Recipe) -> Recipe:
    if not (arguments.calibrate or arguments.calibration_samples or arguments.calibration_nodes):
        return recipe
    if arguments.log_expected is not None or arguments.typical is not None:
        raise InputError("either calibrate or give the ln E to aim at, not both")
    found = calibrate(
        recipe.model,
        paper=arguments.calibrate == "paper",
        samples=arguments.calibration_samples or SAMPLES,
        nodes=arguments.calibration_nodes or NODES,
        nontrivial=recipe.difficulty.nontrivial,
        jobs=arguments.jobs,
        progress=True,
    )
    print(found, file=sys.stderr)
    return replace(recipe, model=found.model)
