"""What the bit-parallel engines share and never change: tables, weights and the first domains."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import domain_size
from matchembeds.facts import Pair, layout
from matchembeds.jit import kernel, outlined, table
from matchembeds.lanes import LANES, Words, item, load, minimum, popcount, store, where
from matchembeds.search.completions import Completions, build_completions
from matchembeds.search.tables import TABLE_WORDS, Tables, build_tables
from matchembeds.structure import SIZE, Integers

_WEIGHT_UNIT = 256  # the weight of a constraint that keeps 1/e of the values
_MAX_WEIGHT = 1 << 16
_CENTRALITY_ROUNDS = 4
_LEAST_CENTRALITY = 0.05  # of the mean, so that the outskirts keep their order


class Model(NamedTuple):
    pair: Pair
    tables: Tables
    completions: Completions
    domains: Words
    weights: Integers  # the gain from constraining the row's element by the column's; 0 if no fact
    has_lookups: bool  # whether some facts have no table


def fits(elements: int, values: int) -> bool:
    """Whether domains for every depth, and a table of pairs, take little enough memory."""
    return values <= 1 << 14 and elements * elements * values <= 1 << 31


@kernel
def build_model(pair: Pair, domains: Words) -> Model:
    tables, weights = build_tables(pair, TABLE_WORDS), table(domains.shape[1], domains.shape[1])
    _weigh_tables(tables, weights)
    has_lookups = _weigh_lookups(pair, tables, weights)
    _favour_the_core(weights, domains, np.ones((3, pair.source.packed[SIZE])))
    completions = build_completions(pair.target, tables.tabled)
    return Model(pair, tables, completions, domains, weights, has_lookups)


@outlined
def _favour_the_core(weights: Integers, domains: Words, scratch: NDArray[np.float64]) -> None:
    """Scale each row by its element's eigenvector centrality, more so if its domain is small.

    A refutation is shortest within the most constrained part of the source. Plain weights let the
    search wander off to hubs whose neighbours have nothing to do with each other.
    """
    size, centrality, scarcity, reach = scratch.shape[1], scratch[0], scratch[1], scratch[2]
    for element in range(size):
        scarcity[element] = 1 / math.sqrt(1 + domain_size(domains, element))
    for _ in range(_CENTRALITY_ROUNDS):
        total = 1e-9
        for element in range(size):
            weighted = 0.0
            for other in range(size):
                weighted += item(weights, (element, other)) * item(centrality, other)
            reach[element] = weighted * scarcity[element]
            total += reach[element]
        for element in range(size):
            centrality[element] = _LEAST_CENTRALITY + reach[element] * size / total
    for element in range(size):
        for other in range(size):
            scaled = math.ceil(weights[element, other] * centrality[element])
            weights[element, other] = min(scaled, _MAX_WEIGHT)


@outlined
def _weigh_tables(tables: Tables, weights: Integers) -> None:
    """A constraint weighs minus the logarithm of the share of values that it keeps."""
    source, target = tables.source, tables.target
    size, relations = target.shape[1], target.shape[3]
    sheet_length = size * target.shape[2] * relations
    for triples in range(min(2, len(source))):
        tuples = size * (size - 1) * (size - 2 if triples else 1)
        for relation in range(relations):
            kept, end = 0, target.size if triples else sheet_length
            for offset in range(triples * sheet_length + relation, end, relations):
                kept += popcount(item(target, offset))
            tightness = math.log((tuples + 1) / (kept + 1)) / (1 + triples)
            weight = 1 + int(_WEIGHT_UNIT * tightness)
            for sheet in range(triples, len(source) if triples else 1):
                for element in range(source.shape[1]):
                    for block in range(source.shape[2]):
                        before = load(weights, (element, block * LANES))
                        mask = item(source, (sheet, element, block, relation))
                        after = minimum(where(mask, before + weight, before), _MAX_WEIGHT)
                        store(weights, (element, block * LANES), after)


@outlined
def _weigh_lookups(pair: Pair, tables: Tables, weights: Integers) -> bool:
    """Add the facts that have no table, and say whether there are any."""
    packed, found = pair.source.packed, False
    for predicate, counterpart in enumerate(pair.counterparts):
        arity, count, start = layout(packed, predicate)
        if tables.tabled[counterpart]:
            continue
        found = True
        tuples = arity * math.log(pair.target.packed[SIZE])
        tightness = (tuples - math.log(layout(pair.target.packed, counterpart)[1])) / arity
        for row in range(start, start + arity * count, arity):
            for one in packed[row : row + arity]:
                for other in packed[row : row + arity]:
                    if one != other and weights[one, other] < _MAX_WEIGHT:
                        weights[one, other] += 1 + int(_WEIGHT_UNIT * tightness)
    for tabled in tables.tabled:
        if pair.induced and not tabled:
            # Any element, even the last, may complete a target fact that must be absent.
            for element in range(packed[SIZE]):
                weights[element, element] = 1
            return True
    return found
