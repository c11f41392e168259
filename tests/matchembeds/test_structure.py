import numpy as np
import pytest

from matchembeds import InputError, Structure


@pytest.mark.parametrize("count", [0, 5, 300])
@pytest.mark.parametrize("arity", [0, 1, 2, 5, 30])
@pytest.mark.parametrize("values", [range(2), range(50), range(-9, 9), range(0, 10**12, 10**10)])
def test_tuples_and_arrays_give_the_sorted_set_of_facts(count, arity, values):
    rows = np.random.default_rng(0).choice(values, (count, arity))
    rows[::2, :-1] = rows[:1, :-1]  # so that late columns decide the order
    facts = list(map(tuple, rows.tolist()))
    elements = tuple(dict.fromkeys(["alone", 1, *rows.ravel().tolist()]))
    expected = sorted({tuple(map(elements.index, fact)) for fact in facts})
    for given in (facts, iter(facts), rows):
        structure = Structure({"p": given, "q": [(1,)]}, universe=["alone", 1])
        assert structure.elements == elements
        assert set(map(type, structure.elements)) == {str, int}
        assert [tuple(row) for row in structure.relations.get("p", [])] == expected
        assert structure.relations["q"].tolist() == [[1]]


@pytest.mark.parametrize("count", [1, 100])
@pytest.mark.parametrize(
    ("odd", "cause"), [("ab", "must be a tuple"), ((1,), "two arities"), ((1, []), "hashable")]
)
def test_a_bad_fact_is_refused(count, odd, cause):
    with pytest.raises(InputError, match=cause):
        Structure({"e": [(1, 2)] * count + [odd]})


def test_elements_must_be_distinct():
    with pytest.raises(InputError, match="distinct"):
        Structure.from_arrays("aba", {})
    with pytest.raises(InputError, match="distinct"):
        Structure(universe="ab").restrict([0, 0])


def test_equality_ignores_the_order_of_elements():
    arc = Structure({"e": [("a", "b")]})
    assert arc == Structure({"e": [("a", "b")]}, universe="ba")
    assert arc != Structure({"e": [("b", "a")]}, universe="ab")
