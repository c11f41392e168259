"""The control-flow automaton that every engine reads.

Locations are integers, unique across functions. A run starts at `program.main.entry`, and the
program is unsafe if some run reaches `ERROR`. The front end guarantees the following.

- Every variable is written before it is read. `main` opens by initialising the globals and is
  never called, and a local that may be read uninitialised gets a `Havoc`.
- A location has one leaving edge, or two `Assume` edges with opposite conditions, or none. So the
  values of the `Havoc` edges and the order of the threads determine a run.
- A run ends quietly where it cannot go on: a false `Assume`, a location without edges (`abort`),
  or an edge whose expression is undefined.
- There is no edge for returning. At a function's `exit` its frame is popped, and the caller moves
  along its `Call` edge. Each frame, and so each thread, has its own locals.

A program with a `Spawn` edge is *threaded*, and for it there is more:

- It has no `Call` edges. Calls are inlined, so `functions` holds `main` and the thread routines.
- One edge is one step of one thread. While a thread stands at a location in `atomic`, no other
  thread moves. Atomic sections, mutexes and `--atomic-statements` all come down to that: locking
  is `Assume(m == 0)`, an atomic location, `Assign(m, 1)`. An atomic section may branch and loop.
- Outside atomic sections, an edge makes at most one access to a global, unless statements are
  atomic. A thread has ended when it stands at its function's `exit`. The end of `main` ends no
  other thread.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from matchembeds.verifier.expressions import (
    TRUE,
    Constant,
    Expression,
    Variable,
    show,
    subexpressions,
    substitute,
    variables,
)

Location = int
ERROR: Location = 0
"""Shared by all functions. It has no leaving edges."""
NO_LINE = 0
"""The line of an edge that a trace leaves out, since it would only be noise."""


@dataclass(frozen=True, slots=True)
class Assign:
    target: Variable
    value: Expression
    """Of the target's type."""


@dataclass(frozen=True, slots=True)
class Havoc:
    """The target takes any value of its type: an input of the program."""

    target: Variable


@dataclass(frozen=True, slots=True)
class Assume:
    condition: Expression


@dataclass(frozen=True, slots=True)
class Call:
    function: str
    arguments: tuple[Expression, ...]
    """One for each parameter, of its type."""
    target: Variable | None
    """A local of the caller that receives the callee's `result`, and has the same type."""


@dataclass(frozen=True, slots=True)
class Spawn:
    """Start a thread in a function without parameters.

    Threads are numbered in the order they start, `main` being 0. `target` receives the number; it
    is None when the program never reads it.
    """

    function: str
    target: Variable | None
    arguments: tuple[Expression, ...] = ()
    """Only inside the front end, which ends up with a copy of the routine for each value."""


@dataclass(frozen=True, slots=True)
class Join:
    """Wait until the thread of that number has ended."""

    thread: Expression


Operation = Assign | Havoc | Assume | Call | Spawn | Join
SKIP = Assume(TRUE)


@dataclass(frozen=True, slots=True)
class Edge:
    source: Location
    operation: Operation
    target: Location
    line: int


@dataclass(frozen=True)
class Function:
    name: str
    parameters: tuple[Variable, ...]
    result: Variable | None
    """The local that holds the returned value at `exit`."""
    entry: Location
    """No edge enters it."""
    exit: Location
    """No edge leaves it."""
    edges: tuple[Edge, ...]

    @cached_property
    def locals(self) -> tuple[Variable, ...]:
        """Parameters, result and temporaries included, by name."""
        used = {*self.parameters, *filter(None, [self.result]), *_mentioned(self.edges)}
        return tuple(sorted(variable for variable in used if not variable.is_global))


@dataclass(frozen=True)
class Program:
    functions: Mapping[str, Function]
    """Only those that `main` can reach."""
    atomic: frozenset[Location] = frozenset()

    @property
    def main(self) -> Function:
        return self.functions["main"]

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(*function.edges for function in self.functions.values())

    @cached_property
    def leaving(self) -> Mapping[Location, Sequence[Edge]]:
        """Empty for a location without edges."""
        return leaving_edges(self.edges)

    @cached_property
    def globals(self) -> tuple[Variable, ...]:
        return tuple(sorted(variable for variable in _mentioned(self.edges) if variable.is_global))

    @cached_property
    def constants(self) -> tuple[int, ...]:
        """The numbers that the program mentions, and 0, in order."""
        expressions = (*evaluated(edge.operation) for edge in self.edges)
        parts = (*subexpressions(expression) for expression in expressions)
        return tuple(sorted({0, *(part.value for part in parts if isinstance(part, Constant))}))

    @cached_property
    def thresholds(self) -> tuple[int, ...]:
        """Likely bounds: the constants, their negatives, and the neighbours of both, in order."""
        signed = (sign * constant for constant in self.constants for sign in (1, -1))
        return tuple(sorted({number + shift for number in signed for shift in (-1, 0, 1)}))

    @cached_property
    def threaded(self) -> bool:
        return any(isinstance(edge.operation, Spawn) for edge in self.edges)

    @cached_property
    def callees(self) -> Mapping[str, frozenset[str]]:
        """What each function calls, directly or not."""
        direct = {
            name: {e.operation.function for e in function.edges if isinstance(e.operation, Call)}
            for name, function in self.functions.items()
        }
        closure = {}
        for name in direct:
            found, pending = set(direct[name]), list(direct[name])
            while pending:
                new = direct[pending.pop()] - found
                found |= new
                pending += new
            closure[name] = frozenset(found)
        return closure

    @cached_property
    def recursive(self) -> frozenset[str]:
        """The functions that can call themselves."""
        return frozenset(name for name, callees in self.callees.items() if name in callees)


def leaving_edges(edges: Sequence[Edge]) -> defaultdict[Location, list[Edge]]:
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge)
    return leaving


def evaluated(operation: Operation) -> tuple[Expression, ...]:
    match operation:
        case Assign(_, expression) | Assume(expression) | Join(expression):
            return (expression,)
        case Call(_, arguments) | Spawn(_, _, arguments):
            return arguments
    return ()


def reads(operation: Operation) -> frozenset[Variable]:
    """What the edge itself reads, which leaves out the body of a callee."""
    return frozenset().union(*map(variables, evaluated(operation)))


def written(operation: Operation) -> Variable | None:
    return None if isinstance(operation, Assume | Join) else operation.target


def _mentioned(edges: Sequence[Edge]) -> set[Variable]:
    targets = {target for edge in edges if (target := written(edge.operation))}
    return targets.union(*(reads(edge.operation) for edge in edges))


def with_operands(operation: Operation, new: Callable[[Expression], Expression]) -> Operation:
    match operation:
        case Assign(target, value):
            return Assign(target, new(value))
        case Assume(condition):
            return Assume(new(condition))
        case Call() | Spawn():
            return replace(operation, arguments=tuple(map(new, operation.arguments)))
        case Join(thread):
            return Join(new(thread))
    return operation


def rename(operation: Operation, new: Callable[[Variable], Variable]) -> Operation:
    operation = with_operands(operation, lambda expression: substitute(expression, new))
    if isinstance(operation, Assume | Join) or operation.target is None:
        return operation
    return replace(operation, target=new(operation.target))


def describe(operation: Operation) -> str:
    match operation:
        case Assign(target, value):
            return f"{show(target)} = {show(value)}"
        case Havoc(target):
            return f"{show(target)} = nondet()"
        case Assume(condition):
            return f"[{show(condition)}]"
        case Call(function, arguments):
            return f"{function}({', '.join(map(show, arguments))})"
        case Spawn(function):
            return f"pthread_create({function.rpartition('::')[2]})"
        case Join(thread):
            return f"pthread_join({show(thread)})"
