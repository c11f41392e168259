"""How control and data flow through the blocks: what both domains need to know of a program."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from matchembeds.verifier.cfa import Edge, Location, Program, leaving_edges, reads, written
from matchembeds.verifier.cpa.blocks import Block, Invoke, loop_heads, partition, reachable
from matchembeds.verifier.cpa.plans import Plan
from matchembeds.verifier.expressions import Expression, Variable
from matchembeds.verifier.liveness import Demand, across, liveness


class Return(NamedTuple):
    landing: Location
    """Not a cut: a return and the step after it are one, so the results need no abstraction."""
    results: dict[Variable, Variable]
    """The caller's variables that change, and the block's variable that each receives."""


class Site(NamedTuple):
    """A place where one block runs another."""

    block: Block
    arguments: dict[Variable, Expression]
    """All that the block can see of its caller. The reducers hide the rest."""
    returns: dict[Location, Return]
    """By the block's exit."""


class Flow:
    def __init__(self, program: Program, plan: Plan) -> None:
        self.program = program
        self.blocks = blocks = partition(program, plan)
        self.edges = [*block.edges for block in blocks.values()]
        self.leaving = leaving_edges(self.edges)
        self.owner = {
            location: block
            for block in blocks.values()
            for location in (block.entry, *block.exits, *(edge.target for edge in block.edges))
        }
        self.callers: dict[str, set[str]] = {name: set() for name in blocks}
        for block in blocks.values():
            for edge in block.edges:
                if isinstance(edge.operation, Invoke):
                    self.callers[edge.operation.function].add(block.name)
        self.writes = self._writes()
        """By block, with what its callees write to the variables that they share."""
        self.live = liveness(*self._demands(edge) for edge in self.edges)
        self.sites = self._sites()
        self.cuts = {*self.sites}
        """Where every domain must have abstract states. No cycle avoids these locations."""
        for block in blocks.values():
            self.cuts.update([block.entry], block.exits, loop_heads(block))

    @cached_property
    def entering(self) -> defaultdict[Location, list[Edge]]:
        entering = defaultdict(list)
        for edge in self.edges:
            entering[edge.target].append(edge)
        return entering

    @cached_property
    def failures(self) -> set[Location]:
        """The exits from which the callers go straight to the error."""
        exits = defaultdict(list)
        for site in self.sites.values():
            for exit, (landing, _) in site.returns.items():
                exits[self.leaving[landing][0].target].append(exit)
        return reachable(self.blocks["main"].exits, exits.__getitem__)

    @cached_property
    def repeating(self) -> set[str]:
        """The blocks that run a loop or a recursion, themselves or in a callee."""
        loops = [name for name, block in self.blocks.items() if loop_heads(block)]
        return reachable([*loops, *self.program.recursive], self.callers.__getitem__)

    def _writes(self) -> dict[str, set[Variable]]:
        writes = {
            name: {target for edge in block.edges if (target := written(edge.operation))}
            for name, block in self.blocks.items()
        }
        pending = set(self.blocks)
        while pending:
            block = self.blocks[pending.pop()]
            shared = set(filter(block.shares, writes[block.name]))
            for caller in self.callers[block.name]:
                if not shared <= writes[caller]:
                    writes[caller] |= shared
                    pending.add(caller)
        return writes

    def _results(self, call: Invoke) -> dict[Variable, Variable]:
        block = self.blocks[call.function]
        results = {v: v for v in self.writes[block.name] if block.shares(v)}
        if call.target and block.function and block.function.result:
            results[call.target] = block.function.result
        return results

    def _demands(self, edge: Edge) -> list[Demand]:
        """At an exit, only what the block writes is live: the caller keeps the rest."""
        if not isinstance(call := edge.operation, Invoke):
            return [across(edge)]
        block, results, read = self.blocks[call.function], self._results(call), reads(call)
        return [
            Demand(edge.target, edge.source, lambda live: live.difference(results) | read),
            Demand(block.entry, edge.source, lambda live: frozenset(filter(block.shares, live))),
            Demand(
                edge.target, call.exit, lambda live: frozenset(filter(None, map(results.get, live)))
            ),
        ]

    def _sites(self) -> dict[Location, Site]:
        sites: dict[Location, Site] = {}
        for edge in self.edges:
            if isinstance(call := edge.operation, Invoke):
                block = self.blocks[call.function]
                arguments: dict[Variable, Expression] = {v: v for v in self.inputs(block)}
                if block.function:
                    arguments.update(zip(block.function.parameters, call.arguments, strict=True))
                after = self.live[edge.target]
                results = {v: result for v, result in self._results(call).items() if v in after}
                site = sites.setdefault(edge.source, Site(block, arguments, {}))
                site.returns[call.exit] = Return(edge.target, results)
        return sites

    def inputs(self, block: Block) -> list[Variable]:
        return sorted(self.live[block.entry])
