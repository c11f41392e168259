"""The techniques that only hard or structured instances reach, against independent answers."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest

from matchembeds import Structure, count_embeddings, embed
from matchembeds.domains import unpack
from matchembeds.problem import Options
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.search import portfolio
from matchembeds.search.engines import SparseEngine, TreeEngine
from matchembeds.search.implied import with_implied_facts
from matchembeds.search.injections import count_exactly
from matchembeds.search.invariants import violates_invariant
from matchembeds.search.model import build_model
from matchembeds.search.outcome import EXHAUSTED, FOUND, Budget
from matchembeds.search.path import COUNT, DECIDE
from matchembeds.search.root import new_root
from matchembeds.search.symmetry import find_symmetries
from tests.oracle import brute_force, random_instance, random_structure

UNLIMITED = Budget(Options())
union, clique, star = nx.disjoint_union_all, nx.complete_graph, nx.star_graph


def plain(graph):
    return Structure({"e": [pair for edge in graph.edges for pair in (edge, edge[::-1])]}, graph)


def sparse_pairs(count):
    chance = random.Random(0)
    for _ in range(count):
        densities = {"e": chance.uniform(0.1, 0.3), "f": chance.choice([0, 0.1])}
        target = random_structure(chance, 6, densities)
        source = random_structure(chance, chance.randint(3, 5), {"e": 0.2})
        if chance.random() < 0.5:
            source = target.restrict(chance.sample(range(6), 5))
        if not refute_by_vocabulary(source, target, False):
            yield source, target


def test_implied_facts_keep_every_embedding():
    implied = [(pair, found) for pair in sparse_pairs(100) if (found := with_implied_facts(*pair))]
    assert len(implied) > 20
    for pair, stronger in implied:
        assert list(brute_force(*stronger)) == list(brute_force(*pair))


def test_invariants_refute_only_what_does_not_embed():
    refuted = [pair for pair in sparse_pairs(300) if violates_invariant(*pair)]
    assert len(refuted) > 10
    assert not any(next(brute_force(*pair), None) for pair in refuted)


@pytest.mark.parametrize("seed", range(8))
def test_the_colour_bound_keeps_every_clique(seed):
    graph = nx.gnp_random_graph(40, 0.55, seed)
    sizes = [len(found) for found in nx.enumerate_all_cliques(graph)]
    for size in range(3, max(sizes) + 2):
        root = new_root(plain(clique(size)), plain(graph), False)
        symmetries = find_symmetries(root.source, UNLIMITED)
        engine = TreeEngine(build_model(root.pair, root.domains), COUNT, symmetries)
        assert engine.advance(10**12, UNLIMITED) == EXHAUSTED
        assert engine.count == sizes.count(size) * math.factorial(size)


@pytest.mark.parametrize("density", [0.1, 0.3, 0.8])
def test_lists_of_several_vectors_intersect_as_matrices_multiply(density):
    graph = nx.gnp_random_graph(150, density, 1)
    graph.add_edges_from((0, vertex) for vertex in range(1, 400))  # a hub, for unequal lengths
    graph.add_edges_from((vertex, vertex + 1) for vertex in range(150, 399))
    engine = SparseEngine(new_root(plain(clique(3)), plain(graph), False), COUNT)
    assert engine.advance(10**12, UNLIMITED) == EXHAUSTED
    assert engine.count == np.linalg.matrix_power(nx.to_numpy_array(graph), 3).trace()


def test_the_quick_hall_test_keeps_every_embedding_of_a_dense_source():
    for seed in range(10):
        source, target = nx.gnp_random_graph(8, 0.8, seed), nx.gnp_random_graph(20, 0.6, seed)
        root = new_root(plain(source), plain(target), False)
        engines = TreeEngine(build_model(root.pair, root.domains), COUNT), SparseEngine(root, COUNT)
        assert [engine.advance(10**12, UNLIMITED) for engine in engines] == [EXHAUSTED] * 2
        assert engines[0].count == engines[1].count  # the search on lists has no such test


def test_dives_are_sound_across_restarts(monkeypatch):
    chance = random.Random(1)
    monkeypatch.setattr(portfolio, "_SHORTEST_DIVE", 1)
    monkeypatch.setattr(portfolio, "_NODES_PER_LEVEL", 1)
    for seed in range(200):
        source, target = random_instance(chance, 5)
        if refute_by_vocabulary(source, target, False):
            continue
        root = new_root(source, target, False)
        expected = [list(found.values()) for found in brute_force(source, target)]
        model = build_model(root.pair, root.domains)
        for engine in TreeEngine(model, DECIDE), SparseEngine(root, DECIDE):
            dives = portfolio.Dives(engine, seed)
            assert dives.advance(10**9, UNLIMITED) == (FOUND if expected else EXHAUSTED)
            assert not expected or dives.images.tolist() in expected


def test_overlapping_domains_are_counted_as_the_permanent():
    chance = np.random.default_rng(0)
    for _ in range(100):
        domains = chance.choice(chance.integers(128, size=4), size=(1, 5)).astype(np.uint32)
        choices = [np.flatnonzero(row) for row in unpack(domains, 7)]
        expected = sum(len(set(images)) == 5 for images in itertools.product(*choices))
        assert count_exactly(domains, UNLIMITED) == expected


@pytest.mark.parametrize("spare", [0, 1])
@pytest.mark.parametrize(
    "build",
    [
        lambda k: (union([clique(2)] * 33), union([clique(3)] * (32 + k))),
        lambda k: (union([clique(2)] * 39), union([nx.cycle_graph(5)] * 19 + [clique(2)] * k)),
        lambda k: (union([star(3)] * 20), nx.complete_bipartite_graph(19 + k, 75)),
        lambda k: (union([star(3)] * 14), union([clique(7)] * (13 + k))),
        lambda k: (union([star(2)] * 26), union([nx.cycle_graph(5)] * (25 + k))),
        lambda k: (clique(20), nx.complete_multipartite_graph(*[5] * (19 + k))),
        lambda k: (nx.cycle_graph(21 + k), nx.grid_2d_graph(8, 8)),
    ],
)
def test_symmetric_instances_on_either_side_of_fitting(build, spare):
    assert bool(embed(*map(plain, build(spare)), node_limit=5_000_000)) == bool(spare)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (nx.empty_graph(40), nx.empty_graph(50), math.perm(50, 40)),
        (nx.path_graph(20), clique(30), math.perm(30, 20)),
        (star(30), star(2000), math.perm(2000, 30)),
        (union([clique(2)] * 20), union([clique(2)] * 40), math.perm(40, 20) * 2**20),
        (union([nx.cycle_graph(5)] * 8), union([nx.cycle_graph(5)] * 30), math.perm(30, 8) * 10**8),
        (union([clique(2)] * 37), union([nx.cycle_graph(5)] * 18), 0),
        (union([clique(2)] * 12), nx.grid_2d_graph(3, 8), 153 * math.factorial(12) * 2**12),
        (
            union([nx.path_graph(3), nx.empty_graph(9)]),
            nx.cycle_graph(9000),
            18000 * math.perm(8997, 9),
        ),
    ],
)
def test_counts_too_large_to_list(source, target, expected):
    assert count_embeddings(plain(source), plain(target), timeout=60) == expected


def test_one_thread_repeats_exactly_and_two_agree():
    source, target = plain(nx.gnp_random_graph(24, 0.5, 1)), plain(nx.gnp_random_graph(90, 0.4, 2))
    first, second = (embed(source, target, seed=5) for _ in range(2))
    assert first.statistics == second.statistics and first.statistics["nodes"] > 50_000
    assert first.status == embed(source, target, threads=2).status
