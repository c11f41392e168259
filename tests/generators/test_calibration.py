import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from matchembeds import InputError, Result, Status, embed
from matchembeds.generators import (
    Model,
    calibrate,
    calibration,
    difficulty,
    generate,
    preset,
    sample,
)
from matchembeds.generators.calibration import TooHardError

GRAPHS = Model(8, 24, {2: 1}, {"a2": (0.3, 0.8), "b2": "solve"}, undirected=True)


def satisfiable_share(model, count=300):
    return sum(bool(embed(*sample(model, 99, k).instance)) for k in range(count)) / count


def test_the_interval_covers_a_threshold_that_is_known_exactly():
    # One element with a fact embeds unless none of 30 has it: 1 - (1 - b)^30 = 1/2, and E = 30 b.
    model = Model(1, 30, {1: 1}, {"a1": 1, "b1": "solve"})
    exact = math.log(30 * (1 - 0.5 ** (1 / 30)))
    intervals = [calibrate(model, seed=seed).interval for seed in range(10)]
    assert sum(low < exact < high for low, high in intervals) >= 8
    assert all(high - low < 1 for low, high in intervals)


def test_the_threshold_holds_across_the_range_of_densities():
    model = calibrate(GRAPHS, samples=600).model
    for density in (0.35, 0.55, 0.75):
        assert 0.35 < satisfiable_share(model.with_densities({"a2": density})) < 0.65


def test_the_source_density_can_be_calibrated():
    model = calibrate(replace(GRAPHS, densities={"a2": "solve", "b2": 0.35})).model
    assert 0.35 < satisfiable_share(model) < 0.65


@pytest.mark.parametrize("elusive", [Status.SAT, Status.UNSAT])
def test_the_interval_holds_when_one_answer_often_times_out(monkeypatch, elusive):
    def giving_up(source, target, **options):
        result = embed(source, target, **options)
        lost = result.status is elusive and next(calls) % 3 == 0
        return Result(Status.TIMEOUT) if lost else result

    calls = itertools.count()
    sure = calibrate(GRAPHS, samples=600)
    monkeypatch.setattr(difficulty, "embed", giving_up)
    unsure = calibrate(GRAPHS, samples=600)
    assert sure.unknown == 0 < unsure.unknown
    assert unsure.interval[0] < sure.log_expected < unsure.interval[1]
    assert np.ptp(unsure.interval) > 1.5 * np.ptp(sure.interval)


def test_giving_up_is_never_read_as_unsatisfiable():
    with pytest.raises(TooHardError, match="under half"):
        calibrate(preset("graphs").model, nodes=10)


def test_a_model_too_hard_to_calibrate_gets_a_stated_estimate(tmp_path, capsys):
    recipe = preset("graphs", source_size=40, target_size=200)
    manifest = generate(recipe, tmp_path, count=1, answer_nodes=0, progress=True)
    assert manifest.recipe["model"]["aim"] == {"level": 0, "typical": True, "slopes": {}}
    assert "estimating" in capsys.readouterr().err


def test_slow_draws_are_announced_before_the_wait(monkeypatch, capsys):
    calibrate(GRAPHS, samples=100, progress=True)
    assert "will take long" not in capsys.readouterr().err
    monkeypatch.setattr(calibration, "_TRIAL_SECONDS", 0)
    with pytest.raises(TooHardError):
        calibrate(preset("graphs").model, nodes=200_000, progress=True)
    assert "will take long" in capsys.readouterr().err


def test_the_papers_method_fixes_one_value_of_e():
    found = calibrate(GRAPHS, paper=True)
    assert found.interval is None
    assert not found.model.aim.typical
    assert found.log_expected == pytest.approx(found.model.aim.level)
    assert 0.15 < satisfiable_share(found.model) < 0.85


def test_a_model_without_a_threshold_is_refused():
    with pytest.raises(InputError, match="change the other densities"):
        calibrate(replace(GRAPHS, densities={"a2": 0, "b2": "solve"}))
