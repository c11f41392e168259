from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from matchembeds.generators import Model, preset, sample
from matchembeds.generators.stream import Stream


@given(st.randoms(use_true_random=True))
def test_the_plant_is_an_embedding(random):
    arities = random.sample(range(5), random.randint(1, 3))
    choices = (0, 0.05, 0.3, 0.7, 1)
    densities = {f"{side}{arity}": random.choice(choices) for arity in arities for side in "ab"}
    size = random.randint(1, 4)
    model = Model(
        random.randint(1, min(3, size)),
        size,
        dict.fromkeys(arities, 1),
        densities,
        undirected=random.random() < 0.5,
        planted=True,
    )
    (source, target), _, images = sample(model, random.randrange(1000))
    mapped = {(name, tuple(images[a] for a in row)) for name, row in source.facts()}
    assert len(set(images)) == len(source)
    assert mapped <= set(target.facts())
    if model.undirected and "e" in target.relations:
        edges = set(map(tuple, target.relations["e"].tolist()))
        assert all(a != b and (b, a) in edges for a, b in edges)


@pytest.mark.parametrize(
    "model",
    [
        preset("graphs").model,
        Model(20, 30, {2: 3}, {"a2": 0.2, "b2": 0.75}),
        Model(8, 14, {3: 2}, {"a3": 0.1, "b3": 0.9}),
        Model(10, 300, {3: 1}, {"a3": 0.02, "b3": 0.0003}),
    ],
)
def test_planting_changes_no_degree(model):
    for seed in range(3):
        plain = sample(model, seed).instance.target
        planted = sample(replace(model, planted=True), seed).instance.target
        assert planted != plain
        for name, rows in plain.relations.items():
            assert np.array_equal(np.sort(rows, axis=0), np.sort(planted.relations[name], axis=0))


def test_every_injection_is_equally_likely():
    drawn = [Stream(seed).injection(3, 4) for seed in range(2400)]
    _, counts = np.unique(drawn, axis=0, return_counts=True)
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 0.001
