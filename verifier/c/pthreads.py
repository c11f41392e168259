"""Lowering the calls of pthreads and semaphores."""

from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager

from pycparser import c_ast

from matchembeds.verifier.c.expressions import Expressions, is_string
from matchembeds.verifier.c.parse import Node, unsupported, without_casts
from matchembeds.verifier.c.places import ONE, ZERO, Place, Pointer
from matchembeds.verifier.c.threads import ATOMIC_BEGIN, ATOMIC_END, THREAD_EXIT
from matchembeds.verifier.c.types import Opaque
from matchembeds.verifier.cfa import Assign, Assume, Join, Spawn
from matchembeds.verifier.expressions import (
    INT,
    Constant,
    Expression,
    IntType,
    binary,
    cast,
    conditional,
)

EBUSY = Constant(16, INT)


class Pthreads(Expressions):
    def __init__(self, long_bits: int, shared: Set[str]) -> None:
        super().__init__(long_bits, shared)
        self.definitions: dict[str, Node] = {}
        self.needed = ["main"]
        """The functions and variants to lower."""
        self.variants: dict[tuple[str, Pointer | Opaque], str] = {}
        """A name such as `1::worker` for each routine and argument that is no integer."""
        self.thread_local: set[str] = set()
        """They pass for globals until it is known which threads there are."""

    def need(self, name: str) -> None:
        if name not in self.needed:
            self.needed.append(name)

    def thread_call(self, name: str, arguments: list[Node]) -> Expression | None:
        """The result, or None if this is no such call. A mutex is 1 while it is held."""
        builder, memory = self.builder, self.memory
        match name, arguments:
            case "pthread_create", [handle, attributes, routine, argument]:
                self._expect_null(attributes, "a thread attribute")
                self._create(memory.pin(self._object(handle)), routine, argument)
            case "pthread_join", [handle, result]:
                self._expect_null(result, "the result of a thread")
                for thread in self._handles(handle):
                    builder.emit(Join(thread))
            case "pthread_exit", [result]:
                self.discard(result)
                builder.emit(THREAD_EXIT)
            case "pthread_mutex_lock", [mutex]:
                self._lock(self._object(mutex))
            case "pthread_mutex_trylock", [mutex]:
                status = builder.temporary(INT)
                for held in memory.cases(self._object(mutex, INT)):
                    with self.atomic():
                        free = binary("==", held, ZERO)
                        builder.emit(Assign(status, conditional(free, ZERO, EBUSY)))
                        builder.emit(Assign(held, ONE))
                return status
            case (("pthread_mutex_unlock" | "pthread_mutex_init"), [mutex, *rest]):
                for attributes in rest:
                    self._expect_null(attributes, "a mutex attribute")
                memory.write(self._object(mutex), ZERO)
            case "pthread_cond_wait", [condition, mutex]:
                self._object(condition)
                memory.write(place := self._object(mutex), ZERO)
                with builder.callee():  # others run meanwhile, even if statements are atomic
                    builder.enter(builder.fresh())
                self._lock(place)  # POSIX lets a wait end at any time, so signals change nothing
            case "pthread_cond_init", [condition, attributes]:
                self._expect_null(attributes, "an attribute of a condition variable")
                self._object(condition)
            case "sem_init", [semaphore, _, _]:
                place = memory.pin(self._object(semaphore, INT))
                memory.write(place, self.values(arguments[1:])[1])
            case (("sem_wait" | "sem_post"), [semaphore]):
                self._count(self._object(semaphore, INT), "-" if name == "sem_wait" else "+")
            case _, [subject] if name in _WITHOUT_EFFECT:
                self._object(subject)
            case _:
                return None
        return ZERO

    @contextmanager
    def atomic(self) -> Iterator[None]:
        self.builder.emit(ATOMIC_BEGIN)
        yield
        self.builder.emit(ATOMIC_END)

    def _handles(self, node: Node) -> Iterable[Expression]:
        if not self.is_lvalue(node):
            return [self.value(node)]
        if not isinstance((place := self.place(node)).type, IntType):
            raise unsupported("this handle of a thread", node)
        return self.memory.cases(place)

    def _lock(self, mutex: Place) -> None:
        for held in self.memory.cases(mutex):
            with self.atomic():
                self.builder.emit(Assume(binary("==", held, cast(ZERO, held.type))))
                self.builder.emit(Assign(held, cast(ONE, held.type)))

    def _count(self, semaphore: Place, symbol: str) -> None:
        for count in self.memory.cases(semaphore):
            with self.atomic():
                if symbol == "-":
                    self.builder.emit(Assume(binary(">", count, ZERO)))
                self.builder.emit(Assign(count, binary(symbol, count, ONE)))

    def _create(self, handle: Place, routine: Node, argument: Node) -> None:
        """A routine is lowered once for each variable that it is given a pointer into."""
        name, given = self._routine(routine), self._argument(argument)
        if isinstance(given, Pointer):
            values = given.place.indices
            given = Pointer(given.place.with_indices(*[ZERO] * len(values)), is_void=True)
        else:
            values = [] if isinstance(given, Opaque) else [given]
        if isinstance(given, Pointer | Opaque):
            name = self.variants.setdefault((name, given), f"{len(self.variants) + 1}::{name}")
        self.need(name)
        arguments = tuple(map(self.builder.save, values))
        for variable in self.memory.cases(handle):
            self.builder.emit(Spawn(name, variable, arguments))

    def _argument(self, node: Node) -> Expression | Pointer | Opaque:
        """What is opaque is refused only if the routine uses it."""
        inner = without_casts(node)
        if is_string(inner):
            return Opaque("a string")
        if isinstance(inner, c_ast.ID) and isinstance(self.scope.names.get(inner.name), Opaque):
            return Opaque("this argument of a thread")
        is_address = isinstance(inner, c_ast.UnaryOp) and inner.op == "&"
        given = self.operand(inner if is_address else node)  # it arrives as a `void *` anyway
        if isinstance(given, Pointer):
            place = given.place
            lasts = place.is_global and place.name not in self.thread_local
            if lasts or (not place.is_global and place.name.startswith("main::")):
                return given
            return Opaque("a pointer to another thread's own variable, unless a local of main,")
        return self.integer(given, node)

    def _routine(self, node: Node) -> str:
        inner = without_casts(node)
        inner = inner.expr if isinstance(inner, c_ast.UnaryOp) and inner.op == "&" else inner
        name = inner.name if isinstance(inner, c_ast.ID) else "main"
        if name == "main" or name not in self.definitions:
            raise unsupported("a thread routine that the program does not define", node)
        return str(name)

    def _object(self, pointer: Node, type: IntType | None = None) -> Place:
        """The parameter's type says what a `void *` points to."""
        given = self.operand(pointer)
        place = given.place if isinstance(given, Pointer) else self.target(given, pointer)
        if not isinstance(place.type, IntType) or place.type != (type or place.type):
            raise unsupported("a pointer of another type", pointer)
        return place

    def _expect_null(self, node: Node, construct: str) -> None:
        inner = without_casts(node)
        if not (isinstance(inner, c_ast.Constant) and inner.value == "0"):
            raise unsupported(construct, node)


_WITHOUT_EFFECT = (
    *("pthread_cond_signal", "pthread_cond_broadcast"),
    *("pthread_cond_destroy", "pthread_mutex_destroy", "sem_destroy"),
)
