"""Which elements are interchangeable with a given one, once search has fixed some others.

*Twins* can be swapped with each other while all else stays put. Elements of one *orbit* can be
swapped along with their components, so only while nothing in those components is fixed.
"""

from matchembeds.jit import inlined
from matchembeds.structure import Integers

# The columns of a table of symmetries. Twins and orbits are rings: each member names the next.
# `COPIES` is the size of the twin class times the number of components that the orbit meets.
NEXT_TWIN, NEXT_IN_ORBIT, COMPONENT, COPIES = range(4)


@inlined
def list_interchangeable(table: Integers, element: int, fixed: Integers, found: Integers) -> int:
    """Write the element and those interchangeable with it to `found`, and return how many."""
    found[0], count = element, 1
    if len(table) == 0 or table[element, NEXT_IN_ORBIT] == element:
        return count
    ring = NEXT_TWIN if _is_touched(table, element, fixed, True) else NEXT_IN_ORBIT
    other = table[element, ring]
    while other != element:
        if not _is_touched(table, other, fixed, ring == NEXT_IN_ORBIT):
            found[count] = other
            count += 1
        other = table[other, ring]
    return count


@inlined
def _is_touched(table: Integers, element: int, fixed: Integers, whole_component: bool) -> bool:
    for other in fixed:
        if other == element:
            return True
        if whole_component and table[other, COMPONENT] == table[element, COMPONENT]:
            return True
    return False
