"""VF2, as networkx and rustworkx implement it."""

from typing import Any

lazy import networkx as nx
lazy import rustworkx as rx

from matchembeds.encoders import inclusion
from matchembeds.encoders.backends.base import BackEnd, Search, package_version
from matchembeds.problem import Options
from matchembeds.structure import Structure


class _Vf2(BackEnd[inclusion.Graphs]):
    def encode(self, source: Structure, target: Structure) -> inclusion.Graphs:
        return (inclusion.encode_paper if self.paper else inclusion.encode)(source, target)


class Networkx(_Vf2):
    def version(self) -> str:
        return f"networkx {package_version('networkx')}"

    def submit(self, model: inclusion.Graphs, options: Options) -> Search:
        def build(graph: inclusion.Graph) -> Any:
            built: Any = nx.DiGraph() if model.directed else nx.Graph()
            built.add_nodes_from(enumerate({"labels": labels} for labels in graph.labels))
            built.add_weighted_edges_from(graph.edges, weight="labels")
            return built

        def includes(offered: dict[str, frozenset[int]], needed: dict[str, frozenset[int]]) -> bool:
            return offered["labels"] >= needed["labels"]

        kind = nx.isomorphism.DiGraphMatcher if model.directed else nx.isomorphism.GraphMatcher
        matcher = kind(
            build(model.host),
            build(model.pattern),
            includes,
            includes if model.labelled_edges else None,
        )
        # Its "subgraph isomorphisms" are induced.
        return lambda: _inverse(next(matcher.subgraph_monomorphisms_iter(), None))


class Rustworkx(_Vf2):
    def version(self) -> str:
        return f"rustworkx {package_version('rustworkx')}"

    def submit(self, model: inclusion.Graphs, options: Options) -> Search:
        def build(graph: inclusion.Graph) -> Any:
            built: Any = rx.PyDiGraph() if model.directed else rx.PyGraph()
            built.add_nodes_from(graph.labels)
            built.add_edges_from(graph.edges)
            return built

        mappings = rx.vf2_mapping(
            build(model.host),
            build(model.pattern),
            # Nodes arrive as (host, pattern), but edges as (pattern, host).
            node_matcher=lambda offered, needed: offered >= needed,  # Python code notices Ctrl-C
            edge_matcher=frozenset.issubset if model.labelled_edges else None,
            id_order=model.ordered,
            subgraph=True,
            induced=False,
        )
        return lambda: _inverse(next(mappings, None))


def _inverse(mapping: Any) -> list[int] | None:
    """Both libraries map vertices of the host to those of the pattern."""
    return None if mapping is None else sorted(mapping.keys(), key=mapping.__getitem__)
