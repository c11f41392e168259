import csv
import io
import itertools
import re

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matchembeds import InputError, Structure, dumps, from_networkx, loads, read_structure
from tests.oracle import SHARED, needs_shared

ANY_GRAPH = {"directed", "vertex labels", "edge labels"}
# For each format, what it always holds and what it may hold.
FEATURES = {
    "lad": (set(), set()),
    "directedlad": (set(), {"directed"}),
    "vertexlabelledlad": ({"vertex labels"}, set()),
    "labelledlad": ({"vertex labels", "edge labels"}, {"directed"}),
    "dimacs": (set(), {"vertex labels"}),
    "graph": (set(), {"vertex labels", "edge labels"}),
    "csv": (set(), ANY_GRAPH),
    "graphml": (set(), ANY_GRAPH),
    "struct": (set(), ANY_GRAPH),
}


def load(text, format):
    (structure,) = loads(text, format)
    return structure


def graph_of(edges, kind=nx.Graph, labels=(), isolated=()):
    """From edges written as `ab` or, with a label, `abx`."""
    graph = kind()
    graph.add_nodes_from(isolated)
    graph.add_nodes_from((node, {"label": label}) for node, label in labels)
    graph.add_edges_from((edge[0], edge[1], {"label": edge[2:] or None}) for edge in edges.split())
    return from_networkx(graph)


@pytest.mark.parametrize("format", FEATURES)
@settings(max_examples=30)
@given(random=st.randoms(use_true_random=True))
def test_round_trip(format, random):
    always, possibly = FEATURES[format]
    features = always | {feature for feature in sorted(possibly) if random.random() < 0.5}
    graph = nx.DiGraph() if "directed" in features else nx.Graph()
    size, first = random.randint(0, 6), int(format == "dimacs")
    for node in random.sample(range(first, first + size), size):
        graph.add_node(
            str(node), label=random.randrange(3) if "vertex labels" in features else None
        )
    for pair in itertools.product(graph, repeat=2):
        if random.random() < 0.25:
            graph.add_edge(*pair, label=random.randrange(3) if "edge labels" in features else None)
    structure = from_networkx(graph)
    assert load(dumps(structure, format), format) == structure


names = st.sampled_from(["source", "target", "a-", "sep=", "e", "e:x", "e*2", "v:"]) | st.text(
    "ab1é ,;>#\"'\t\n<&", min_size=1, max_size=4
)


@pytest.mark.parametrize("format", ["csv", "graphml"])
@settings(max_examples=60)
@given(
    st.lists(st.tuples(names, names, st.none() | names), max_size=3), st.lists(names, max_size=2)
)
def test_round_trip_of_any_name_and_label(format, edges, labels):
    graph = nx.DiGraph((tail, head, {"label": label}) for tail, head, label in edges)
    graph.add_node("labelled", label=labels)
    structure = from_networkx(graph)
    assert load(dumps(structure, format), format) == structure


@pytest.mark.parametrize("format", ["csv", "graphml"])
def test_round_trip_of_ones_own_predicates(format):
    structure = Structure({"p": [("a",)], "v": [("a",), ("b",)], "q": [("a", "b")]})
    assert load(dumps(structure, format), format) == structure


PATH, TAGS = graph_of("01 12"), ["07", "17", "28"]


@pytest.mark.parametrize(
    ("format", "text", "expected"),
    [
        ("lad", "3\n1 1\n2 0 2\n1 1\n", PATH),
        ("lad", "# one way, wrapped\n3 1 1\n1\n2 0", PATH),
        ("lad", "2\n1 1\n0\n0=a 1=b\n", graph_of("ab")),
        ("lad", "0", Structure()),
        ("lad", "#@universe is a comment here\n0", Structure()),
        ("dimacs", "p edge 1 0\n  c remark\nn 1 c", graph_of("", labels=["1c"])),
        ("directedlad", "3\n2 0 1\n0\n0\n", graph_of("00 01", nx.DiGraph, isolated="2")),
        ("vertexlabelledlad", "3\n7 1 1\n7 1 2\n8 0\n", graph_of("01 12", labels=TAGS)),
        ("labelledlad", "3\n7 1 1 7\n7 1 2 5\n8 0\n", graph_of("017 125", nx.DiGraph, TAGS)),
        ("dimacs", 'c 5" disk\np edge 3 2\ne 1 2\nc\ne 2 1\n', graph_of("12", isolated="3")),
        ("dimacs", "P COL 2 2\nN 1 7\nE\t1\t2", graph_of("12", labels=["17"])),
        ("graph", "t 3 2\nv 0 7 1\nv 1 7 2\nv 2 8 1\ne 0 1\ne 1 2", graph_of("01 12", labels=TAGS)),
        ("graph", "t # 0\nv 5 7\nv 9 7\ne 5 9 3", graph_of("593", labels=["57", "97"])),
        ("csv", "0,1\n1,2\n2,1\n", PATH),
        ("csv", "a>b\nb,c,x\nd,\na,,r", graph_of("ab bcx cbx", nx.DiGraph, ["ar"], "d")),
        ("csv", "a,b,x\na,b,y\n", graph_of("abx aby", nx.MultiGraph)),
        ("csv", "a,b\nc,d\ne,f\n", graph_of("ab cd ef")),
        ("csv", "0;1\n1;2\n", PATH),
        ("csv", "0\t1\n1\t2\n", PATH),
        ("csv", "sep=;\n0;1\n1;2\n", PATH),
        ("csv", '# a; b; c\n 0 , "1" ,""\n,,\n1,2,, # the last\n', PATH),
        ("csv", "Source,Target\n0,1\n1,2\n", PATH),
        ("csv", "from_id;to_id;label\na;b;x\n", graph_of("abx")),
        ("csv", "protein1,protein2\n0,1\n1,2\n", PATH),
    ],
)
def test_files_mean_what_networkx_graphs_mean(format, text, expected):
    assert load(text, format) == expected


def test_csv_names():
    structure = load('New York,Köln\nKöln,"a,""b"">c"\nC#,Item #5\n', "csv")
    assert structure.elements == ("New York", "Köln", 'a,"b">c', "C#", "Item #5")


signed_names = st.text("=+-@'\" ,;>\t\n1a", min_size=1, max_size=5)


@settings(max_examples=150)
@given(st.lists(st.tuples(*[signed_names] * 3), min_size=1, max_size=2), st.booleans())
def test_a_spreadsheet_finds_no_formula_in_csv(edges, directed):
    kind = nx.DiGraph if directed else nx.Graph
    structure = from_networkx(kind((tail, head, {"label": label}) for tail, head, label in edges))
    text = dumps(structure, "csv")
    assert load(text, "csv") == structure
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(text), delimiter=separator):
            for cell in map(str.strip, row):
                if cell.startswith(tuple("=+-@")):
                    assert re.fullmatch(r"[=@]|[-+][-+1,]*", cell)


def test_only_a_csv_file_that_says_so_is_unescaped():
    structure = load("=1+1,'=x\n'=x,@a,-\n", "csv")
    assert structure.elements == ("=1+1", "'=x", "@a")
    text = dumps(structure, "csv")
    assert text == """#@escaped\n''=x,\n''=x,'@a,"'-"\n'=1+1,''=x\n"""
    assert load(text.replace("#@escaped", "#@escaped,,"), "csv") == structure


@pytest.mark.parametrize("text", ["-1,\n-1,-2,-0.5\n", "a,\na>b,+\n", "'=x,\n'=x,well-known\n"])
def test_numbers_and_lone_signs_are_not_escaped(text):
    assert dumps(load(text, "csv"), "csv") == text


@pytest.mark.parametrize("format", sorted(FEATURES.keys() - {"graphml", "labelledlad"}))
def test_a_graph_of_many_batches(format):
    graph = nx.gnm_random_graph(5000, 20_000, seed=0)
    if format == "vertexlabelledlad":
        nx.set_node_attributes(graph, {node: f"long label {node % 7}" for node in graph}, "label")
    names = {node: str(node + (format == "dimacs")) for node in graph}
    structure = from_networkx(nx.relabel_nodes(graph, names))
    assert load(dumps(structure, format), format) == structure


def test_graphml_defaults_and_parallel_edges():
    text = """<graphml>
      <key id="k" for="node" attr.name="label" attr.type="int"><default>7</default></key>
      <graph edgedefault="directed">
        <node id="a"/> <node id="b"><data key="k">8</data></node>
        <edge id="x" source="a" target="b"/> <edge id="x" source="a" target="b"/>
      </graph></graphml>"""
    expected = graph_of("ab ab", nx.MultiDiGraph, ["a7", "b8"])
    assert load(text, "graphml") == load(dumps(expected, "graphml"), "graphml") == expected


@pytest.mark.parametrize(
    ("format", "text", "line", "cause"),
    [
        ("lad", "", 1, "empty file"),
        ("lad", "My graph\n1\n0", 1, "expected the number of vertices, found 'My'"),
        ("lad", "1000000000\n", 1, "the limit is 10,000,000"),
        ("lad", "9000000\n0\n", 2, "the file ends before"),
        ("lad", "2\n1 2\n0", 2, "expected a vertex from 0 to 1, found '2'"),
        ("lad", "3\n1 1\n2 0\n0", 3, "as many neighbours as it says"),
        ("lad", "2\n0 1 1\n0 0", 2, "another kind of LAD"),
        ("lad", "2\n0\n-1 0", 3, "expected a number of neighbours"),
        ("lad", "1\n0\n0", 3, "after the last vertex"),
        ("lad", "2\n0\n0\n0=a 1=a", 4, "2 vertices are named 'a'"),
        ("lad", "1\n" + "9" * 18, 2, "as many neighbours as it says"),
        ("dimacs", "c\np edge 1000000000 0", 2, "the limit is 10,000,000"),
        ("dimacs", "e 1 2", 1, "the 'p' line is missing"),
        ("dimacs", "p cnf 2 0", 1, "expected 'edge' or 'col'"),
        ("dimacs", "p edge 2 1\n\ne 0 1", 3, "expected a vertex from 1 to 2"),
        ("dimacs", "p edge 2 1\ne 1", 2, "expected 'e A B'"),
        ("dimacs", "p edge 3 3\ne 1 2", 1, "the file ends after 1"),
        ("graph", "t 1000000000 0", 1, "the limit is 10,000,000"),
        ("graph", "t 2 1\nv 0 0\nv 1 0", 1, "holds 2 and 0"),
        ("graph", "t 1 1\nv 0 0\ne 0 1", 3, "no 'v' line"),
        ("graph", "t 2 0\nv 0 0\nv 0 1", 3, "two 'v' lines"),
        ("graph", "t 0 0\nt 0 0", 2, "a second 't' line"),
        ("graph", "3 2\n2\n1 3\n2", 1, "expected 't"),
        ("csv", "a,b\nb c\n", 2, "expected ',' or '>'"),
        ("csv", "a,b\nb,c,x,y\n", 2, "expected the end of the line"),
        ("csv", "a,b\nb->c\n", 2, "not a->b"),
        ("csv", "person,friend\nann,bob\nbob,cy\n", 1, "header or an edge"),
        ("csv", "My graph,\n1,2\n", 1, "a title"),
        ("csv", "# exported\n\nMy graph,\n1,2\n", 3, "a title"),
        ("csv", "a,b\n#tag,b\n", 2, "if this is a comment"),
        ("csv", "\n", 1, "empty file"),
        ("csv", "u,v\na,b\n", 1, "header or an edge"),
        ("csv", "start,end\nstart,a\n", 1, "header or an edge"),
        ("csv", "My graph,\nsource,target\na,b\n", 2, "title above it"),
        ("graphml", "<graphml>\n<graph>\n</graphml>", 3, "bad XML"),
        ("graphml", "<graphml><graph/><graph/></graphml>", None, "one graph, found 2"),
        ("graphml", "<graphml><graph><hyperedge/></graph></graphml>", None, "hyperedges"),
        (
            "graphml",
            '<graphml><graph><node id="a"><graph><node id="b"/></graph></node></graph></graphml>',
            None,
            "nested graph",
        ),
    ],
)
def test_errors_name_line_and_cause(format, text, line, cause):
    with pytest.raises(InputError) as caught:
        loads(text, format)
    assert caught.value.line == line
    assert cause in caught.value.cause


def test_declaring_a_vertex_settles_that_a_row_is_an_edge():
    assert load("start,\nstart,end\n", "csv").elements == ("start", "end")


@pytest.mark.parametrize(
    ("format", "structure", "cause"),
    [
        ("lad", graph_of("ab", nx.DiGraph), "directed"),
        ("dimacs", graph_of("ab", nx.DiGraph), "directed"),
        ("graph", graph_of("ab", nx.DiGraph), "directed"),
        ("lad", graph_of("abx"), "no edge labels"),
        ("dimacs", graph_of("abx"), "edge labels"),
        ("directedlad", graph_of("ab", labels=["a1"]), "no vertex labels"),
        ("vertexlabelledlad", graph_of("ab", labels=["a1"]), "a label on every vertex"),
        ("graph", Structure({"v:1": [(0,)], "v:2": [(0,)]}), "one label on a vertex"),
        ("lad", graph_of("ab ab", nx.MultiGraph), "parallel edges"),
        ("csv", graph_of("ab ab", nx.MultiGraph), "parallel edges"),
        ("csv", Structure({"t": [(1, 2, 3)]}), "arity 3"),
        ("graphml", Structure({"done": [()]}), "arity 0"),
        ("graphml", Structure(universe=["\x01"]), "control character"),
        ("csv", [Structure(), Structure()], "holds one graph"),
    ],
)
def test_what_a_format_cannot_hold_is_refused(format, structure, cause):
    with pytest.raises(InputError, match=cause):
        dumps(structure, format)


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("lad", "3\n1 1\n2 0 2\n1 1\n"),
        ("dimacs", "p edge 3 2\ne 1 2\ne 2 3\n"),
        ("graph", "t 3 2\nv 0 0 1\nv 1 0 2\nv 2 0 1\ne 0 1\ne 1 2\n#@plain\n"),
    ],
)
def test_numbered_formats_are_written_as_other_tools_read_them(format, text):
    assert (
        dumps(load("{v(a), v(b), v(c), e(a,b), e(b,a), e(b,c), e(c,b)}", "struct"), format) == text
    )


@needs_shared
def test_the_protein_network():
    network = read_structure(SHARED / "hprd" / "HPRD.graph")
    assert (len(network), len(network.relations["e"])) == (9460, 2 * 34998)
    assert dumps(network, "graph").split() == (SHARED / "hprd" / "HPRD.graph").read_text().split()
