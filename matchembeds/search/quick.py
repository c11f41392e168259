"""An easy instance in a single call, since each call from Python costs microseconds."""

import numpy as np

from matchembeds.facts import FactIndex, Pair, index_facts, index_of
from matchembeds.jit import kernel, routine, table
from matchembeds.lanes import Words
from matchembeds.problem import align
from matchembeds.refutation import describe_competition
from matchembeds.result import Result, Status
from matchembeds.search.exploration import explore
from matchembeds.search.injections import new_leaf
from matchembeds.search.leaves import complete
from matchembeds.search.lists import NO_ROOM, symmetric_in
from matchembeds.search.model import build_model
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED
from matchembeds.search.path import COUNT, DECIDE, NODES, TALLY, WORK, share_left
from matchembeds.search.root import match_root
from matchembeds.search.sparse import advance_sparse, new_sparse
from matchembeds.search.tree import new_tree
from matchembeds.signatures import signature_domains
from matchembeds.structure import Integers, Structure

_MAX_VALUES = 256
_MAX_PACKED = 1 << 13
_MAX_DOMAIN_BITS = 1 << 20  # beyond this, the calls cost little beside the signatures
_MAX_DEGREE = 64  # on average; in a denser target, one node on lists can take a millisecond
_LIST_WORK = 50_000
_TURNS = 10


def is_small(target: Structure) -> bool:
    return len(target.elements) <= _MAX_VALUES and len(target.packed) <= _MAX_PACKED


def suits_quick_lists(source: Structure, target: Structure) -> bool:
    values = len(target.elements)
    is_sparse = values > _MAX_VALUES and len(target.packed) <= _MAX_DEGREE * values
    return is_sparse and len(source.elements) * values <= _MAX_DOMAIN_BITS


def decide_quickly(source: Structure, target: Structure, induced: bool, work: int) -> Result:
    """Decide, or time out within `work`. The vocabularies and sizes must allow an embedding."""
    answer = np.empty(len(source.elements), np.int32)
    if is_small(target):
        counterparts = align(source.vocabulary, target.vocabulary)
        outcome, nodes = _decide(source.packed, target.packed, counterparts, induced, work, answer)
    else:
        outcome, nodes, _ = _search_lists(source, target, induced, DECIDE, work, answer)
    if outcome == FOUND:
        return Result(Status.SAT, answer.tolist(), None, {"nodes": nodes})
    if outcome < 0:
        reason = describe_competition(source, answer[:-outcome].tolist())
        return Result(Status.UNSAT, None, reason, {"nodes": 0})
    status = Status.UNSAT if outcome == EXHAUSTED else Status.TIMEOUT
    return Result(status, None, None, {"nodes": nodes})


def count_quickly(source: Structure, target: Structure, induced: bool) -> int | None:
    """The number of embeddings, if it takes little work to find. The same must hold."""
    scratch = np.empty(len(source.elements), np.int32)
    outcome, _, count = _search_lists(source, target, induced, COUNT, _LIST_WORK, scratch)
    return count if outcome == EXHAUSTED else None


def _search_lists(
    source: Structure, target: Structure, induced: bool, goal: int, work: int, answer: Integers
) -> tuple[int, int, int]:
    counterparts = align(source.vocabulary, target.vocabulary)
    index, symmetric, work = index_of(target), symmetric_in(target), min(work, _LIST_WORK)
    return _run_on_lists(source.packed, index, symmetric, counterparts, induced, goal, work, answer)


@kernel
def _decide(
    source: Integers,
    target: Integers,
    counterparts: Integers,
    induced: bool,
    work: int,
    answer: Integers,
) -> tuple[int, int]:
    """The outcome, as from `_match`, and the nodes."""
    pair = Pair(index_facts(source), index_facts(target), counterparts, induced)
    domains = signature_domains(pair)
    outcome = _match(pair, domains, answer)
    if outcome != PAUSED:
        return outcome, 0
    model = build_model(pair, domains)
    no_symmetries = table(0, 4)
    tree = new_tree(model, no_symmetries, no_symmetries)
    for turn in range(1, _TURNS + 1):
        tree.path.counters[WORK] = work // _TURNS
        outcome = explore(model, tree)
        while outcome == FOUND and not complete(tree, answer):
            outcome = explore(model, tree)
        # Go on only if the end is in sight, since the race would begin from nothing.
        if outcome != PAUSED or share_left(tree.path) > 1 - turn / (2 * _TURNS):
            break
    return outcome, tree.path.counters[NODES]


@kernel
def _run_on_lists(
    source: Integers,
    target: FactIndex,
    symmetric: Integers,
    counterparts: Integers,
    induced: bool,
    goal: int,
    work: int,
    answer: Integers,
) -> tuple[int, int, int]:
    """Like `_decide`, with the count as well. Lists that outgrow their stack end it early."""
    pair = Pair(index_facts(source), target, counterparts, induced)
    domains = signature_domains(pair)
    outcome = _match(pair, domains, answer) if goal == DECIDE else PAUSED
    if outcome != PAUSED:
        return outcome, 0, 0
    search = new_sparse(pair, domains, symmetric, table(0, 4))
    counters = search.path.counters
    counters[WORK] = work
    found = answer.reshape((1, len(answer)))
    outcome = advance_sparse(pair, search, goal, new_leaf(len(answer)), found)
    return PAUSED if outcome == NO_ROOM else outcome, counters[NODES], counters[TALLY]


@routine
def _match(pair: Pair, domains: Words, answer: Integers) -> int:
    """`match_root`, with its elements in `answer`. An outcome of -k means that k compete."""
    outcome, elements = match_root(pair, domains)
    for position, element in enumerate(elements):
        answer[position] = element
    return -len(elements) if outcome == EXHAUSTED else outcome
