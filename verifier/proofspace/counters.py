"""Globals that count threads: locks, numbers of readers, reference counts.

Such a global is never below the sum of a weight for each thread's location, like a place invariant
of a Petri net. No predicate over a fixed number of threads can say that.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from matchembeds.verifier.cfa import ERROR, Edge, Location, Program
from matchembeds.verifier.proofspace.letters import Alphabet, Letter
from matchembeds.verifier.proofspace.linear import GLOBAL, combine, extent, narrow

MAX_SWEEPS = 50


class Counters:
    weights: Mapping[str, Mapping[Location, float]]
    """For each counter, the least that a thread at each location has added to it."""

    def __init__(self, program: Program, alphabet: Alphabet) -> None:
        self._program, self._ranges = program, alphabet.ranges
        self._letters = [letter for letter in alphabet.letters if letter.target != ERROR]
        self._entry_ranges = {
            letter: narrow(alphabet.ranges, letter.effect.guards) for letter in alphabet.letters
        }
        weighed = ((variable.name, self._weigh(variable.name)) for variable in program.globals)
        self.weights = {name: weights for name, weights in weighed if any(weights.values())}

    def _weigh(self, name: str) -> dict[Location, float]:
        """Shortest paths from the entries; none if a thread can take more than it has added."""
        gains = [(letter, self._least_gain(name, letter)) for letter in self._letters]
        weights: dict[Location, float] = {f.entry: 0 for f in self._program.functions.values()}
        for _ in range(MAX_SWEEPS):
            before = dict(weights)
            for letter, gain in gains:
                weight = weights[letter.source] + gain
                if weight < 0:
                    return {}
                weights[letter.target] = min(weight, weights.get(letter.target, math.inf))
            if weights == before:
                return weights
        return {}

    def _least_gain(self, name: str, letter: Letter) -> float:
        old = {(name, GLOBAL): 1}
        new = letter.effect.updates.get((name, GLOBAL), old)
        opening = letter.source == self._program.main.entry  # nothing has been counted yet
        gain = new if opening else combine((1, new), (-1, old))
        return extent(gain.items(), self._entry_ranges[letter])[0]

    def allow(self, letter: Letter, locations: Collection[Location]) -> bool:
        """Whether the letter's guards leave room for a thread at each of the locations."""
        ranges = self._entry_ranges[letter]
        return all(
            sum([weights.get(location, 0) for location in locations]) <= ranges[name][1]
            for name, weights in self.weights.items()
        )

    def locks_held(self) -> Mapping[Edge, frozenset[str]]:
        """For each edge, the counters of which its thread holds more than half throughout."""
        held: defaultdict[Edge, list[frozenset[str]]] = defaultdict(list)
        for letter in self._entry_ranges:
            ends: Sequence[Location] = [letter.source, *({letter.target} - {ERROR})]
            locks = frozenset(
                name
                for name, weights in self.weights.items()
                if all(2 * weights[end] > self._ranges[name][1] for end in ends)
            )
            for edge in letter.edges:
                held[edge].append(locks)
        return {edge: frozenset.intersection(*sets) for edge, sets in held.items()}
