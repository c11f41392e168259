"""Export an instance for a SAT, CSP or graph solver, or read that solver's answer back.

formats:
  cnf (or dimacs)                    DIMACS CNF
  flatzinc, flatzinc-gecode          FlatZinc: portable, or with Gecode's table constraints
  minizinc                           MiniZinc
  struct                             a numbered pair for Murphy and Kincaid's tools
  csv, graphml, labelledlad,         any instance as two graphs with labels matched by equality,
  vertexlabelledlad, graph,            written to OUT.source.EXT and OUT.target.EXT
  dimacs-graph
  lad, directedlad                   the same, for plain graphs only

examples:
  matchembeds encode pair.struct --to vertexlabelledlad --out pair
  matchembeds encode pair.struct --to flatzinc-gecode --out pair.fzn
  fzn-gecode pair.fzn > answer.txt
  matchembeds encode pair.struct --to flatzinc-gecode --decode answer.txt
"""

import argparse
import json
import sys
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.harness.commands.arguments import positive
lazy from matchembeds.encoders.dialects import find_dialect
lazy from matchembeds.encoders.export import Export, encode
lazy from matchembeds.formats import read_instances, read_structure
lazy from matchembeds.formats.documents import blame
lazy from matchembeds.formats.files import read_text
lazy from matchembeds.problem import Instance


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="FILE", help="a pair or, with --target, a source")
    parser.add_argument("--to", required=True, metavar="FORMAT", help="one of the formats above")
    parser.add_argument("--paper", action="store_true", help="use the paper's encoding")
    parser.add_argument("--induced", action="store_true", help="allow the image no other facts")
    parser.add_argument("--format", metavar="F", help="the input's format, whatever the extension")
    inputs = parser.add_mutually_exclusive_group()
    inputs.add_argument("--target", metavar="FILE", help="the target, if it has a file of its own")
    inputs.add_argument("--pair", type=positive, metavar="K", help="which of several pairs, from 1")
    outputs = parser.add_mutually_exclusive_group()
    outputs.add_argument("--out", metavar="OUT", help="where to write (default: standard output)")
    outputs.add_argument(
        "--decode", metavar="ANSWER", help="print the checked embedding in a solver's output"
    )


def run(arguments: argparse.Namespace) -> int:
    if len(find_dialect(arguments.to).files) > 1 and not (arguments.out or arguments.decode):
        raise InputError(f"{arguments.to} takes two files; name them with --out")
    source, target = _read_instance(arguments)
    with blame(arguments.path):
        export = encode(
            source, target, arguments.to, paper=arguments.paper, induced=arguments.induced
        )
    if arguments.decode:
        with blame(arguments.decode):
            embedding = export.decode(read_text(arguments.decode))
        answer = {"status": "unsat" if embedding is None else "sat", "embedding": embedding}
        print(json.dumps({"instance": arguments.path, **answer}))
    else:
        _write(export, arguments)
    return 0


def _read_instance(arguments: argparse.Namespace) -> Instance:
    if arguments.target is not None:
        paths = arguments.path, arguments.target
        return Instance(*(read_structure(path, arguments.format) for path in paths))
    instances = read_instances(arguments.path, arguments.format)
    if (arguments.pair or 1) > len(instances) or (len(instances) > 1 and not arguments.pair):
        raise InputError(f"choose a pair from 1 to {len(instances)} with --pair", arguments.path)
    return instances[(arguments.pair or 1) - 1]


def _write(export: Export, arguments: argparse.Namespace) -> None:
    if export.reason is not None:
        print(f"no embedding, as {export.reason}; writing a small contradiction", file=sys.stderr)
    if arguments.out is None:
        sys.stdout.write(export.texts["model"])
        return
    inputs = {Path(path).resolve() for path in (arguments.path, arguments.target) if path}
    for path in export.paths(arguments.out):
        if path.resolve() in inputs:
            raise InputError("this is the input too; write to another file", path)
    for path in export.write(arguments.out):
        print(path)
