"""Lowering statements and whole functions."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple

from pycparser import c_ast

from matchembeds.verifier.c.conversions import convert, promote
from matchembeds.verifier.c.declarations import Declarations
from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.c.places import OFFSET, ZERO, Operand, Place, Pointer
from matchembeds.verifier.c.scope import Meaning
from matchembeds.verifier.c.types import Opaque
from matchembeds.verifier.cfa import ERROR, Assume, Function, Havoc, Location
from matchembeds.verifier.expressions import Constant, Expression, IntType, Variable, binary
from matchembeds.verifier.inlining import EDGE_LIMIT

_UNSET = Opaque("a parameter that is given no value")


class _Position(NamedTuple):
    location: Location
    blocks: Sequence[Mapping[str, Meaning]]
    """Those around it, with what they declare."""
    line: int


@dataclass
class _Body:
    """What is known of the function that is being lowered."""

    name: str
    result: Variable | None
    exit: Location
    labels: dict[str | Node, _Position] = field(default_factory=dict)
    """A `case` is a label too, and goes by its node."""
    gotos: list[tuple[_Position, Node]] = field(default_factory=list)
    """Each with its `goto`, or with the `case` that it goes to."""
    targets: dict[str, list[Location]] = field(default_factory=dict)
    """Of `break` and `continue`."""
    switches: list[dict[int | None, Node]] = field(default_factory=list)


class Statements(Declarations):
    def __init__(self, long_bits: int, error_label: bool, shared: Set[str]) -> None:
        super().__init__(long_bits, shared)
        self._error_label = error_label
        self._bodies: list[_Body] = []

    @property
    def _body(self) -> _Body:
        return self._bodies[-1]

    def function(self, name: str) -> Function:
        """A function of the program, or one of the `variants` of a thread routine."""
        origins = (origin for origin, variant in self.variants.items() if variant == name)
        defined, argument = next(origins, (name, None))
        builder, type = self.builder, self.results[defined]
        builder.open(name, self.definitions[defined].coord.line)
        result = None
        if isinstance(type, IntType) and name != "main" and argument is None:
            result = Variable(f"{name}::return", type)
        with self.scope.function():
            parameters = self._declare_parameters(defined, argument)
            if name == "main" and parameters:
                self._command_line(parameters[0])
            self._lower_body(defined, result)
        kept = () if name == "main" else tuple(parameters)
        return Function(name, kept, result, builder.entry, builder.cursor, (*builder.edges,))

    def expand(self, call: Node, operands: Sequence[Operand], result: Variable | None) -> None:
        builder, name, line = self.builder, call.name.name, self.builder.line
        if any(body.name == name for body in self._bodies):
            raise unsupported(f"recursion with a pointer or struct ({name})", call)
        if len(builder.edges) > EDGE_LIMIT:
            raise unsupported(f"inlining more than {EDGE_LIMIT:,} edges", call)
        with self.scope.function():
            for (parameter, type), operand in zip(self.signatures[name], operands, strict=False):
                self.bind(parameter, type, operand, call)
            with builder.callee():
                self._lower_body(name, result)
        builder.line = line

    def _declare_parameters(self, name: str, argument: Pointer | Opaque | None) -> list[Variable]:
        """The integers. A thread that is given a pointer receives its indices instead."""
        signature = self.signatures[name]
        self.scope.names.update((p, t if isinstance(t, Opaque) else _UNSET) for p, t in signature)
        if argument is None or not signature:
            integers = (self.local(p, type) for p, type in signature if isinstance(type, IntType))
            return list(map(self.memory.variable, integers))
        (parameter, type), indices = signature[0], []
        if isinstance(argument, Pointer):
            indices = [self.builder.temporary(OFFSET) for _ in argument.place.indices]
            argument = self.converted(Pointer(argument.place.with_indices(*indices)), type)
        self.scope.names[parameter] = argument
        return indices

    def _lower_body(self, name: str, result: Variable | None) -> None:
        builder = self.builder
        self._bodies.append(body := _Body(name, result, builder.fresh()))
        builder.enter(builder.fresh())
        with self.atomic() if name.startswith("__VERIFIER_atomic_") else nullcontext():
            self.statement(self.definitions[name].body)
            if result:
                builder.emit(Havoc(result))
            builder.jump(body.exit)
            line = builder.line
            for source, goto in body.gotos:
                label = goto.name if isinstance(goto, c_ast.Goto) else goto
                if label not in body.labels:
                    raise SourceError(f"there is no label {label}", goto)
                self._leap(source, body.labels[label])
            builder.cursor, builder.line = body.exit, line
        self._bodies.pop()

    def _leap(self, source: _Position, target: _Position) -> None:
        """A jump into a block passes declarations, whose variables are new all the same."""
        self.builder.cursor, self.builder.line = source.location, source.line
        around = set(map(id, source.blocks))
        for block in target.blocks:
            if id(block) not in around:
                self._forget(block)
        self.builder.jump(target.location)

    def _block(self, node: Node) -> None:
        """A jump to a label may pass a declaration, so then the variables are new on entry."""
        builder, labels = self.builder, len(self._body.labels)
        entry, line, builder.cursor = builder.cursor, builder.line, (start := builder.fresh())
        with self.scope.block():
            self._sequence(node.block_items)
            end, last_line = builder.cursor, builder.line
            builder.cursor, builder.line = entry, line
            if len(self._body.labels) > labels:
                self._forget(self.scope.names.maps[0])
        builder.jump(start, then=end)
        builder.line = last_line

    def _forget(self, block: Mapping[str, Meaning]) -> None:
        for meaning in block.values():
            if isinstance(meaning, Place) and not meaning.is_global:
                self.memory.forget(meaning)

    def _here(self) -> _Position:
        return _Position(self.builder.cursor, (*self.scope.names.maps,), self.builder.line)

    def _goto(self, node: Node) -> None:
        self._body.gotos.append((self._here(), node))
        self.builder.cursor = self.builder.fresh()

    def _command_line(self, count: Variable) -> None:
        self.builder.emit(Havoc(count))
        self.builder.emit(Assume(binary(">=", promote(count), convert(ZERO, promote(count).type))))

    def statement(self, node: Node) -> None:
        builder = self.builder
        if node is None or isinstance(node, c_ast.EmptyStatement | c_ast.Pragma):
            return
        builder.line = node.coord.line if node.coord else builder.line
        match node:
            case c_ast.Compound():
                self._block(node)
            case c_ast.Decl() | c_ast.Typedef() | c_ast.StaticAssert():
                self.declare(node)
            case c_ast.DeclList():
                self._sequence(node.decls)
            case c_ast.If():
                self._if(node)
            case c_ast.While() | c_ast.DoWhile() | c_ast.For():
                with self.scope.block():
                    self._loop(node)
            case c_ast.Switch():
                self._switch(node)
            case c_ast.Case() | c_ast.Default():
                self._case(node)
            case c_ast.Break() | c_ast.Continue():
                keyword = type(node).__name__.lower()
                if not self._body.targets.get(keyword):
                    raise SourceError(f"{keyword} outside a loop", node)
                builder.jump(self._body.targets[keyword][-1])
            case c_ast.Goto():
                self._goto(node)
            case c_ast.Label():
                self._label(node)
            case c_ast.Return():
                self._return(node)
            case _:
                with builder.statement():
                    self.discard(node)

    def statement_expression(self, node: Node) -> Expression:
        *leading, last = node.block_items or [None]
        with self.scope.block():
            self._sequence(leading)
            if isinstance(last, _EXPRESSIONS):
                return self.value(last)
            self.statement(last)
            return ZERO

    def _sequence(self, nodes: Sequence[Node] | None) -> None:
        for node in nodes or []:
            if not self.first_assignment(node):
                self.statement(node)

    def _test(self, condition: Node, no: Location) -> None:
        """Continue where the condition holds."""
        if condition is not None:
            self.builder.line = condition.coord.line if condition.coord else self.builder.line
            yes = self.builder.fresh()
            with self.builder.statement():
                self.branch(condition, yes, no)

    def _if(self, node: Node) -> None:
        otherwise, end = self.builder.fresh(), self.builder.fresh()
        self._test(node.cond, otherwise)
        self.statement(node.iftrue)
        self.builder.jump(end, then=otherwise)
        self.statement(node.iffalse)
        self.builder.enter(end)

    @contextmanager
    def _target(self, keyword: str) -> Iterator[Location]:
        """Where `break` or `continue` goes: just after what is written meanwhile."""
        targets = self._body.targets.setdefault(keyword, [])
        targets.append(self.builder.fresh())
        yield targets[-1]
        self.builder.enter(targets.pop())

    def _loop(self, node: Node) -> None:
        tests_last = isinstance(node, c_ast.DoWhile)
        self.statement(getattr(node, "init", None))
        self.builder.enter(head := self.builder.fresh())
        with self._target("break") as end:
            self._test(None if tests_last else node.cond, end)
            with self._target("continue"):
                self.statement(node.stmt)
            self.statement(getattr(node, "next", None))
            self._test(node.cond if tests_last else None, end)
            self.builder.jump(head)

    def _switch(self, node: Node) -> None:
        builder, line = self.builder, self.builder.line
        with builder.statement():
            selector = promote(self.value(node.cond))
            if not isinstance(selector, Variable) or selector.is_global:
                selector = builder.save(selector)
        dispatch, builder.cursor = builder.cursor, builder.fresh()
        self._body.switches.append({})
        with self._target("break") as end:
            self.statement(node.stmt)
            builder.jump(end, then=dispatch)
            builder.line = line
            cases = self._body.switches.pop()
            for value, case in cases.items():
                if value is not None:
                    label = Constant(selector.type.wrap(value), selector.type)
                    builder.fork(
                        binary("==", selector, label), builder.fresh(), no := builder.fresh()
                    )
                    self._goto(case)
                    builder.cursor = no
            if None in cases:
                self._goto(cases[None])

    def _case(self, node: Node) -> None:
        if not self._body.switches:
            raise SourceError("a case outside a switch", node)
        value = self.constant(node.expr) if isinstance(node, c_ast.Case) else None
        self._body.switches[-1][value] = node
        self._mark(node)
        self._sequence(node.stmts)

    def _label(self, node: Node) -> None:
        is_error = node.name == "ERROR"
        if node.name in self._body.labels and not is_error:  # SV-COMP's macros repeat that one
            raise SourceError(f"the label {node.name} is defined twice", node)
        self._mark(node.name)
        if is_error and self._error_label:
            self.builder.jump(ERROR)
        self.statement(node.stmt)

    def _mark(self, label: str | Node) -> None:
        self.builder.enter(self.builder.fresh())
        self._body.labels.setdefault(label, self._here())

    def _return(self, node: Node) -> None:
        result = self._body.result
        with self.builder.statement():
            if result and node.expr:
                self.assign(Place(result.name, result.type), node.expr)
            elif result:
                self.builder.emit(Havoc(result))
            elif node.expr:
                self.discard(node.expr)
        self.builder.jump(self._body.exit)


_EXPRESSIONS = (
    *(c_ast.Constant, c_ast.ID, c_ast.UnaryOp, c_ast.BinaryOp, c_ast.TernaryOp),
    *(c_ast.Assignment, c_ast.Cast, c_ast.FuncCall, c_ast.ExprList),
    *(c_ast.ArrayRef, c_ast.StructRef, c_ast.CompoundLiteral, c_ast.Compound),
)
