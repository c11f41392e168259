"""The expected number of embeddings E, and the density that gives it a chosen value.

Each of the m!/(m-n)! injective maps survives each source tuple with probability 1 - a(1 - b). Rare
sources with few facts dominate that mean, which is why E = 1 lies far from the threshold. The
typical ln E is that of a source with its mean number of facts: a tuple then contributes a ln b.
"""

import math

from matchembeds.generators.model import Densities, Model


def log_injections(model: Model) -> float:
    spare = model.target_size - model.source_size
    return math.lgamma(model.target_size + 1) - math.lgamma(spare + 1)


def log_expected(model: Model, densities: Densities, typical: bool = False) -> float:
    """ln E for these densities, or the typical ln E."""
    return log_injections(model) + math.fsum(
        tuples * _log_survival(densities[f"a{arity}"], densities[f"b{arity}"], typical)
        for arity in model.predicates
        if (tuples := model.tuples(arity, model.source_size))
    )


def _log_survival(a: float, b: float, typical: bool) -> float:
    if typical and a > 0:
        return a * math.log(b) if b > 0 else -math.inf
    return math.log1p(-a * (1 - b)) if a * (1 - b) < 1 else -math.inf


def reach(model: Model, given: Densities, typical: bool) -> tuple[float, float]:
    """The least and the greatest ln E that the solved density can give."""
    assert model.solved is not None
    ends = [log_expected(model, {**given, model.solved: end}, typical) for end in (0.0, 1.0)]
    return min(ends), max(ends)


def solve_density(model: Model, given: Densities) -> float | None:
    """The density that meets the model's aim, if one from 0 to 1 does."""
    assert model.solved is not None and model.aim is not None
    level, typical = model.aim.at(given), model.aim.typical
    least, greatest = reach(model, given, typical)
    if not least < level < greatest:
        return None
    side, arity = model.solved[0], int(model.solved[1:])
    survival = (level - greatest) / model.tuples(arity, model.source_size)
    if side == "a":
        b = given[f"b{arity}"]
        if typical:
            return survival / math.log(b) if b > 0 else None
        return -math.expm1(survival) / (1 - b)
    a = given[f"a{arity}"]
    return math.exp(survival / a) if typical else 1 + math.expm1(survival) / a


def central_log_expected(model: Model, typical: bool = False) -> float:
    """ln E at the centre of the density ranges, or the nearest that the aim can come there."""
    if model.solved is None:
        return log_expected(model, model.centre, typical)
    assert model.aim is not None
    if (solved := solve_density(model, model.centre)) is not None:
        return log_expected(model, {**model.centre, model.solved: solved}, typical)
    too_high = model.aim.at(model.centre) > reach(model, model.centre, model.aim.typical)[0]
    return reach(model, model.centre, typical)[too_high]
