"""Filtering domains to the maximum consistent subgraph: generalised arc consistency on each fact.

A value stays while each fact on its element has a supporting fact in the target. An element with
one value left also takes that value from all the others.
"""

from typing import NamedTuple

from matchembeds.domains import bit, discard, everyone, list_domain, next_value
from matchembeds.facts import Pair, group_bounds, groups_of, layout, occurrences_at, split_slot
from matchembeds.jit import hot_kernel, inlined, integers, kernel, words
from matchembeds.lanes import (
    ALL_LANES,
    LANES,
    Words,
    equal,
    filled,
    item,
    load,
    lowest_bit,
    natural,
    store,
    where,
)
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED
from matchembeds.search.supports import find_support
from matchembeds.search.tables import TABLE_WORDS, Tables, build_tables
from matchembeds.structure import MAX_ARITY, SIZE, Integers

_MAX_TABLED_VALUES = 2048


class Filter(NamedTuple):
    pending: Words  # the elements whose domains shrank since their facts were last revised
    last: Integers  # one entry: the element revised last
    values: Integers  # scratch: the domain of the element being revised
    partner_values: Integers  # scratch: the domain of the second element of a triple
    scratch: Integers  # for `find_support`
    supports: Words  # scratch: the values with a support, laid out as a row of the tables


@kernel
def new_filter(tables: Tables) -> Filter:
    """A filter for which every element is pending."""
    elements, (_, values, height, relations) = tables.source.shape[1], tables.target.shape
    supports = words(height * max(1, relations) + LANES)
    lists = integers(values), integers(values), integers(MAX_ARITY + elements)
    return Filter(everyone(elements), integers(1), *lists, supports)


@inlined
def mark(state: Filter, element: int) -> None:
    state.pending[element >> 5] |= bit(element)


def filter_tables(pair: Pair) -> Tables:
    """On a large target, following facts is quicker than joining rows of a table."""
    return build_tables(pair, TABLE_WORDS if pair.target.packed[SIZE] <= _MAX_TABLED_VALUES else 0)


@hot_kernel
def filter_domains(
    pair: Pair, tables: Tables, state: Filter, domains: Words, work: int
) -> tuple[int, int]:
    """Revise pending elements in turn. Return the outcome, and the work that is left.

    `FOUND` means a fixed point, and `EXHAUSTED` an empty domain.
    """
    while work > 0:
        element = state.last[0] = _next_pending(state.pending, state.last[0] + 1)
        if element < 0:
            return FOUND, work
        effort = _revise(pair, tables, state, domains, element)
        if effort < 0:
            return EXHAUSTED, work
        work -= 20 + effort
    return PAUSED, work


@inlined
def _next_pending(pending: Words, start: int) -> int:
    """Take the first pending element from `start` on, going round, or return -1."""
    block, mask = start >> 5, -bit(start)
    for _ in range(len(pending) + 1):
        block = block if block < len(pending) else 0
        bits = pending[block] & mask
        if bits:
            pending[block] &= ~(bits & -bits)
            return int(block * LANES + lowest_bit(bits))
        block, mask = block + 1, -1
    return -1


@inlined
def _revise(pair: Pair, tables: Tables, state: Filter, domains: Words, element: int) -> int:
    """Narrow the domains that share a fact with the element. Return the work, or -1 if empty."""
    size = list_domain(domains, element, state.values)
    if size == 0:
        return -1
    if size == 1:
        for block in range(len(state.pending)):
            others = ALL_LANES & ~(bit(element) if block == element >> 5 else 0)
            _narrow(state, domains, state.values[0] >> 5, block, others, ~bit(state.values[0]))
    work = len(domains)
    for sheet in range(len(tables.source)):
        if _has_links(tables.source, sheet, element):
            work += _revise_sheet(tables, state, domains, element, sheet, size)
    source = pair.source
    for group in groups_of(source, element):
        predicate = split_slot(source.slots[group])[0]
        if tables.tabled[pair.counterparts[predicate]]:
            continue
        if layout(source.packed, predicate)[0] == 2:
            work += _revise_arcs(pair, state, domains, group, element, size)
        else:
            for occurrence in range(*group_bounds(source, group)):
                work += _revise_fact(
                    pair, state, domains, predicate, source.rows[occurrence], element
                )
    return work


@inlined
def _narrow(state: Filter, domains: Words, word: int, block: int, mask: int, allowed: int) -> None:
    before = load(domains, (word, block * LANES))
    after = where(mask, before & allowed, before)
    store(domains, (word, block * LANES), after)
    state.pending[block] |= ~equal(before, after)


@inlined
def _has_links(source: Words, sheet: int, element: int) -> bool:
    links, length = 0, source.shape[2] * source.shape[3]
    for offset in range(length):
        links |= item(source, (sheet * source.shape[1] + element) * length + offset)
    return links != 0


@inlined
def _revise_sheet(
    tables: Tables, state: Filter, domains: Words, element: int, sheet: int, size: int
) -> int:
    """Revise by the pairs on the element (sheet 0), or by its triples with element `sheet - 1`."""
    source, target = tables.source, tables.target
    relations, partners = source.shape[3], 1
    state.partner_values[0] = -1
    if sheet:
        partners = list_domain(domains, sheet - 1, state.partner_values)
    row_length = len(domains) * relations
    for first in range(0, row_length, LANES):
        supports = filled(target, 0)
        for partner in state.partner_values[:partners]:
            rows = (1 + partner) * target.shape[1] * row_length + first
            for value in state.values[:size]:
                supports |= load(target, rows + value * row_length)
        store(state.supports, first, supports)
    for block in range(source.shape[2]):
        for relation in range(relations):
            mask = item(source, (sheet, element, block, relation))
            for word in range(len(domains) if mask else 0):
                allowed = item(state.supports, word * relations + relation)
                _narrow(state, domains, word, block, mask, allowed)
    return int(size * partners * (1 + row_length // LANES) + row_length * source.shape[2])


@inlined
def _revise_arcs(
    pair: Pair, state: Filter, domains: Words, group: int, element: int, size: int
) -> int:
    """Revise a group of binary facts that have no table: all share one set of supported values."""
    source, target, supports = pair.source, pair.target, state.supports
    predicate, position = split_slot(source.slots[group])
    work = 0
    for word in range(len(domains)):
        supports[word] = 0
    for value in state.values[:size]:
        first, last = occurrences_at(target, value, pair.counterparts[predicate], position)
        for occurrence in range(first, last):
            other = natural(item(target.partners, occurrence))
            supports[other >> 5] |= bit(other) * (other != value)
        work += 5 + 2 * (last - first)
    for occurrence in range(*group_bounds(source, group)):
        partner, lost = natural(source.partners[occurrence]), 0
        for word in range(len(domains) if partner != element else 0):  # signatures cover loops
            lost |= domains[word, partner] & ~supports[word]
            domains[word, partner] &= supports[word]
        if lost:
            mark(state, partner)
        work += len(domains)
    return work


@inlined
def _revise_fact(
    pair: Pair, state: Filter, domains: Words, predicate: int, row: int, changed: int
) -> int:
    """Revise a wider fact that has no table, by looking for a support for each value."""
    arguments = pair.source.packed[row : row + layout(pair.source.packed, predicate)[0]]
    work = 0
    for position, element in enumerate(arguments):
        value = next_value(domains, element, 0) if element != changed else -1
        while value >= 0:
            is_supported, trials = find_support(
                pair, state.scratch, domains, predicate, arguments, position, value
            )
            if not is_supported:
                discard(domains, element, value)
                mark(state, element)
            work += 4 * trials
            value = next_value(domains, element, value + 1)
        work += len(domains)
    return work
