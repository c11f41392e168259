"""What names and type expressions mean at one point of the program."""

from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pycparser import c_ast

from matchembeds.verifier.c.conversions import INTEGER_WORDS, integer_type
from matchembeds.verifier.c.parse import Node, SourceError, unsupported
from matchembeds.verifier.c.places import Place, Pointer
from matchembeds.verifier.c.types import (
    FLOAT,
    FUNCTION,
    UNION,
    VOID,
    Array,
    Opaque,
    Struct,
    Type,
    pointer_to,
    storable,
)
from matchembeds.verifier.expressions import INT, UNSIGNED, Constant, Expression, IntType
from matchembeds.verifier.verdict import UnsupportedError

Meaning = Place | Constant | Pointer | Type
_SIGNALS = ("pthread_cond_t", "sem_t")


class Scope:
    def __init__(
        self,
        long_bits: int,
        constant: Callable[[Node], int],
        length: Callable[[Node], Expression | None],
    ) -> None:
        self.long_bits = long_bits
        self.names: ChainMap[str, Meaning] = ChainMap()
        self._constant, self._length = constant, length
        self._structs: dict[Node, Struct] = {}
        """By definition, which the declarators of one declaration share."""

    @property
    def in_block(self) -> bool:
        return len(self.names.maps) > 1

    @contextmanager
    def block(self) -> Iterator[None]:
        self.names.maps.insert(0, {})
        yield
        del self.names.maps[0]

    @contextmanager
    def function(self) -> Iterator[None]:
        """A block from which only the file's own names are seen."""
        outer, self.names = self.names, ChainMap({}, self.names.maps[-1])
        yield
        self.names = outer

    def lookup(self, node: Node) -> Place | Constant | Pointer:
        meaning = self.names.get(node.name)
        if isinstance(meaning, Opaque):
            raise unsupported(f"{meaning.description} ({node.name})", node)
        if not isinstance(meaning, Place | Constant | Pointer):
            raise SourceError(f"{node.name} is not declared", node)
        return meaning

    def type_of(self, node: Node) -> Type:
        """The type that a declarator denotes. Enumerators inside it are declared on the way."""
        match node:
            case c_ast.TypeDecl() if "_Atomic" in (node.quals or ()):
                return Opaque("an atomic variable")
            case c_ast.Decl() | c_ast.Typedef() | c_ast.Typename() | c_ast.TypeDecl():
                return self.type_of(node.type)
            case c_ast.IdentifierType():
                return self._named_type(node.names)
            case c_ast.Enum():
                return self._enumeration(node)
            case c_ast.PtrDecl():
                pointee = self.type_of(node.type)
                # Unless it is bound to an address, a `void *` carries an integer.
                return IntType(self.long_bits, False) if pointee == VOID else pointer_to(pointee)
            case c_ast.FuncDecl():
                return FUNCTION
            case c_ast.ArrayDecl():
                return Array(self.type_of(node.type), node.dim and self._array_length(node.dim))
            case c_ast.Struct():
                return self._struct(node)
        for member in getattr(node, "decls", None) or ():
            self.type_of(member)
        return UNION

    def _array_length(self, node: Node) -> int | None:
        try:
            length = self._length(node)
        except UnsupportedError, SourceError:
            if self.in_block:
                raise
            return None  # it may name a parameter, or belong to something that is never used
        if length is None and self.in_block:
            raise unsupported("an array whose length has side effects", node)
        return length.value if isinstance(length, Constant) and length.value > 0 else None

    def _struct(self, node: Node) -> Struct:
        tag = f"struct {node.name}"
        declared = (self.names if node.decls is None else self.names.maps[0]).get(tag)
        struct = declared if node.name and isinstance(declared, Struct) else Struct()
        if node.decls is not None:
            struct = self._structs.setdefault(node, struct)
        if struct is not declared:  # only naming an outer struct does not bring it into this block
            self.names[tag] = struct
        fields = [field for field in node.decls or () if isinstance(field, c_ast.Decl)]
        members = {field.name: self.type_of(field) for field in fields}
        if members and not struct.members and all(f.name and not f.bitsize for f in fields):
            struct.members = {name: storable(type) for name, type in members.items()}
        return struct

    def _named_type(self, words: list[str]) -> Type:
        if INTEGER_WORDS.issuperset(words):
            return integer_type(words, self.long_bits)
        named = self.names.get(words[0])
        # These are integers, also where a system header made them unions.
        if words[0] == "pthread_mutex_t" or (words[0] in _SIGNALS and named in (None, UNION)):
            return INT
        if isinstance(named, Type):
            return named
        if {"float", "double"}.intersection(words):
            return FLOAT
        return VOID if words == ["void"] else Opaque(f"the type {' '.join(words)}")

    def _enumeration(self, node: Node) -> Type:
        if node.values is None:
            return self._named_type([f"enum {node.name}"])
        type: Type = UNSIGNED  # as in GCC, until a value is negative
        value = -1
        for enumerator in node.values.enumerators:
            try:
                value = self._constant(enumerator.value) if enumerator.value else value + 1
            except UnsupportedError:
                value = 1 << 64
            if INT.wrap(value) == value:
                self.names[enumerator.name] = Constant(value, INT)
                type = INT if value < 0 and type == UNSIGNED else type
            else:
                self.names[enumerator.name] = type = Opaque("an enumeration beyond int")
        self.names[f"enum {node.name}"] = type
        return type
