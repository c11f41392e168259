import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from matchembeds import InputError, Structure
from matchembeds.generators import Aim, Model, log_expected, preset, sample
from matchembeds.generators.stream import Stream
from tests.oracle import brute_force


def all_structures(size, tuples, densities, undirected):
    """Every structure over these possible facts, with its probability."""
    for present in itertools.product((False, True), repeat=len(tuples)):
        facts, probability = {}, 1.0
        for (name, row), holds in zip(tuples, present, strict=True):
            probability *= densities[len(row)] if holds else 1 - densities[len(row)]
            if holds:
                facts.setdefault(name, []).extend([row, row[::-1]] if undirected else [row])
        yield Structure(facts, range(size)), probability


@pytest.mark.parametrize(
    ("sizes", "predicates", "undirected"),
    [
        ((2, 3), {0: 1, 1: 2}, False),
        ((2, 2), {1: 1, 2: 1}, False),
        ((1, 2), {3: 1}, False),
        ((3, 4), {2: 1}, True),
    ],
)
def test_formula_equals_the_exact_mean_over_all_instances(sizes, predicates, undirected):
    a, b = {0: 0.2, 1: 0.4, 2: 0.3, 3: 0.6}, {0: 0.9, 1: 0.5, 2: 0.7, 3: 0.8}

    def side(size, densities):
        tuples = [
            (f"p{arity}{number}", row)
            for arity, count in predicates.items()
            for number in range(count)
            for row in itertools.product(range(size), repeat=arity)
            if not undirected or row[0] < row[1]
        ]
        return list(all_structures(size, tuples, densities, undirected))

    exact = sum(
        p * q * sum(1 for _ in brute_force(source, target))
        for (source, p), (target, q) in itertools.product(side(sizes[0], a), side(sizes[1], b))
    )
    densities = {f"a{k}": a[k] for k in predicates} | {f"b{k}": b[k] for k in predicates}
    model = Model(*sizes, predicates, densities, undirected=undirected)
    assert math.exp(log_expected(model, densities)) == pytest.approx(exact)


@pytest.mark.parametrize("undirected", [False, True])
def test_draws_have_the_expected_number_of_embeddings(undirected):
    densities = {"a1": 0.3, "b1": 0.7, "a2": 0.1, "b2": 0.6, "a3": 0.05, "b3": 0.8}
    model = Model(3, 4, {1: 1, 2: 2, 3: 1}, densities, undirected=undirected)
    counts = [sum(1 for _ in brute_force(*sample(model, seed).instance)) for seed in range(600)]
    assert abs(np.mean(counts) - math.exp(log_expected(model, densities))) < 3 * stats.sem(counts)


@pytest.mark.parametrize("solved", ["a1", "b1", "a2", "b2"])
@pytest.mark.parametrize("typical", [False, True])
def test_the_solved_density_meets_the_aim(solved, typical):
    densities = {"a1": (0.1, 0.9), "b1": (0.3, 0.9), "a2": (0.05, 0.3), "b2": (0.6, 0.95)}
    model = Model(8, 12, {1: 2, 2: 2}, densities | {solved: "solve"}, Aim(7, typical))
    for seed in range(10):
        drawn = sample(model, seed).densities
        assert log_expected(model, drawn, typical) == pytest.approx(7, abs=0.01)
        assert all(densities[name][0] <= drawn[name] <= densities[name][1] for name in model.given)


@pytest.mark.parametrize("density", [0.003, 0.1, 0.5])
def test_subsets_are_independent_coins(density):
    subsets = [Stream(seed).subset(200, density) for seed in range(2000)]
    sizes = np.array([len(subset) for subset in subsets])
    assert all((np.diff(subset) > 0).all() for subset in subsets)
    assert abs(sizes.mean() - 200 * density) < 4 * stats.sem(sizes)
    assert sizes.var() == pytest.approx(200 * density * (1 - density), rel=0.15)
    assert stats.chisquare(np.bincount(np.concatenate(subsets), minlength=200)).pvalue > 0.001


def test_densities_0_and_1():
    model = Model(2, 3, {0: 1, 2: 1}, {"a0": 0, "b0": 1, "a2": 0, "b2": 1})
    source, target = sample(model, 0).instance
    assert (source.fact_count, target.fact_count) == (2, 3 + 1 + 9)


def test_sparse_generation_never_visits_the_possible_tuples():
    model = Model(1000, 1_000_000, {3: 1}, {"a3": 1e-6, "b3": 1e-14})
    rows = sample(model, 0).instance.target.relations["p_3_0"]
    assert 9_500 < len(rows) < 10_500
    assert rows.mean(axis=0) == pytest.approx([500_000] * 3, rel=0.03)


def test_graphs_are_symmetric_and_free_of_loops():
    for structure in sample(preset("graphs").model, 0).instance:
        edges = set(map(tuple, structure.relations["e"].tolist()))
        assert all(a != b and (b, a) in edges for a, b in edges)
        assert len(structure.relations["v"]) == len(structure)


def test_draws_never_change():
    densities = {"a1": (0.2, 0.4), "b1": 0.8, "a2": 0.05, "b2": "solve", "a3": 0.01, "b3": 0.7}
    model = Model(6, 9, {1: 1, 2: 2, 3: 1}, densities, Aim(8))
    digests = [
        sample(replace(model, planted=planted), 7, 1).instance.target.digest[:12]
        for planted in (False, True)
    ]
    assert digests == ["e61f64a6a1a8", "2992aa532482"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"source_size": 31}, "cannot embed 31 elements into 30"),
        ({"densities": {"a2": 1.5}}, "a2 must be from 0 to 1"),
        ({"densities": {"a2": math.nan}}, "a2 must be from 0 to 1"),
        ({"densities": {"a2": (0.4, 0.2)}}, "rising range"),
        ({"densities": {"a3": 0.5}}, "unknown density a3"),
        ({"densities": {"a2": "solve"}}, "only one density"),
        ({"densities": {"b2": 0.5}, "aim": Aim(0)}, "needs one density set to solve"),
        ({"predicates": {20: 1}}, r"limit of 2\^62"),
        ({"predicates": {7: 1}, "aim": Aim(0)}, "limit is 50,000,000"),
        ({"aim": Aim(1000)}, "no b2 from 0 to 1 gives ln E = 1000"),
        ({"source_size": 10}, "needs an aim"),
    ],
)
def test_impossible_requests_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        sample(preset("binary", **changes).model, 0)
