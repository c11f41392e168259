"""Named suites: the paper's four, and a ladder of harder ones above them."""

import math
from collections.abc import Mapping
from dataclasses import replace

from matchembeds.errors import InputError
from matchembeds.generators.difficulty import Difficulty
from matchembeds.generators.expectation import log_injections
from matchembeds.generators.model import Aim, Density, Model
from matchembeds.generators.selection import Recipe

# These aims come from `calibrate` with thousands of samples. The ranges are wide, so that costs
# span several orders of magnitude, and reach up to the densities at which search is dearest.
_MONADIC = Model(
    40,
    50,
    {1: 3},
    {"a1": (0.3, 0.7), "b1": "solve"},
    Aim(78.85, typical=True, slopes={"a1": 23.27}),
)
_BINARY = Model(
    20,
    30,
    {1: 3, 2: 3},
    {"a1": (0.05, 0.7), "b1": (0.55, 0.95), "a2": (0.04, 0.5), "b2": "solve"},
    Aim(4.29, typical=True, slopes={"a1": 5.453, "b1": -4.71, "a2": 13.72}),
)
_TERNARY = Model(
    10,
    30,
    {1: 3, 2: 3, 3: 3},
    {
        "a1": (0.05, 0.3),
        "b1": (0.7, 0.95),
        "a2": (0.05, 0.15),
        "b2": (0.8, 0.95),
        "a3": (0.01, 0.2),
        "b3": "solve",
    },
    Aim(1.42, True, {"a1": 2.259, "b1": -1.323, "a2": 2.674, "b2": -1.714, "a3": 1.97}),
)
# Extrapolated from sizes up to 18 into 90, over which this level hardly moves.
_GRAPHS = Model(
    30, 150, {2: 1}, {"a2": (0.3, 0.5), "b2": "solve"}, Aim(3, typical=True), undirected=True
)


def _ladder(name: str, model: Model, *rungs: tuple[int, int, float]) -> list[Recipe]:
    """Each rung is two sizes and the typical ln E, extrapolated from smaller sizes."""
    return [
        Recipe(
            f"{name}-{rung}",
            replace(model, source_size=n, target_size=m, aim=Aim(level, typical=True)),
            seed=rung,
        )
        for rung, (n, m, level) in enumerate(rungs, start=1)
    ]


LADDERS = {
    "binary": _ladder(
        "binary",
        _BINARY.with_densities({"a1": 0.1, "b1": 0.9, "a2": 0.3}),
        (24, 36, 6),
        (28, 42, 7),
        (34, 51, 8.5),
        (50, 75, 12.5),
    ),
    "ternary": _ladder(
        "ternary",
        _TERNARY.with_densities({"a1": 0.1, "b1": 0.9, "a2": 0.1, "b2": 0.97, "a3": 0.1}),
        (15, 30, 0),
        (18, 36, 0),
        (21, 42, 0),
        (30, 60, 0),
    ),
    "graphs": _ladder("graphs", _GRAPHS, (35, 175, 3), (40, 200, 3), (50, 250, 3), (70, 350, 3)),
}
_PAPERS = {"monadic": _MONADIC, "binary": _BINARY, "ternary": _TERNARY, "graphs": _GRAPHS}
PRESETS = {
    **{name: Recipe(name, model, Difficulty(nontrivial=True)) for name, model in _PAPERS.items()},
    **{rung.name: rung for rungs in LADDERS.values() for rung in rungs},
}

_DEFAULT_SOURCE_DENSITY = (0.1, 0.3)
_LOWER_ARITIES_SHARE = 0.2  # of the constraint that the threshold asks for


def preset(
    name: str,
    *,
    source_size: int | None = None,
    target_size: int | None = None,
    predicates: Mapping[int, int] | None = None,
    densities: Mapping[str, Density] | None = None,
    undirected: bool | None = None,
    aim: Aim | None = None,
    planted: bool = False,
) -> Recipe:
    """A named suite, or a variation of it.

    Other sizes, predicates or densities lose the suite's threshold and its triviality filter.
    """
    if name not in PRESETS:
        raise InputError(f"unknown suite {name!r}; choose from {', '.join(PRESETS)}")
    recipe = PRESETS[name]
    model = _reshaped(
        recipe.model,
        recipe.model.source_size if source_size is None else source_size,
        recipe.model.target_size if target_size is None else target_size,
        recipe.model.predicates if predicates is None else predicates,
        recipe.model.undirected if undirected is None else undirected,
    )
    if (merged := {**model.densities, **(densities or {})}) != model.densities:
        model = replace(model, densities=merged, aim=None)
    if aim is not None:
        model = replace(model, aim=aim)
    difficulty = recipe.difficulty if model == recipe.model else Difficulty()
    return replace(recipe, model=replace(model, planted=planted), difficulty=difficulty)


def _reshaped(
    model: Model,
    source_size: int,
    target_size: int,
    predicates: Mapping[int, int],
    undirected: bool,
) -> Model:
    """Solve for the highest arity's target density, and let the lower ones constrain mildly."""
    shape = (source_size, target_size, predicates, undirected)
    if shape == (model.source_size, model.target_size, model.predicates, model.undirected):
        return model
    if not predicates:
        raise InputError("a model needs at least one predicate")
    densities: dict[str, Density] = {}
    for arity in predicates:
        densities[f"a{arity}"] = model.densities.get(f"a{arity}", _DEFAULT_SOURCE_DENSITY)
        densities[f"b{arity}"] = 1.0
    free = Model(source_size, target_size, predicates, densities, undirected=undirected)
    *lower, highest = sorted(predicates)
    targets: dict[str, Density] = {f"b{highest}": "solve"}
    for arity in lower:
        facts = max(1, free.tuples(arity, source_size) * free.centre[f"a{arity}"])
        share = _LOWER_ARITIES_SHARE * log_injections(free) / len(lower)
        targets[f"b{arity}"] = float(f"{max(0.8, math.exp(-share / facts)):.6g}")
    return free.with_densities(targets)
