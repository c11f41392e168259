"""The facts of one predicate as sorted, distinct rows of element positions."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from matchembeds.errors import InputError

type Table = NDArray[np.int32]
type Rows = Table | list[tuple[int, ...]]

_FEW = 64  # up to this many facts, Python sorts them faster than NumPy starts
_KEY_BITS = 63
_FACT_TYPES = (tuple, list, np.ndarray)


def number_facts(name: str, facts: Iterable[Sequence[Hashable]], numbers: dict[Any, int]) -> Rows:
    """The sorted distinct rows of one predicate. `numbers` numbers new elements as they appear."""
    if isinstance(facts, np.ndarray):
        if _is_dense(facts):
            return sort_rows(name, _number_integers(facts, numbers), len(numbers))
        facts = facts.tolist()
    listed, number = list(facts), numbers.__getitem__
    if len(listed) > _FEW and _is_table(listed):
        flat = np.fromiter(map(number, chain.from_iterable(listed)), np.int32)
        return sort_rows(name, flat.reshape(len(listed), len(listed[0])), len(numbers))
    rows = set()
    for fact in listed:
        if not isinstance(fact, _FACT_TYPES):
            raise InputError(f"a fact of {name} must be a tuple, such as ({fact!r},)")
        rows.add(tuple(map(number, fact)))
    if len(rows) > 1 and len(arities := set(map(len, rows))) > 1:
        raise InputError(f"predicate {name} has two arities, {min(arities)} and {max(arities)}")
    return sorted(rows)


def _is_table(facts: list[Sequence[Hashable]]) -> bool:
    kinds = set(map(type, facts))
    return all(issubclass(kind, _FACT_TYPES) for kind in kinds) and len(set(map(len, facts))) == 1


def _is_dense(facts: NDArray[Any]) -> bool:
    """Whether this is a large table of natural numbers small enough to index an array."""
    is_large = facts.ndim == 2 and facts.dtype.kind in "iu" and facts.size > _FEW
    return is_large and bool(0 <= facts.min() <= facts.max() < 4 * facts.size)


def _number_integers(facts: NDArray[np.integer[Any]], numbers: dict[Any, int]) -> Table:
    """Like `numbers[element]` for each entry, with one look-up for each distinct element."""
    flat = facts.ravel()
    table = np.full(int(flat.max()) + 1, len(flat), np.int32)
    np.minimum.at(table, flat, np.arange(len(flat), dtype=np.int32))
    distinct = flat[np.sort(table[table < len(flat)])]
    table[distinct] = np.fromiter(map(numbers.__getitem__, distinct.tolist()), np.int32)
    return cast(Table, table[facts])


def sort_rows(name: str, rows: NDArray[np.integer[Any]], size: int) -> Table:
    """The distinct rows, in lexicographic order."""
    rows = np.asarray(rows)
    if (
        rows.ndim != 2
        or (rows.size and rows.dtype.kind not in "iu")
        or (rows.size and not 0 <= rows.min() <= rows.max() < size)
    ):
        raise InputError(f"{name} must be a table of element positions from 0 to {size - 1}")
    if rows.size == 0:
        return rows[:1].astype(np.int32)
    # Sorting one integer for each row is many times faster than sorting rows.
    bits = size.bit_length()
    keys = _keys(rows, bits)
    if bits * rows.shape[1] > _KEY_BITS:
        order = keys.argsort()
        return rows.take(order[_is_first(keys[order])], axis=0).astype(np.int32, copy=False)
    keys.sort()
    if not (is_first := _is_first(keys)).all():
        keys = keys[is_first]
    result = np.empty((len(keys), rows.shape[1]), np.int32)
    for column in result.T[::-1]:
        np.bitwise_and(keys, (1 << bits) - 1, out=column, casting="unsafe")
        keys >>= bits
    return result


def _keys(rows: NDArray[np.integer[Any]], bits: int) -> NDArray[np.int64]:
    """Table that compare as the rows do. Where the columns fit, they lie side by side."""
    keys, used = rows[:, 0].astype(np.int64), bits
    for column in rows.T[1:]:
        if used + bits > _KEY_BITS:  # the ranks of the keys so far take fewer bits
            distinct, keys = np.unique(keys, return_inverse=True)
            if len(distinct) == len(keys):
                break
            used = len(distinct).bit_length()
        keys <<= bits
        np.bitwise_or(keys, column, out=keys, dtype=np.int64, casting="unsafe")
        used += bits
    return keys


def _is_first(keys: NDArray[np.int64]) -> NDArray[np.bool]:
    """Whether each of the sorted keys differs from the one before."""
    return np.concatenate([[True], keys[1:] != keys[:-1]])
