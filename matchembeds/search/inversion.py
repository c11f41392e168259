"""Counting embeddings of a small source without visiting them, from counts of homomorphisms.

A homomorphism is an embedding of just one quotient of the source: the one that merges the elements
that it sends to the same value. Möbius inversion turns that sum around (Lovász, 1967). It pays
because homomorphisms, unlike embeddings, multiply over parts and pass along trees.
"""

from collections.abc import Generator

import numpy as np

from matchembeds.search.elimination import Plan
from matchembeds.search.network import Network, Pattern
from matchembeds.search.outcome import LONGEST_SLICE, Budget
from matchembeds.search.quotients import Partition, canonical, components, partitions
from matchembeds.search.root import Root
from matchembeds.search.vectors import EXACT_BELOW, advance_vectors, new_vectors

# It yields amounts of work as it goes, and returns the count, or None if it gives up.
type _Counting = Generator[int, None, int | None]

_MOST_VARIABLES = 40
_MOST_PARTITIONS = 25_000  # a path of ten elements has 21,147
_MOST_DOMAIN_BITS, _MOST_WEIGHTS = 1 << 30, 1 << 26
_ARGUMENT_WORK, _ELEMENT_WORK, _VARIABLE_WORK, _STEP_WORK = 20, 1_000, 15_000, 20_000


class Inversion:
    """A count that can be paused. It gives up on what is too large, and then costs nothing."""

    def __init__(self, root: Root) -> None:
        self._counting, self._work = _count_embeddings(root), 0

    def advance_to(self, work: float, budget: Budget) -> int | None:
        """Go on until this much work is done in all. Return the count if that finishes it."""
        try:
            while self._work < work:
                budget.check()
                self._work += next(self._counting)
        except StopIteration as end:
            count: int | None = end.value
            return count
        return None


def _count_embeddings(root: Root) -> _Counting:
    wide_facts = sum(len(rows) for rows in root.source.relations.values() if len(rows.T) > 2)
    if root.pair.induced or len(root.source) + wide_facts > _MOST_VARIABLES:
        return None
    yield _ARGUMENT_WORK * len(root.target.packed)  # in advance, so that a short search never pays
    network, merged = Network(root), list[Partition]()
    for partition in partitions(network):
        merged.append(partition)
        if len(merged) > _MOST_PARTITIONS or network.domain_bits > _MOST_DOMAIN_BITS:
            return None
        yield _ELEMENT_WORK * network.elements
    total, known = 0, dict[Pattern, int]()
    for partition in merged:
        quotient, term = network.pattern(*partition), partition.weight
        for variables in components(quotient, range(len(quotient))):
            part = canonical(quotient, variables)
            if part not in known:
                if (count := (yield from _count_homomorphisms(network, part))) is None:
                    return None
                known[part] = count
            term *= known[part]
        total += term
        yield _VARIABLE_WORK * len(quotient)
    return total


def _count_homomorphisms(network: Network, pattern: Pattern) -> _Counting:
    plan = Plan(pattern)
    if plan.vectors * network.values > _MOST_WEIGHTS:
        return None
    vectors = new_vectors(network, plan)
    yield _STEP_WORK * len(plan.steps) + vectors.weights.size + len(vectors.neighbours)
    while work := advance_vectors(vectors, LONGEST_SLICE):
        yield work
    weights = vectors.weights[plan.result]
    return sum(weights.astype(np.int64).tolist()) if weights.max() < EXACT_BELOW else None
