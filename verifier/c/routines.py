"""The routines that threads run, each with its calls inlined and its argument built in."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from matchembeds.verifier.c.conversions import convert
from matchembeds.verifier.cfa import (
    Assign,
    Edge,
    Function,
    Location,
    Spawn,
)
from matchembeds.verifier.expressions import Constant, Expression, Variable, show
from matchembeds.verifier.inlining import CUTOFF, EDGE_LIMIT, inline
from matchembeds.verifier.liveness import Live, live_variables
from matchembeds.verifier.verdict import UnsupportedError

COPY_LIMIT = 256


class Routines:
    """A thread of the automaton has no parameters, so each argument gets a copy of the routine."""

    def __init__(self, functions: Mapping[str, Function], fresh: Iterator[Location]) -> None:
        self._functions, self._fresh = functions, fresh
        self.names = ["main"]
        """It grows as spawns are resolved."""
        self._origins: dict[str, tuple[str, Mapping[Variable, Expression]]] = {"main": ("main", {})}
        self._used: dict[str, Live] = {}
        self._copies = self._edges = 0

    def flatten(self, name: str) -> tuple[Function, dict[Location, Location]]:
        """As `inline`, with the arguments assigned at the start and without a result."""
        routine, arguments = self._origins[name]
        flat, origins = inline(self._functions, routine, self._fresh)
        entry, edges = flat.entry, []
        for edge in flat.edges:
            if edge.target == CUTOFF:
                raise UnsupportedError(f"line {edge.line}: recursion in a thread is not supported")
            if isinstance(spawn := edge.operation, Spawn) and not self._reads(spawn.function):
                edge = replace(edge, operation=replace(spawn, arguments=()))
            edges.append(edge)
        for parameter, value in arguments.items():
            edges.append(Edge(next(self._fresh), Assign(parameter, value), entry, edges[0].line))
            entry = edges[-1].source
        return Function(name, (), None, entry, flat.exit, tuple(edges)), origins

    def resolve_spawns(self, thread: Function) -> Function:
        if self._origins[thread.name][1]:
            self._copies, self._edges = self._copies + 1, self._edges + len(thread.edges)
        if self._copies > COPY_LIMIT or self._edges > EDGE_LIMIT:
            raise UnsupportedError(
                f"a copy of the thread for each argument takes more than {COPY_LIMIT} copies"
                f" or {EDGE_LIMIT:,} edges"
            )
        return replace(thread, edges=tuple(map(self._resolve, thread.edges)))

    def _resolve(self, edge: Edge) -> Edge:
        if not isinstance(spawn := edge.operation, Spawn):
            return edge
        given = zip(self._functions[spawn.function].parameters, spawn.arguments, strict=False)
        values = {parameter: convert(value, parameter.type) for parameter, value in given}
        if not all(isinstance(value, Constant) for value in values.values()):
            raise UnsupportedError(
                f"line {edge.line}: a thread's argument is supported only if it follows from"
                " constants and the local counters of short loops"
            )
        name = "::".join([*(f"({show(value)})" for value in values.values()), spawn.function])
        if name not in self._origins:
            self._origins[name] = spawn.function, values
            self.names.append(name)
        return replace(edge, operation=Spawn(name, spawn.target))

    def _reads(self, routine: str) -> Live:
        """The parameters that it uses."""
        if routine not in self._used:
            function = self._functions[routine]
            live = live_variables(function)[function.entry]
            self._used[routine] = live.intersection(function.parameters)
        return self._used[routine]
