"""Lowering expressions: side effects become edges, left to right, and a pure value remains."""

from abc import abstractmethod
from functools import partial
from itertools import islice

from pycparser import c_ast

from matchembeds.verifier.c.builder import Fragment
from matchembeds.verifier.c.conversions import balance, convert, literal, operate, promote, truth
from matchembeds.verifier.c.operands import Operands
from matchembeds.verifier.c.parse import Node, unsupported
from matchembeds.verifier.c.places import OFFSET, ONE, ZERO, Operand, Place, Pointer
from matchembeds.verifier.c.types import VOID, Array, Opaque, Type
from matchembeds.verifier.cfa import Assign, Location
from matchembeds.verifier.expressions import (
    FALSE,
    INT,
    TRUE,
    Constant,
    Expression,
    IntType,
    Variable,
    binary,
    cast,
    conditional,
    negate,
    subexpressions,
)

LARGEST = 120
"""A larger expression is cut into assignments, so that engines may recurse on expressions."""

_CONSTRUCTS = {"InitList": "an initialiser list", "CompoundLiteral": "a compound literal"}


class Expressions(Operands):
    @abstractmethod
    def call(self, node: Node, into: Variable | None = None) -> Expression:
        """The result, which may have been written straight to `into`."""

    @abstractmethod
    def statement_expression(self, node: Node) -> Expression: ...

    def operand(self, node: Node) -> Operand:
        value = self.load(self.place(node)) if self.is_lvalue(node) else self._rvalue(node)
        if isinstance(value, Pointer | Place):
            return value
        large = next(islice(subexpressions(value), LARGEST, None), None)
        return self.builder.save(value) if large else value

    def _rvalue(self, node: Node) -> Operand:
        match node:
            case c_ast.Constant():
                return literal(node, self.scope.long_bits)
            case c_ast.ID():
                return self.scope.lookup(node)
            case c_ast.BinaryOp(op="&&" | "||"):
                return cast(self._logical(node), INT)
            case c_ast.BinaryOp():
                return self._binary(node)
            case c_ast.UnaryOp(op="++" | "--" | "p++" | "p--") | c_ast.Assignment():
                return self._update(node, wanted=True)
            case c_ast.UnaryOp(op="&"):
                return Pointer(self.place(node.expr))
            case c_ast.UnaryOp(op="sizeof"):
                return Constant(self._size(node.expr), IntType(self.scope.long_bits, False))
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.TernaryOp():
                test = self.condition(node.cond)
                return self._choose(test, self.aside(node.iftrue), self.aside(node.iffalse))
            case c_ast.Cast():
                return self._cast(node)
            case c_ast.FuncCall():
                return self.call(node)
            case c_ast.ExprList():
                for part in node.exprs[:-1]:
                    self.discard(part)
                return self.value(node.exprs[-1])
            case c_ast.Compound():
                return self.statement_expression(node)
        kind = type(node).__name__
        raise unsupported(_CONSTRUCTS.get(kind, kind), node)

    def condition(self, node: Node) -> Expression:
        """A string is true, as in `assert(n > 0 && "not empty")`."""
        return TRUE if is_string(node) else truth(self.value(node))

    def discard(self, node: Node) -> None:
        match node:
            case c_ast.UnaryOp(op="++" | "--" | "p++" | "p--") | c_ast.Assignment():
                self._update(node, wanted=False)
            case c_ast.ExprList():
                for part in node.exprs:
                    self.discard(part)
            case c_ast.Cast():
                self.scope.type_of(node.to_type)
                self.discard(node.expr)
            case c_ast.ID() if node.name in self.scope.names:
                pass
            case _:
                self.evaluate(node)

    def evaluate(self, node: Node) -> None:
        """An integer that nothing uses, but that may still be undefined."""
        value = self.value(node)
        if not isinstance(value, Variable):
            self.builder.save(value)

    def branch(self, node: Node, yes: Location, no: Location) -> None:
        """A condition as control flow, which keeps the engines' predicates atomic."""
        match node:
            case c_ast.BinaryOp(op="&&" | "||"):
                middle = self.builder.fresh()
                self.branch(node.left, *((middle, no) if node.op == "&&" else (yes, middle)))
                self.builder.cursor = middle
                self.branch(node.right, yes, no)
            case c_ast.UnaryOp(op="!"):
                self.branch(node.expr, no, yes)
            case _:
                self.builder.fork(self.condition(node), yes, no)
        self.builder.cursor = yes

    def assign(self, place: Place, node: Node) -> None:
        target = self.memory.known(place) if isinstance(place.type, IntType) else None
        if target and isinstance(node, c_ast.FuncCall):
            if (result := self.call(node, target)) is not target:
                self.memory.write(place, result)
        else:
            self.store(*self._then(place, node), node)

    def store(self, place: Place, value: Operand, node: Node) -> None:
        if isinstance(place.type, IntType):
            self.memory.write(place, self.integer(value, node))
        elif isinstance(value, Place) and value.type == place.type:
            self.memory.copy(place, value)
        else:
            raise unsupported("this value for an array or struct", node)

    def aside(self, node: Node) -> Fragment[Expression]:
        return self.builder.aside(partial(self.value, node))

    def _then(self, place: Place, node: Node) -> tuple[Place, Operand]:
        """A place, and an operand whose side effects cannot move it."""
        fragment = self.builder.aside(partial(self.operand, node))
        if not fragment.pure:
            place = self.memory.pin(place)
            self.builder.jump(fragment.start, then=fragment.end)
        return place, fragment.value

    def _update(self, node: Node, wanted: bool) -> Expression:
        """An assignment, increment or decrement."""
        is_assignment = isinstance(node, c_ast.Assignment)
        place = self.place(node.lvalue if is_assignment else node.expr)
        if node.op == "=" and not wanted:
            self.assign(place, node.rvalue)
            return ZERO
        if not isinstance(type := place.type, IntType):
            raise unsupported("this use of an array or struct", node)
        result: Expression | None = None
        if node.op == "=":
            place, operand = self._then(place, node.rvalue)
            new = self.integer(operand, node.rvalue)
        elif is_assignment:
            old, right = self.memory.read(place), self.aside(node.rvalue)
            if not right.pure:
                place, old = self.memory.pin(place), self.builder.save(old)
                self.builder.jump(right.start, then=right.end)
            new = operate(node.op[:-1], old, right.value)
        else:
            old = self.memory.read(place)
            if wanted and node.op[0] == "p":
                result = old = self.builder.save(old)
            new = operate(node.op[-1], old, ONE)
        new, target = convert(new, type), self.memory.known(place)
        if wanted and result is None:  # reading a global back could race
            result = target if target and not target.is_global else (new := self.builder.save(new))
        self.memory.write(place, new)
        return result or ZERO

    def _binary(self, node: Node) -> Operand:
        left, right = self.operands([node.left, node.right])
        right = self.integer(right, node.right)
        if isinstance(left, Pointer) and node.op in ("+", "-"):
            distance = right if node.op == "+" else operate("-", ZERO, cast(right, OFFSET))
            return Pointer(self.offset(left, distance, node, spills=True))
        return promote(operate(node.op, self.integer(left, node.left), right))

    def _size(self, node: Node) -> int:
        type: Type
        if isinstance(node, c_ast.Typename):
            type = self.scope.type_of(node)
        elif self.is_lvalue(node):
            type = self.builder.aside(partial(self.place, node)).value.type
        else:
            type = self.aside(node).value.type
        count = 1
        while isinstance(type, Array) and type.length:
            count, type = count * type.length, type.element
        if not isinstance(type, IntType):
            raise unsupported("the size of anything but integers and their arrays", node)
        return count * ((type.bits + 7) // 8)

    def _unary(self, node: Node) -> Expression:
        if node.op == "!":
            return cast(negate(self.condition(node.expr)), INT)
        if node.op not in ("+", "-", "~"):
            raise unsupported(node.op, node)
        operand = promote(self.value(node.expr))
        minuend = Constant(-1 if node.op == "~" else 0, INT)
        return operand if node.op == "+" else operate("-", minuend, operand)

    def _cast(self, node: Node) -> Operand:
        type = self.scope.type_of(node.to_type)
        if type == VOID:
            self.discard(node.expr)
            return ZERO
        operand = self.operand(node.expr)
        if isinstance(operand, Pointer):
            if isinstance(pointer := self.converted(operand, type), Pointer):
                return pointer
            type = pointer
        if not isinstance(type, IntType):
            raise unsupported(type.description if isinstance(type, Opaque) else "this cast", node)
        return convert(self.integer(operand, node.expr), type)

    def _logical(self, node: Node) -> Expression:
        left = self.condition(node.left)
        right = self.builder.aside(partial(self.condition, node.right))
        if right.pure:
            return binary(node.op, left, right.value)
        if node.op == "&&":
            return truth(self._choose(left, right, self.builder.aside(lambda: FALSE)))
        return truth(self._choose(left, self.builder.aside(lambda: TRUE), right))

    def _choose(
        self, test: Expression, then: Fragment[Expression], otherwise: Fragment[Expression]
    ) -> Expression:
        values = balance(then.value, otherwise.value)
        if then.pure and otherwise.pure:
            return conditional(test, *values)
        builder = self.builder
        result, join = builder.temporary(values[0].type), builder.fresh()
        builder.fork(test, then.start, otherwise.start)
        for fragment, value in zip((then, otherwise), values, strict=True):
            builder.cursor = fragment.end
            builder.emit(Assign(result, value))
            builder.enter(join)
        return result


def is_string(node: Node) -> bool:
    return isinstance(node, c_ast.Constant) and node.type == "string"
