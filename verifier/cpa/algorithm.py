"""The CPA algorithm, with the cache of block abstractions (Wonisch and Wehrheim, 2012).

A node at a call site never waits for its callee. It links to the callee's graph, takes the exits
that are there, and returns to the waitlist when more appear. So a recursive call is a cycle of
links, and is explored to a fixed point like any other cycle. The graphs take turns, which keeps
an endless block from hiding an error elsewhere.
"""

import itertools
from bisect import bisect_right
from collections import Counter, OrderedDict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.domain import Domain, Precision
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.graph import ROOT, Graph, GraphId, Link, Via
from matchembeds.verifier.verdict import Deadline

TURN = 128
"""The nodes that a graph may expand before the next one has its turn."""
Key = tuple[str, Any, int]
"""Block, reduced entry state, and the version of the block's precision."""


class Analysis:
    def __init__(self, flow: Flow, domain: Domain[Any], deadline: Deadline) -> None:
        self.flow, self.domain, self.deadline = flow, domain, deadline
        self.precision = Precision()
        self.graphs: dict[GraphId, Graph] = {}
        self.cache: dict[Key, GraphId] = {}
        self.ids = itertools.count()
        self.statistics = Counter[str]()
        self.ready = OrderedDict[GraphId, None]()
        self.callers: dict[GraphId, list[tuple[GraphId, int]]] = {}
        """For each graph that this round depends on, the graphs and nodes that link to it."""

    def key(self, block: str, entry: Any) -> Key:
        return block, entry, self.precision.versions[block]

    def lookup(self, block: str, entry: Any) -> Graph:
        """The cached graph, which may be unfinished, or a new one."""
        key = self.key(block, entry)
        if key in self.cache:
            self.statistics["cache_hits"] += 1
            return self.graphs[self.cache[key]]
        self.statistics["cache_misses"] += 1
        graph = Graph(next(self.ids), block, entry)
        self.graphs[graph.id], self.cache[key] = graph, graph.id
        location = self.flow.blocks[block].entry
        graph.nodes[ROOT], graph.size = (location, entry, ROOT, 0, 0), 1
        graph.waitlist.append(ROOT)
        if location in self.flow.blocks[block].exits:
            graph.exits.append((ROOT, location, entry))
        return graph

    def explore(self, root: GraphId) -> None:
        """One round: until the root has an exit, or all that it depends on is finished."""
        self.ready.clear()
        self.callers = {root: []}
        self.resume(root)
        while not self.graphs[root].exits and self.step():
            pass

    def step(self) -> bool:
        """Give one graph its turn. False when none has anything to do."""
        if not self.ready:
            return False
        self.take_turn(self.graphs[self.ready.popitem(last=False)[0]])
        return True

    def take_turn(self, graph: Graph) -> None:
        self.deadline.check()
        size, exits = graph.size, len(graph.exits)
        self._advance(graph)
        self.statistics["states"] += graph.size - size
        if len(graph.exits) > exits:
            self.wake_callers(graph.id)
        if graph.waitlist:
            self.ready[graph.id] = None

    def _advance(self, graph: Graph) -> None:
        """The CPA loop. It pauses at a new exit, which the callers should hear of at once."""
        transfer, merge, stop = self.domain.transfer, self.domain.merge, self.domain.stop
        nodes, reached, covered = graph.nodes, graph.reached, graph.covered
        waitlist, exits = graph.waitlist, graph.exits
        precision, sites = self.precision, self.flow.sites
        ends, known = self.flow.blocks[graph.block].exits, len(exits)
        for _ in range(TURN):
            if not waitlist or len(exits) > known:
                break
            parent = waitlist.popleft()
            source, before, _, _, _ = nodes[parent]
            if source in sites:
                successors = self._call(graph, parent)
            else:
                successors = transfer(source, before, precision)
            for via, location, state in successors:
                peers = reached[location]
                state = merge(state, peers)
                if (cover := stop(state, peers)) is not None:
                    covered.append((parent, via, cover))
                    continue
                peers[state] = node = graph.size
                nodes[node] = location, state, parent, via, len(precision[location])
                graph.size += 1
                if location in ends:
                    exits.append((node, location, state))
                else:
                    waitlist.append(node)

    def _call(self, graph: Graph, node: int) -> Iterable[tuple[Via, Location, Any]]:
        """The successors of a call, from the exits of the callee that are new to it."""
        source, state, *_ = graph.nodes[node]
        site, link = self.flow.sites[source], graph.links.get(node)
        if link is None:
            entry = self.domain.reduce(source, state, self.precision)
            if entry is None:
                return
            callee = self.lookup(site.block.name, entry).id
            link = graph.links[node] = Link(callee, len(self.precision[site.block.entry]))
            if self._subscribe(graph.id, node, callee):
                self.resume(callee)
        if news := self._news(link):
            graph.links[node] = Link(link.callee, link.precision, news[-1][0])
        for exit, location, result in news:
            if location in site.returns:
                landing = site.returns[location].landing
                steps = self.domain.expand(source, state, location, result, self.precision)
                for label, target, after in steps:
                    yield (link.callee, exit, landing, label), target, after

    def _news(self, link: Link) -> list[tuple[int, Location, Any]]:
        callee = self.graphs.get(link.callee)  # a worker lacks the callees from before its job
        exits = callee.exits if callee else []
        return exits[bisect_right(exits, link.applied, key=itemgetter(0)) :]

    def _subscribe(self, caller: GraphId, node: int, callee: GraphId) -> bool:
        """Whether the callee is new to this round."""
        callers = self.callers.get(callee)
        self.callers.setdefault(callee, []).append((caller, node))
        return callers is None

    def resume(self, start: GraphId) -> None:
        """Schedule what is left to do in a graph, and in the graphs that it depends on."""
        pending = [start]
        while pending:
            graph = self.graphs[pending.pop()]
            for node, link in graph.links.items():
                if link.callee in self.graphs and self._subscribe(graph.id, node, link.callee):
                    pending.append(link.callee)
                if self._news(link):
                    graph.waitlist.append(node)
            if graph.waitlist:
                self.ready[graph.id] = None

    def wake_callers(self, callee: GraphId) -> None:
        for caller, node in self.callers[callee]:
            self.graphs[caller].waitlist.append(node)
            self.ready[caller] = None

    def close(self) -> None:
        """Release what the analysis holds outside this process."""
