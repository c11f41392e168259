"""Implied facts: two elements joined by k paths of two steps map to two that are joined by k.

On sparse graphs these let forward checking see round corners, and signatures count short cycles.
The idea is the "supplemental graphs" of McCreesh and Prosser (2015).
"""

import numpy as np

from matchembeds.jit import kernel, table, undefined
from matchembeds.problem import Instance
from matchembeds.reductions import fresh_prefix
from matchembeds.structure import Integers, Structure

_PATH_COUNTS = (1, 2, 4)
_MAX_PATHS = 1_000_000
_MAX_PATHS_PER_PAIR = 3  # on average; in a denser target nearly all pairs would be related
_MAX_DENSITY = 0.5


def with_implied_facts(source: Structure, target: Structure) -> Instance | None:
    """An instance with the same embeddings and more facts, if there are any worth adding."""
    names = [name for name, arity in source.vocabulary if arity == 2]
    if not names:
        return None
    arcs = [np.concatenate([side.relations[name] for name in names]) for side in (source, target)]
    least_paths = (len(arcs[1]) / len(names)) ** 2 / len(target)
    if least_paths > min(_MAX_PATHS, _MAX_PATHS_PER_PAIR * len(target) ** 2):
        return None
    needed, offered = _two_steps(arcs[0], len(source)), _two_steps(arcs[1], len(target))
    if needed is None or offered is None:
        return None
    prefix = fresh_prefix(source, target)
    added: list[dict[str, Integers]] = [{}, {}]
    for count in _PATH_COUNTS:
        kept = [rows[:, 2] >= count for rows in (needed, offered)]
        if kept[0].any() and np.count_nonzero(kept[1]) < _MAX_DENSITY * len(target) ** 2:
            for facts, rows, mask in zip(added, (needed, offered), kept, strict=True):
                facts[f"{prefix}{count}"] = rows.compress(mask, axis=0)[:, :2]
    if not added[0]:
        return None
    return Instance(source.with_relations(added[0]), target.with_relations(added[1]))


def _two_steps(arcs: Integers, size: int) -> Integers | None:
    """`_count_paths`, whatever the directions of the arcs, unless there are too many paths."""
    edges = undirected(arcs, size)
    degrees = np.bincount(edges[:, 0], minlength=size)
    if (paths := int(degrees @ degrees)) > _MAX_PATHS:
        return None
    return _count_paths(edges, np.append(0, degrees.cumsum()).astype(np.int32), paths)


def undirected(arcs: Integers, size: int) -> Integers:
    """Each arc in both directions, sorted, with no loops or repeats."""
    proper = arcs[arcs[:, 0] != arcs[:, 1]]
    graph = Structure.from_arrays(range(size), {"edge": np.vstack([proper, proper[:, ::-1]])})
    return np.array(graph.relations.get("edge", proper))


@kernel
def _count_paths(edges: Integers, starts: Integers, paths: int) -> Integers:
    """A row for each pair of distinct elements with common neighbours: the two, and how many."""
    size = len(starts) - 1
    rows, row_of, count = table(min(paths, size * size), 3), undefined(size), 0
    for one in range(size):
        first_row = count
        for middle in edges[starts[one] : starts[one + 1], 1]:
            for other in edges[starts[middle] : starts[middle + 1], 1]:
                if other != one:
                    if row_of[other] < first_row:
                        rows[count, 0], rows[count, 1], row_of[other] = one, other, count
                        count += 1
                    rows[row_of[other], 2] += 1
    return rows[:count]
