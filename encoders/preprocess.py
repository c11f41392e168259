"""What is settled before any solver runs, since some reject or misjudge these cases."""

import numpy as np
from numpy.typing import NDArray

from matchembeds.encoders.sizes import check_size
from matchembeds.refutation import describe_competition, refute_by_vocabulary
from matchembeds.signatures import candidates
from matchembeds.structure import Integers, Structure

type Domains = NDArray[np.bool_]
"""Entry (a, b): source element a may map to target element b."""


class NoEmbeddingError(Exception):
    """An encoding found, without search, that there is no embedding. The message says why."""


def settle(source: Structure, target: Structure) -> None:
    """Afterwards the target has every source predicate, and so every nullary fact."""
    if (reason := refute_by_vocabulary(source, target, induced=False)) is not None:
        raise NoEmbeddingError(reason)


def signature_domains(source: Structure, target: Structure) -> Domains:
    settle(source, target)
    check_size(len(source) * len(target), "pairs of elements")
    return require_candidates(source, candidates(source, target))


def require_candidates(source: Structure, domains: Domains) -> Domains:
    if stranded := np.flatnonzero(~domains.any(axis=1)).tolist():
        raise NoEmbeddingError(describe_competition(source, stranded[:1]))
    return domains


def number_pairs(domains: Domains) -> Integers:
    """Entry (a, b): the variable, counted from 1, that maps a to b."""
    check_size(int(np.count_nonzero(domains)), "variables")
    return domains.cumsum(dtype=np.int32).reshape(domains.shape)
