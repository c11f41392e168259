"""A bound for twins, which all draw on one domain: k of them need k values.

If the twins are also related to each other, their values must form a clique, and so take k
colours in any colouring of the domain. That is the bound of the best clique solvers (Tomita).
"""

from matchembeds.domains import bit, list_domain
from matchembeds.jit import inlined, outlined
from matchembeds.lanes import LANES, Words, lowest_bit, natural
from matchembeds.search.orbits import NEXT_TWIN
from matchembeds.search.path import WIDTH
from matchembeds.search.tables import Tables
from matchembeds.search.tree import Tree

_UNCOLOURED, _ALLOWED = range(2)  # the columns of `scratch`


@outlined
def bound_twins(tables: Tables, tree: Tree, depth: int) -> int:
    """Drop choices that cannot hold all the element's twins by themselves. Return the work.

    One twin takes a choice that is kept, and by symmetry it may as well be this element.
    """
    path, unassigned, domains = tree.path, tree.unassigned[depth], tree.domains[depth]
    element, table, width = path.elements[depth], path.source_symmetries, path.levels[depth, WIDTH]
    twins, twin = 1, element
    other = table[element, NEXT_TWIN]
    while other != element:
        if unassigned[other >> 5] & bit(other):
            twins, twin = twins + 1, other
        other = table[other, NEXT_TWIN]
    if twins < 3:
        return 0
    for relation in range(tables.source.shape[3]):
        if tables.source[0, element, twin >> 5, relation] & bit(twin):
            path.levels[depth, WIDTH] = _colour(
                tables.target,
                relation,
                twins - 1,
                domains[:, element],
                tree.choices[depth],
                tree.scratch,
            )
            return int(width * (4 + len(domains)))
    path.levels[depth, WIDTH] = max(0, width - twins + 1)
    return twins


@inlined
def _colour(
    target: Words, relation: int, colours: int, domain: Words, choices: Words, scratch: Words
) -> int:
    """List the values that a greedy colouring with so many colours leaves over; count them."""
    for word in range(len(domain)):
        scratch[word, _UNCOLOURED] = domain[word]
    for _ in range(colours):
        for word in range(len(domain)):
            scratch[word, _ALLOWED] = scratch[word, _UNCOLOURED]
        for word in range(len(domain)):
            while scratch[word, _ALLOWED]:
                value = natural(word * LANES + lowest_bit(scratch[word, _ALLOWED]))
                scratch[word, _UNCOLOURED] &= ~bit(value)
                scratch[word, _ALLOWED] &= ~bit(value)
                for later in range(word, len(domain)):
                    scratch[later, _ALLOWED] &= ~target[0, value, later, relation]
    count = list_domain(scratch, _UNCOLOURED, choices)
    # The least connected values go first: they are quick to refute, and then leave the domain.
    for place in range(count // 2):
        choices[place], choices[count - 1 - place] = choices[count - 1 - place], choices[place]
    return count
