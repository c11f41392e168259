"""Forward checking for the facts that have no table, once they have one unassigned element left."""

from matchembeds.domains import discard, next_value
from matchembeds.facts import (
    adds_no_fact,
    degree,
    group_bounds,
    groups_of,
    holds,
    layout,
    split_slot,
)
from matchembeds.jit import inlined, outlined
from matchembeds.lanes import Words, item, keep_rolled, natural, popcount
from matchembeds.search.completions import row_offset
from matchembeds.search.model import Model
from matchembeds.search.path import WORK
from matchembeds.search.tree import Tree
from matchembeds.structure import Integers


@outlined
def check_lookups(model: Model, tree: Tree, depth: int) -> bool:
    """Narrow the next depth's domains after the assignment here. Say whether none is empty."""
    path, images, owners = tree.path, tree.images, tree.owners
    for earlier in range(depth + 1):
        element, image = path.elements[earlier], path.values[earlier]
        images[element], owners[image] = image, element
    survives = _narrow(model, tree, path.elements[depth], tree.domains[depth + 1])
    if survives and model.pair.induced:
        path.counters[WORK] -= degree(model.pair.target, path.values[depth])
        survives = adds_no_fact(model.pair, path.elements[depth], images, owners)
    for element in path.elements[: depth + 1]:
        owners[images[element]], images[element] = -1, -1
    return survives


@inlined
def _narrow(model: Model, tree: Tree, element: int, domains: Words) -> bool:
    source = model.pair.source
    for group in groups_of(source, element):
        predicate = split_slot(source.slots[group])[0]
        arity, counterpart = layout(source.packed, predicate)[0], model.pair.counterparts[predicate]
        if model.tables.tabled[counterpart]:
            continue
        for occurrence in range(*group_bounds(source, group)):
            arguments = source.packed[natural(source.rows[occurrence]) :][:arity]
            tree.path.counters[WORK] -= arity
            position, repeats = _only_unassigned(arguments, tree.images)
            if position < 0:
                continue
            if repeats or model.completions.starts[counterpart] < 0:
                _narrow_by_values(model, tree, domains, counterpart, arguments, position)
            else:
                _narrow_by_row(model, tree, domains, counterpart, arguments, position)
            if tree.sizes[arguments[position]] == 0:
                return False
    return True


@inlined
def _narrow_by_row(
    model: Model, tree: Tree, domains: Words, predicate: int, arguments: Integers, position: int
) -> None:
    element, values, size = natural(arguments[position]), tree.fact[: len(arguments)], 0
    for place, argument in enumerate(arguments):
        values[place] = item(tree.images, argument)
    row = model.completions.starts[predicate] + row_offset(values, position, len(tree.owners))
    for word in range(len(domains)):
        domains[word, element] &= item(model.completions.bits, row + word)
        size += popcount(domains[word, element])
    tree.sizes[element] = size
    tree.path.counters[WORK] -= 2 * len(arguments) + len(domains)


@inlined
def _narrow_by_values(
    model: Model, tree: Tree, domains: Words, predicate: int, arguments: Integers, position: int
) -> None:
    element = arguments[position]
    tree.path.counters[WORK] -= 2 * len(arguments) * tree.sizes[element]
    value = next_value(domains, element, 0)
    while value >= 0:
        tree.images[element] = value
        if not holds(model.pair.target, predicate, arguments, 0, tree.images):
            discard(domains, element, value)
            tree.sizes[element] -= 1
        value = next_value(domains, element, value + 1)
    tree.images[element] = -1


@inlined
def _only_unassigned(arguments: Integers, images: Integers) -> tuple[int, bool]:
    """A position of the one element with no image, or -1 if there are none or several; and
    whether it has other positions too."""
    found, count, lowest, highest = -1, 0, len(images), -1
    for position, element in enumerate(arguments):
        keep_rolled()
        is_open = item(images, element) < 0
        found, count = position if is_open else found, count + is_open
        lowest = min(lowest, element if is_open else lowest)
        highest = max(highest, element if is_open else highest)
    return found if lowest == highest else -1, count > 1
