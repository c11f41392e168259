"""Which expression of an initialiser list goes to which scalar."""

from collections import deque
from collections.abc import Callable, Iterator

from pycparser import c_ast

from matchembeds.verifier.c.parse import Node, unsupported, without_casts
from matchembeds.verifier.c.types import (
    FLOAT,
    SCALAR_LIMIT,
    Array,
    Opaque,
    Path,
    Type,
    parts,
    storable,
)
from matchembeds.verifier.expressions import IntType


class Initialiser:
    type: Type
    """With the length of `a[]` filled in."""
    values: dict[Path, Node]
    """The scalars that it leaves out are 0."""

    def __init__(self, declaration: Node, type: Type, constant: Callable[[Node], int]) -> None:
        self._constant = constant
        self._refusal = unsupported(f"the initialiser list of {declaration.name}", declaration)
        self._given: set[Path] = set()
        self.type, self.values = type, {}
        is_open = getattr(declaration.type, "dim", 0) is None
        element = type.element if isinstance(type, Array) and is_open and not type.length else None
        if isinstance(refused := storable(Array(element, 1) if element else type), Opaque):
            raise unsupported(f"{refused.description} ({declaration.name})", declaration)
        if not (isinstance(declaration.init, c_ast.InitList) or isinstance(type, IntType)):
            raise self._refusal
        self._take(Array(element, SCALAR_LIMIT) if element else type, (), deque([declaration.init]))
        if element:
            self.type = Array(element, max((int(p[0]) + 1 for p in self._given), default=None))

    def _take(self, type: Type, path: Path, items: deque[Node]) -> None:
        """Use up the items that belong to one part."""
        braced = isinstance(items[0], c_ast.InitList)
        if isinstance(type, IntType):  # a plain mutex has many fields, all zero
            first, *others = [*_leaves(items.popleft())] or [c_ast.Constant("int", "0")]
            if any(map(self._constant, others)):
                raise self._refusal
            self.values[path] = first
        elif isinstance(type, Opaque):  # nothing can read it, so constants may be dropped
            delimited = braced or len(items) == 1 or type.pointee or type == FLOAT
            leaves = map(without_casts, _leaves(items.popleft()))
            if not (delimited and all(isinstance(leaf, c_ast.Constant) for leaf in leaves)):
                raise self._refusal
        else:
            self._fill(type, path, deque(items.popleft().exprs) if braced else items, braced)

    def _fill(self, type: Type, path: Path, items: deque[Node], braced: bool) -> None:
        members = parts(type)
        steps, position = list(members), 0
        while items:
            designated = isinstance(items[0], c_ast.NamedInitializer)
            if not braced and (designated or position == len(steps)):
                return
            if designated:
                first, *deeper = items[0].name
                step = first.name if isinstance(first, c_ast.ID) else self._constant(first.expr)
                if deeper or step not in members:
                    raise self._refusal
                position, items[0] = steps.index(step), items[0].expr
            if position == len(steps) or (part := (*path, steps[position])) in self._given:
                raise self._refusal
            self._given.add(part)
            self._take(members[steps[position]], part, items)
            position += 1


def _leaves(initialiser: Node) -> Iterator[Node]:
    if isinstance(initialiser, c_ast.InitList):
        for part in initialiser.exprs:
            yield from _leaves(part)
    else:
        yield initialiser
