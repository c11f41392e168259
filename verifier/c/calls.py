"""Lowering calls: the program's own functions, SV-COMP's, and those of libc."""

from abc import abstractmethod
from collections.abc import Sequence, Set

from pycparser import c_ast

from matchembeds.verifier.c.conversions import convert, integer_type
from matchembeds.verifier.c.expressions import is_string
from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.c.places import ZERO, Operand, Place, Pointer
from matchembeds.verifier.c.pthreads import Pthreads
from matchembeds.verifier.c.threads import ATOMIC_BEGIN, ATOMIC_END
from matchembeds.verifier.c.types import FUNCTION, VOID, Opaque, Type
from matchembeds.verifier.cfa import ERROR, Assume, Call, Havoc
from matchembeds.verifier.expressions import INT, Constant, Expression, IntType, Variable, binary

_NONDET = "__VERIFIER_nondet"
_NONDET_TYPES = {
    **{name: name for name in ("char", "short", "int", "long", "unsigned")},
    **{f"u{name}": f"unsigned {name}" for name in ("char", "short", "int", "long")},
    **dict.fromkeys(("pointer", "size_t", "pthread_t"), "unsigned long"),
    **dict.fromkeys(("bool", "_Bool"), "_Bool"),
    "longlong": "long long",
    "ulonglong": "unsigned long long",
}
_INTERCEPTED = (
    "reach_error",
    "__VERIFIER_error",
    "__VERIFIER_assume",
    ATOMIC_BEGIN.function,
    ATOMIC_END.function,
)
_HEAP = ("malloc", "calloc", "realloc", "alloca", "free")
_OUTPUT = ("printf", "fprintf", "puts", "fputs", "fputc", "perror", "fflush")
_UNKNOWN_EFFECTS = ("pthread_", "__VERIFIER_", "__builtin_", "__sync_", "__atomic_", "thrd_")


class Calls(Pthreads):
    def __init__(self, long_bits: int, shared: Set[str]) -> None:
        super().__init__(long_bits, shared)
        self.results: dict[str, Type] = {}
        """The return type of each declared function."""
        self.signatures: dict[str, list[tuple[str, Type]]] = {}
        """The parameters of each defined function."""
        self.final: set[str] = set()
        """The functions that are declared never to return."""

    @abstractmethod
    def expand(self, call: Node, operands: Sequence[Operand], result: Variable | None) -> None:
        """Lower the callee's body in place, where it can reach the variables that it is lent."""

    def call(self, node: Node, into: Variable | None = None) -> Expression:
        if not isinstance(node.name, c_ast.ID):
            raise unsupported(FUNCTION.description, node)
        name, arguments = node.name.name, node.args.exprs if node.args else []
        if self.scope.names.get(name, FUNCTION) != FUNCTION:
            raise unsupported(f"{FUNCTION.description} ({name})", node)
        if name in self.definitions and not (name in _INTERCEPTED or name.startswith(_NONDET)):
            return self._defined(node, name, arguments, into)
        if self._verifier_call(name, arguments):
            return ZERO
        return self.thread_call(name, arguments) or self._external(node, name, arguments, into)

    def _defined(
        self, node: Node, name: str, arguments: list[Node], into: Variable | None
    ) -> Expression:
        parameters, result = self.signatures[name], self.results[name]
        if len(arguments) < len(parameters):
            raise SourceError(f"{name} takes {len(parameters)} arguments", node)
        if name == "main":
            raise unsupported("calling main", node)
        type, operands = _returned(result, name, node), self.operands(arguments)
        if any(isinstance(operand, Pointer | Place) for operand in operands):
            target = type and self.builder.temporary(type)
            self.expand(node, operands, target)
        else:
            target = type and self._receiver(type, into)
            values = zip(
                parameters, map(self.integer, operands, arguments, strict=True), strict=False
            )
            passed = (convert(value, t) for (_, t), value in values if isinstance(t, IntType))
            self.need(name)
            self.builder.emit(Call(name, tuple(passed), target))
        return target or ZERO

    def _receiver(self, type: IntType, into: Variable | None) -> Variable:
        fits = into and into.type == type and not into.is_global
        return into if into and fits else self.builder.temporary(type)

    def _external(
        self, node: Node, name: str, arguments: list[Node], into: Variable | None
    ) -> Expression:
        """A function of integers that has no body changes nothing, and returns anything."""
        if name == "__builtin_expect" and arguments:
            return self.values(arguments)[0]
        result = _returned(self._result(node, name), name, node)
        for argument in arguments:
            if not (name in _OUTPUT and (is_string(argument) or isinstance(argument, c_ast.ID))):
                self.evaluate(argument)
        if name in self.final:
            self.builder.jump(self.builder.fresh())
        if result is None:
            return ZERO
        target = self._receiver(result, into)
        self.builder.emit(Havoc(target))
        if name in ("rand", "random"):
            self.builder.emit(Assume(binary(">=", target, Constant(0, result))))
        declared = self.results.get(name)
        return convert(target, declared) if isinstance(declared, IntType) else target

    def _result(self, node: Node, name: str) -> Type:
        """The type whose values a function without a body may return."""
        if name.startswith(_NONDET):
            kind = name.removeprefix(_NONDET).removeprefix("_")
            if kind in _NONDET_TYPES:
                return integer_type(_NONDET_TYPES[kind].split(), self.scope.long_bits)
            if kind and name not in self.results:
                raise unsupported(name, node)
        elif name in _HEAP:
            raise unsupported(f"the heap ({name})", node)
        elif name in ("asm", "fork", "raise", "kill") or name.startswith(_UNKNOWN_EFFECTS):
            raise unsupported(name, node)
        return self.results.get(name, INT)

    def _verifier_call(self, name: str, arguments: list[Node]) -> bool:
        builder = self.builder
        match name, arguments:
            case (("reach_error" | "__VERIFIER_error" | "__assert_fail"), _):
                builder.jump(ERROR)
            case (("assert" | "__VERIFIER_assert"), [condition]):
                self.branch(condition, builder.fresh(), ERROR)
            case (("assume" | "__VERIFIER_assume" | "assume_abort_if_not"), [condition]):
                builder.emit(Assume(self.condition(condition)))
            case (("abort" | "exit" | "_exit" | "_Exit" | "__builtin_unreachable"), _):
                self.values(arguments)
                builder.jump(builder.fresh())
            case (("__VERIFIER_atomic_begin" | "__VERIFIER_atomic_end"), []):
                builder.emit(Call(name, (), None))
            case (("assert" | "assume"), [first, _, *_]):
                raise SourceError(f"{name} takes one argument", first)
            case _:
                return False
        return True


def _returned(type: Type, name: str, call: Node) -> IntType | None:
    if type != VOID and not isinstance(type, IntType):
        description = type.description if isinstance(type, Opaque) else "a struct"
        raise unsupported(f"{description} (the result of {name})", call)
    return type if isinstance(type, IntType) else None
