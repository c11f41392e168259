"""Counting by inversion, against brute force, search and closed formulas."""

import math
import random
import weakref

import networkx as nx
import pytest

from matchembeds import Structure, count_embeddings
from matchembeds.formats.graphs import from_networkx
from matchembeds.problem import Options
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.search import inversion
from matchembeds.search.engines import first_engine
from matchembeds.search.network import Network
from matchembeds.search.outcome import EXHAUSTED, Budget
from matchembeds.search.path import COUNT
from matchembeds.search.root import new_root
from tests.oracle import brute_force, random_instance

UNLIMITED = Budget(Options())
union, clique, path = nx.disjoint_union_all, nx.complete_graph, nx.path_graph


def root_of(source, target, induced=False):
    return new_root(from_networkx(source), from_networkx(target), induced)


def inverted(root):
    return inversion.Inversion(root).advance_to(math.inf, UNLIMITED)


def test_it_agrees_with_brute_force_on_every_arity():
    pairs = [random_instance(random.Random(seed)) for seed in range(400)]
    pairs = [pair for pair in pairs if not refute_by_vocabulary(*pair, False)]
    counts = [(pair, inverted(new_root(*pair, False))) for pair in pairs]
    known = [(pair, count) for pair, count in counts if count is not None]
    assert len(known) > 300
    for pair, count in known:
        assert count == len(list(brute_force(*pair)))


@pytest.mark.parametrize("directed", [False, True])
def test_it_agrees_with_search_on_small_graphs(directed):
    chance, target = random.Random(0), nx.gnp_random_graph(16, 0.45, 1, directed)
    for source in nx.graph_atlas_g()[1:53] + chance.sample(nx.graph_atlas_g()[53:], 25):
        if directed:
            source = nx.DiGraph([chance.sample(edge, 2) for edge in source.edges])
        root = root_of(source, target)
        engine = first_engine(root, COUNT)
        while engine.advance(10**12, UNLIMITED) != EXHAUSTED:
            pass
        assert inverted(root) == engine.count


def test_pausing_changes_nothing(monkeypatch):
    root = root_of(nx.wheel_graph(5), nx.gnp_random_graph(14, 0.6, 2))
    expected = inverted(root)
    monkeypatch.setattr(inversion, "LONGEST_SLICE", 1)
    paused, work = inversion.Inversion(root), 0
    while (count := paused.advance_to(work, UNLIMITED)) is None:
        work += 1000
    assert count == expected > 0
    assert work > 10_000


def test_a_count_past_the_precision_of_floats_is_exact_or_left_to_search():
    assert inverted(root_of(path(7), clique(401))) == math.perm(401, 7) > 2**53
    assert inverted(root_of(path(8), clique(402))) is None


@pytest.mark.parametrize(
    ("source", "induced"), [(path(3), True), (path(12), False), (clique(41), False)]
)
def test_it_gives_up_on_what_it_does_not_suit(source, induced):
    assert inverted(root_of(source, clique(41), induced)) is None


def test_it_stops_when_the_budget_is_spent():
    spent = Budget(Options())
    spent.cancelled = True
    with pytest.raises(TimeoutError):
        inversion.Inversion(root_of(path(5), clique(9))).advance_to(math.inf, spent)


@pytest.mark.parametrize("threads", [1, 2])
def test_disjoint_parts_in_a_large_target(threads):
    size, edges = 30_000, 4
    matchings = size * math.comb(size - edges, edges) // (size - edges)
    count = count_embeddings(union([path(2)] * edges), nx.cycle_graph(size), threads=threads)
    assert count == matchings * math.factorial(edges) * 2**edges

    windows = Structure({"t": [(at, at + 1, at + 2) for at in range(size)]})
    apart = Structure({"t": [(at, at + 1, at + 2) for at in (0, 3)]})
    assert count_embeddings(apart, windows, threads=threads) == math.perm(size - 2, 2)


def test_a_network_is_freed_as_soon_as_it_is_dropped():
    network = Network(root_of(path(3), clique(5)))
    assert len(network.adjacency(1).neighbours) == 20
    watched = weakref.ref(network)
    del network
    assert watched() is None
