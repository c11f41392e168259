"""The preparation that pays once an instance has proved not to be easy."""

import numpy as np

from matchembeds.domains import bit, empty_domains, unpack
from matchembeds.facts import Pair, degrees
from matchembeds.jit import kernel
from matchembeds.lanes import LANES, Words, equal, load, store, where
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.search.filtering import filter_domains, filter_tables, new_filter
from matchembeds.search.implied import with_implied_facts
from matchembeds.search.outcome import EXHAUSTED, FOUND, LONGEST_SLICE, Budget
from matchembeds.search.root import Root, match_root, new_root
from matchembeds.signatures import make_pair
from matchembeds.structure import Integers

_FILTER_WORK_PER_ARGUMENT = 16  # a filter that converges more slowly is no match for search


def reduce(root: Root, budget: Budget) -> Root | None:
    """Filter, and keep only the values left, best connected first. None if nothing embeds."""
    source, target, pair, domains = root.source, root.target, root.pair, root.domains.copy()
    if not _filter(pair, domains, budget):
        return None
    live = np.flatnonzero(unpack(np.bitwise_or.reduce(domains, axis=1)[:, None], len(target)))
    values = live[np.argsort(-degrees(pair.target)[live], kind="stable")].astype(np.int32)
    # Predicates that the source does not use would only hide the target's symmetries.
    used = target.relations if pair.induced else source.relations
    target = target.restrict(values, used)
    if refute_by_vocabulary(source, target, pair.induced):
        return None
    pair = make_pair(source, target, pair.induced)
    return Root(source, target, pair, _renumber(domains, values), target, values)


def strengthen(root: Root, budget: Budget) -> Root | None:
    """Let the search see implied facts too. None if nothing embeds."""
    implied = None if root.pair.induced else with_implied_facts(root.source, root.target)
    if implied is None:
        return root
    if refute_by_vocabulary(*implied, induced=False):
        return None
    stronger = new_root(*implied, induced=False)
    domains = stronger.domains & root.domains
    if not _filter(stronger.pair, domains, budget):
        return None
    return root._replace(pair=stronger.pair, domains=domains, indexed_target=implied.target)


def _filter(pair: Pair, domains: Words, budget: Budget) -> bool:
    """Narrow the domains, and say whether they still have a matching."""
    tables = filter_tables(pair)
    state = new_filter(tables)
    for _ in range(1 + _FILTER_WORK_PER_ARGUMENT * len(pair.target.rows) // LONGEST_SLICE):
        budget.check()
        outcome, _ = filter_domains(pair, tables, state, domains, LONGEST_SLICE)
        if outcome in (FOUND, EXHAUSTED):
            break
    return outcome != EXHAUSTED and match_root(pair, domains)[0] != EXHAUSTED


@kernel
def _renumber(domains: Words, values: Integers) -> Words:
    renumbered = empty_domains(domains.shape[1], len(values))
    for number, value in enumerate(values):
        for lanes in range(0, domains.shape[1], LANES):
            members = ~equal(load(domains, (value >> 5, lanes)) & bit(value), 0)
            before = load(renumbered, (number >> 5, lanes))
            store(renumbered, (number >> 5, lanes), where(members, before | bit(number), before))
    return renumbered
