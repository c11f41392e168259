"""The ways to merge elements of a small source, and their connected parts up to isomorphism."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matchembeds.search.network import NO_VALUES, Network, Pattern


class Partition(NamedTuple):
    blocks: list[int]  # by element
    domains: list[int]  # by block

    @property
    def weight(self) -> int:
        """The Möbius function of the lattice of partitions."""
        sizes = Counter(self.blocks).values()
        return math.prod((-1) ** (size - 1) * math.factorial(size - 1) for size in sizes)


def partitions(network: Network) -> Iterator[Partition]:
    """Those in which each block has a value left. The first merges nothing."""
    elements = range(network.elements)
    shared = [[network.shared_domain(one, other) for other in elements] for one in elements]
    is_hopeless = any(shared[element][element] == NO_VALUES for element in elements)
    waiting = [] if is_hopeless else [Partition([], [])]
    while waiting:
        blocks, domains = partition = waiting.pop()
        if len(blocks) == network.elements:
            yield partition
            continue
        element = len(blocks)
        narrowed = [network.meet(domain, shared[element][element]) for domain in domains]
        for earlier, block in enumerate(blocks):
            narrowed[block] = network.meet(narrowed[block], shared[element][earlier])
        for block, domain in enumerate([*narrowed, shared[element][element]]):
            if domain != NO_VALUES:
                changed = [*domains[:block], domain, *domains[block + 1 :]]
                waiting.append(Partition([*blocks, block], changed))


def components(pattern: Pattern, variables: Sequence[int]) -> Iterator[list[int]]:
    """The connected parts of the pattern on these variables."""
    left = list(variables)
    while left:
        part = [left.pop()]
        for variable in part:
            part += [other for other in left if pattern[variable][other]]
            left = [other for other in left if not pattern[variable][other]]
        yield part


def canonical(pattern: Pattern, variables: list[int]) -> Pattern:
    """The pattern on these variables, in an order that isomorphic ones nearly always share."""
    colours = {variable: pattern[variable][variable] for variable in variables}
    while True:
        colours = _refine(pattern, colours)
        tied = [colour for colour, count in Counter(colours.values()).items() if count > 1]
        if not tied:
            break
        colours[next(variable for variable in variables if colours[variable] == min(tied))] = -1
    order = sorted(variables, key=colours.__getitem__)
    return tuple(tuple(pattern[one][other] for other in order) for one in order)


def _refine(pattern: Pattern, colours: dict[int, int]) -> dict[int, int]:
    """Split colours by the colours that they are linked to, until none splits. Number from 0."""
    while True:
        views = {
            one: (
                colours[one],
                *sorted(
                    (pattern[one][other], colour)
                    for other, colour in colours.items()
                    if pattern[one][other]
                ),
            )
            for one in colours
        }
        ranks = {view: rank for rank, view in enumerate(sorted(set(views.values())))}
        before, colours = colours, {variable: ranks[view] for variable, view in views.items()}
        if len(ranks) == len(set(before.values())):
            return colours
