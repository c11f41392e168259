"""What the search on lists does at its leaves: it turns the lists into small bitsets."""

from typing import NamedTuple

from matchembeds.domains import add, bit, empty_domains, next_value, words_for
from matchembeds.jit import inlined, integers, outlined, routine, words
from matchembeds.lanes import Words
from matchembeds.search.injections import Leaf, count_injections
from matchembeds.search.lists import (
    Candidates,
)
from matchembeds.search.matching import Matching, empty_matching, repair
from matchembeds.search.path import (
    COUNT,
    TALLY,
    WORK,
    Path,
    tally,
)
from matchembeds.structure import Integers


class Projection(NamedTuple):
    """The candidates of a leaf's elements, renumbered densely so that they fit in bitsets."""

    domains: Words
    members: Words
    values: Integers  # by new number
    numbers: Integers  # by value: its new number, if `values` agrees
    matching: Matching


@routine
def new_projection(size: int, values: int) -> Projection:
    domains, members = empty_domains(size, values), words(words_for(size))
    return Projection(
        domains, members, integers(values), integers(values), empty_matching(size, values)
    )


@outlined
def visit_leaf(
    path: Path, lists: Candidates, projection: Projection, goal: int, leaf: Leaf, found: Integers
) -> bool:
    """Count, or complete, the embeddings at a leaf. Say whether Python must now step in."""
    count = 0
    for element, image in enumerate(lists.images):
        if image < 0:
            leaf.elements[count] = element
            count += 1
    elements = leaf.elements[:count]
    if goal == COUNT and count == 1 and tally(path, _free_candidates(lists, elements[0])):
        return False
    # To be matched, an element needs no more candidates than there are elements.
    height = _project(
        path, lists, projection, elements, len(lists.owners) if goal == COUNT else count
    )
    if goal == COUNT:
        if not tally(path, count_injections(leaf, count, projection.domains[:height])):
            return True  # Python counts the projection, and clears it
    elif not repair(projection.matching, projection.domains, projection.members):
        images = found[path.counters[TALLY]]
        for element, image in enumerate(lists.images):
            images[element] = image
        for element in elements:
            images[element] = projection.values[projection.matching.images[element]]
        path.counters[TALLY] += 1
    for word in range(height):
        for element in elements:
            projection.domains[word, element] = 0
    return goal != COUNT and path.counters[TALLY] == len(found)


@inlined
def _free_candidates(lists: Candidates, element: int) -> int:
    """How many of the element's listed values are not taken, or -1 if it has no list."""
    start, end, free = lists.bounds[element, 0], lists.bounds[element, 1], 0
    if start < 0:
        return -1
    for value in lists.stack[start:end]:
        free += lists.owners[value] < 0
    return free


@inlined
def _project(
    path: Path, lists: Candidates, projection: Projection, elements: Integers, most: int
) -> int:
    """Project up to `most` free candidates of each element. Return the number of words used."""
    numbered = 0
    for block in range(len(projection.members)):
        projection.members[block] = 0
    for element in elements:
        projection.members[element >> 5] |= bit(element)
        start, end, value, taken = lists.bounds[element, 0], lists.bounds[element, 1], -1, 0
        for at in range(start, end):
            value = lists.stack[at] if start >= 0 else next_value(lists.domains, element, value + 1)
            if lists.owners[value] >= 0:
                continue
            number = projection.numbers[value]
            if number >= numbered or projection.values[number] != value:
                number = projection.numbers[value] = numbered
                projection.values[number] = value
                numbered += 1
            add(projection.domains, element, number)
            taken += 1
            if taken == most:
                break
        path.counters[WORK] -= 5 * taken
    return words_for(numbered)
