"""Edges are written one after another, from a cursor."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from matchembeds.verifier.cfa import ERROR, SKIP, Assign, Assume, Edge, Location, Operation
from matchembeds.verifier.expressions import Constant, Expression, IntType, Variable, negate


class Fragment[Value](NamedTuple):
    """Edges that are not yet attached, and the value that they compute."""

    start: Location
    end: Location
    value: Value

    @property
    def pure(self) -> bool:
        return self.start == self.end


class Builder:
    def __init__(self) -> None:
        self._locations = itertools.count(ERROR + 1)
        self._temporaries = itertools.count(1)
        self.within_statement: set[Location] = set()
        """Locations between the steps of one statement."""
        self._in_callees: set[Location] = set()
        self.open("", 0)

    def open(self, function: str, line: int) -> None:
        self.function, self.line = function, line
        self.edges: list[Edge] = []
        self.entry = self.cursor = self.fresh()

    def fresh(self) -> Location:
        return next(self._locations)

    def temporary(self, type: IntType) -> Variable:
        return Variable(f"{self.function}::${next(self._temporaries)}", type)

    def emit(self, operation: Operation) -> None:
        target = self.fresh()
        self.edges.append(Edge(self.cursor, operation, target, self.line))
        self.cursor = target

    def jump(self, target: Location, then: Location | None = None) -> None:
        """Go to `target`, and continue writing at `then`, or else in unreachable code."""
        self.edges.append(Edge(self.cursor, SKIP, target, self.line))
        self.cursor = self.fresh() if then is None else then

    def enter(self, location: Location) -> None:
        self.jump(location, then=location)

    def fork(self, condition: Expression, yes: Location, no: Location) -> None:
        """Branch, and continue writing at `yes`."""
        if isinstance(condition, Constant):
            self.jump(yes if condition.value else no)
        else:
            self.edges.append(Edge(self.cursor, Assume(condition), yes, self.line))
            self.edges.append(Edge(self.cursor, Assume(negate(condition)), no, self.line))
        self.cursor = yes

    def save(self, value: Expression) -> Expression:
        """The value as it is now, whatever is assigned later."""
        if isinstance(value, Constant):
            return value
        copy = self.temporary(value.type)
        self.emit(Assign(copy, value))
        return copy

    def aside[Value](self, lower: Callable[[], Value]) -> Fragment[Value]:
        """Lower an operand apart, to learn whether it has side effects before placing it."""
        resume = self.cursor
        start = self.cursor = self.fresh()
        value = lower()
        end, self.cursor = self.cursor, resume
        return Fragment(start, end, value)

    @contextmanager
    def statement(self) -> Iterator[None]:
        """Record the locations that lie inside what is written meanwhile."""
        first = self.fresh()
        yield
        self.within_statement.update(set(range(first, self.fresh())) - self._in_callees)
        self.enter(self.fresh())

    @contextmanager
    def callee(self) -> Iterator[None]:
        """What is written meanwhile is no part of the statement that calls it."""
        first = self.fresh()
        yield
        self._in_callees.update(range(first, self.fresh()))
