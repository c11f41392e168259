"""Cut a program into blocks, which the analysis explores and summarises one at a time."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from matchembeds.verifier.cfa import (
    ERROR,
    SKIP,
    Call,
    Edge,
    Function,
    Location,
    Program,
)
from matchembeds.verifier.cpa.plans import Plan
from matchembeds.verifier.expressions import Variable
from matchembeds.verifier.inlining import inline
from matchembeds.verifier.symbolic.blocks import depth_first


@dataclass(frozen=True, slots=True)
class Invoke(Call):
    """Run a block until it leaves by `exit`. A call site has one such edge for each exit."""

    exit: Location


@dataclass(frozen=True)
class Block:
    name: str
    entry: Location
    exits: frozenset[Location]
    """Failing is one more way to leave a block, and the only way to leave `main`."""
    edges: Sequence[Edge]
    function: Function | None = field(repr=False)
    """None for a loop."""

    @property
    def automaton(self) -> Function:
        """The edges in the form that the other engines' tools take."""
        return Function(self.name, (), None, self.entry, ERROR, tuple(self.edges))

    def shares(self, variable: Variable) -> bool:
        """Whether the block and its caller mean the same cell by this variable."""
        return variable.is_global or self.function is None


def partition(program: Program, plan: Plan) -> dict[str, Block]:
    """The blocks by name."""
    ends = [end for f in program.functions.values() for end in (f.entry, f.exit)]
    ends += [end for edge in program.edges for end in (edge.source, edge.target)]
    fresh = itertools.count(max(ends) + 1)
    functions = _inlined(program, plan.functions, fresh)
    failing = {name for name, f in functions.items() if any(e.target == ERROR for e in f.edges)}
    errors = {
        name: next(fresh)
        for name in functions
        if name in failing or program.callees[name] & failing
    }
    blocks = [_function_block(function, functions, errors) for function in functions.values()]
    if plan.loops:
        blocks = [*_split_loops(block, fresh) for block in blocks]
    return {block.name: _with_landings(block, fresh) for block in blocks}


def _inlined(program: Program, kept: Set[str], fresh: Iterator[Location]) -> dict[str, Function]:
    functions = {name: f for name, f in program.functions.items() if name in kept}
    others = {name: f for name, f in program.functions.items() if name not in kept}
    for name, function in functions.items():
        if not program.callees[name] <= kept:  # or else it keeps its locations
            # Under another name, a function's calls of itself are left alone.
            functions[name] = inline({**others, "": function}, "", fresh)[0]
    return functions


def _with_landings(block: Block, fresh: Iterator[Location]) -> Block:
    """Every return gets a location of its own, at which no state has to be stored."""
    edges = []
    for edge in block.edges:
        if isinstance(edge.operation, Invoke):
            edges.append(Edge(edge.source, edge.operation, landing := next(fresh), edge.line))
            edge = Edge(landing, SKIP, edge.target, edge.line)
        edges.append(edge)
    return replace(block, edges=edges)


def _function_block(
    function: Function, functions: Mapping[str, Function], errors: Mapping[str, Location]
) -> Block:
    error = errors.get(function.name, ERROR)
    edges = []
    for edge in function.edges:
        if edge.target == ERROR:
            edge = Edge(edge.source, edge.operation, error, edge.line)
        if not isinstance(call := edge.operation, Call):
            edges.append(edge)
            continue
        name = call.function
        returning = Invoke(name, call.arguments, call.target, functions[name].exit)
        edges.append(Edge(edge.source, returning, edge.target, edge.line))
        if name in errors:
            failing = Invoke(name, call.arguments, None, errors[name])
            edges.append(Edge(edge.source, failing, error, edge.line))
    exits = frozenset([error] if function.name == "main" else [error, function.exit]) - {ERROR}
    useful = reachable(exits, sources(edges).__getitem__)
    edges = [edge for edge in edges if edge.target in useful]
    return Block(function.name, function.entry, exits, edges, function)


def _split_loops(block: Block, fresh: Iterator[Location]) -> Iterator[Block]:
    """The block, with a call in place of each outermost loop, and the blocks of its loops."""
    if not (heads := loop_heads(block)):
        yield block
        return
    edges, before = block.edges, sources(block.edges)
    # A loop's block opens with a step to its head, and that loop is not to be split off again.
    taken = set() if block.function else {edges[0].target}
    for head, tails in heads.items():
        if head in taken:
            continue
        body = reachable(tails, before.__getitem__, barrier={head}) | {head}
        if block.entry not in body:  # or else a goto enters the loop, and it stays where it is
            taken |= body
            edges, loop = _outline(block.name, edges, head, body, fresh)
            yield from _split_loops(loop, fresh)
    yield replace(block, edges=edges)


def _outline(
    owner: str,
    edges: Sequence[Edge],
    head: Location,
    body: Set[Location],
    fresh: Iterator[Location],
) -> tuple[list[Edge], Block]:
    site, entry = next(fresh), next(fresh)
    name, line = f"{owner.partition(' ')[0]} loop {head}", _line(edges, head)
    exits = defaultdict[Location, Location](fresh.__next__)
    inside, outside = [Edge(entry, SKIP, head, line)], []
    for edge in edges:
        if edge.source not in body:
            outside.append(replace(edge, target=site) if edge.target == head else edge)
        else:
            inside.append(edge if edge.target in body else replace(edge, target=exits[edge.target]))
    outside += [Edge(site, Invoke(name, (), None, e), after, line) for after, e in exits.items()]
    return outside, Block(name, entry, frozenset(exits.values()), inside, None)


def _line(edges: Sequence[Edge], source: Location) -> int:
    return next(edge.line for edge in edges if edge.source == source)


def loop_heads(block: Block) -> dict[Location, list[Location]]:
    """The targets of the back edges, outer loops first, and the sources of those edges."""
    order, heads = depth_first(block.automaton)
    if not heads:
        return {}
    rank = {location: position for position, location in enumerate(order)}
    before = sources(block.edges)
    return {
        head: [source for source in before[head] if rank.get(source, -1) >= rank[head]]
        for head in order
        if head in heads
    }


def sources(edges: Iterable[Edge]) -> defaultdict[Location, list[Location]]:
    before = defaultdict(list)
    for edge in edges:
        before[edge.target].append(edge.source)
    return before


def reachable[T](
    starts: Iterable[T], neighbours: Callable[[T], Iterable[T]], barrier: Set[T] = frozenset()
) -> set[T]:
    """A search that enters the barrier and goes no further."""
    found = set(starts)
    pending = list(found - barrier)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new - barrier
    return found
