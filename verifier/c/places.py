"""Variables and their parts, and the edges that read and write them.

Each scalar of an array or struct is a variable of its own, such as `a[2].x`. Which variable a
pointer leads into is known while lowering. Only the indices are left to the run, which branches on
them, so an access is still one step on one scalar.
"""

from collections.abc import Iterator, Sequence, Set
from functools import reduce
from itertools import product
from typing import NamedTuple

from matchembeds.verifier.c.builder import Builder
from matchembeds.verifier.c.conversions import convert, promote
from matchembeds.verifier.c.types import Array, Path, Struct, Type, scalars
from matchembeds.verifier.cfa import NO_LINE, Assign, Assume, Havoc
from matchembeds.verifier.expressions import (
    INT,
    Constant,
    Expression,
    IntType,
    Variable,
    binary,
    cast,
    show,
    variables,
)
from matchembeds.verifier.inlining import EDGE_LIMIT
from matchembeds.verifier.verdict import UnsupportedError

ZERO, ONE = Constant(0, INT), Constant(1, INT)
OFFSET = IntType(64, True)


class Index(NamedTuple):
    value: Expression
    """It reads no global, so evaluating it again is no step."""
    length: int
    spills: bool = False
    """It comes from a pointer, which may walk on into the other rows of a matrix."""


class Place(NamedTuple):
    """An lvalue: the part of the variable `name` that the steps lead to."""

    name: str
    type: Type
    is_global: bool = False
    steps: tuple[Index | str, ...] = ()

    def at(self, *path: int | str | Expression) -> Place:
        type, steps = self.type, list(self.steps)
        for step in path:
            if isinstance(step, str):
                assert isinstance(type, Struct) and type.members
                steps.append(step)
                type = type.members[step]
            else:
                assert isinstance(type, Array) and type.length
                index = Constant(step, INT) if isinstance(step, int) else step
                steps.append(Index(index, type.length))
                type = type.element
        return self._replace(type=type, steps=tuple(steps))

    @property
    def indices(self) -> list[Expression]:
        return [step.value for step in self.steps if isinstance(step, Index)]

    def with_indices(self, *values: Expression) -> Place:
        new = iter(values)
        steps = (s._replace(value=next(new)) if isinstance(s, Index) else s for s in self.steps)
        return self._replace(steps=tuple(steps))

    @property
    def text(self) -> str:
        steps = (f"[{show(s.value)}]" if isinstance(s, Index) else f".{s}" for s in self.steps)
        return self.name + "".join(steps)


class Pointer(NamedTuple):
    place: Place
    is_void: bool = False


Operand = Expression | Pointer | Place
"""The value of an expression. A `Place` stands for the contents of a struct."""


class Memory:
    def __init__(self, builder: Builder, shared: Set[str]) -> None:
        self._builder, self._shared = builder, shared
        self.constants: dict[Variable, Expression] = {}
        """The `const` variables whose value is known."""
        self.indexing: set[Variable] = set()
        """The variables that indices depend on."""

    def variable(self, place: Place) -> Variable:
        """Of a scalar place whose indices are constants."""
        assert isinstance(place.type, IntType)
        return Variable(place.text, place.type, place.is_global or place.text in self._shared)

    def variables(self, place: Place) -> dict[Path, Variable]:
        return {path: self.variable(place.at(*path)) for path in scalars(place.type)}

    def known(self, place: Place) -> Variable | None:
        """The variable that a scalar place is in every run."""
        return None if _unsettled(place.steps) else self.variable(place)

    def cases(self, place: Place) -> Iterator[Variable]:
        """Each variable that a scalar place may be, with the cursor in the branch where it is.

        No branch goes on with an index out of bounds, which is undefined.
        """
        builder, steps = self._builder, place.steps
        if span := _unsettled(steps):
            indices = [step for step in steps[span] if isinstance(step, Index)]
            flat, end = reduce(_row_major, indices), builder.fresh()
            self.indexing |= variables(flat.value)
            searched = self._search(flat.value, 0, flat.length)
            for _, chosen in zip(searched, product(*map(_choices, indices)), strict=True):
                settled = *steps[: span.start], *chosen, *steps[span.stop :]
                yield from self.cases(place._replace(steps=settled))
                builder.jump(end)
            builder.cursor = end
            return
        if place.steps and len(builder.edges) > EDGE_LIMIT:
            raise UnsupportedError(f"line {builder.line}: arrays take over {EDGE_LIMIT:,} edges")
        yield self.variable(place)

    def _search(self, index: Expression, low: int, high: int) -> Iterator[None]:
        """Stop in the branch of each value in turn."""
        builder, middle = self._builder, Constant((low + high) // 2, index.type)
        if high - low == 1:
            builder.emit(Assume(binary("==", index, middle)))
            yield
            return
        line, builder.line = builder.line, NO_LINE
        builder.fork(binary("<", index, middle), builder.fresh(), above := builder.fresh())
        builder.line = line
        yield from self._search(index, low, middle.value)
        builder.cursor = above
        yield from self._search(index, middle.value, high)

    def read(self, place: Place) -> Expression:
        if variable := self.known(place):
            return self.constants.get(variable, variable) if variable.is_global else variable
        assert isinstance(place.type, IntType)
        shown = place.name if " " in place.text else place.text  # predicates need plain symbols
        name = f"{self._builder.temporary(place.type).name}::${shown.rpartition('::')[2]}"
        result = Variable(name, place.type)
        for variable in self.cases(place):
            self._builder.emit(Assign(result, variable))
        return result

    def write(self, place: Place, value: Expression) -> None:
        for variable in self.cases(place):
            self._builder.emit(Assign(variable, convert(value, variable.type)))

    def forget(self, place: Place) -> None:
        for variable in self.variables(place).values():
            self._builder.emit(Havoc(variable))

    def copy(self, target: Place, source: Place) -> None:
        target, source = self.pin(target), self.pin(source)
        for path in scalars(target.type):
            self.write(target.at(*path), self.read(source.at(*path)))

    def offset(self, place: Place, distance: Expression, spills: bool) -> Place:
        """The element that far from this one."""
        *outer, last = place.steps
        assert isinstance(last, Index)
        distance = promote(distance)
        if any(variable.is_global for variable in variables(distance)):
            distance = self._builder.save(distance)
        if last.value != ZERO:
            distance = binary("+", cast(last.value, OFFSET), cast(distance, OFFSET))
        return place._replace(steps=(*outer, Index(distance, last.length, spills)))

    def pin(self, place: Place) -> Place:
        """The same place, whatever is assigned later."""
        return place.with_indices(*map(self._builder.save, place.indices))

    def save(self, operand: Operand) -> Operand:
        """The same value, whatever is assigned later."""
        if isinstance(operand, Pointer):
            return operand._replace(place=self.pin(operand.place))
        if isinstance(operand, Place):
            self.copy(copy := Place(self._builder.temporary(INT).name, operand.type), operand)
            return copy
        return self._builder.save(operand)


def _unsettled(steps: Sequence[Index | str]) -> slice | None:
    """The last index that is no constant within bounds and, if it spills, those of its rows."""
    for last, step in reversed([*enumerate(steps)]):
        if isinstance(step, Index) and not _is_settled(step):
            first = last
            while step.spills and first and isinstance(steps[first - 1], Index):
                first -= 1
            return slice(first, last + 1)
    return None


def _is_settled(index: Index) -> bool:
    return isinstance(index.value, Constant) and 0 <= index.value.value < index.length


def _choices(index: Index) -> list[Index]:
    return [Index(Constant(value, INT), index.length) for value in range(index.length)]


def _row_major(row: Index, column: Index) -> Index:
    start = binary("*", cast(row.value, OFFSET), Constant(column.length, OFFSET))
    return Index(binary("+", start, cast(column.value, OFFSET)), row.length * column.length)
