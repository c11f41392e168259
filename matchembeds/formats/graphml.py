"""GraphML, through networkx. The attribute `label` holds the label of a node or edge."""

import io
import json
import re
import warnings
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ErrorString

import networkx as nx

from matchembeds.errors import InputError
from matchembeds.formats.graphs import from_networkx, to_networkx
from matchembeds.formats.printer import element_names
from matchembeds.structure import Structure

_SEVERAL = "label_set"  # GraphML has no lists, so a node's several labels go here as JSON
_NOT_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def parse(text: bytes) -> Structure:
    try:
        graph = _read_graph(text.decode())
        for attributes in graph.nodes.values():
            if _SEVERAL in attributes:
                attributes["label"] = json.loads(attributes[_SEVERAL])
    except ParseError as error:
        raise InputError(f"bad XML: {ErrorString(error.code)}", line=error.position[0]) from None
    except Exception as error:  # networkx checks little, and fails in as many ways as a file can
        raise InputError(f"bad GraphML: {error}") from None
    return from_networkx(graph)


def _read_graph(text: str) -> nx.Graph[str]:
    """Unlike `nx.read_graphml`, this loses no second graph, default label or parallel edge."""
    # The reader wants the namespace, which hand-written files leave out.
    text = text.replace("<graphml>", f'<graphml xmlns="{nx.GraphMLReader.NS_GRAPHML}">', 1)
    reader = nx.GraphMLReader(edge_key_type=lambda _: None, force_multigraph=True)
    with warnings.catch_warnings(action="ignore"):
        graphs = list(reader(string=text))
    if len(graphs) != 1:
        raise ValueError(f"expected one graph, found {len(graphs)}")
    graph: nx.MultiGraph[str] = graphs[0]
    for kind, items in (("node", graph.nodes), ("edge", graph.edges)):
        if len(items) < len(reader.xml.findall(f".//{{{reader.NS_GRAPHML}}}{kind}")):
            raise ValueError(f"some {kind}s share an id or lie in a nested graph")
        if (default := graph.graph[f"{kind}_default"].get("label")) is not None:
            for attributes in items.values():
                attributes.setdefault("label", default)
    return graph


def render(structure: Structure) -> list[bytes]:
    names = element_names(structure)
    if _NOT_XML.search("".join([*names, *structure.relations])):
        raise InputError("XML cannot hold a name with a control character")
    graph = to_networkx(Structure.from_arrays(names, structure.relations))
    for attributes in graph.nodes.values():
        if isinstance(attributes.get("label"), frozenset):
            attributes[_SEVERAL] = json.dumps(sorted(attributes.pop("label")))
    content = io.BytesIO()
    nx.write_graphml_xml(graph, content)
    return [content.getvalue()]
