import math

import pandas as pd
import pytest

from matchembeds import InputError
from matchembeds.generators import Effort, Model, preset
from matchembeds.generators.sweep import sweep
from matchembeds.harness.cli import main
from matchembeds.harness.phase import phase_figure

GRAPHS = Model(8, 24, {2: 1}, {"a2": 0.5, "b2": "solve"}, undirected=True)


def test_curves_show_the_transition_the_cost_peak_and_the_prediction():
    frame = sweep(GRAPHS, {"b2": [step / 40 for step in range(1, 40)]}, effort=Effort(nodes=10**5))
    assert (frame.satisfiable.iloc[0], frame.satisfiable.iloc[-1]) == (0, 1)
    assert 0.2 < frame.b2[frame.median_nodes.idxmax()] < 0.5
    frame = sweep(GRAPHS.with_densities({"b2": 0.3}), {"a2": [0.5, 0.6, 0.7, 0.8, 0.9]}, samples=1)
    predicted = (1 - math.perm(24, 8) ** (-1 / 28)) / 0.7
    [line] = [each for each in phase_figure(frame).axes[0].lines if each.get_label() == "ln E = 0"]
    assert line.get_xdata()[0] == pytest.approx(predicted, abs=0.005)


def test_undecided_draws_are_unknown_and_cost_the_limit():
    frame = sweep(preset("graphs").model, {"typical": [-1, 1]}, effort=Effort(nodes=10), samples=2)
    assert frame[["unsat", "unknown", "median_nodes"]].to_numpy().tolist() == [[0, 2, 10]] * 2
    assert frame.satisfiable.isna().all()


def test_a_value_of_e_out_of_reach_has_no_draws():
    frame = sweep(GRAPHS, {"lnE": [10, 20, 1000]}, samples=3)
    assert (frame.sat + frame.unsat).tolist() == [3, 3, 0]
    assert frame.log_expected[:2].tolist() == pytest.approx([10, 20], abs=0.01)


def test_the_command_writes_heat_maps_and_their_data(tmp_path):
    options = "graphs --target-size 12 --source-size 5 --sweep n=3:6 --sweep b2=0:1:5 --samples 2"
    assert main(["phase", *options.split(), f"--out={tmp_path}"]) == 0
    frame = pd.read_csv(tmp_path / "phase.csv")
    assert len(frame) == 4 * 5
    assert (frame[frame.b2 == 1].sat == 2).all()
    assert "typical ln E = 0" in (tmp_path / "phase.svg").read_text()


@pytest.mark.parametrize(
    ("axes", "message"),
    [
        ({"c2": [0, 1]}, "cannot sweep c2"),
        ({"b2": [0, 2]}, "from 0 to 1"),
        ({"b2": [0, 1], "lnE": [0, 1]}, "determine each other"),
        ({"b2": [0, 1], "n": [5, 50]}, "cannot embed 50"),
        ({"b2": [0, 1], "a2": [0, 1], "n": [1, 2]}, "one or two"),
    ],
)
def test_bad_sweeps_are_refused(axes, message):
    with pytest.raises(InputError, match=message):
        sweep(GRAPHS, axes)
