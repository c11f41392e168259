"""The facts of the source as table constraints, from which the CSP and SAT encodings are built."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from matchembeds.encoders.preprocess import Domains, NoEmbeddingError, signature_domains
from matchembeds.encoders.sizes import check_size
from matchembeds.encoders.tuples import Indices, Tuples, project, union, within, without_repeats
from matchembeds.structure import Structure

type Atom = tuple[str, tuple[int, ...]]
"""A fact over the positions of a scope: r(b, b, a) over (a, b) is ("r", (1, 1, 0))."""


class Table(NamedTuple):
    """The images of each scope must be among the tuples or, if not `allowed`, must not."""

    scopes: Indices
    """A row of source elements for each constraint that uses these tuples."""
    tuples: Tuples
    allowed: bool = True


def fact_tables(source: Structure, target: Structure, domains: Domains) -> Iterator[Table]:
    """As in the paper: for each source fact, the target facts within the signature graph."""
    for name, rows in source.relations.items():
        offered = np.ascontiguousarray(target.relations[name].T)
        for row in rows if rows.size else ():
            yield _restricted(source, row[None], offered, domains)


def merged_tables(source: Structure, target: Structure) -> tuple[Domains, list[Table]]:
    """One constraint for all the facts over the same elements. The domains cover those over one."""
    domains = signature_domains(source, target)
    tables, entries = [], 0
    for groups in _group_scopes(source):
        for scopes, tuples in zip(groups.values(), _satisfying(target, groups), strict=True):
            tables.append(_restricted(source, np.array(scopes), tuples, domains))
            entries += tables[-1].tuples.size
            check_size(entries, "table entries")
    return domains, tables


def split(tables: Iterable[Table], domains: Domains) -> Iterator[Table]:
    """A table for each scope, within that scope's own domains, for solvers that share nothing."""
    for scopes, tuples, allowed in tables:
        for scope in scopes:
            own = tuples if len(scopes) == 1 else within(tuples, domains[scope])
            yield Table(scope[None], own, allowed)


def density(table: Table, domains: Domains) -> float:
    """The table's share of the product of its domains."""
    sizes = _reachable(table.scopes, domains).sum(axis=1)
    return int(table.tuples.shape[1]) / math.prod(map(int, sizes))


def negate(table: Table, domains: Domains) -> Table:
    """The same constraints as forbidden tuples. Those that injectivity forbids are left out."""
    reachable = _reachable(table.scopes, domains)
    values = [np.flatnonzero(domain).astype(np.int32) for domain in reachable]
    total = math.prod(map(len, values))
    check_size((total - table.tuples.shape[1]) * len(values), "table entries")
    keys = np.zeros(table.tuples.shape[1], np.intp)
    for elements, domain, choices in zip(table.tuples, reachable, values, strict=True):
        keys = keys * len(choices) + (domain.cumsum() - 1).take(elements)
    forbidden = np.ones(total, np.bool_)
    forbidden[keys] = False
    keys, positions = np.flatnonzero(forbidden), []
    for choices in reversed(values):
        keys, digits = np.divmod(keys, len(choices))
        positions.append(choices.take(digits))
    return Table(table.scopes, without_repeats(np.array(positions[::-1])), allowed=False)


def _reachable(scopes: Indices, domains: Domains) -> Domains:
    """For each position, the union of the scopes' domains."""
    return np.array([domains[list(set(column))].any(axis=0) for column in scopes.T.tolist()])


def _group_scopes(source: Structure) -> list[dict[frozenset[Atom], list[list[int]]]]:
    """For each size of scope from 2 up, the scopes that carry each set of atoms."""
    found: dict[frozenset[int], tuple[list[int], list[Atom]]] = {}
    for name, rows in source.relations.items():
        for row in rows.tolist() if rows.shape[1] > 1 else ():
            scope, atoms = found.setdefault(frozenset(row), (list(dict.fromkeys(row)), []))
            atoms.append((name, tuple(map(scope.index, row))))
    groups: dict[int, dict[frozenset[Atom], list[list[int]]]] = defaultdict(dict)
    for scope, atoms in found.values():
        groups[len(scope)].setdefault(frozenset(atoms), []).append(scope)
    return [groups[size] for size in sorted(groups) if size > 1]


def _satisfying(target: Structure, conjunctions: Collection[frozenset[Atom]]) -> Iterator[Tuples]:
    """For each set of atoms, the tuples of the target that satisfy them all."""
    atoms = list(frozenset().union(*conjunctions))
    check_size(sum(target.relations[name].size for name, _ in atoms), "table entries")
    tuples, places = union([project(target.relations[name].T, pattern) for name, pattern in atoms])
    # A bitset for each atom makes a conjunction a few word operations, not a join.
    count = tuples.shape[1]
    bitsets = {
        atom: np.packbits(np.bincount(held, minlength=count) > 0)
        for atom, held in zip(atoms, places, strict=True)
    }
    for conjunction in conjunctions:
        common = np.bitwise_and.reduce([bitsets[atom] for atom in conjunction])
        yield tuples.compress(np.unpackbits(common, count=count).view(np.bool_), axis=1)


def _restricted(source: Structure, scopes: Indices, tuples: Tuples, domains: Domains) -> Table:
    tuples = within(tuples, _reachable(scopes, domains))
    if not tuples.size:
        elements = ", ".join(str(source.elements[position]) for position in scopes[0])
        raise NoEmbeddingError(f"no candidates for {elements} keep the facts between them")
    return Table(scopes, tuples)
