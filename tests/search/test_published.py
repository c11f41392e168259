import csv
import random

import pytest

from matchembeds import Structure, embed, read_instances
from tests.oracle import SHARED, needs_shared, random_structure


def test_the_worked_example_of_the_slides():
    source = Structure({"p": [(1,)], "q": [(1, 2), (1, 3)], "r": [(3, 4)]})
    target = Structure({"p": [(1,), (3,)], "q": [(1, 4), (1, 5), (3, 2)], "r": [(2, 5), (5, 2)]})
    result = embed(source, target, solver="matchembeds")
    assert result.embedding == {1: 1, 2: 4, 3: 5, 4: 2}


def test_a_monadic_instance_takes_one_matching_and_no_decision():
    chance, statuses = random.Random(0), set()
    for _ in range(30):
        source = random_structure(chance, 40, {"p": 0.5, "q": 0.5})
        target = random_structure(chance, 50, {"p": 0.45, "q": 0.45})
        result = embed(source, target, solver="matchembeds")
        assert result.statistics["decisions"] == 0 and result.statistics["matchings"] <= 1
        statuses.add(result.status)
    assert statuses == {"sat", "unsat"}


def test_a_refutation_undoes_every_decision_and_a_node_limit_is_exact():
    chance = random.Random(1)
    source, target = (
        random_structure(chance, 10, {"e": 0.6}),
        random_structure(chance, 30, {"e": 0.4}),
    )
    result = embed(source, target, solver="matchembeds")
    assert result.status == "unsat"
    assert result.statistics["decisions"] == result.statistics["backtracks"] > 10
    stopped = embed(source, target, solver="matchembeds", node_limit=10)
    assert (stopped.status, stopped.statistics["decisions"]) == ("timeout", 10)


@needs_shared
@pytest.mark.parametrize("solver", ["matchembeds", "auto"])
def test_no_published_answer_is_contradicted(solver):
    with (SHARED / "suites" / "expected.tsv").open() as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    for row in rows:
        (instance,) = read_instances(SHARED / "suites" / row["instance"])
        result = embed(*instance, solver=solver, node_limit=5000)
        assert result.decided or row["instance"].startswith(("graphs", "sparse", "ternary"))
        assert not result.decided or row["status"] in (result.status, "unknown")
