"""Embedding as satisfiability, with a variable for each edge of the signature graph."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from matchembeds.encoders.preprocess import Domains, number_pairs, signature_domains
from matchembeds.encoders.sizes import Size, check_size
from matchembeds.encoders.tables import Table, density, fact_tables, merged_tables, negate, split
from matchembeds.encoders.tuples import Indices, Tuples, rank_prefixes, representatives
from matchembeds.structure import Integers, Structure

# Solvers propagate binary clauses so cheaply that these pay well beyond the smallest formula.
PAIRWISE_UP_TO = 64
FORBIDDEN_FROM_DENSITY = 0.3


class Cnf(NamedTuple):
    literals: Integers
    """The clauses in DIMACS order, each ended by a zero."""
    variable_count: int
    domains: Domains
    """Variable k says that the k-th true entry of this matrix is in the embedding."""

    @property
    def pair_count(self) -> int:
        """The variables after these are auxiliaries."""
        return int(np.count_nonzero(self.domains))

    def size(self) -> Size:
        literals = int(np.count_nonzero(self.literals))
        return Size(self.variable_count, len(self.literals) - literals, literals)

    def decode(self, solution: Sequence[int]) -> list[int]:
        """The image of each source element, given the true literals."""
        elements, images = np.nonzero(self.domains)
        chosen = np.isin(np.arange(1, len(elements) + 1), solution)
        return list(dict(np.column_stack([elements, images])[chosen].tolist()).values())


def encode_paper(source: Structure, target: Structure) -> Cnf:
    """Each source fact is a disjunction over target facts, with an auxiliary for each."""
    domains = signature_domains(source, target)
    formula = _Formula(domains, pairwise_up_to=0)
    for table in fact_tables(source, target, domains):
        formula.add_disjunction(formula.literals_of(table))
    return formula.finish()


def encode(source: Structure, target: Structure) -> Cnf:
    """Merged facts, as forbidden tuples where those are few and as supports elsewhere."""
    domains, shared = merged_tables(source, target)
    formula = _Formula(domains, PAIRWISE_UP_TO)
    for table in split(shared, domains):
        if density(table, domains) >= FORBIDDEN_FROM_DENSITY:
            formula.add_clauses(-formula.literals_of(negate(table, domains)))
        else:
            formula.add_supports(table)
    return formula.finish()


class _Formula:
    """A formula being built. It starts by saying that the variables form an injective map."""

    def __init__(self, domains: Domains, pairwise_up_to: int) -> None:
        self.domains, self.pairs = domains, number_pairs(domains)
        self.blocks: list[Integers] = []
        self.variable_count = self.length = 0
        elements, images = np.nonzero(domains)
        variables = self.new_variables(len(elements))
        self.add_implications(np.empty((0, len(domains)), np.int32), elements, variables)
        self.add_at_most_one(elements, variables, pairwise_up_to)
        by_image = np.argsort(images, kind="stable")
        self.add_at_most_one(images[by_image], variables[by_image], pairwise_up_to)

    def finish(self) -> Cnf:
        return Cnf(np.concatenate(self.blocks), self.variable_count, self.domains)

    def literals_of(self, table: Table) -> Tuples:
        return self.pairs[table.scopes.T, table.tuples]

    def new_variables(self, count: int) -> Integers:
        self.variable_count += count
        check_size(self.variable_count, "variables")
        return np.arange(self.variable_count - count + 1, self.variable_count + 1, dtype=np.int32)

    def new_block(self, length: int) -> Integers:
        self.length += length
        check_size(self.length, "literals")
        self.blocks.append(np.zeros(length, np.int32))
        return self.blocks[-1]

    def add_clauses(self, positions: Tuples | Sequence[Indices]) -> None:
        """Clauses of one width, given position by position."""
        stride = len(positions) + 1
        block = self.new_block(stride * len(positions[0]))
        for offset, literals in enumerate(positions):
            block[offset::stride] = literals

    def add_implications(self, premises: Tuples, groups: Indices, options: Indices) -> None:
        """Each tuple of premises implies one of the options of its group. Groups ascend."""
        width, count = premises.shape
        block = self.new_block(count * (width + 1) + len(options))
        starts = np.searchsorted(groups, np.arange(count)) + np.arange(count) * (width + 1)
        block[starts + np.arange(width)[:, None]] = -premises
        block[np.arange(len(options)) + groups * (width + 1) + width] = options

    def add_at_most_one(self, groups: Indices, variables: Indices, pairwise_up_to: int) -> None:
        """Pairwise in small groups, and Sinz's sequential counter in the rest. Groups ascend."""
        small = np.bincount(groups)[groups] <= pairwise_up_to
        members, owners = variables[small], groups[small]
        for gap in range(1, np.bincount(owners).max(initial=0)):
            together = owners[:-gap] == owners[gap:]
            self.add_clauses([-members[:-gap][together], -members[gap:][together]])
        members, owners = variables[~small], groups[~small]
        followed = np.flatnonzero(owners[:-1] == owners[1:])
        seen = self.new_variables(len(followed))
        chained = np.diff(followed) == 1
        self.add_clauses([-members[followed], seen])
        self.add_clauses([-seen, -members[followed + 1]])
        self.add_clauses([-seen[:-1][chained], seen[1:][chained]])

    def add_disjunction(self, conjunctions: Tuples) -> None:
        holds = self.new_variables(conjunctions.shape[1])
        self.new_block(len(holds) + 1)[:-1] = holds
        for literals in conjunctions:
            self.add_clauses([-holds, literals])

    def add_supports(self, table: Table) -> None:
        """Each prefix of a tuple implies one of its continuations, from each position onwards.

        At two positions this is Gent's support encoding. At more it still needs no auxiliaries,
        and unit propagation does at least forward checking.
        """
        literals = self.literals_of(table)
        for start, element in enumerate(table.scopes[0]):
            unsupported = self.domains[element].copy()
            unsupported[table.tuples[start]] = False
            self.add_clauses([-self.pairs[element, unsupported]])
            rotated = np.roll(literals, -start, axis=0)
            ranks = rank_prefixes(np.roll(table.tuples, -start, axis=0))
            for length in range(1, len(ranks)):
                prefixes, continuations = map(representatives, ranks[length - 1 : length + 1])
                self.add_implications(
                    rotated[:length, prefixes],
                    ranks[length - 1][continuations],
                    rotated[length, continuations],
                )
