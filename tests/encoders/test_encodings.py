"""The models themselves: they have exactly the embeddings as solutions, and stay small."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from pysat.solvers import Cadical195

from matchembeds import Structure, available_solvers, embed, from_networkx, to_networkx
from matchembeds.encoders import coloured, csp, inclusion, sat, sizes
from matchembeds.encoders.preprocess import NoEmbeddingError
from matchembeds.encoders.tables import split
from tests.oracle import brute_force, instances, random_structure


def cnf_solutions(model):
    clauses = np.split(model.literals, np.flatnonzero(model.literals == 0) + 1)[:-1]
    with Cadical195(bootstrap_with=[clause[:-1].tolist() for clause in clauses]) as solver:
        while solver.solve():
            solution = solver.get_model() or []
            yield solution
            if not (chosen := [-k for k in solution if 0 < k <= model.domains.sum()]):
                return
            solver.add_clause(chosen)


def csp_solutions(model):
    tables = [
        (scopes[0], set(map(tuple, tuples.T.tolist())), allowed)
        for scopes, tuples, allowed in split([*model.tables, *model.disjunctions], model.domains)
    ]
    for images in itertools.product(*map(np.flatnonzero, model.domains)):
        if len(set(images)) == len(images) and all(
            (tuple(images[a] for a in scope) in tuples) == allowed
            for scope, tuples, allowed in tables
        ):
            yield images


def coloured_solutions(model):
    def same(one, other):
        return one.get("label") == other.get("label")

    host, pattern = (to_networkx(graph, nx.DiGraph) for graph in (model.host, model.pattern))
    matcher = nx.isomorphism.DiGraphMatcher(host, pattern, same, same)
    for mapping in matcher.subgraph_monomorphisms_iter():
        yield sorted(mapping, key=mapping.get)


def assert_exact(encode, solutions, source, target):
    expected = sorted(
        tuple(map(found.get, source.elements)) for found in brute_force(source, target)
    )
    try:
        model = encode(source, target)
    except NoEmbeddingError:
        assert not expected
    else:
        decoded = (model.decode(solution) for solution in solutions(model))
        assert sorted(tuple(target.elements[b] for b in images) for images in decoded) == expected


@pytest.mark.parametrize(
    ("encode", "solutions"),
    [
        (sat.encode, cnf_solutions),
        (sat.encode_paper, cnf_solutions),
        (csp.encode, csp_solutions),
        (csp.encode_paper, csp_solutions),
    ],
)
@settings(max_examples=60)
@given(instance=instances(largest=4))
def test_the_solutions_are_the_embeddings(encode, solutions, instance):
    assert_exact(encode, solutions, *instance)


@pytest.mark.parametrize("densities", [{"e": 0.2, "t": 0.1}, {"t": 0.15}, {"w": 0.03}])
def test_supports_on_sparse_targets_lose_and_add_nothing(densities):
    chance = random.Random(0)
    for _ in range(8):
        target = random_structure(chance, 6, densities)
        assert_exact(sat.encode, cnf_solutions, target.restrict([4, 0, 2, 5]), target)


@pytest.mark.parametrize("encode", [coloured.encode, coloured.encode_paper])
@settings(max_examples=40)
@given(instance=instances(largest=3).filter(lambda pair: pair[1].fact_count < 16))
def test_coloured_graphs_have_the_same_embeddings(encode, instance):
    assert_exact(encode, coloured_solutions, *instance)


def test_domains_too_large_for_pairwise_clauses():
    size = sat.PAIRWISE_UP_TO + 6
    target = Structure({"p": [(b,) for b in range(3)]}, range(size))
    assert_exact(sat.encode, cnf_solutions, Structure({"p": [(0,)]}, range(2)), target)


def test_the_papers_cnf_has_an_auxiliary_for_each_pair_of_facts():
    triangle = from_networkx(nx.complete_graph(3))
    pairs, counters, conjunctions = 9, 2 * 3 * 2, 6 * 6
    assert sat.encode_paper(triangle, triangle).variable_count == pairs + counters + conjunctions


@pytest.fixture(scope="module")
def dense_ternary():
    chance = random.Random(0)
    return random_structure(chance, 6, {"t": 0.2}), random_structure(chance, 14, {"t": 0.9})


@pytest.mark.parametrize("module", [sat, csp])
def test_forbidden_tuples_shrink_dense_models(module, dense_ternary):
    best, paper = module.encode(*dense_ternary), module.encode_paper(*dense_ternary)
    assert 10 * best.size().model_size < paper.size().model_size


def test_tries_take_a_vertex_for_each_pair_not_each_fact(dense_ternary):
    assert len(inclusion.encode(*dense_ternary).host.labels) <= 14 + 14 * 14
    assert len(coloured.encode(*dense_ternary).host) <= 3 * 14 + 14 * 14


@pytest.mark.parametrize("encode", [coloured.encode, coloured.encode_paper])
def test_a_plain_graph_stays_itself_even_with_a_universe_predicate(encode):
    graphs = [from_networkx(graph) for graph in (nx.cycle_graph(5), nx.petersen_graph())]
    listed = [
        Structure(
            {"adjacent": graph.relations["e"].tolist(), "v": [(a,) for a in graph.elements]},
            graph.elements,
        )
        for graph in graphs
    ]
    model = encode(*listed)
    assert [model.pattern, model.host, model.directed] == [*graphs, False]


def test_the_edges_of_a_graph_share_one_table():
    model = csp.encode(from_networkx(nx.cycle_graph(5)), from_networkx(nx.petersen_graph()))
    assert [len(table.scopes) for table in model.tables] == [5]


@pytest.mark.parametrize(
    ("solver", "unit"),
    [
        ("kissat", "pairs of elements"),
        ("kissat", "table entries"),
        ("kissat", "literals"),
        ("kissat:paper", "variables"),
        ("ortools:paper", "conjunctions"),
        ("vf2", "edges"),
    ],
)
def test_a_model_past_a_limit_is_a_memout(monkeypatch, dense_ternary, solver, unit):
    embed(Structure(), Structure(), solver=solver)
    monkeypatch.setitem(sizes.LIMITS, unit, 50)
    result = embed(*dense_ternary, solver=solver)
    assert (result.status, result.reason) == ("memout", f"the model needs more than 50 {unit}")


@pytest.mark.parametrize("solver", ["gecode", "glasgow"])
def test_a_program_is_not_started_on_what_it_stores_quadratically(solver):
    if solver not in available_solvers():
        pytest.skip(f"{solver} is missing")
    path = np.arange(200_000)
    target = Structure.from_arrays(range(len(path)), {"e": np.column_stack([path[:-1], path[1:]])})
    result = embed(Structure({"e": [(0, 1)]}), target, solver=solver)
    assert result.status == "memout" and "matrices" in result.reason


def test_a_huge_model_is_refused_before_it_is_built():
    source, target = Structure(universe=range(30_000)), Structure(universe=range(30_000))
    assert embed(source, target, solver="cadical").status == "memout"


@pytest.mark.parametrize("solver", ["cadical", "ortools", "vf2-rustworkx"])
def test_statistics_report_the_encoding_apart(solver, dense_ternary):
    result = embed(*dense_ternary, solver=solver)
    assert 0 < result.statistics["encoding_seconds"] < result.seconds
    assert result.statistics["model_size"] > result.statistics["constraints"] > 0
    assert result.statistics["variables"] >= 6
