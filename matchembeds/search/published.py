"""MatchEmbeds as Murphy and Kincaid published it (VMCAI 2019): search over total matchings.

Filter the signature graph; repair the matching; if it breaks no fact it is an embedding.
Otherwise decide on a matched edge in a conflict, and delete that edge if the decision fails.
"""

from typing import NamedTuple

import numpy as np

from matchembeds.domains import bit, copy_domains, discard, domain_size, everyone
from matchembeds.facts import Pair, keeps_facts_on, relational_arguments
from matchembeds.jit import hot_kernel, inlined, integers, kernel, unset_words
from matchembeds.lanes import Words
from matchembeds.problem import Options
from matchembeds.refutation import refute_by_vocabulary
from matchembeds.result import Result, Status
from matchembeds.search.filtering import Filter, filter_domains, filter_tables, mark, new_filter
from matchembeds.search.matching import Matching, empty_matching, repair
from matchembeds.search.outcome import EXHAUSTED, FOUND, LONGEST_SLICE, PAUSED, Budget
from matchembeds.search.path import Counters
from matchembeds.search.tables import Tables
from matchembeds.signatures import make_pair, signature_domains
from matchembeds.structure import SIZE, Integers, Structure
from matchembeds.version import __version__

_DEPTH, _DECISIONS, _BACKTRACKS, _MATCHINGS = range(4)


class MatchingSearch(NamedTuple):
    domains: Words  # by depth; a decision fixes one more element, so depth is at most the size
    elements: Integers  # by depth: the element of the edge decided there
    values: Integers  # by depth: its value
    matching: Matching
    filter: Filter
    members: Words
    counters: Counters


class Published:
    interruptible = True
    handles_induced = False

    def version(self) -> str:
        return __version__

    def load(self) -> None:
        edge = Structure({"e": [(0, 1)]})
        self.solve(edge, edge, Options())

    def solve(self, source: Structure, target: Structure, options: Options) -> Result:
        budget = Budget(options)
        counters = np.zeros(4, np.int64)
        result = Result(Status.UNSAT, reason=refute_by_vocabulary(source, target, induced=False))
        if result.reason is None:
            result = _search(make_pair(source, target), counters, budget)
        decisions, backtracks, matchings = counters[_DECISIONS:].tolist()
        result.statistics.update(
            nodes=decisions, decisions=decisions, backtracks=backtracks, matchings=matchings
        )
        return result


def _search(pair: Pair, counters: Counters, budget: Budget) -> Result:
    root = signature_domains(pair)
    tables = filter_tables(pair)
    search = _start(pair, tables, root, counters)
    while (outcome := _advance(pair, tables, search, LONGEST_SLICE, budget.nodes_left)) == PAUSED:
        budget.nodes = int(counters[_DECISIONS])
        if budget.is_spent():
            return Result(Status.TIMEOUT)
    if outcome == EXHAUSTED:
        return Result(Status.UNSAT)
    return Result(Status.SAT, search.matching.images.tolist())


@kernel
def _start(pair: Pair, tables: Tables, root: Words, counters: Counters) -> MatchingSearch:
    size, target_size = pair.source.packed[SIZE], pair.target.packed[SIZE]
    depths = 1 + min(size, relational_arguments(pair.source.packed))
    domains = unset_words(depths * root.size).reshape((depths, *root.shape))
    copy_domains(root, domains[0])
    return MatchingSearch(
        domains,
        integers(size),
        integers(size),
        empty_matching(size, target_size),
        new_filter(tables),
        everyone(size),
        counters,
    )


@hot_kernel
def _advance(pair: Pair, tables: Tables, search: MatchingSearch, work: int, decisions: int) -> int:
    counters = search.counters
    last_decision = counters[_DECISIONS] + decisions
    while True:
        domains = search.domains[counters[_DEPTH]]
        outcome, work = filter_domains(pair, tables, search.filter, domains, work)
        if outcome == PAUSED:
            return PAUSED
        work -= 50 + domains.size
        counters[_MATCHINGS] += outcome == FOUND
        if outcome == FOUND and not repair(search.matching, domains, search.members):
            element = _select(pair, domains, search.matching.images)
            if element < 0:
                return FOUND
            if counters[_DECISIONS] == last_decision:
                return PAUSED
            _decide(search, element)
        elif counters[_DEPTH] == 0:
            return EXHAUSTED
        else:
            _backtrack(search)


@inlined
def _select(pair: Pair, domains: Words, images: Integers) -> int:
    """Among the elements in a conflict with several candidates, one with the fewest.

    After filtering every conflict has such an element, so -1 means that there is no conflict.
    """
    best, fewest = -1, 1 << 31
    for element in range(len(images)):
        size = domain_size(domains, element)
        if 1 < size < fewest and not keeps_facts_on(pair, element, images):
            best, fewest = element, size
    return best


@inlined
def _decide(search: MatchingSearch, element: int) -> None:
    """Commit to the element's matched edge."""
    depth, value = search.counters[_DEPTH], search.matching.images[element]
    search.elements[depth], search.values[depth] = element, value
    domains = search.domains[depth + 1]
    copy_domains(search.domains[depth], domains)
    for word in range(len(domains)):
        domains[word, element] = bit(value) if word == value >> 5 else 0
    mark(search.filter, element)
    search.counters[_DEPTH] += 1
    search.counters[_DECISIONS] += 1


@inlined
def _backtrack(search: MatchingSearch) -> None:
    """Undo the last decision and delete its edge."""
    search.counters[_DEPTH] -= 1
    search.counters[_BACKTRACKS] += 1
    depth = search.counters[_DEPTH]
    discard(search.domains[depth], search.elements[depth], search.values[depth])
    for block in range(len(search.filter.pending)):
        search.filter.pending[block] = 0
    mark(search.filter, search.elements[depth])
