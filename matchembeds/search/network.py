"""An instance as a network of binary constraints, which has the same homomorphisms.

A fact on three or more positions becomes a variable of its own. Its values are the target's facts,
and it is linked to each of its arguments.
"""

import weakref
from functools import cache, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchembeds.domains import as_integers, unpack
from matchembeds.search.root import Root
from matchembeds.structure import Integers

# A square table over variables. Off the diagonal stands a *link*: the bitset of the relations that
# must hold from the row's value to the column's. On it stands the number of the variable's domain.
type Pattern = tuple[tuple[int, ...], ...]
type Pairs = NDArray[np.int64]  # each pair of values as one number, ascending

NO_VALUES = 0  # the number of the empty domain
_LINKS_KEPT = 32  # each takes about as much memory as the target


class Adjacency(NamedTuple):
    starts: Integers  # by value, with one more at the end
    neighbours: Integers


class Network:
    def __init__(self, root: Root) -> None:
        self.elements, self.values = len(root.source), len(root.target)
        self._masks, self._numbers = [0], {0: NO_VALUES}
        self._columns: list[tuple[Integers, Integers]] = []  # by relation: its tails and heads
        self._links: dict[tuple[int, int], int] = {}
        self._domains = list(map(self._number, as_integers(root.domains[:, : self.elements])))
        weak_self = weakref.proxy(self)  # a cycle would keep the caches long after the count
        self.meet = cache(partial(Network._meet, weak_self))
        self.adjacency = lru_cache(_LINKS_KEPT)(partial(Network._adjacency, weak_self))
        self._pairs = lru_cache(_LINKS_KEPT)(partial(Network._list_pairs, weak_self))
        self._looped = cache(partial(Network._find_looped, weak_self))
        for name, arity in root.source.vocabulary:
            wanted, offered = root.source.relations[name], root.target.relations[name]
            if arity == 2:
                self._link(wanted[:, 0], wanted[:, 1], offered[:, 0], offered[:, 1])
            elif arity > 2:
                self._add_wide_facts(wanted, offered)

    @property
    def variables(self) -> int:
        return len(self._domains)

    @property
    def domain_bits(self) -> int:
        """The memory that the domains met so far take."""
        return len(self._masks) * self.values

    def pattern(self, blocks: list[int], domains: list[int]) -> Pattern:
        """The source, with each element moved to its block. Each block has the given domain."""
        blocks = [*blocks, *range(len(domains), len(domains) + self.variables - self.elements)]
        domains = domains + self._domains[self.elements :]
        table = [[0] * len(domains) for _ in domains]
        for (tail, head), link in self._links.items():
            table[blocks[tail]][blocks[head]] |= link
        for block, domain in enumerate(domains):
            table[block][block] = domain
        return tuple(map(tuple, table))

    def shared_domain(self, one: int, other: int) -> int:
        """The values that two elements could take at once, or one if they are the same."""
        domain = self.meet(self._domains[one], self._domains[other])
        link = self._links.get((one, other))
        return self.meet(domain, self._looped(link)) if link and domain else domain

    def members(self, domain: int) -> Integers:
        octets = self._masks[domain].to_bytes(4 * (self.values // 32 + 1), "little")
        bits = unpack(np.frombuffer(octets, "<u4")[:, None], self.values)
        return np.flatnonzero(bits).astype(np.int32)

    def _add_wide_facts(self, wanted: Integers, offered: Integers) -> None:
        variables = np.arange(len(wanted), dtype=np.int32) + self.variables
        values = np.arange(len(offered), dtype=np.int32) + self.values
        self._domains += [self._number((1 << len(offered)) - 1 << self.values)] * len(wanted)
        self.values += len(offered)
        for arguments, images in zip(wanted.T, offered.T, strict=True):
            self._link(variables, arguments, values, images)

    def _link(self, tails: Integers, heads: Integers, starts: Integers, ends: Integers) -> None:
        """Require of each tail and head that their values are some start and its end."""
        for ones, others, columns in (tails, heads, (starts, ends)), (heads, tails, (ends, starts)):
            for pair in zip(ones.tolist(), others.tolist(), strict=True):
                self._links[pair] = self._links.get(pair, 0) | 1 << len(self._columns)
            self._columns.append(columns)

    def _number(self, mask: int) -> int:
        if mask not in self._numbers:
            self._numbers[mask] = len(self._masks)
            self._masks.append(mask)
        return self._numbers[mask]

    def _meet(self, one: int, other: int) -> int:
        return self._number(self._masks[one] & self._masks[other])

    def _list_pairs(self, link: int) -> Pairs:
        """The pairs of values that satisfy a link."""
        if rest := link & link - 1:
            return np.intersect1d(self._pairs(rest), self._pairs(link ^ rest), assume_unique=True)
        tails, heads = self._columns[link.bit_length() - 1]
        return np.sort(tails.astype(np.int64) << 32 | heads)

    def _adjacency(self, link: int) -> Adjacency:
        pairs = self._pairs(link)
        degrees = np.bincount((pairs >> 32) + 1, minlength=self.values + 1)
        return Adjacency(degrees.cumsum(dtype=np.int32), pairs.astype(np.int32))

    def _find_looped(self, link: int) -> int:
        """The domain of the values that satisfy a link to themselves."""
        pairs, looped = self._pairs(link), np.zeros(self.values, np.bool_)
        heads = pairs.astype(np.int32)
        looped[heads[heads == pairs >> 32]] = True
        return self._number(int.from_bytes(np.packbits(looped, bitorder="little"), "little"))
