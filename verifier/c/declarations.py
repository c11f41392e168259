"""Lowering declarations: of types, functions, and variables of every storage class."""

import re
from collections import Counter
from collections.abc import Set

from pycparser import c_ast

from matchembeds.verifier.c.calls import Calls
from matchembeds.verifier.c.conversions import convert
from matchembeds.verifier.c.initialisers import Initialiser
from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.c.places import ZERO, Operand, Place, Pointer
from matchembeds.verifier.c.types import VOID, Array, Opaque, Type, pointer_to, storable
from matchembeds.verifier.cfa import NO_LINE
from matchembeds.verifier.expressions import INT, Constant, Expression, IntType, Variable
from matchembeds.verifier.verdict import UnsupportedError

_ODD_INITIALISER = Opaque("a variable with such an initialiser")


class Declarations(Calls):
    def __init__(self, long_bits: int, shared: Set[str]) -> None:
        super().__init__(long_bits, shared)
        self.initial: dict[Variable, tuple[Expression | None, int]] = {}
        """Each global's first value (None if it is only `extern`), and its line."""
        self._refused: dict[str, Opaque] = {}
        """The globals whose initialiser is not understood, however often they are declared."""
        self._uses: Counter[str] = Counter()
        self._statics: dict[Node, str] = {}
        """By declaration, since a body may be lowered more than once."""

    def declare(self, node: Node) -> None:
        """A declaration at file scope or in a block."""
        if isinstance(node, c_ast.FuncDef):
            self.declare(node.decl)
            self.definitions[node.decl.name] = node
            self.signatures[node.decl.name] = self._parameters(node)
        elif isinstance(node, c_ast.Typedef):
            self.scope.names[node.name] = self._defined_type(node)
        elif isinstance(node, c_ast.Decl):
            type = self.scope.type_of(node)
            if isinstance(node.type, c_ast.FuncDecl):
                self.results[node.name] = self.scope.type_of(node.type.type)
                if "_Noreturn" in node.funcspec:
                    self.final.add(node.name)
            if node.name and self.scope.in_block and not {"static", "extern"} & {*node.storage}:
                with self.builder.statement():
                    self._declare_local(node, type)
            elif node.name:
                self._declare_global(node, type)

    def local(self, name: str, type: Type) -> Place:
        function = self.builder.function
        earlier = self._uses[f"{function}::{name}"]
        self._uses[f"{function}::{name}"] += 1
        scope = f"{function}::{earlier}" if earlier else function
        place = self.scope.names[name] = Place(f"{scope}::{name}", type)
        return place

    def bind(self, name: str, type: Type, operand: Operand, node: Node) -> None:
        """Declare a local with its first value. A pointer keeps that value, or is refused."""
        if isinstance(operand, Pointer):
            pinned = operand._replace(place=self.memory.pin(operand.place))
            self.scope.names[name] = self.converted(pinned, type)
        elif isinstance(type := storable(type), Opaque):
            self.scope.names[name] = type
        else:
            self.store(self.local(name, type), operand, node)

    def first_assignment(self, node: Node) -> bool:
        """Take `p = &x;` in the block of `int *p;` for its initialiser."""
        match node:
            case c_ast.Assignment(op="=", lvalue=c_ast.ID(name=name)):
                type = self.scope.names.maps[0].get(name)
                if isinstance(type, Opaque) and type.pointee:
                    self.builder.line = node.coord.line
                    with self.builder.statement():
                        self.bind(name, type, self.operand(node.rvalue), node)
                    return True
        return False

    def _defined_type(self, node: Node) -> Type:
        type = self.scope.type_of(node)
        sized = re.fullmatch(r"_*u?_?int(\d+)_t", node.name)
        if sized and isinstance(type, IntType) and type.bits < int(sized[1]):
            return Opaque(f"{node.name} from the headers of another data model")
        return type

    def _declare_local(self, node: Node, type: Type) -> None:
        is_list = isinstance(node.init, c_ast.InitList)
        initialiser = Initialiser(node, type, self.constant) if is_list else None
        type = storable(initialiser.type if initialiser else type)
        if isinstance(type, Opaque):
            self.scope.names[node.name] = type
            if node.init and (is_list or not type.pointee):
                raise unsupported(f"{type.description} ({node.name})", node)
            if node.init:
                self.bind(node.name, type, self.operand(node.init), node)
            return
        self.memory.forget(place := self.local(node.name, type))
        if initialiser:
            for path, value in initialiser.values.items():
                self.assign(place.at(*path), value)
            for path in self.memory.variables(place):
                if path not in initialiser.values:
                    self.memory.write(place.at(*path), ZERO)
        elif isinstance(node.init, c_ast.FuncCall):
            self.assign(place, node.init)
        elif node.init and isinstance(operand := self.operand(node.init), Pointer):
            self.bind(node.name, type, operand, node)
        elif node.init:
            self.store(place, operand, node.init)
            if _is_const(node) and isinstance(operand, Constant):
                variable = self.memory.variable(place)
                self.memory.constants[variable] = convert(operand, variable.type)

    def _declare_global(self, node: Node, type: Type) -> None:
        if self.scope.in_block and "static" in node.storage and node not in self._statics:
            self._statics[node] = self.local(node.name, type).name
        name, numbers = self._statics.get(node, node.name), {}
        earlier = self.scope.names.maps[-1].get(name)
        if isinstance(type, Array) and not type.length and isinstance(earlier, Place):
            type = earlier.type
        try:
            if node.init:
                initialiser = Initialiser(node, type, self.constant)
                type = initialiser.type
                numbers = {path: self.constant(v) for path, v in initialiser.values.items()}
        except UnsupportedError, SourceError:
            if isinstance(type, IntType):
                raise
            reason = storable(type) if getattr(node.type, "dim", True) else None
            self._refused[name] = reason if isinstance(reason, Opaque) else _ODD_INITIALISER
        if isinstance(type := self._refused.get(name) or storable(type), Opaque):
            self.scope.names[node.name] = Opaque(type.description)  # no pointer here gets bound
            return
        place = self.scope.names[node.name] = Place(name, type, is_global=True)
        for path, variable in self.memory.variables(place).items():
            value, line = self.initial.get(variable, (None, node.coord.line))
            if node.init or (value is None and "extern" not in node.storage):
                value = convert(Constant(numbers.get(path, 0), IntType(65, True)), variable.type)
                line = node.coord.line if path in numbers or not path else NO_LINE
                if node.init and _is_const(node):
                    self.memory.constants[variable] = value
            self.initial[variable] = value, line
        if "_Thread_local" in node.storage:
            self.thread_local.add(name)

    def _parameters(self, definition: Node) -> list[tuple[str, Type]]:
        listed = definition.decl.type.args.params if definition.decl.type.args else []
        old_style = {node.name: self.scope.type_of(node) for node in definition.param_decls or []}
        typed = [
            (
                p.name,
                old_style.get(p.name, INT) if isinstance(p, c_ast.ID) else self.scope.type_of(p),
            )
            for p in listed
            if not isinstance(p, c_ast.EllipsisParam)
        ]
        return [
            (name, pointer_to(type.element) if isinstance(type, Array) else type)
            for name, type in typed
            if type != VOID
        ]


def _is_const(node: Node) -> bool:
    """Of the variable itself, and not of what it points to."""
    if isinstance(node.type, c_ast.ArrayDecl):
        return _is_const(node.type)
    return isinstance(node.type, c_ast.TypeDecl) and "const" in node.type.quals
