import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from networkx.algorithms import isomorphism

from matchembeds import InputError, Structure, from_networkx, to_networkx
from tests.oracle import brute_force

CLASSES = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]


def random_graph(random, kind, size, edges, labels=(None,)):
    graph = kind()
    graph.add_nodes_from(((at, "node"), {"label": random.choice(labels)}) for at in range(size))
    for _ in range(edges):
        graph.add_edge(*random.choices(list(graph), k=2), label=random.choice(labels))
    return graph


def labelled_edges(graph):
    ends = tuple if graph.is_directed() else sorted
    return sorted((*ends([a, b]), str(label)) for a, b, label in graph.edges(data="label"))


@pytest.mark.parametrize("kind", CLASSES)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True))
def test_round_trip(kind, random):
    graph = random_graph(random, kind, 4, random.randrange(12), [None, "e", "x", "1"])
    back = to_networkx(from_networkx(graph), kind)
    assert type(back) is kind
    assert dict(back.nodes(data="label")) == dict(graph.nodes(data="label"))
    assert labelled_edges(back) == labelled_edges(graph)


@pytest.mark.parametrize("kind", CLASSES)
@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True))
def test_embeddings_are_the_subgraph_matches_of_networkx(kind, random):
    source, target = random_graph(random, kind, 3, 3), random_graph(random, kind, 4, 9)
    matcher = getattr(isomorphism, f"{kind.__name__}Matcher")(target, source)
    pair = from_networkx(source), from_networkx(target)
    assert len(list(brute_force(*pair))) == len(list(matcher.subgraph_monomorphisms_iter()))
    assert len(list(brute_force(*pair, True))) == len(list(matcher.subgraph_isomorphisms_iter()))


@pytest.mark.parametrize(
    ("source", "target", "embeds"),
    [
        (["x"], ["x", "y"], True),
        (["x"], [None], False),
        ([None], ["x"], True),
        ([1], ["1"], True),
        (["x", "x"], ["x", "y"], False),
        (["x", None], ["x"], False),
        (["x", None], ["x", "y"], True),
        (["x", "y"], [{"x", "y"}], True),
    ],
)
def test_each_edge_needs_an_edge_of_its_own_with_its_label(source, target, embeds):
    pair = [
        from_networkx(nx.MultiGraph((0, 1, {"label": label}) for label in labels))
        for labels in (source, target)
    ]
    assert any(brute_force(*pair)) == embeds


def test_labels_may_come_from_other_attributes():
    graph = nx.DiGraph([(0, 1, {"bond": 2, "label": "x"})])
    graph.add_node(0, atom=["C", "ring"])
    structure = from_networkx(graph, node_label="atom", edge_label="bond")
    assert structure == Structure({"e": [(0, 1)], "e:2": [(0, 1)], "v:C": [(0,)], "v:ring": [(0,)]})
    assert to_networkx(structure).nodes[0] == {"label": {"C", "ring"}}


@pytest.mark.parametrize("kind", CLASSES)
def test_the_class_is_the_simplest_that_loses_nothing(kind):
    structure = from_networkx(kind([(0, 1), (0, 1)]))
    assert type(to_networkx(structure)) is kind
    if kind is not nx.Graph:
        with pytest.raises(InputError, match="would lose edges"):
            to_networkx(structure, nx.Graph)
