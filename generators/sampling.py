"""Drawing one instance from a model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.generators.expectation import reach, solve_density
from matchembeds.generators.model import MAX_ARGUMENTS, Densities, Model
from matchembeds.generators.planting import plant
from matchembeds.generators.stream import Stream
from matchembeds.problem import Instance
from matchembeds.structure import Integers, Structure

UNIVERSE = "v"  # holds of every element, since other tools know only the elements in facts
_DENSITY_TRIES = 1000


class UnreachableAimError(InputError):
    """No density from 0 to 1 gives the wanted ln E."""


class Sample(NamedTuple):
    instance: Instance
    densities: Densities
    plant: list[int] | None
    """In a planted instance, the image of each source element."""


def sample(model: Model, *key: int | str) -> Sample:
    """One unfiltered instance, which the key (a seed, then any numbers or words) fixes."""
    stream = Stream(*key)
    densities = _draw_densities(model, stream)
    _check_volume(model, densities)
    source = _draw_relations(model, "a", model.source_size, densities, stream)
    target = _draw_relations(model, "b", model.target_size, densities, stream)
    images = None
    if model.planted:
        images = stream.injection(model.source_size, model.target_size)
        for name, rows in source.items():
            symmetric = model.undirected and rows.shape[1] == 2
            target[name] = plant(np.array(images, np.int32)[rows], target[name], symmetric, stream)
    instance = Instance(_build(model.source_size, source), _build(model.target_size, target))
    return Sample(instance, densities, images)


def _draw_densities(model: Model, stream: Stream) -> Densities:
    if model.needs_aim:
        raise InputError(f"solving for {model.solved} needs an aim: calibrate the model first")
    for _ in range(_DENSITY_TRIES):
        given = {name: _rounded(stream.uniform(*model.bounds(name))) for name in model.given}
        if model.solved is None:
            return given
        if (solved := solve_density(model, given)) is not None:
            return {**given, model.solved: _rounded(solved)}
    assert model.aim is not None
    least, greatest = reach(model, model.centre, model.aim.typical)
    raise UnreachableAimError(
        f"no {model.solved} from 0 to 1 gives ln E = {model.aim.at(model.centre):.4g}, only "
        f"{least:.4g} to {greatest:.4g}; aim within that, or change the other densities"
    )


def _rounded(density: float) -> float:
    """Six digits, which hide the last bits of a platform's logarithm."""
    return float(f"{density:.6g}")


def _check_volume(model: Model, densities: Densities) -> None:
    for side, size in (("a", model.source_size), ("b", model.target_size)):
        arguments = sum(
            arity * count * size**arity * densities[f"{side}{arity}"]
            for arity, count in model.predicates.items()
        )
        if arguments > MAX_ARGUMENTS:
            raise InputError(
                f"the facts over {size:,} elements would hold {arguments:,.0f} arguments, and the "
                f"limit is {MAX_ARGUMENTS:,}; lower the size, the arity or the densities"
            )


def _draw_relations(
    model: Model, side: str, size: int, densities: Densities, stream: Stream
) -> dict[str, Integers]:
    relations = {}
    for arity, count in sorted(model.predicates.items()):
        symmetric = model.undirected and arity == 2
        for number in range(count):
            chosen = stream.subset(size**arity, densities[f"{side}{arity}"])
            rows = _tuples_numbered(chosen, size, arity)
            if symmetric:
                edges = rows[rows[:, 0] < rows[:, 1]]
                rows = np.concatenate([edges, edges[:, ::-1]])
            relations["e" if symmetric and count == 1 else f"p_{arity}_{number}"] = rows
    return relations


def _tuples_numbered(numbers: NDArray[np.int64], size: int, arity: int) -> Integers:
    """Each number's digits in base `size`."""
    rows = np.empty((len(numbers), arity), np.int32)
    for column in rows.T[::-1]:
        quotients = numbers // size
        column[:] = numbers - quotients * size
        numbers = quotients
    return rows


def _build(size: int, relations: dict[str, Integers]) -> Structure:
    return Structure.from_arrays(range(size), {**relations, UNIVERSE: np.arange(size)[:, None]})
