"""Sweep one or two parameters of a random model, and draw the phase transition.

One parameter gives curves of the satisfiable share and the search cost, and two give heat maps,
with the predicted line ln E = 0 over them. A draw that reaches the limit counts as unknown.
The data goes to phase.csv, and the figure to phase.png, phase.svg and phase.pdf.

examples:
  matchembeds phase binary --sweep lnE=0:40 --samples 30 --out plots/binary-phase
  matchembeds phase monadic --sweep a1=0:1 --sweep b1=0:1 --out plots/monadic-phase
"""

import argparse
import math
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.harness.commands.arguments import positive, seconds
from matchembeds.harness.commands.models import add_model_options, chosen_recipe
lazy from matchembeds.generators import Effort
lazy from matchembeds.harness.phase import phase

_STEPS, _MAX_STEPS = 21, 10_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sweep",
        type=_axis,
        action="append",
        default=[],
        metavar="NAME=LOW:HIGH[:STEPS]",
        help="a density such as b2, a size (n or m), lnE or typical; once or twice; "
        "default: the highest arity's target density from 0 to 1",
    )
    parser.add_argument("--out", metavar="DIR", help="default: plots/phase-SUITE")
    parser.add_argument(
        "--samples", type=positive, default=10, metavar="N", help="at each point; default: 10"
    )
    parser.add_argument("--solver", default="auto", metavar="NAME", help="default: auto")
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument(
        "--nodes",
        type=positive,
        default=10**6,
        metavar="N",
        help="a draw's limit; default: 1000000",
    )
    limit.add_argument("--timeout", type=seconds, metavar="S", help="measure seconds instead")
    add_model_options(parser)


def run(arguments: argparse.Namespace) -> int:
    axes = dict(arguments.sweep)
    if len(axes) < len(arguments.sweep):
        raise InputError("a parameter is swept twice")
    recipe = chosen_recipe(arguments)
    out = Path(arguments.out or f"plots/phase-{recipe.name}")
    nodes = None if arguments.timeout else arguments.nodes
    frame = phase(
        recipe.model,
        out,
        axes,
        samples=arguments.samples,
        effort=Effort(arguments.solver, nodes, arguments.timeout),
        seed=arguments.seed or 0,
        jobs=arguments.jobs,
        progress=True,
    )
    print(f"{frame.sat.sum()} sat, {frame.unsat.sum()} unsat, {frame.unknown.sum()} unknown")
    print(f"data in {out / 'phase.csv'}, figure in {out / 'phase.png'}")
    return 0


def _axis(text: str) -> tuple[str, list[float]]:
    try:
        name, span = text.split("=")
        first, last, *rest = span.split(":")
        (steps,) = map(int, rest or [str(_STEPS)])
        low, high = float(first), float(last)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected such as b2=0.5:1:21, not {text}") from None
    if not (2 <= steps <= _MAX_STEPS and -math.inf < low < high < math.inf):
        raise argparse.ArgumentTypeError(f"needs a rising range in 2 to {_MAX_STEPS} steps: {text}")
    values = [low + (high - low) * step / (steps - 1) for step in range(steps)]
    digits = 0 if name in ("n", "m") else 12
    return name, sorted({round(value, digits) for value in values})
