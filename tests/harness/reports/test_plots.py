import itertools
import xml.etree.ElementTree as ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest

from benchmarks.reports import SOLVERS, made_up_runs
from matchembeds import InputError
from matchembeds.harness.reports import Race, cactus, profile, save, scaling, scatter
from matchembeds.harness.reports.curves import bootstrap_band
from matchembeds.harness.reports.looks import PALETTE, looks
from matchembeds.harness.reports.style import FORMATS, render


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def curves(figure):
    """The points of each solver's curve, in the legend's order. Between them lie end markers."""
    return [line.get_xydata() for line in figure.axes[0].lines[::2]][: len(legend(figure))]


def height_at(curve, x):
    return np.interp(x, *curve.T, left=0)


def test_cactus_sorts_the_solved_times(runs):
    figure = cactus(runs, virtual_best=True)
    assert legend(figure) == ["virtual best (3)", "auto (3)", "ortools (2)"]
    assert [curve.tolist() for curve in curves(figure)] == [
        [[1, 0.001], [2, 0.5], [3, 4]],
        [[1, 0.001], [2, 2], [3, 4]],
        [[1, 0.1], [2, 0.5]],
    ]


@pytest.mark.parametrize("log", [True, False])
def test_the_other_orientation_counts_what_is_solved_by_each_time(runs, log):
    figure = cactus(runs, time_axis="x", log=log)
    auto, ortools = curves(figure)
    assert figure.axes[0].get_xscale() == ("log" if log else "linear")
    assert height_at(auto, [0.05, 1.9, 2.1, 4.1, 10]).tolist() == [1, 1, 2, 3, 3]
    assert height_at(ortools, [0.05, 0.2, 10]).tolist() == [0, 1, 2]


def test_a_long_curve_is_thinned_to_true_points_and_keeps_its_ends():
    seconds = np.random.default_rng(0).lognormal(0, 3, 20_000)
    runs = pd.DataFrame({"instance": range(len(seconds)), "solver": "x", "seconds": seconds})
    counts, times = curves(cactus(runs))[0].T
    assert (counts[0], counts[-1]) == (1, len(seconds))
    assert len(counts) < 2000
    assert np.array_equal(times, np.sort(seconds)[counts.astype(int) - 1])


def test_bands_are_those_of_real_resampling():
    rng = np.random.default_rng(0)
    seconds, moments = rng.lognormal(0, 2, 200), np.array([1e-9, 0.1, 1, 10, 1e9])
    counts = (rng.choice(seconds, (4000, 200, 1)) <= moments).sum(axis=1)
    band = bootstrap_band(np.sort(seconds).searchsorted(moments), 200)
    assert np.abs(band - np.percentile(counts, [2.5, 97.5], axis=0)).max() <= 1


def test_profile_is_the_share_within_a_factor_of_the_best(runs):
    auto, ortools = curves(profile(runs))
    assert height_at(auto, [1, 3.9, 4.1]).tolist() == [0.5, 0.5, 0.75]
    assert height_at(ortools, [1, 98, 102]).tolist() == [0.25, 0.25, 0.5]


def test_scatter_puts_unsolved_runs_beyond_the_limit(runs):
    figure = scatter(runs, "auto", "ortools")
    assert legend(figure) == ["sat (2)", "unsat (1)", "unsolved (1)"]
    sat, unsat, unsolved = (line.get_xydata().tolist() for line in figure.axes[0].lines[:3])
    beyond = unsolved[0][0]
    assert 10 < beyond < figure.axes[0].get_ylim()[1]
    assert (sat, unsat) == ([[0.001, 0.1], [4, beyond]], [[2, 0.5]])
    assert figure.axes[0].get_xlabel() == "auto (faster on 2)"


def test_scatter_splits_by_a_column(runs):
    runs["refinements"] = [10, 2, None, None, 7, 7, 2, None]
    figure = scatter(runs, "auto", "ortools", split="refinements")
    assert legend(figure) == ["2 (2)", "10 (1)", "none (1)"]


def test_scaling_has_a_colour_for_the_solver_and_dashes_for_the_variant():
    rows = [
        (f"{threads}", "auto", index, threads, "safe" if cost < 50 else "timeout", cost)
        for index, power in (("list", 3), ("k-d tree", 1))
        for threads in (4, 1, 2)
        for cost in (threads**power, threads**power + 1, 99)
    ]
    columns = ["instance", "solver", "index", "threads", "status", "seconds"]
    figure = scaling(pd.DataFrame(rows, columns=columns), "threads", variant="index")
    tree, plain = figure.axes[0].lines
    np.testing.assert_equal(tree.get_xydata(), [[1, 2], [2, 3], [4, 5]])
    np.testing.assert_equal(plain.get_xydata(), [[1, 2], [2, 9], [4, np.nan]])
    assert tree.get_color() == plain.get_color() == looks(["auto"])["auto"].colour
    assert (tree.is_dashed(), plain.is_dashed()) == (False, True)
    assert legend(figure) == ["auto", "", "k-d tree", "list"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "change", [{"status": "timeout"}, {"seconds": 0.0}, {"seconds": 1.0, "status": "sat"}]
)
def test_degenerate_runs_still_draw(runs, change):
    runs = runs.assign(**change, jobs=1)
    figures = [cactus(runs, bands=True), cactus(runs, time_axis="x", log=False), profile(runs)]
    for figure in (*figures, scatter(runs, "auto", "ortools"), scaling(runs, "jobs")):
        figure.draw_without_rendering()
        assert all(low < high for low, high in figure.axes[0].viewLim.get_points().T)


@pytest.mark.parametrize("count", [22, 60])
def test_a_crowded_legend_stays_on_the_page_and_off_the_data(count):
    runs = made_up_runs(220)
    if count > len(SOLVERS):
        runs["solver"] = [f"{'long' * 30}{row % count}" for row in range(len(runs))]
    figure = cactus(runs.assign(status="sat"), title="A title")
    figure.draw_without_rendering()
    box = figure.axes[0].get_legend().get_window_extent()
    assert len(legend(figure)) == count
    assert figure.bbox.contains(box.x1, box.y0)
    assert box.x0 > figure.axes[0].bbox.x1
    assert figure.axes[0].bbox.width > 3.5 * figure.dpi


@pytest.mark.filterwarnings("error")
def test_names_are_not_read_as_mathematics_or_markup(awkward_names):
    runs = pd.DataFrame({"instance": "a", "solver": awkward_names, "seconds": range(1, 8)})
    figure = cactus(runs, title=awkward_names[1])
    assert legend(figure)[1:4] == [f"{name} (1)" for name in awkward_names[1:4]]
    svg = ElementTree.fromstring(render(figure, ["svg"])["svg"])
    assert not [node for node in svg.iter() if node.tag.endswith(("img", "script"))]


def test_saved_files_do_not_depend_on_the_callers_settings(runs, tmp_path):
    paths = save(cactus(runs), tmp_path / "new" / "v1.2")
    assert [path.name for path in paths] == ["v1.2.png", "v1.2.svg", "v1.2.pdf"]
    with matplotlib.rc_context({"font.size": 30, "text.usetex": True}):
        again = render(cactus(runs), FORMATS)
        assert matplotlib.rcParams["font.size"] == 30
    assert [path.read_bytes() for path in paths] == list(again.values())
    assert b"/Type3" not in again["pdf"]


def test_bad_requests_say_what_there_is(runs):
    with pytest.raises(InputError, match="no runs of 'z3'; choose from auto, ortools"):
        scatter(runs, "auto", "z3")
    with pytest.raises(InputError, match="no 'threads' column"):
        scaling(runs, "threads")
    with pytest.raises(InputError, match="'a' is not a number"):
        scaling(runs, "instance")
    with pytest.raises(InputError, match="a plot holds 240 solvers"):
        cactus(pd.DataFrame({"instance": "a", "solver": range(241), "seconds": 1.0}))


def test_our_solvers_and_engines_look_the_same_in_any_company():
    engines = ["auto", "proof-space", "bmc", "bmc-smt", "bdd", "value", "predicate"]
    for names in (SOLVERS, [*engines, "bam-value", "bam-predicate"]):
        together = looks([*names, "a stranger", "zzz"])
        assert len(set(together.values())) == len(together)
        assert all(looks([name])[name] == together[name] for name in names)
    paper = looks(["vf2:paper"])["vf2:paper"]
    assert paper.dashes
    assert paper._replace(dashes=()) == looks(["vf2"])["vf2"]


def test_other_solvers_look_distinct_and_the_same_throughout_a_race():
    runs = pd.DataFrame({"instance": "a", "solver": range(100), "seconds": 1.0})
    race = Race.of(runs.assign(suite=["one", "two"] * 50))
    assert len(set(race.looks.values())) == 100
    assert race.suites["two"].looks == race.looks


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}


@pytest.mark.parametrize("vision", VISION)
def test_colours_stay_apart_for_colour_blind_readers(vision):
    rgb = np.array([matplotlib.colors.to_rgb(colour) for colour, *_ in PALETTE] + [(1, 1, 1)])
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ np.transpose(VISION[vision]), 0, 1)
    to_xyz = [[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]]
    xyz = seen @ np.transpose(to_xyz)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.column_stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(lab, 2)) > 15
