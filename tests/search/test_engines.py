"""Each engine of `auto` against brute force, on instances too small for `auto` to need it."""

import random
from functools import partial

import networkx as nx
import pytest

from matchembeds import Structure, from_networkx
from matchembeds.check import is_embedding
from matchembeds.problem import Options
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.search import counting, engines, openings, quick
from matchembeds.search import threads as threading
from matchembeds.search.engines import SparseEngine, TreeEngine
from matchembeds.search.model import build_model
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED, Budget
from matchembeds.search.path import COUNT, DECIDE, LIST, prefer, share_left
from matchembeds.search.portfolio import race
from matchembeds.search.preparation import reduce, strengthen
from matchembeds.search.root import new_root
from matchembeds.search.symmetry import NO_SYMMETRIES, find_symmetries
from matchembeds.search.tabu import advance_tabu, new_tabu, suits_tabu
from tests.oracle import brute_force, random_instance, random_structure

UNLIMITED = Budget(Options())


def symmetric_structure(chance, size):
    """Copies of small components, in which some elements are then doubled into twins."""
    densities = {
        "p": chance.choice([0, 0.5]),
        "e": chance.random(),
        "t": chance.choice([0, 0, 0.2]),
    }
    facts, used = {"p": set(), "e": set(), "t": set()}, 0
    while used < size:
        piece = random_structure(chance, chance.randint(1, min(3, size - used)), densities)
        for _ in range(chance.randint(1, (size - used) // len(piece))):
            for name, row in piece.facts():
                facts[name].add(tuple(used + element for element in row))
            used += len(piece)
        if used < size and chance.random() < 0.5:
            for rows in facts.values():
                rows |= {tuple(used if a == used - 1 else a for a in row) for row in rows}
            used += 1
    if chance.random() < 0.7:
        facts["e"] = {(a, b) for row in facts["e"] for a, b in (row, row[::-1]) if a != b}
    return Structure({name: sorted(rows) for name, rows in facts.items()}, universe=range(size))


@pytest.fixture(scope="module", params=["random", "symmetric"])
def cases(request):
    """Roots, each with the set of its embeddings."""
    chance, result = random.Random(request.param), []
    while len(result) < 500:
        if request.param == "random":
            source, target = random_instance(chance, 5)
        else:
            source = symmetric_structure(chance, chance.randint(2, 5))
            target = symmetric_structure(chance, chance.randint(5, 6))
        induced = chance.random() < 0.3
        expected = {tuple(found.values()) for found in brute_force(source, target, induced)}
        if refute_by_vocabulary(source, target, induced):
            assert not expected
        else:
            result.append((new_root(source, target, induced), expected))
    return result


def tree(root, goal, source=False, target=False):
    tables = [
        find_symmetries(structure, UNLIMITED) if wanted else NO_SYMMETRIES
        for structure, wanted in ((root.source, source), (root.target, target))
    ]
    return TreeEngine(build_model(root.pair, root.domains), goal, *tables)


def sparse(root, goal, source=False):
    engine = SparseEngine(
        root, goal, find_symmetries(root.source, UNLIMITED) if source else NO_SYMMETRIES
    )
    engine._set_stack(engine.state.lists.stack[:2].copy())  # so that it has to grow
    return engine


def run(engine, splitting):
    """The count and the embeddings found. When splitting, do so after every step."""
    count, found, waiting = 0, [], [engine]
    while waiting:
        engine = waiting.pop()
        outcome = engine.advance(1 if splitting else 10**9, UNLIMITED)
        if engine.goal != COUNT:
            found += map(tuple, engine.found.tolist())
        if outcome == EXHAUSTED:
            count += engine.count
        elif outcome == FOUND and engine.goal == DECIDE:
            break
        else:
            waiting.append(engine)
            if splitting and outcome == PAUSED and (other := engine.split()):
                waiting.append(other)
    return count, found


def test_splitting_leaves_the_share_of_the_tree_unchanged():
    chance = random.Random(0)
    root = new_root(*(random_structure(chance, size, {"e": 0.5}) for size in (9, 30)), False)
    engine = tree(root, COUNT)
    engine.advance(2000, UNLIMITED)
    before = share_left(engine.path)
    other = engine.split()
    assert share_left(engine.path) + share_left(other.path) == pytest.approx(before)


PLAIN = {"tree": tree, "sparse": sparse}
ONE_SIDED = PLAIN | {
    "tree with source symmetries": partial(tree, source=True),
    "tree with target symmetries": partial(tree, target=True),
    "sparse with source symmetries": partial(sparse, source=True),
}
ALL = ONE_SIDED | {"tree with both symmetries": partial(tree, source=True, target=True)}
splitting = pytest.mark.parametrize("splitting", [False, True])


@splitting
@pytest.mark.parametrize("name", ALL)
def test_deciding(cases, name, splitting):
    for root, expected in cases:
        _, found = run(ALL[name](root, DECIDE), splitting)
        assert len(found) == min(1, len(expected)) and set(found) <= expected


@splitting
@pytest.mark.parametrize("name", ONE_SIDED)
def test_counting(cases, name, splitting):
    for root, expected in cases:
        assert run(ONE_SIDED[name](root, COUNT), splitting)[0] == len(expected)


@pytest.mark.parametrize("name", PLAIN)
def test_listing(cases, name):
    for root, expected in cases:
        assert sorted(run(PLAIN[name](root, LIST), False)[1]) == sorted(expected)


@pytest.mark.parametrize("threads", [1, 2])
def test_reduction_keeps_every_embedding(cases, threads):
    for root, expected in cases[:: threads * threads]:
        reduced = reduce(root, UNLIMITED)
        if reduced is None:
            assert not expected
            continue
        assert counting.count_reduced(reduced, threads, UNLIMITED) == len(expected)
        stronger = strengthen(reduced, UNLIMITED)
        images = stronger and race(stronger, Options(threads=threads), UNLIMITED)
        assert (
            not expected if images is None else tuple(reduced.original_images(images)) in expected
        )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_search_that_starts_again_counts_nothing_twice(monkeypatch, threads):
    chance, reopened = random.Random(0), []
    monkeypatch.setattr(threading, "_WORK_BEFORE_REOPENING", 2000)
    monkeypatch.setattr(threading, "_WORTH_REOPENING", 0)
    monkeypatch.setattr(counting, "LONGEST_SLICE", 500)
    monkeypatch.setattr(openings, "_WORK_PER_ROUND", 20_000)
    monkeypatch.setattr(engines, "_CLEAR_GAIN", 100)
    monkeypatch.setattr(engines, "prefer", lambda *given: reopened.append(prefer(*given)))
    for _ in range(20):
        source, target = (random_structure(chance, size, {"e": 0.45}) for size in (6, 20))
        root = new_root(source, target, False)
        expected = run(sparse(root, COUNT), False)[0]
        assert counting.count_reduced(root, threads, UNLIMITED) == expected
    assert len(reopened) > 5


def test_the_chosen_opening_has_a_much_smaller_tree():
    graph = nx.disjoint_union(nx.complete_graph(7), nx.gnp_random_graph(16, 0.25, 1))
    root = new_root(from_networkx(graph), from_networkx(nx.gnp_random_graph(80, 0.2, 0)), False)
    incumbent = max(range(7, 23), key=graph.degree)

    def nodes(element):
        engine, budget = tree(root, DECIDE), Budget(Options())
        prefer(engine.path, element)
        engine.advance(10**8, budget)
        return budget.nodes

    chosen, share = openings.best_opening(tree(root, DECIDE).model, incumbent, UNLIMITED)
    assert share < 0.2 and nodes(chosen) < 0.2 * nodes(incumbent)


def test_the_single_call_on_lists(cases, monkeypatch):
    monkeypatch.setattr(quick, "_MAX_VALUES", -1)
    monkeypatch.setattr(quick, "_LIST_WORK", 10**9)
    for root, expected in cases:
        question = root.source, root.target, root.pair.induced
        count, result = quick.count_quickly(*question), quick.decide_quickly(*question, 10**9)
        may_outgrow_its_stack = root.source.fact_count > 100
        assert count == len(expected) or (count is None and may_outgrow_its_stack)
        if result.status != "timeout" or not may_outgrow_its_stack:
            assert tuple(result.images) in expected if expected else result.status == "unsat"


def test_tabu_finds_embeddings_and_nothing_else(cases):
    satisfiable = solved = 0
    for root, expected in cases:
        reduced = reduce(root, UNLIMITED)
        if reduced and suits_tabu(model := build_model(reduced.pair, reduced.domains)):
            tabu = new_tabu(model, 1)
            satisfiable += bool(expected)
            if advance_tabu(model, tabu, 100_000):
                solved += 1
                images = reduced.original_images(tabu.images).tolist()
                assert is_embedding(root.source, root.target, images, root.pair.induced)
    assert solved > 0.95 * satisfiable > 50


@pytest.mark.parametrize("seed", range(12))
def test_engines_agree_beyond_one_word_and_one_vector(seed):
    chance = random.Random(seed)
    size = chance.randint(70, 130)
    shapes = [("e", 2, 3 * size), ("f", 2, size), ("t", 3, size)][: 1 + seed % 3]
    target = Structure(
        {
            name: [chance.choices(range(size), k=arity) for _ in range(count)]
            for name, arity, count in shapes
        }
        | {f"label{k}": [(a,) for a in range(k, size, size // 3)] for k in range(size // 3)}
    )
    source = target.restrict(chance.sample(range(size), chance.randint(35, 68)))
    root = new_root(source, target, seed % 4 == 0)
    counts = {run(make(root, COUNT), False)[0] for make in ONE_SIDED.values()}
    assert len(counts) == 1 and min(counts) >= 1
