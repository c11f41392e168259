"""Conformance: every solver in the table that can run here answers every question rightly."""

import functools
import itertools
import pickle
import random

import networkx as nx
import pytest

from matchembeds import InputError, Structure, embed, from_networkx
from matchembeds.limits import run_limited
from matchembeds.solvers import SOLVERS, availability, available_solvers, get_solver
from tests.oracle import ARITIES, brute_force, random_instance, random_structure

AVAILABLE = available_solvers()


@pytest.fixture(params=SOLVERS)
def solver(request):
    if request.param not in AVAILABLE:
        pytest.skip(availability(request.param).advice)
    return request.param


def near_miss(chance, largest):
    """Part of the target with one fact disturbed. Few of these are refuted by counting."""
    size = chance.randint(3, largest)
    names = chance.sample(sorted(ARITIES), chance.randint(1, 3))
    densities = {name: min(0.6, 3 * size / size ** ARITIES[name]) for name in names}
    target = random_structure(chance, size, densities)
    if chance.random() < 0.3:
        edges = [row for name, row in target.facts() if len(row) == 2]
        target = Structure({"e": edges + [row[::-1] for row in edges]}, range(size))
    piece = target.restrict(chance.sample(range(size), size - chance.randint(0, 1)))
    facts = {}
    for name, row in piece.facts():
        if chance.random() < 0.6:
            facts.setdefault(name, []).append(row)
    for rows in list(facts.values())[-1:]:
        rows.append(tuple(chance.choices(piece.elements, k=len(rows.pop()))))
    return Structure(facts, piece.elements), target


def draw(chance, induced):
    while True:
        source, target = chance.choice([near_miss, near_miss, random_instance])(chance, 6)
        # An induced question lists the absent facts too, and VF2 makes a vertex of each.
        tuples = sum(len(target) ** arity for _, arity in target.vocabulary)
        if (tuples if induced else target.fact_count) <= 100:
            yield source, target, list(brute_force(source, target, induced))


@functools.cache
def cases(induced):
    """As many with an embedding as without, for each arity."""
    drawn, found = draw(random.Random(1), induced), []
    for arity, embeds in itertools.product(range(5), [False, True]):
        fitting = (
            (source, target, expected)
            for source, target, expected in drawn
            if bool(expected) == embeds and arity in dict(source.vocabulary).values()
        )
        found += itertools.islice(fitting, 3 if induced else 8)
    return found


@pytest.mark.parametrize("induced", [False, True])
def test_agrees_with_brute_force(solver, induced):
    for source, target, expected in cases(induced):
        result = embed(source, target, solver=solver, induced=induced)
        assert result.status == ("sat" if expected else "unsat"), (source, target, result)
        assert not expected or result.embedding in expected


def test_the_worked_example_of_the_slides(solver):
    source = Structure({"p": [(1,)], "q": [(1, 2), (1, 3)], "r": [(3, 4)]})
    target = Structure({"p": [(1,), (3,)], "q": [(1, 4), (1, 5), (3, 2)], "r": [(2, 5), (5, 2)]})
    assert embed(source, target, solver=solver).embedding == {1: 1, 2: 4, 3: 5, 4: 2}
    assert embed(source, target, solver=solver, partial={3: 2}).status == "unsat"


def test_the_monadic_example_of_the_slides(solver):
    source = Structure({"q": [(1,)], "r": [(2,), (3,)]})
    target = Structure({"q": [(1,), (2,), (3,)], "r": [(1,), (3,)]})
    embedding = embed(source, target, solver=solver).embedding
    assert embedding in [{1: 2, 2: 1, 3: 3}, {1: 2, 2: 3, 3: 1}]


def labelled_pair(*labels):
    return nx.MultiGraph([(0, 1, {"label": label}) for label in labels])


def cycles(*lengths, kind=nx.Graph):
    return nx.disjoint_union_all([nx.cycle_graph(length, kind) for length in lengths])


TRAPS = {
    "path into triangle": (nx.path_graph(3), cycles(3), "sat"),
    "one label of two": (labelled_pair("x"), labelled_pair("x", "y"), "sat"),
    "two labels of one": (labelled_pair("x", "y"), labelled_pair("x", "x"), "unsat"),
    "arc into no arcs": (nx.DiGraph([(0, 1)]), nx.empty_graph(2, nx.DiGraph), "unsat"),
    "loop into path": (nx.Graph([(0, 0)]), nx.path_graph(3), "unsat"),
    "nothing into anything": (Structure(), cycles(3), "sat"),
    "nothing into nothing": (Structure(), Structure(), "sat"),
    "nullary fact only": (Structure({"done": [()]}), Structure({"done": [()]}), "sat"),
    "missing nullary fact": (Structure({"done": [()]}), cycles(3), "unsat"),
    "isolated elements": (Structure(universe="abc"), Structure({"t": [(1, 2, 1)]}), "unsat"),
    "triangle into one-way triangles": (
        cycles(3),
        nx.DiGraph((a, (a + step) % 5) for a in range(5) for step in (1, 2)),
        "unsat",
    ),
    "triangle into looped square": (
        cycles(3),
        nx.Graph([*cycles(4).edges, *((a, a) for a in range(4))]),
        "unsat",
    ),
    "label of a loop": (
        Structure({"e": [(0, 0)], "f": [(0, 1), (1, 0)]}),
        Structure({"f": [(0, 0), (0, 1), (1, 0)], "e": [(0, 1), (1, 0)]}),
        "unsat",
    ),
    "arcs into edges": (cycles(3, kind=nx.DiGraph), cycles(3), "sat"),
    "names like ours": (
        Structure({"element": [(0, 1)], "p0": [(1,)], "last": [(0, 1, 2)], "v:0": [(2, 2)]}),
        Structure({"element": [(5, 4)], "p0": [(4,)], "last": [(5, 4, 3)], "v:0": [(3, 3)]}),
        "sat",
    ),
    "the highest arity": (Structure({"r": [(0, 1) * 32]}), Structure({"r": [(3, 2) * 32]}), "sat"),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_cases_that_have_gone_wrong_elsewhere(solver, trap):
    source, target, expected = TRAPS[trap]
    assert embed(source, target, solver=solver).status == expected


def test_a_path_is_not_induced_in_a_triangle(solver):
    assert embed(nx.path_graph(3), cycles(3), solver=solver, induced=True).status == "unsat"


@functools.cache
def demanding(name):
    if name == "edges into grid":
        return from_networkx(nx.Graph((a, a + 12) for a in range(12))), from_networkx(
            nx.grid_2d_graph(3, 8)
        )
    ring = nx.cycle_graph(35_000)
    ring.add_edge(20_000, 20_002)
    return from_networkx(cycles(3)), from_networkx(ring)


@pytest.mark.parametrize("name", ["edges into grid", "triangle into 35,000"])
def test_no_solver_gets_a_demanding_case_wrong(solver, name):
    """Any solver but `auto` may give up on these, but none may say no, or break."""
    source, target = demanding(name)
    outcome = run_limited(
        lambda: embed(source, target, solver=solver).status,
        timeout=120 if solver == "auto" else 0.25,
        memory=1 << 30,
        setup=lambda: list(map(get_solver, AVAILABLE)),
    )
    status = outcome.failure or outcome.value
    assert status == "sat" or (solver != "auto" and status in ("timeout", "memout"))


def test_a_solver_survives_pickling(solver):
    original = get_solver(solver)
    copy = pickle.loads(pickle.dumps(original))
    assert copy.version() == original.version() == availability(solver).version
    assert embed(cycles(3), cycles(4), solver=copy).status == "unsat"


def test_two_arities_are_bad_input(solver):
    with pytest.raises(InputError, match="arity 1 in the source and 2 in the target"):
        embed(Structure({"p": [(1,)]}), Structure({"p": [(1, 2)]}), solver=solver)
