"""Planning a count of homomorphisms: variables are eliminated until one is left.

Each variable has a vector, which says for each value in how many ways the variables already
eliminated into it can follow. A variable with one neighbour passes its vector on. If there is none,
a cycle is cut by fixing a variable to each of its values in turn (Dechter, 1990).
"""

import math
from typing import NamedTuple

from matchembeds.search.network import Pattern
from matchembeds.search.quotients import components

PASS, FIX, TALLY = range(3)


class Step(NamedTuple):
    """One of three operations on numbered vectors. `made` is never one of those that it reads.

    `PASS`: `made` is `kept` times the sum of `sent` over each value's neighbours.
    `FIX`: `made` is the next single value of `kept`. After the last, go on behind the `partner`.
    `TALLY`: at that value, `made` is `kept` times the sum of `sent`. Go back to the `partner`.
    """

    operation: int
    made: int
    kept: int
    sent: int = 0
    partner: int = 0
    outward: int = 0  # the link from the variable of `sent` to that of `kept`, by number
    inward: int = 0  # its converse


class _Variable(NamedTuple):
    vector: int
    distance: float  # from a fixed variable; the nearer, the fewer values its vector has


class Plan:
    """The steps for a connected pattern. Its first vectors are the `domains`, with weights of 1."""

    def __init__(self, pattern: Pattern) -> None:
        self._pattern = pattern
        diagonal = [row[variable] for variable, row in enumerate(pattern)]
        self.domains = sorted(set(diagonal))
        self.links = sorted(
            {link for at, row in enumerate(pattern) for link in row[:at] + row[at + 1 :]} - {0}
        )
        self.steps: list[Step] = []
        self.vectors = len(self.domains)
        first = (_Variable(self.domains.index(domain), math.inf) for domain in diagonal)
        self.result = self._eliminate(dict(enumerate(first)))

    def _eliminate(self, variables: dict[int, _Variable]) -> int:
        """Add the steps for some connected variables, and return the vector of the last one."""
        while len(variables) > 1:
            neighbours = {one: self._neighbours(one, list(variables)) for one in variables}
            if leaves := [one for one in variables if len(neighbours[one]) == 1]:
                leaf = min(leaves, key=lambda one: variables[one].distance)
                self._pass(leaf, variables.pop(leaf), neighbours[leaf][0], variables)
            else:
                self._cut(*self._best_cut(variables), variables)
        return variables.popitem()[1].vector

    def _neighbours(self, one: int, among: list[int]) -> list[int]:
        return [other for other in among if other != one and self._pattern[one][other]]

    def _best_cut(self, variables: dict[int, _Variable]) -> tuple[int, list[int]]:
        """A variable with few values, and a small part that hangs on it alone, by many links."""
        choices = [
            (variable.distance, len(part), -len(self._neighbours(one, part)), one, part)
            for one, variable in variables.items()
            for part in components(self._pattern, [other for other in variables if other != one])
        ]
        return min(choices)[-2:]

    def _pass(self, tail: int, sender: _Variable, head: int, others: dict[int, _Variable]) -> None:
        kept, distance = others[head]
        links = map(self.links.index, (self._pattern[tail][head], self._pattern[head][tail]))
        others[head] = _Variable(self._new_vector(), min(distance, sender.distance + 1))
        self.steps.append(Step(PASS, others[head].vector, kept, sender.vector, 0, *links))

    def _cut(self, fixed: int, part: list[int], variables: dict[int, _Variable]) -> None:
        inner = {one: variables.pop(one) for one in part}
        kept, single, first = variables[fixed].vector, self._new_vector(), len(self.steps)
        self.steps.append(Step(FIX, single, kept))
        for neighbour in self._neighbours(fixed, part):
            self._pass(fixed, _Variable(single, 0), neighbour, inner)
        sent, made = self._eliminate(inner), self._new_vector()
        self.steps[first] = self.steps[first]._replace(partner=len(self.steps))
        self.steps.append(Step(TALLY, made, kept, sent, first))
        variables[fixed] = variables[fixed]._replace(vector=made)

    def _new_vector(self) -> int:
        self.vectors += 1
        return self.vectors - 1
