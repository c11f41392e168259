import _thread
import pickle
import random
import threading

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matchembeds import InputError, Result, Status, Structure, count_embeddings, embed, embeddings
from matchembeds.check import is_embedding
from matchembeds.errors import WrongAnswerError
from tests.oracle import brute_force, instances, random_structure

EDGE = Structure({"e": [(0, 1)]})


@pytest.fixture(scope="module")
def hard():
    """Unsatisfiable, almost surely, and far beyond any search."""
    chance = random.Random(0)
    return random_structure(chance, 60, {"e": 0.5}), random_structure(chance, 150, {"e": 0.8})


def as_set(maps):
    return {frozenset(mapping.items()) for mapping in maps}


@settings(max_examples=400)
@given(instances(5), st.booleans(), st.booleans())
def test_every_question_agrees_with_brute_force(instance, induced, pinned):
    source, target = instance
    partial = dict(zip(source.elements[:pinned], target.elements[::-1], strict=False))
    expected = [e for e in brute_force(source, target, induced) if partial.items() <= e.items()]
    question = {"induced": induced, "partial": partial}
    listed = list(embeddings(source, target, **question))
    assert len(listed) == len(expected) and as_set(listed) == as_set(expected)
    assert count_embeddings(source, target, **question) == len(expected)
    for solver in "auto", "matchembeds":
        assert embed(source, target, solver=solver, **question).embedding in (expected or [None])


@settings(max_examples=200)
@given(instances(4), st.booleans(), st.randoms(use_true_random=True))
def test_the_checker_accepts_exactly_the_embeddings(instance, induced, chance):
    source, target = instance
    expected = [list(found.values()) for found in brute_force(source, target, induced)]
    guesses = [[chance.randint(-1, len(target)) for _ in source.elements] for _ in range(10)]
    for images in guesses + [list(found.values()) for found in brute_force(source, target)]:
        assert is_embedding(source, target, images, induced) == (images in expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("induced", [False, True])
def test_counts_agree_with_networkx_on_larger_graphs(seed, induced):
    directed = seed % 2 == 1
    target = nx.gnm_random_graph(*[(14, 45), (60, 120), (400, 400)][seed // 2], seed, directed)
    source = nx.gnm_random_graph(4, 3 + seed % 2, seed + 1, directed)
    source = source.subgraph(max(nx.connected_components(source.to_undirected()), key=len))
    matcher = (nx.isomorphism.DiGraphMatcher if directed else nx.isomorphism.GraphMatcher)(
        target, source
    )
    found = (
        matcher.subgraph_isomorphisms_iter() if induced else matcher.subgraph_monomorphisms_iter()
    )
    assert count_embeddings(source, target, induced=induced) == sum(1 for _ in found)


def test_listing_is_lazy_and_obeys_the_limit():
    source, target = Structure(universe=range(30)), Structure(universe=range(60))
    assert len(next(embeddings(source, target))) == 30
    assert len(as_set(embeddings(source, target, limit=2000))) == 2000


@pytest.mark.parametrize("solver", ["auto", "matchembeds"])
def test_giving_up_never_reads_as_no(hard, solver):
    result = embed(*hard, solver=solver, timeout=0.02)
    assert result.status == "timeout" and result.embedding is None
    with pytest.raises(ValueError, match="gave up"):
        bool(result)


def test_a_count_or_list_cut_short_raises(hard):
    with pytest.raises(TimeoutError):
        count_embeddings(*hard, timeout=0.02, threads=2)
    with pytest.raises(TimeoutError):
        list(embeddings(*hard, timeout=0.02))


@pytest.mark.parametrize(("solver", "threads"), [("auto", 1), ("auto", 2), ("matchembeds", 1)])
def test_ctrl_c_stops_the_search_and_its_threads(hard, solver, threads):
    embed(EDGE, EDGE, solver=solver)
    before, timer = threading.active_count(), threading.Timer(0.1, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        embed(*hard, solver=solver, threads=threads)
    timer.join()
    assert threading.active_count() <= before


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ({"p": [("a",)]}, {"q": [("x",)]}, "no fact of predicate p"),
        ({"e": [("a", "a")]}, {"e": [("x", "y"), ("y", "x")]}, "element a has no candidate"),
        ({"p": [("a",), ("b",)]}, {"p": [("x",)], "q": [("y",)]}, "(a, b) compete for 1 candidate"),
    ],
)
def test_an_unsat_without_search_says_why(source, target, reason):
    assert reason in embed(Structure(source), Structure(target)).reason


@pytest.mark.parametrize(
    "options", [{"timeout": -1}, {"threads": 0}, {"solver": "nope"}, {"partial": {0: "missing"}}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        embed(EDGE, EDGE, **options)


def test_one_predicate_has_one_arity():
    with pytest.raises(InputError, match="two arities"):
        Structure({"e": [(1,), (1, 2)]})
    with pytest.raises(InputError, match="arity 2 in the source and 1 in the target"):
        embed(EDGE, Structure({"e": [(0,), (1,)]}))


def test_a_wrong_embedding_is_caught():
    class Liar:
        interruptible = handles_induced = True

        def load(self):
            pass

        def solve(self, source, target, options):
            return Result(Status.SAT, [1, 0])

    with pytest.raises(WrongAnswerError):
        embed(EDGE, EDGE, solver=Liar())


@given(instances())
def test_structures_are_immutable_values(instance):
    _, structure = instance
    reversed_copy = structure.restrict(range(len(structure) - 1, -1, -1))
    assert structure == reversed_copy == pickle.loads(pickle.dumps(structure))
    assert hash(structure) == hash(reversed_copy)
    assert structure != structure.with_relations({"new": np.zeros((1, 0), int)})
    with pytest.raises(AttributeError):
        structure.elements = ()
    with pytest.raises(ValueError, match="read-only"):
        structure.packed[0] = 1
