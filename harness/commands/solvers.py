"""List the solvers with their versions, and say how to get each missing one.

A third-party solver runs with its best encoding as NAME, and with the paper's as NAME:paper.
Name a TOML file to check a solver of your own.

example: matchembeds solvers
"""

import argparse
import json

lazy from matchembeds.solvers import OURS, PEERS, availability


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="SOLVER", help="only these (default: all)")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def run(arguments: argparse.Namespace) -> int:
    entries = [availability(name) for name in arguments.names or [*OURS, *PEERS]]
    width = max(len(entry.name) for entry in entries)
    for entry in entries:
        if arguments.json:
            print(json.dumps(entry._asdict()))
        elif entry.version is None:
            print(f"{entry.name:{width}}  missing    {entry.advice}")
        else:
            print(f"{entry.name:{width}}  available  {entry.version}")
    return 0
