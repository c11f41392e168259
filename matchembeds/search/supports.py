"""Finding a *support* for a source fact: a target fact within the domains of its arguments.

A support repeats its arguments just where the source fact does.
"""

from matchembeds.domains import contains, next_value
from matchembeds.facts import FactIndex, Pair, holds, occurrences_at
from matchembeds.jit import inlined, outlined
from matchembeds.lanes import Words
from matchembeds.structure import MAX_ARITY, Integers


@outlined
def find_support(
    pair: Pair,
    scratch: Integers,
    domains: Words,
    predicate: int,
    arguments: Integers,
    position: int,
    value: int,
) -> tuple[bool, int]:
    """Whether a support has that value at that position, and the number of trials.

    `scratch` has room for `MAX_ARITY` numbers and one for each source element.
    """
    target, counterpart = pair.target, pair.counterparts[predicate]
    if target.bitmaps[counterpart]:
        elements, images = scratch[:MAX_ARITY], scratch[MAX_ARITY:]
        count = _list_distinct(arguments, position, elements)
        images[elements[0]] = value
        return _try_tuples(target, counterpart, domains, arguments, elements[:count], images)
    first, last = occurrences_at(target, value, counterpart, position)
    for occurrence in range(first, last):
        if _fits(domains, arguments, target.packed[target.rows[occurrence] :]):
            return True, 1 + occurrence - first
    return False, 1 + last - first


@inlined
def _fits(domains: Words, needed: Integers, offered: Integers) -> bool:
    for position, element in enumerate(needed):
        if not contains(domains, element, offered[position]):
            return False
        for earlier in range(position):
            if (needed[earlier] == element) != (offered[earlier] == offered[position]):
                return False
    return True


@inlined
def _list_distinct(arguments: Integers, position: int, elements: Integers) -> int:
    """Write each argument once, the one at that position first, and return how many there are."""
    elements[0], count = arguments[position], 1
    for argument in arguments:
        is_new = True
        for known in elements[:count]:
            is_new &= known != argument
        if is_new:
            elements[count] = argument
            count += 1
    return count


@inlined
def _try_tuples(
    target: FactIndex,
    predicate: int,
    domains: Words,
    arguments: Integers,
    elements: Integers,
    images: Integers,
) -> tuple[bool, int]:
    """Go through the domains of all but the first element. In a dense predicate, one soon holds."""
    for element in elements[1:]:
        images[element] = -1
    level, trials = 1, 0
    while level > 0:
        trials += 1
        if level == len(elements):
            if holds(target, predicate, arguments, 0, images):
                return True, trials
            level -= 1
            continue
        element = elements[level]
        value = images[element] = next_value(domains, element, images[element] + 1)
        is_free = True
        for earlier in elements[:level]:
            is_free &= images[earlier] != value
        level += -1 if value < 0 else is_free
    return False, trials
