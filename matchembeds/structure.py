"""Finite relational structures."""

import hashlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from types import MappingProxyType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.rows import Rows, number_facts, sort_rows

type Integers = NDArray[np.int32]
type Fact = tuple[str, tuple[Any, ...]]
type Vocabulary = tuple[tuple[str, int], ...]

MAX_ELEMENTS = 50_000_000
MAX_ARGUMENTS = 500_000_000  # summed over all facts, so that positions fit in 32 bits
MAX_ARITY = 64
SIZE, PREDICATES = range(2)  # the first entries of `Structure.packed`


class Structure:
    """An immutable universe of elements with named relations of any arity.

    `facts` maps each predicate to its tuples; a nullary fact is `{"done": [()]}`. `universe` adds
    elements that occur in no fact. A predicate without facts is the same as an absent one.
    """

    elements: Sequence[Any]
    """The universe. Arrays refer to an element by its position here."""
    vocabulary: Vocabulary
    """Name and arity of each predicate, sorted by name."""
    packed: Integers
    """What kernels read: the size and the number of predicates; each predicate's arity, number of
    facts and start in this array; then the facts, sorted."""

    def __init__(
        self,
        facts: Mapping[str, Iterable[Sequence[Hashable]]] | None = None,
        universe: Iterable[Hashable] = (),
    ) -> None:
        if not isinstance(facts, Mapping | None):
            raise InputError('facts must map each predicate to its tuples, as {"e": [(1, 2)]}')
        numbers: dict[Any, int] = defaultdict(itertools.count().__next__)
        try:
            for element in universe:
                numbers[element]  # looking an element up numbers it
            relations = {
                name: number_facts(name, rows, numbers) for name, rows in (facts or {}).items()
            }
        except TypeError as error:
            raise InputError(f"facts must be tuples of hashable elements: {error}") from error
        self._pack(tuple(numbers), relations)

    @classmethod
    def from_arrays(
        cls,
        elements: Sequence[Hashable],
        relations: Mapping[str, NDArray[np.integer[Any]]],
        *,
        known_distinct: bool = False,
    ) -> Structure:
        """Build from distinct elements and arrays with a row of element positions for each fact.

        Rows may repeat and come in any order. `elements` may be a `range`, which takes no memory.
        `known_distinct` skips the check of the elements.
        """
        if not isinstance(elements, range):
            elements = tuple(elements)
            if not known_distinct and len(set(elements)) != len(elements):
                raise InputError("the elements of a structure must be distinct")
        structure = cls.__new__(cls)
        structure._pack(
            elements,
            {name: sort_rows(name, rows, len(elements)) for name, rows in relations.items()},
        )
        return structure

    def _pack(self, elements: Sequence[Any], relations: Mapping[str, Rows]) -> None:
        shapes = {name: (len(rows), len(rows[0])) for name, rows in relations.items() if len(rows)}
        vocabulary, header = _lay_out(len(elements), shapes)
        tables = [relations[name] for name, _ in vocabulary]
        if np.ndarray not in map(type, tables):
            packed = np.fromiter(chain(header, *map(chain.from_iterable, tables)), np.int32)
        else:
            flat = (np.asarray(rows, np.int32).ravel() for rows in tables)
            packed = np.concatenate([header, *flat], dtype=np.int32)
        self.__setstate__((elements, vocabulary, packed))

    def __getstate__(self) -> tuple[Sequence[Any], Vocabulary, Integers]:
        return self.elements, self.vocabulary, self.packed

    def __setstate__(self, state: tuple[Sequence[Any], Vocabulary, Integers]) -> None:
        elements, vocabulary, packed = state
        packed.setflags(write=False)
        vars(self).update(elements=elements, vocabulary=vocabulary, packed=packed)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a Structure is immutable")

    @cached_property
    def relations(self) -> Mapping[str, Integers]:
        """For each predicate, a read-only array with one sorted row of positions for each fact."""
        header = self.packed[2 : 2 + 3 * len(self.vocabulary)].reshape(-1, 3).tolist()
        return MappingProxyType(
            {
                name: self.packed[start : start + count * arity].reshape(count, arity)
                for (name, _), (arity, count, start) in zip(self.vocabulary, header, strict=True)
            }
        )

    @cached_property
    def positions(self) -> Mapping[Any, int]:
        """The position of each element in `elements`."""
        return MappingProxyType({element: at for at, element in enumerate(self.elements)})

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of the facts over element positions: the input that a solver sees."""
        content = hashlib.sha256(ascii(self.vocabulary).encode())
        content.update(self.packed.astype("<i4", copy=False).data)
        return content.hexdigest()

    @property
    def fact_count(self) -> int:
        return sum(map(len, self.relations.values()))

    def facts(self) -> Iterator[Fact]:
        """Each fact as its predicate and a tuple of elements."""
        name_of = self.elements.__getitem__
        for name, rows in self.relations.items():
            for start in range(0, len(rows), 4096):
                for row in rows[start : start + 4096].tolist():
                    yield name, tuple(map(name_of, row))

    def derived[Derived](self, compute: Callable[[Structure], Derived]) -> Derived:
        """`compute(self)`, worked out once and kept for as long as the structure lives."""
        known = vars(self).setdefault("_derived", {})
        if compute not in known:
            known[compute] = compute(self)
        return cast(Derived, known[compute])

    def with_relations(self, relations: Mapping[str, NDArray[np.integer[Any]]]) -> Structure:
        """A structure with these relations as well, given as in `from_arrays`."""
        added = {name: sort_rows(name, rows, len(self)) for name, rows in relations.items()}
        structure = Structure.__new__(Structure)
        structure._pack(self.elements, {**self.relations, **added})
        return structure

    def restrict(
        self,
        positions: Sequence[int] | NDArray[np.integer[Any]],
        predicates: Iterable[str] | None = None,
    ) -> Structure:
        """The substructure on the elements at `positions`, in that order, and on `predicates`."""
        kept = np.asarray(positions, dtype=np.intp)
        renumbered = np.full(len(self), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        names = self.relations if predicates is None else predicates
        moved = {name: renumbered[self.relations[name]] for name in names}
        survivors = np.count_nonzero(renumbered >= 0)
        if survivors < len(self):
            moved = {name: rows[(rows >= 0).all(axis=1)] for name, rows in moved.items()}
        return Structure.from_arrays(
            [self.elements[position] for position in kept.tolist()],
            moved,
            known_distinct=bool(survivors == len(kept)),
        )

    def __len__(self) -> int:
        return len(self.elements)

    def __eq__(self, other: object) -> bool:
        """Equal structures have the same elements and facts, in any order."""
        if not isinstance(other, Structure):
            return NotImplemented
        if self.vocabulary != other.vocabulary:
            return False
        if self.elements == other.elements:
            return np.array_equal(self.packed, other.packed)
        if self.positions.keys() != other.positions.keys():
            return False
        reordered = other.restrict([other.positions[element] for element in self.elements])
        return np.array_equal(self.packed, reordered.packed)

    def __hash__(self) -> int:
        return hash((len(self), self.vocabulary, len(self.packed)))

    def __repr__(self) -> str:
        shown = [
            f"{name}({', '.join(map(repr, arguments))})"
            for name, arguments in itertools.islice(self.facts(), 12)
        ]
        if self.fact_count > len(shown):
            shown.append("...")
        return (
            f"<Structure of {len(self)} elements, {self.fact_count} facts {{{', '.join(shown)}}}>"
        )


def _lay_out(size: int, shapes: Mapping[str, tuple[int, int]]) -> tuple[Vocabulary, list[int]]:
    """The vocabulary and the head of `packed`, from each predicate's number of facts and arity."""
    if not all(isinstance(name, str) for name in shapes):
        raise InputError("predicate names must be strings")
    vocabulary, header, start = [], [size, len(shapes)], 2 + 3 * len(shapes)
    for name in sorted(shapes):
        count, arity = shapes[name]
        if arity > MAX_ARITY:
            raise InputError(f"predicate {name} has more than {MAX_ARITY} arguments")
        vocabulary.append((name, arity))
        header += (arity, count, start)
        start += count * arity
    if size > MAX_ELEMENTS or start > MAX_ARGUMENTS:
        raise InputError(
            f"a structure holds at most {MAX_ELEMENTS:,} elements "
            f"and {MAX_ARGUMENTS:,} arguments in all its facts"
        )
    return tuple(vocabulary), header
