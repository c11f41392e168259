import random

import pytest

from matchembeds import InputError, Result, Status, Structure, StructureIndex, UndecidedError
from matchembeds.kdtree import MAX_BITS, KdTree
from tests.oracle import ARITIES, brute_force, random_structure

LOOP = Structure({"e": [(0, 0)]})
EDGE = Structure({"e": [(0, 1)]})
TRIANGLE = Structure({"e": [(0, 1), (1, 2), (2, 0)]})


def small_structure(rng, largest, facts):
    size = rng.randint(0, largest)
    names = rng.sample(sorted(ARITIES), rng.randint(0, 4))
    return random_structure(rng, size, {n: facts / (1 + size ** ARITIES[n]) for n in names})


@pytest.mark.parametrize("method", ["kd", "list"])
def test_agrees_with_brute_force_while_structures_come_and_go(method):
    rng, index, stored, found = random.Random(0), StructureIndex(method=method), {}, 0
    for turn in range(400):
        structure = small_structure(rng, 3, 1.5)
        stored[index.add(structure)] = structure
        if turn % 3 == 2:
            index.remove(key := rng.choice(list(stored)))
            del stored[key]
        if turn % 10 == 0:
            target = small_structure(rng, 4, 6)
            expected = [key for key, source in stored.items() if list(brute_force(source, target))]
            assert index.find_all(target) == expected
            assert index.find(target) in (expected or [None])
            assert index.covers(target) == bool(expected)
            found += len(expected)
    assert found > 100
    assert len(index) == len(stored)
    assert {key: index[key] for key in index} == stored


def test_the_tree_spares_calls_and_both_count_them():
    stored = [Structure({f"p{n}": [(0,)], "e": [(0, 1)]}) for n in range(500)]
    target = Structure({"p499": [("a",)], "e": [("a", "b")]})
    tree, plain = StructureIndex(stored), StructureIndex(stored, method="list")
    assert tree.find(target) == plain.find(target) == 499
    assert (tree.queries, tree.calls, plain.queries, plain.calls) == (1, 1, 1, 500)


def test_key_zero_and_the_empty_structure_count_as_found():
    assert not StructureIndex().covers(EDGE)
    assert StructureIndex([Structure()]).covers(Structure())


class GivesUpOnLoops:
    interruptible, handles_induced = True, False

    def load(self):
        pass

    def solve(self, source, target, options):
        return Result(Status.TIMEOUT) if source == LOOP else Result(Status.SAT, [0, 1])


@pytest.mark.parametrize("timeout", [None, 5])
def test_giving_up_is_never_no(timeout):
    index = StructureIndex([LOOP], solver=GivesUpOnLoops(), timeout=timeout)
    with pytest.raises(UndecidedError, match="timeout"):
        index.covers(TRIANGLE)
    key = index.add(EDGE)
    assert index.find(TRIANGLE) == key
    with pytest.raises(UndecidedError):
        index.find_all(TRIANGLE)


@pytest.mark.parametrize("method", ["kd", "list"])
def test_bad_input(method):
    index = StructureIndex([EDGE], method=method)
    for use in (index.add, index.covers):
        with pytest.raises(InputError, match="e has arity 2 in the index, not 1"):
            use(Structure({"e": [(0,)]}))
        with pytest.raises(InputError, match="not dict"):
            use({"e": [(0, 1)]})
    with pytest.raises(InputError, match="choose from kd, list"):
        StructureIndex(method="tree")


def range_query(points, bound):
    return {key for key, p in enumerate(points) if all(n <= bound.get(c, 0) for c, n in p.items())}


def test_range_queries_are_exact_on_small_counts():
    rng, tree = random.Random(1), KdTree()
    points = [{c: rng.randint(1, 9) for c in rng.sample(range(12), 4)} for _ in range(3000)]
    points += [{0: 1}] * 200 + [{1: n, 2: 201 - n} for n in range(1, 201)]
    for key, point in enumerate(points):
        tree.add(key, point.items())
    for _ in range(30):
        bound = {c: rng.choice([2, 5, 8, 150]) for c in rng.sample(range(14), 9)}
        assert set(tree.below(bound.items())) == range_query(points, bound)


def test_range_queries_miss_nothing_on_huge_counts_and_many_coordinates():
    rng, tree = random.Random(2), KdTree()
    points = [{n: 1, "size": rng.randint(1, 10**6)} for n in range(MAX_BITS + 500)]
    for key, point in enumerate(points):
        tree.add(key, point.items())
    for bound in rng.sample(points, 10):
        assert range_query(points, bound) <= set(tree.below(bound.items()))
