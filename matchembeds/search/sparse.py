"""Depth-first search on candidate lists. It takes memory linear in the target's facts."""

from typing import NamedTuple

from matchembeds.domains import list_domain
from matchembeds.facts import (
    FactIndex,
    Pair,
    adds_no_fact,
    degree,
    group_bounds,
    groups_of,
    layout,
    relational_arguments,
    split_slot,
)
from matchembeds.jit import hot_kernel, inlined, integers, kernel
from matchembeds.lanes import AHEAD, Words, item, natural, prefetch
from matchembeds.search.injections import Leaf
from matchembeds.search.lists import (
    NO_ROOM,
    RECORD_LENGTH,
    TOP,
    Candidates,
    forward_check,
    new_candidates,
    replace,
    restore,
)
from matchembeds.search.orbits import list_interchangeable
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED
from matchembeds.search.path import (
    CURSOR,
    DEPTH,
    FACTOR,
    LIST,
    NODES,
    WIDTH,
    WORK,
    Path,
    blame,
    branch,
    new_path,
    next_choice,
)
from matchembeds.search.projection import Projection, new_projection, visit_leaf
from matchembeds.structure import SIZE, Integers

_MOST_VALUES_IN_CACHE = 1 << 15


class Sparse(NamedTuple):
    path: Path
    lists: Candidates
    tops: Integers  # by depth: the height of the stack before an assignment there
    links: Integers  # by element: how often it shares a fact with another unassigned element
    projection: Projection
    checks_induced: bool


@kernel
def new_sparse(pair: Pair, domains: Words, symmetric: Integers, symmetries: Integers) -> Sparse:
    size, values = pair.source.packed[SIZE], pair.target.packed[SIZE]
    search = Sparse(
        new_path(size, 0, symmetries, symmetries[:0]),
        new_candidates(pair, domains, symmetric),
        integers(size + 1),
        integers(size),
        new_projection(size, values),
        pair.induced and relational_arguments(pair.target.packed) > 0,
    )
    for element in range(size):
        _count_links(pair, search.links, element, 1)
    search.path.levels[0, WIDTH] = -1
    return search


@hot_kernel
def advance_sparse(pair: Pair, search: Sparse, goal: int, leaf: Leaf, found: Integers) -> int:
    """Like `advance_tree`. After `NO_ROOM`, call again with a larger stack."""
    path, lists = search.path, search.lists
    levels, counters = path.levels, path.counters
    while counters[WORK] > 0:
        depth = counters[DEPTH]
        if levels[depth, WIDTH] < 0:
            counters[WORK] -= 20 + len(lists.images)
            element, constrained = _select(search)
            if element < 0 or not (constrained or goal == LIST):
                levels[depth, CURSOR] = levels[depth, WIDTH] = 0
                if visit_leaf(path, lists, search.projection, goal, leaf, found):
                    return FOUND
            elif not _open(pair, search, depth, element):
                return NO_ROOM
        elif levels[depth, CURSOR] < levels[depth, WIDTH]:
            if _try_next(pair, search, depth) == NO_ROOM:
                return NO_ROOM
        elif depth == 0:
            return EXHAUSTED
        else:
            retreat(pair, search, depth - 1)
    return PAUSED


@hot_kernel
def retreat(pair: Pair, search: Sparse, depth: int) -> None:
    """Go back up to a depth, undoing the assignment there and those below. -1 starts again."""
    path, lists = search.path, search.lists
    for level in range(path.counters[DEPTH], depth, -1):
        if path.levels[level, WIDTH] > 0:
            _count_links(pair, search.links, path.elements[level], 1)
        if level:
            lists.images[path.elements[level - 1]] = lists.owners[path.values[level - 1]] = -1
    restore(lists, search.tops[depth] if depth >= 0 else 0)
    path.counters[DEPTH] = max(0, depth)
    if depth < 0:
        path.levels[0, WIDTH] = -1


@inlined
def _count_links(pair: Pair, links: Integers, element: int, change: int) -> None:
    source = pair.source
    for group in groups_of(source, element):
        arity = layout(source.packed, split_slot(source.slots[group])[0])[0]
        for occurrence in range(*group_bounds(source, group)):
            for at in range(source.rows[occurrence], source.rows[occurrence] + arity):
                other = natural(item(source.packed, at))
                links[other] += change * (other != element)


@inlined
def _select(search: Sparse) -> tuple[int, bool]:
    """The element with the fewest candidates for its links, or -1; and whether any has links."""
    chosen, best, constrained = -1, 1e30, search.checks_induced
    for element, image in enumerate(search.lists.images):
        if image < 0:
            size = search.lists.bounds[element, 1] - search.lists.bounds[element, 0]
            score = (size - 0.999) / (
                search.links[element] + 0.2 * search.path.failures[element] + 1e-6
            )
            constrained |= search.links[element] > 0
            chosen, best = (element, score) if score < best else (chosen, best)
    return chosen, constrained


@inlined
def _open(pair: Pair, search: Sparse, depth: int, element: int) -> bool:
    """Branch on the element, giving it a list if it has none. Say whether there was room."""
    lists = search.lists
    if lists.bounds[element, 0] < 0:
        start = lists.marks[TOP] + RECORD_LENGTH
        if start - lists.bounds[element, 0] >= len(lists.stack):
            return False
        size = list_domain(lists.domains, element, lists.stack[start:])
        replace(lists, element, start, start + size)
        search.path.counters[WORK] -= len(lists.domains) + size
    width = lists.bounds[element, 1] - lists.bounds[element, 0]
    if width:
        _count_links(pair, search.links, element, -1)
    search.tops[depth] = lists.marks[TOP]
    branch(search.path, depth, element, width)
    if len(lists.owners) > _MOST_VALUES_IN_CACHE:
        _fetch_neighbours(pair.target, lists.stack[lists.bounds[element, 0] :][: min(width, AHEAD)])
    return True


@inlined
def _fetch_neighbours(target: FactIndex, values: Integers) -> None:
    """On a large target, a node's time is a chain of cache misses. Let the siblings' overlap."""
    for value in values:
        group = item(target.first_group, value)
        prefetch(target.slots, group)
        prefetch(target.partners, item(target.first_occurrence, group))


@inlined
def _try_next(pair: Pair, search: Sparse, depth: int) -> int:
    """Assign the next choice, and go down unless that fails. Return the work, or the failure."""
    path, lists, element = search.path, search.lists, search.path.elements[depth]
    at = lists.bounds[element, 0] + next_choice(path, depth)
    value, effort = lists.stack[at], -1
    if lists.owners[value] < 0:
        path.values[depth], lists.images[element], lists.owners[value] = value, value, element
        if not search.checks_induced or adds_no_fact(pair, element, lists.images, lists.owners):
            effort = _order_interchangeable(path, lists, depth, at + 1)
        if effort >= 0:
            effort = forward_check(pair, lists, element)
        if effort >= 0:
            path.counters[DEPTH], path.levels[depth + 1, WIDTH] = depth + 1, -1
        else:
            lists.images[element] = lists.owners[value] = -1
            restore(lists, search.tops[depth])
    if effort != NO_ROOM:
        if effort < 0:
            blame(path, element)
        path.levels[depth, CURSOR] += 1
        path.counters[NODES] += 1
        scanned = effort < 0 or search.checks_induced
        path.counters[WORK] -= max(effort, 60) + scanned * degree(pair.target, value)
    return effort


@inlined
def _order_interchangeable(path: Path, lists: Candidates, depth: int, following: int) -> int:
    """Elements interchangeable with the one just assigned may take only its later choices."""
    element, alike = path.elements[depth], path.like_elements
    count = list_interchangeable(path.source_symmetries, element, path.elements[:depth], alike)
    if lists.bounds[element, 1] - following < count - 1:
        return -1
    if lists.marks[TOP] + count * RECORD_LENGTH >= len(lists.stack):
        return NO_ROOM
    for other in alike[1:count]:
        replace(lists, other, following, lists.bounds[element, 1])
    path.levels[depth, FACTOR] = count
    return 0
