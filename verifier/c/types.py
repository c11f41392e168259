"""The types of C beyond integers. Arrays and structs are just their scalars, side by side."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from matchembeds.verifier.expressions import IntType

SCALAR_LIMIT = 256
"""In one array or struct."""


class Opaque(NamedTuple):
    """A type, or a name of that type, that may be declared but not used."""

    description: str
    pointee: Type | None = None


class Array(NamedTuple):
    element: Type
    length: int | None
    """None unless it is a positive constant."""


@dataclass(eq=False)
class Struct:
    members: Mapping[str, Type] | None = None
    """None until it is defined, and for good if it has bit-fields or nameless members."""


Type = IntType | Array | Struct | Opaque
Path = tuple[int | str, ...]
"""The indices and member names that lead to a part."""

VOID = Opaque("a void value")
FUNCTION = Opaque("a function pointer")
UNION = Opaque("a union")
FLOAT = Opaque("floating point")


def pointer_to(type: Type) -> Opaque:
    """It can be used only once it is bound to a `Pointer`."""
    return Opaque("a pointer", type)


def parts(type: Type) -> Mapping[int | str, Type]:
    if isinstance(type, Array):
        return dict.fromkeys(range(type.length or 0), type.element)
    return dict(type.members.items()) if isinstance(type, Struct) and type.members else {}


def scalars(type: Type) -> Iterator[Path]:
    if isinstance(type, IntType):
        yield ()
    for step, part in parts(type).items():
        yield from ((step, *path) for path in scalars(part))


def storable(type: Type) -> Type:
    """The type itself, or why no variable can have it."""
    match type, _count(type):
        case Array(_, None), _:
            return Opaque("an array whose length is not a positive constant")
        case _, math.inf:
            return Opaque("a struct or array with bit-fields, nameless members or unknown size")
        case _, count if count > SCALAR_LIMIT:
            return Opaque(f"an array or struct of more than {SCALAR_LIMIT} scalars")
    return type


def _count(type: Type) -> float:
    match type:
        case Array(element, length):
            return (length or math.inf) * _count(element)
        case Struct(members):
            return sum(map(_count, members.values())) if members else math.inf
    return 1
