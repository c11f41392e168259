"""Embedding as constraint satisfaction, with a variable for each source element."""

from collections.abc import Sequence
from typing import NamedTuple

from matchembeds.encoders.preprocess import Domains, signature_domains
from matchembeds.encoders.sizes import Size, check_size
from matchembeds.encoders.tables import Table, density, fact_tables, merged_tables, negate
from matchembeds.structure import Structure


class Csp(NamedTuple):
    """The variables are all different, and range over positions in the target."""

    domains: Domains
    tables: Sequence[Table] = ()
    """Constraints for the solver's own table propagator."""
    disjunctions: Sequence[Table] = ()
    """Constraints to be spelled out, with a conjunction of equalities for each tuple."""

    def size(self) -> Size:
        constraints = [*self.tables, *self.disjunctions]
        return Size(
            len(self.domains),
            1 + sum(len(table.scopes) for table in constraints),
            int(self.domains.sum()) + sum(table.tuples.size for table in constraints),
        )

    def decode(self, solution: Sequence[int]) -> list[int]:
        """The image of each source element, given the value of each variable."""
        return list(solution[: len(self.domains)])


def encode_paper(source: Structure, target: Structure) -> Csp:
    """Each source fact is a disjunction over the target facts."""
    domains = signature_domains(source, target)
    disjunctions, conjunctions = [], 0
    for table in fact_tables(source, target, domains):
        disjunctions.append(table)
        conjunctions += table.tuples.shape[1]
        check_size(conjunctions, "conjunctions")
    return Csp(domains, disjunctions=disjunctions)


def encode(source: Structure, target: Structure, forbidden_from: float = 0.5) -> Csp:
    """Merged facts as tables: of forbidden tuples from the given density, and else of allowed."""
    domains, tables = merged_tables(source, target)
    entries = sum(table.tuples.size for table in tables)
    for number, table in enumerate(tables):
        if density(table, domains) >= forbidden_from:
            tables[number] = negate(table, domains)
            entries += tables[number].tuples.size - table.tuples.size
            check_size(entries, "table entries")
    return Csp(domains, [table for table in tables if table.tuples.size])
