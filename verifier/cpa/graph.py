"""The abstract reachability graph of one block from one entry state: a block abstraction."""

import pickle
from collections import defaultdict, deque
from collections.abc import Set
from functools import cached_property
from typing import Any, NamedTuple

from matchembeds.verifier.cfa import Location

GraphId = int
Via = int | tuple[GraphId, int, Location, int]
"""The domain's label of a step. After a call: the callee's graph, its exit node, the location at
which the caller goes on, and the label of the step from there."""
Node = tuple[Location, Any, int, Via, int]
"""Location, state, parent, how it was reached, and the size of the precision at that time.

A plain tuple, since there are millions."""
ROOT = 0


class Link(NamedTuple):
    """From a node at a call site to the callee's graph."""

    callee: GraphId
    precision: int
    """The size of the precision that reduced the state."""
    applied: int = -1
    """The last exit node of the callee that the caller has seen."""


class Graph:
    def __init__(self, id: GraphId, block: str, entry: Any) -> None:
        self.id, self.block, self.entry = id, block, entry
        self.size = 0
        """Nodes are numbered as they come, and a number is never used again."""
        self.waitlist = deque[int]()
        self.links: dict[int, Link] = {}
        self.exits: list[tuple[int, Location, Any]] = []
        """The summary of the block, by ascending node."""
        self._packed: bytes | None = None

    # A graph from another process stays packed, because most callers read only its summary.

    @cached_property
    def _body(self) -> tuple[dict[int, Node], list[tuple[int, Via, int]]]:
        packed, self._packed = self._packed, None
        return pickle.loads(packed) if packed else ({}, [])

    def __getstate__(self) -> dict[str, Any]:
        fields = {key: value for key, value in vars(self).items() if key not in _DERIVED}
        return fields | {"_packed": self._packed or pickle.dumps(self._body)}

    @property
    def nodes(self) -> dict[int, Node]:
        return self._body[0]

    @property
    def covered(self) -> list[tuple[int, Via, int]]:
        """The successors that got no node: parent, step, and the node that covers them."""
        return self._body[1]

    @cached_property
    def reached(self) -> defaultdict[Location, dict[Any, int]]:
        reached = defaultdict[Location, dict[Any, int]](dict)
        for node, (location, state, *_) in self.nodes.items():
            reached[location][state] = node
        return reached

    def without_successors(self, cuts: Set[int], id: GraphId) -> Graph:
        """A flat copy without all that lies below the cuts, ready to explore that again."""
        copy = Graph(id, self.block, self.entry)
        copy.size, nodes = self.size, copy.nodes
        for node, content in self.nodes.items():  # parents come first
            if node == ROOT or (content[2] in nodes and content[2] not in cuts):
                nodes[node] = content
        open_nodes = {parent for parent, _, cover in self.covered if cover not in nodes} | cuts
        copy.covered.extend(c for c in self.covered if c[0] in nodes and c[0] not in open_nodes)
        copy.waitlist.extend(sorted(nodes.keys() & open_nodes.union(self.waitlist)))
        copy.exits = [exit for exit in self.exits if exit[0] in nodes]
        for node, link in self.links.items():
            if node in nodes and node not in cuts:
                copy.links[node] = link._replace(applied=-1) if node in open_nodes else link
        return copy


_DERIVED = ("_body", "reached")
