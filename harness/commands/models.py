"""The options that describe a random model, which `generate` and `phase` share."""

import argparse

from matchembeds.harness.commands.arguments import natural, positive
lazy from matchembeds.generators import Aim, Recipe, preset
lazy from matchembeds.generators.model import Density


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suite",
        metavar="SUITE",
        help="monadic, binary, ternary or graphs; or a rung of the ladder, such as binary-3",
    )
    parser.add_argument("--seed", type=natural, metavar="S", help="fixes every draw")
    parser.add_argument("--jobs", type=positive, default=1, metavar="N", help="processes at once")
    group = parser.add_argument_group("the model (by default, the suite's)")
    group.add_argument("--source-size", type=positive, metavar="N")
    group.add_argument("--target-size", type=positive, metavar="M")
    group.add_argument(
        "--predicates",
        type=_predicates,
        metavar="ARITY=COUNT,...",
        help="the vocabulary: 1=3,2=2 is three unary predicates and two binary ones",
    )
    group.add_argument(
        "--density",
        type=_densities,
        action="extend",
        default=[],
        metavar="NAME=VALUE,...",
        help="a2 is the source's density at arity 2 and b2 the target's; "
        "a value is a number, a range LOW:HIGH, or solve",
    )
    group.add_argument(
        "--undirected",
        action=argparse.BooleanOptionalAction,
        help="make binary predicates symmetric and free of loops",
    )
    group.add_argument("--planted", action="store_true", help="hide an embedding in each instance")
    aims = group.add_mutually_exclusive_group()
    aims.add_argument("--log-expected", type=float, metavar="X", help="aim at this ln E")
    aims.add_argument("--typical", type=float, metavar="X", help="aim at this typical ln E")


def chosen_recipe(arguments: argparse.Namespace) -> Recipe:
    typical = arguments.typical is not None
    level = arguments.typical if typical else arguments.log_expected
    return preset(
        arguments.suite,
        source_size=arguments.source_size,
        target_size=arguments.target_size,
        predicates=arguments.predicates,
        densities=dict(arguments.density),
        undirected=arguments.undirected,
        aim=None if level is None else Aim(level, typical),
        planted=arguments.planted,
    )


def _predicates(text: str) -> dict[int, int]:
    try:
        pairs = [item.split("=") for item in text.split(",")]
        return {int(arity): int(count) for arity, count in pairs if int(count)}
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected ARITY=COUNT pairs such as 1=3,2=3, not {text}"
        ) from None


def _densities(text: str) -> list[tuple[str, Density]]:
    try:
        pairs = [item.split("=") for item in text.lower().split(",")]
        return [(name.strip(), _density(value.strip())) for name, value in pairs]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected such as a2=0.3, a2=0.1:0.4 or b2=solve, not {text}"
        ) from None


def _density(text: str) -> Density:
    if text == "solve":
        return "solve"
    low, ranged, high = text.partition(":")
    return (float(low), float(high)) if ranged else float(low)
