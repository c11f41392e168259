"""An instance before search."""

import math
from typing import NamedTuple

import numpy as np

from matchembeds.domains import everyone
from matchembeds.facts import (
    BITMAP_BITS_PER_FACT,
    Pair,
    keeps_facts_on,
    relational_arguments,
)
from matchembeds.jit import kernel
from matchembeds.lanes import LANES, Words
from matchembeds.search.matching import empty_matching, repair
from matchembeds.search.model import fits
from matchembeds.search.outcome import EXHAUSTED, FOUND, PAUSED
from matchembeds.signatures import make_pair, signature_domains
from matchembeds.structure import SIZE, Integers, Structure

_MAX_VALUES_WITH_TRIPLES = 256  # about what `TABLE_WORDS` holds for a few predicates


class Root(NamedTuple):
    source: Structure
    target: Structure
    pair: Pair
    domains: Words
    indexed_target: Structure  # the one in `pair`, which may have implied facts as well
    originals: Integers | None = None  # by value: its position in the user's target, if it moved

    def original_images(self, images: Integers) -> Integers:
        return images if self.originals is None else self.originals[images]

    def restrict(self, elements: list[int]) -> Root:
        """The same target and domains, for a part of the source."""
        source = self.source.restrict(elements)
        domains = np.zeros((len(self.domains), math.ceil(len(elements) / LANES) * LANES), np.uint32)
        domains[:, : len(elements)] = self.domains[:, elements]
        pair = make_pair(source, self.target, self.pair.induced)
        return self._replace(source=source, pair=pair, domains=domains, indexed_target=self.target)


def new_root(source: Structure, target: Structure, induced: bool) -> Root:
    pair = make_pair(source, target, induced)
    return Root(source, target, pair, signature_domains(pair), target)


@kernel
def match_root(pair: Pair, domains: Words) -> tuple[int, Integers]:
    """Try one matching, which settles a monadic instance.

    Return `FOUND` and the images, `EXHAUSTED` and elements with too few values, or `PAUSED`.
    """
    size = pair.source.packed[SIZE]
    matching = empty_matching(size, pair.target.packed[SIZE])
    competitors = repair(matching, domains, everyone(size))
    if competitors:
        return EXHAUSTED, matching.queue[:competitors]
    is_embedding = not pair.induced or relational_arguments(pair.target.packed) == 0
    for element in range(size):
        is_embedding = is_embedding and keeps_facts_on(pair, element, matching.images)
    return FOUND if is_embedding else PAUSED, matching.images


def suits_tables(root: Root) -> bool:
    """Whether a node is likely to cost less with bitsets than with lists."""
    size, values = len(root.source), len(root.target)
    if not fits(size, values):
        return False
    for name, arity in root.source.vocabulary:
        # Without a table, a fact prunes only its last element: too late when facts are rare.
        untabled = arity > 3 or (arity == 3 and values > _MAX_VALUES_WITH_TRIPLES)
        if untabled and len(root.target.relations[name]) * BITMAP_BITS_PER_FACT < values**arity:
            return False
    degree = len(root.pair.target.rows) / max(1, values)
    words, vectors = len(root.domains), root.domains.size // LANES
    return bool(words <= 32 + degree and vectors <= 32 + 4 * degree)
