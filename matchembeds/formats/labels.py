"""The one rule by which every graph, from a file or from networkx, becomes a structure.

| in the graph                          | in the structure                       |
| ------------------------------------- | -------------------------------------- |
| vertex label `red`                    | `v:red(a)`                             |
| any arc                               | `e(a, b)`; an edge is an arc each way  |
| arc label `x`                         | `e:x(a, b)` as well                    |
| at least two arcs; two labelled `x`   | `e*2(a, b)`; `e*2:x(a, b)`, and so on  |
| label `predicate:p`                   | `p(a)` or `p(a, b)`, and nothing else  |
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.tokens import group
from matchembeds.structure import Integers, Structure

type Keys = NDArray[np.int64]
"""Arcs as single integers, tail above head, which sort many times faster than rows."""

UNLABELLED = ""
_VERBATIM = "predicate:"
_VERTEX_PREDICATE = re.compile(rf"v:(?!{_VERBATIM})(.+)", re.DOTALL)
_ARC_PREDICATE = re.compile(rf"e(?:\*(?:[2-9]|[1-9][0-9]+))?(?::(?!{_VERBATIM})(.+))?", re.DOTALL)


class Graph(NamedTuple):
    vertices: Sequence[Any]
    """All distinct."""
    labelled: Mapping[str, Integers]
    """The positions of the vertices that carry each label."""
    arcs: Mapping[str, Integers]
    """For each label, rows of tail and head. They are sorted if from `from_structure`."""

    def to_structure(self, parallel: bool = False) -> Structure:
        """With `parallel`, a repeated row is another arc; without, it is the same arc again."""
        relations: dict[str, Integers] = {}
        for name, rows in [*self._vertex_relations(), *self._arc_relations(parallel)]:
            if len(rows) and relations.setdefault(name, rows) is not rows:
                raise InputError(f"two labels both stand for the predicate {name}")
        return Structure.from_arrays(self.vertices, relations, known_distinct=True)

    def _vertex_relations(self) -> Iterator[tuple[str, Integers]]:
        for label, members in self.labelled.items():
            if label.startswith(_VERBATIM):
                yield label.removeprefix(_VERBATIM), members.reshape(-1, 1)
            elif label != UNLABELLED:
                yield f"v:{label}", members.reshape(-1, 1)

    def _arc_relations(self, parallel: bool) -> Iterator[tuple[str, Integers]]:
        if not parallel and self.arcs.keys() == {UNLABELLED}:  # the usual case needs no counting
            yield "e", self.arcs[UNLABELLED]
            return
        edges = []
        for label, rows in self.arcs.items():
            keys = _sorted(_keys(rows))
            if not parallel:
                keys = keys[~_is_repeat(keys)]
            if label.startswith(_VERBATIM):
                yield from _by_multiplicity(keys, label.removeprefix(_VERBATIM), "")
                continue
            edges.append(_rows(keys))
            if label != UNLABELLED:
                yield from _by_multiplicity(keys, "e", f":{label}")
        yield from _by_multiplicity(_keys(_merged(edges)), "e", "")

    @classmethod
    def from_structure(cls, structure: Structure) -> Graph:
        labelled, copies, verbatim = {}, defaultdict(list), {}
        for name, rows in structure.relations.items():
            if rows.shape[1] == 1:
                match = _VERTEX_PREDICATE.fullmatch(name)
                labelled[match[1] if match else _VERBATIM + name] = rows[:, 0]
            elif rows.shape[1] != 2:
                raise InputError(
                    f"predicate {name} has arity {rows.shape[1]}, and a graph holds only 1 and 2; "
                    "write a .struct file, or use encode"
                )
            elif match := _ARC_PREDICATE.fullmatch(name):
                copies[match[1] or UNLABELLED].append(rows)
            else:
                verbatim[_VERBATIM + name] = rows
        arcs = {label: _merged(layers) for label, layers in copies.items()}
        if UNLABELLED in arcs:
            every = arcs.pop(UNLABELLED)
            if len(unlabelled := _without(every, _merged(arcs.values()))):
                arcs[UNLABELLED] = unlabelled
        return cls(structure.elements, labelled, arcs | verbatim)

    def is_undirected(self) -> bool:
        return all(map(is_symmetric, self.arcs.values()))

    def has_parallel_arcs(self) -> bool:
        """Whether two arcs join the same pair, whatever their labels."""
        return _has_repeats(_merged(self.arcs.values()))

    def refuse_repeated_arcs(self) -> None:
        """For formats in which a repeated edge is the same edge."""
        if any(map(_has_repeats, self.arcs.values())):
            raise InputError("this format cannot hold parallel edges with one label; use graphml")


def both_ways(edges: Integers) -> Integers:
    """The arcs of undirected edges. A loop is one arc."""
    is_proper = edges[:, 0] != edges[:, 1]
    arcs = np.empty((len(edges) + np.count_nonzero(is_proper), 2), np.int32)
    for end in range(2):  # NumPy is many times faster on columns than on rows of two
        arcs[: len(edges), end] = edges[:, end]
        arcs[len(edges) :, end] = edges[:, 1 - end][is_proper]
    return arcs


def one_way(arcs: Integers) -> NDArray[np.bool]:
    """Which of some symmetric arcs stand for the undirected edges."""
    return arcs[:, 0] <= arcs[:, 1]


def is_symmetric(arcs: Integers) -> bool:
    """Whether the arcs are sorted, and each has its reverse."""
    reverses = _rows(_sorted(_keys(arcs[:, ::-1])))
    return all(np.array_equal(arcs[:, end], reverses[:, end]) for end in range(2))


def _keys(rows: Integers) -> Keys:
    keys = np.empty(len(rows), "<i8")
    _rows(keys)[:, 0], _rows(keys)[:, 1] = rows.T
    return keys


def _rows(keys: Keys) -> Integers:
    """A view, not a copy."""
    return keys.view("<i4").reshape(-1, 2)[:, ::-1]


def _sorted(keys: Keys) -> Keys:
    keys.sort()
    return keys


def _merged(parts: Collection[Integers]) -> Integers:
    """The sorted rows of some sorted parts."""
    if len(parts) == 1:
        return next(iter(parts))
    return _rows(_sorted(np.concatenate([np.empty(0, np.int64), *map(_keys, parts)], dtype="<i8")))


def _has_repeats(arcs: Integers) -> bool:
    tails, heads = arcs.T
    return bool(((tails[1:] == tails[:-1]) & (heads[1:] == heads[:-1])).any())


def _is_repeat(keys: Keys) -> NDArray[np.bool]:
    """Whether each of the sorted keys equals the one before."""
    repeats = np.zeros(len(keys), np.bool)
    np.equal(keys[1:], keys[:-1], out=repeats[1:])
    return repeats


def _copy_numbers(keys: Keys) -> NDArray[np.intp]:
    """For each of the sorted keys, how many equal ones come before it."""
    places = np.arange(len(keys))
    return places - np.maximum.accumulate(places * ~_is_repeat(keys))


def _without(arcs: Integers, removed: Integers) -> Integers:
    """The difference of two sorted multisets."""
    if len(removed) == 0:
        return arcs
    keys, others = _keys(arcs), _keys(removed)
    if np.array_equal(keys, others):
        return arcs[:0]
    times_removed = others.searchsorted(keys, "right") - others.searchsorted(keys, "left")
    return _rows(keys[_copy_numbers(keys) >= times_removed])


def _by_multiplicity(keys: Keys, stem: str, suffix: str) -> Iterator[tuple[str, Integers]]:
    """One relation for the pairs with an arc, one for those with at least two, and so on."""
    yield stem + suffix, _rows(keys)  # a relation is a set, so the repeats vanish
    repeats = keys[_is_repeat(keys)]
    copies = _copy_numbers(repeats)
    for count, members in enumerate(group(copies, int(copies.max(initial=-1)) + 1), start=2):
        yield f"{stem}*{count}{suffix}", _rows(repeats[members])
