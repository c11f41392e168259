"""The final graphs as one proof, in GraphML or DOT."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

lazy import networkx

from matchembeds.errors import InputError
from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.algorithm import Analysis
from matchembeds.verifier.cpa.blocks import reachable
from matchembeds.verifier.cpa.graph import ROOT, Graph, GraphId, Via

SUFFIXES = (".graphml", ".dot", ".gv")
Attributes = dict[str, Any]


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"a proof is written as {', '.join(SUFFIXES)}", path)
    if path.is_dir():
        raise InputError("this is a folder", path)
    if not path.parent.is_dir():
        raise InputError("no such folder", path.parent)


def used_graphs(analysis: Analysis, root: GraphId) -> list[Graph]:
    graphs = analysis.graphs
    ids = reachable([root], lambda id: [link.callee for link in graphs[id].links.values()])
    return [graphs[id] for id in sorted(ids)]


def proof_graph(analysis: Analysis, root: GraphId) -> Any:
    """A networkx multigraph of all the states that the verdict rests on."""
    proof: Any = networkx.MultiDiGraph()
    graphs = used_graphs(analysis, root)
    for graph in graphs:
        for node, (location, state, *_) in graph.nodes.items():
            label = analysis.domain.show(state)
            attributes = {"block": graph.block, "graph": graph.id, "location": location}
            proof.add_node(_name(graph.id, node), label=label, hole=False, **attributes)
    for graph in graphs:
        proof.add_edges_from(_edges(analysis, graph))
    for _, attributes in proof.nodes(data=True):
        if not attributes:  # an edge names it, and refinement in place has deleted it
            attributes.update(label="deleted", hole=True)
    return proof


def _name(graph: GraphId, node: int) -> str:
    return f"g{graph}n{node}"


def _edges(analysis: Analysis, graph: Graph) -> Iterator[tuple[str, str, Attributes]]:
    steps = dict.fromkeys(graph.covered, True)
    for node, (_, _, parent, via, _) in graph.nodes.items():
        if node != ROOT:
            steps[parent, via, node] = False
    for (parent, via, node), covered in steps.items():
        target = _name(graph.id, node)
        label = _describe(analysis, graph.nodes[parent][0], via)
        kind = "summary" if isinstance(via, tuple) else "step"
        yield _name(graph.id, parent), target, {"kind": kind, "covered": covered, "label": label}
        if isinstance(via, tuple):
            yield _name(*via[:2]), target, {"kind": "return", "covered": covered, "label": "return"}
    for node, link in graph.links.items():
        attributes = {"kind": "call", "covered": False, "label": "call"}
        yield _name(graph.id, node), _name(link.callee, ROOT), attributes


def _describe(analysis: Analysis, source: Location, via: Via) -> str:
    if isinstance(via, tuple):
        name = analysis.flow.sites[source].block.name
        return f"{name}\n{analysis.domain.show_step(*via[2:])}"
    return analysis.domain.show_step(source, via)


def write_proof(proof: Any, path: Path) -> None:
    if path.suffix.lower() == ".graphml":
        networkx.write_graphml(proof, path, named_key_ids=True)
    else:
        path.write_text("".join(f"{line}\n" for line in _dot(proof)), encoding="utf-8")


def _dot(proof: Any) -> Iterator[str]:
    yield "digraph proof {\n  node [shape=box];"
    for name, node in proof.nodes(data=True):
        label = _quote(node["label"])
        if node["hole"]:
            yield f"  {name} [label={label}, color=red];"
        else:
            cluster = f"subgraph cluster{node['graph']}"
            yield f"  {cluster} {{ label={_quote(node['block'])}; {name} [label={label}]; }}"
    for source, target, edge in proof.edges(data=True):
        between = edge["kind"] in ("call", "return")
        style = "dotted" if between else "dashed" if edge["covered"] else "solid"
        yield f"  {source} -> {target} [label={_quote(edge['label'])}, style={style}];"
    yield "}"


def _quote(text: str) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "&": "&amp;"})
    return f'"{text.translate(escapes)}"'
