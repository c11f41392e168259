"""Lowering what is no plain integer: lvalues, pointers and whole structs."""

from abc import ABC, abstractmethod
from collections.abc import Sequence, Set
from functools import partial

from pycparser import c_ast

from matchembeds.verifier.c.builder import Builder
from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.c.places import ZERO, Index, Memory, Operand, Place, Pointer
from matchembeds.verifier.c.scope import Scope
from matchembeds.verifier.c.types import Array, Opaque, Struct, Type
from matchembeds.verifier.expressions import Constant, Expression, IntType, substitute


class Operands(ABC):
    def __init__(self, long_bits: int, shared: Set[str]) -> None:
        """`shared` names the locals of `main` that other threads use, which become globals."""
        self.builder = Builder()
        self.memory = Memory(self.builder, shared)
        self.scope = Scope(long_bits, self.constant, self._length)

    @abstractmethod
    def operand(self, node: Node) -> Operand: ...

    def value(self, node: Node) -> Expression:
        return self.integer(self.operand(node), node)

    def integer(self, operand: Operand, node: Node) -> Expression:
        if isinstance(operand, Pointer | Place):
            kind = "a pointer" if isinstance(operand, Pointer) else "a struct"
            name = f" ({node.name})" if isinstance(node, c_ast.ID) else ""
            raise unsupported(f"this use of {kind}{name}", node)
        return operand

    def operands(self, nodes: Sequence[Node]) -> list[Operand]:
        """From left to right: each is saved if a later one has side effects."""
        operands: list[Operand] = []
        for node in nodes:
            fragment = self.builder.aside(partial(self.operand, node))
            if not fragment.pure:
                operands = [self.memory.save(operand) for operand in operands]
                self.builder.jump(fragment.start, then=fragment.end)
            operands.append(fragment.value)
        return operands

    def values(self, nodes: Sequence[Node]) -> list[Expression]:
        return list(map(self.integer, self.operands(nodes), nodes, strict=True))

    def constant(self, node: Node) -> int:
        fragment = self.builder.aside(partial(self.value, node))
        if not (fragment.pure and isinstance(fragment.value, Constant)):
            raise SourceError("a constant is needed here", node)
        return fragment.value.value

    def _length(self, node: Node) -> Expression | None:
        """Of an array, with the values of `const` variables put in. None if it has side effects."""
        fragment = self.builder.aside(partial(self.value, node))
        constants = self.memory.constants
        return substitute(fragment.value, lambda v: constants.get(v, v)) if fragment.pure else None

    def is_lvalue(self, node: Node) -> bool:
        if isinstance(node, c_ast.ID):
            return isinstance(self.scope.lookup(node), Place)
        is_pointee = isinstance(node, c_ast.UnaryOp) and node.op == "*"
        return is_pointee or isinstance(node, c_ast.ArrayRef | c_ast.StructRef)

    def place(self, node: Node) -> Place:
        match node:
            case c_ast.ID() if isinstance(meaning := self.scope.lookup(node), Place):
                place = meaning
            case c_ast.ID() if isinstance(self.scope.lookup(node), Pointer):
                raise unsupported(f"changing a pointer or taking its address ({node.name})", node)
            case c_ast.UnaryOp(op="*"):
                place = self.pointee(node.expr)
            case c_ast.ArrayRef():
                base, index = self.operands([node.name, node.subscript])
                distance = self.integer(index, node.subscript)
                place = self.offset(base, distance, node, spills=not self.is_lvalue(node.name))
            case c_ast.StructRef():
                whole = self.pointee(node.name) if node.type == "->" else self.operand(node.name)
                struct = whole.type if isinstance(whole, Place) else None
                if not (isinstance(struct, Struct) and node.field.name in (struct.members or ())):
                    raise unsupported(f"the member {node.field.name} of this type", node)
                assert isinstance(whole, Place)
                place = whole.at(node.field.name)
            case _:
                self.operand(node)  # which may know better what is wrong
                raise SourceError("this cannot be assigned to", node)
        if isinstance(place.type, Opaque):
            raise unsupported(f"{place.type.description} inside an array or struct", node)
        return place

    def load(self, place: Place) -> Operand:
        if isinstance(place.type, IntType):
            return self.memory.read(place)
        return Pointer(place.at(0)) if isinstance(place.type, Array) else place

    def pointee(self, node: Node) -> Place:
        return self.target(self.operand(node), node)

    def target(self, pointer: Operand, node: Node) -> Place:
        if not isinstance(pointer, Pointer) or pointer.is_void:
            raise unsupported("a pointer to no known variable or type", node)
        return pointer.place

    def offset(self, pointer: Operand, distance: Expression, node: Node, spills: bool) -> Place:
        place = self.target(pointer, node)
        if place.steps and isinstance(place.steps[-1], Index):
            return self.memory.offset(place, distance, spills)
        if distance != ZERO:
            raise unsupported("arithmetic on a pointer that is not into an array", node)
        return place

    def converted(self, pointer: Pointer, type: Type) -> Pointer | Opaque:
        """As a value of that type. `void *` and `unsigned long` are one type here."""
        is_void = type == IntType(self.scope.long_bits, False)
        if is_void or (isinstance(type, Opaque) and type.pointee == pointer.place.type):
            return Pointer(pointer.place, is_void)
        return Opaque("a pointer of another type")
