import gzip
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchembeds import InputError, Structure
from matchembeds.formats import dumps, export_pair, loads, read_instances
from matchembeds.formats.lexicon import Lexicon, Words
from tests.oracle import SHARED, brute_force, instances, needs_shared

EXAMPLE = Structure({"p": [("1", "2")], "q": [("3",)], "done": [()]})
names = st.text(
    st.characters(codec="utf-8", exclude_characters="\0\r") | st.sampled_from("'\"#(*) ")
)


@pytest.mark.parametrize(
    "text",
    [
        "{p(1, 2), q(3), done}",
        "{p(1,2),q(3),done(),q(3),}",
        "\n\n {\tp ( 1 ,\n 2 ) , q(3), done\n}\n\n",
        """{"p"('1', "2"), 'q'(3), "done"}""",
        "# it's {a comment}\n{p(1, 2), # q(4)\n q(3), done} # end",
        "(* a (* nested *) 'comment *) {p(1, (* x *) 2), q(3), done(*y*)}",
        "#@author nobody\n# universe: all\n{p(1, 2), q(3), done}",
    ],
)
def test_spellings_of_one_structure(text):
    assert loads(text) == [EXAMPLE]


def test_names_are_text():
    (structure,) = loads("""{p(7, 007, "a, b", 'say ''hi''', "#", x', Köln, "")}""")
    assert structure.elements == ("7", "007", "a, b", "say 'hi'", "#", "x'", "Köln", "")


def test_structures_of_one_file_have_their_own_universes():
    first, empty, last = loads("#@universe z\n{p(a, b)} {} {p(b), q(c)}")
    assert (first.elements, empty.elements, last.elements) == (("z", "a", "b"), (), ("b", "c"))
    assert last.vocabulary == (("p", 1), ("q", 1))


def test_many_short_and_long_names_stay_apart():
    generator = random.Random(0)
    words = ["".join(generator.choices("ab", k=generator.randint(1, 20))) for _ in range(20_000)]
    (structure,) = loads("{" + ", ".join(f"p({word})" for word in words) + "}")
    assert structure.elements == tuple(dict.fromkeys(words))


def test_long_names_with_one_hash_stay_apart():
    # The hash of a long name loses the top bit of each cell but the first.
    cells = np.array([0x6161616161616161, 0x6262626262626262, 0] * 2, np.int64)
    cells[4] |= -1 << 63
    codes = np.empty(2, np.int32)
    Lexicon().encode(Words(cells, np.array([0, 3, 6], np.int32)), codes)
    assert codes.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("p(1)", 1, "expected '{', found 'p'"),
        ("{p(1)\n q(2)}", 2, "expected ',' or '}', found 'q'"),
        ("{p(1 2)}", 1, "expected ',' or ')', found '2'"),
        ("{p(1,,2)}", 1, "expected an element, found ','"),
        ("{p(1),\nq(2)\n\n", 2, "the end of the file"),
        ("{p(1)}}", 1, "expected '{'"),
        ("{p(1),\n(* a\nb *) q('x\ny'),\np(1, 2)}", 5, "predicate p has two arities, 1 and 2"),
        ("{p(1),\nq('a)}", 2, "quote is never closed"),
        ("{}\n(* (* *) {}", 2, "comment is never closed"),
        ("{}\n{p(\0)}", 2, "not UTF-8"),
        ("{p(" + "a," * 64 + "a)}", 1, "more than 64 arguments"),
        ("{p(" + "a," * 256 + "a)}", 1, "more than 64 arguments"),
        ("{}\n{p(\ud800)}", 2, "not UTF-8"),
        pytest.param("{" + "p(a),\n" * 20_000 + "p)", 20_001, "found ')'", id="late"),
        ("#@version 2\n{}", 1, "needs a newer matchembeds"),
        ("{}\n#@universe a", 2, "expected '{'"),
    ],
)
def test_errors_name_line_and_cause(text, line, cause):
    with pytest.raises(InputError) as caught:
        loads(text)
    assert caught.value.line == line
    assert cause in caught.value.cause


@given(instances())
def test_a_round_trip_keeps_facts_isolated_elements_and_their_order(instance):
    for before, after in zip(instance, loads(dumps(instance)), strict=True):
        assert after.elements == tuple(map(str, before.elements))
        assert after.digest == before.digest


@given(st.dictionaries(names, st.lists(st.tuples(names, names), max_size=2)), st.lists(names))
def test_a_round_trip_keeps_any_name(facts, isolated):
    structure = Structure(facts, isolated)
    assert loads(dumps(structure)) == [structure]


def test_a_universe_predicate_comes_first_and_needs_no_declaration():
    structure = Structure({"e": [(2, 1)], "v": [(1,), (2,), (3,)]}, universe=[1, 2, 3])
    assert dumps(structure) == "#@version 1\n{v(1), v(2), v(3), e(2, 1)}\n"


@pytest.mark.parametrize("elements", [[1, "1"], ["a\0"], ["a\rb"], ["\ud800"]])
def test_names_that_would_not_read_back_are_refused(elements):
    with pytest.raises(InputError):
        dumps(Structure(universe=elements))


def test_an_exported_pair_has_the_same_embeddings_without_its_comments(tmp_path):
    source = Structure({"u": [("a",)]}, universe=["alone"])
    target = Structure({"u": [("1",), ("2",)]}, universe=["3"])
    export_pair(tmp_path / "pair.struct.gz", source, target)
    lines = gzip.decompress((tmp_path / "pair.struct.gz").read_bytes()).decode().splitlines()
    exported = loads("".join(line for line in lines if not line.startswith("#")))
    assert list(brute_force(*exported)) == list(brute_force(source, target))


@needs_shared
def test_a_published_instance():
    ((source, target),) = read_instances(SHARED / "suites" / "ternary" / "embeds000.struct.xz")
    assert (len(source), len(target)) == (10, 30)
    assert loads(dumps([source, target])) == [source, target]
