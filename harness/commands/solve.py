"""Decide whether each source embeds in its target, or count or list the embeddings.

Each file holds pairs of source and target or, with --target, one source. The extension tells the
format: .struct, .lad, .csv, .dimacs, .graph or .graphml, with or without .gz or .xz. A bad file is
reported and the others still run. The exit status is 0 whatever the answers, and 2 for bad input.

examples:
  matchembeds solve suite/ --timeout 10 --json
  matchembeds solve queries/ --target network.graph --count
  matchembeds solve pattern.csv --target network.csv --partial a=alice --draw match.png
"""

import argparse

from matchembeds.errors import InputError
from matchembeds.harness.cli import complain
from matchembeds.harness.commands.arguments import natural, positive, seconds
lazy from matchembeds.harness.answers import Query, as_json, as_text
lazy from matchembeds.harness.batch import Batch
lazy from matchembeds.jit import skip_blas


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, or a folder of them")
    parser.add_argument("--target", metavar="FILE", help="one target for every source")
    parser.add_argument("--format", metavar="F", help="the files' format, whatever the extension")
    parser.add_argument("--target-format", metavar="F", help="the target's, if it is another")

    question = parser.add_argument_group("question")
    modes = question.add_mutually_exclusive_group()
    modes.add_argument("--count", action="store_true", help="count the embeddings exactly")
    modes.add_argument("--all", action="store_true", help="print a line for each embedding")
    question.add_argument("--limit", type=positive, metavar="N", help="list at most N of them")
    question.add_argument("--induced", action="store_true", help="allow the image no other facts")
    question.add_argument(
        "--partial",
        type=_assignment,
        nargs="+",
        action="extend",
        default=[],
        metavar="A=B",
        help="map source element A to target element B",
    )

    search = parser.add_argument_group("search")
    search.add_argument("--solver", default="auto", metavar="NAME", help="see: matchembeds solvers")
    search.add_argument("--timeout", type=seconds, metavar="S", help="for each instance")
    search.add_argument("--threads", type=positive, default=1, metavar="N", help="default: 1")
    search.add_argument("--seed", type=natural, default=0, metavar="S", help="default: 0")

    output = parser.add_argument_group("output")
    output.add_argument("--json", action="store_true", help="print one JSON object a line")
    output.add_argument("--draw", metavar="FILE", help="draw a small instance: .png, .svg or .pdf")


def _assignment(text: str) -> tuple[str, str]:
    element, equals, image = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"must be SOURCE_ELEMENT=TARGET_ELEMENT, not {text}")
    return element, image


def run(arguments: argparse.Namespace) -> int:
    skip_blas()
    partial = dict(arguments.partial)
    if len(partial) < len(set(arguments.partial)):
        raise InputError("--partial gives one element two images")
    query = Query(
        "count" if arguments.count else "all" if arguments.all else "decide",
        solver=arguments.solver,
        timeout=arguments.timeout,
        seed=arguments.seed,
        threads=arguments.threads,
        induced=arguments.induced,
        partial=partial or None,
        limit=arguments.limit,
    )
    batch = Batch(
        arguments.paths, arguments.format, arguments.target, arguments.target_format, complain
    )
    show = as_json if arguments.json else as_text
    for answer in batch.answer(query, arguments.draw):
        print(show(answer), flush=True)
    return 2 if batch.had_bad_input else 0
