"""Convert between structure and graph formats.

The extensions tell the formats: .struct, .lad (.dlad directed, .vlad with vertex labels, .llad with
all labels), .csv, .dimacs (.col, .clq), .graph and .graphml, each with or without .gz or .xz. What
the output format cannot hold is refused, never dropped.

examples:
  matchembeds convert network.csv network.graphml
  matchembeds convert pair.struct pattern.csv --only source
  matchembeds convert pattern.lad pair.struct --target network.lad
"""

import argparse

lazy from matchembeds.formats import convert


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="IN")
    parser.add_argument("out", metavar="OUT")
    parser.add_argument("--format", "--from", metavar="F", help="the format of IN")
    parser.add_argument("--to", metavar="F", help="the format of OUT")
    sides = parser.add_mutually_exclusive_group()
    sides.add_argument("--only", choices=["source", "target"], help="keep one side of a pair")
    sides.add_argument("--target", metavar="FILE", help="write the pair of IN and this target")
    parser.add_argument("--target-format", metavar="F", help="the target's, if it is another")


def run(arguments: argparse.Namespace) -> int:
    convert(
        arguments.path,
        arguments.out,
        format=arguments.format,
        to=arguments.to,
        only=arguments.only,
        target=arguments.target,
        target_format=arguments.target_format,
    )
    return 0
