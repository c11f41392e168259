"""The learned proof: linear predicates with their threads abstracted, and Hoare triples on them.

Everything here is in the contrapositive, as the complement of the proof automaton needs it. An
atom `form(threads) <= bound` says what must hold if the error is to follow, and reading a letter
backwards replaces it by the learned atoms that then held before. Each such rule is a non-negative
sum of the atom and the letter's guards, so it is valid by construction, for any threads.
"""

import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from matchembeds.verifier.proofspace.letters import Letter
from matchembeds.verifier.proofspace.linear import (
    INPUT,
    ONE,
    PARTNER,
    Linear,
    Ranges,
    Terms,
    combine,
    extent,
    negated,
    split,
    substitute,
)

type Ids = tuple[int, ...]
type Atom = tuple[int, Ids, int]
"""The number of a form, the threads that it is applied to, and an upper bound."""
TRIVIAL: Atom = (0, (), 0)
"""`0 <= 0`, which every configuration holds implicitly. Its rules bring in a letter's guards."""


class Triple(NamedTuple):
    """`before = after[letter] + guards`, over the roles of the letter and then other threads."""

    letter: Letter
    after: Linear
    guards: Linear


class _Rule(NamedTuple):
    """From `bound` after the letter, `form(roles) <= (scale * bound - constant) / divisor`."""

    form: int
    roles: Ids
    scale: int
    constant: int
    divisor: int


class Proof:
    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self.forms: list[Terms] = [()]
        """Sums of variables, whose owners are argument positions."""
        self._numbers: dict[Terms, int] = {(): 0}
        self.bounds: defaultdict[int, list[int]] = defaultdict(list)
        """The learned predicates: for each form, its bounds in ascending order."""
        self._names: dict[int, list[str]] = {}
        self.opposites: dict[int, tuple[int, Ids]] = {}
        """For each learned form, its negation and the order in which that takes the arguments."""
        self._rules: dict[tuple[int, Ids, Letter], set[_Rule]] = {}
        self._results: dict[tuple[Atom, Letter], Sequence[Atom] | None] = {}

    def before(self, atom: Atom, letter: Letter) -> Sequence[Atom] | None:
        """The atoms that held before the letter, or None if `atom` cannot hold after it.

        Threads are given by role: `ACTOR`, `PARTNER`, and larger numbers for bystanders.
        """
        try:
            return self._results[atom, letter]
        except KeyError:
            result = self._results[atom, letter] = self._apply(atom, letter)
            return result

    def _apply(self, atom: Atom, letter: Letter) -> Sequence[Atom] | None:
        implied = []
        for form, roles, scale, constant, divisor in self._rules_for(atom[0], atom[1], letter):
            bound = (scale * atom[2] - constant) // divisor
            if bound < extent(self.forms[form], self._ranges)[0]:
                return None
            if bounds := self.bounds.get(form):
                nearest = bisect.bisect_left(bounds, bound)
                implied += [(form, roles, learned) for learned in bounds[nearest : nearest + 1]]
        return implied

    def _rules_for(self, form: int, roles: Ids, letter: Letter) -> set[_Rule]:
        """At first, substitution alone or with one guard that cancels a variable."""
        if (form, roles, letter) not in self._rules:
            after = substitute(self._instantiate(form, roles), letter.effect.updates)
            guards = letter.effect.guards
            sums = [(1, after)] if form else [(0, guard) for guard in guards]
            sums += [
                (abs(other), combine((abs(other), after), (abs(own), guard)))
                for guard in guards
                for symbol, own in after.items()
                if symbol != ONE and own * (other := guard.get(symbol, 0)) < 0
            ]
            self._rules[form, roles, letter] = {*self._make_rule(*s) for s in sums}
        return self._rules[form, roles, letter]

    def _make_rule(self, scale: int, total: Linear) -> Iterator[_Rule]:
        if all(owner != INPUT for _, owner in total):
            terms, divisor, constant = split(total)
            yield _Rule(*self._abstract(terms), scale, constant, divisor)

    def learn(self, triples: Sequence[Triple]) -> None:
        """Add the triples of a refuted word, and the predicates in them."""
        found = defaultdict(set)
        for letter, after, guards in triples:
            terms, scale, constant = split(after)
            form, threads = self._abstract(terms)
            if form:
                found[form].add(-constant // scale)
            roles = tuple(t if t <= PARTNER else PARTNER + 1 + at for at, t in enumerate(threads))
            substituted = substitute(self._instantiate(form, roles), letter.effect.updates)
            rule = self._make_rule(scale, combine((scale, substituted), (1, guards)))
            self._rules_for(form, roles, letter).update(rule)
        for form, bounds in found.items():
            self.bounds[form] = sorted({*self.bounds[form], *bounds, *self._guess(form, bounds)})
            self._names[form] = [f"{self._show(form)} <= {bound}" for bound in self.bounds[form]]
            self.opposites[form] = self._abstract(negated(self.forms[form]))
        self._results.clear()

    def _guess(self, form: int, found: set[int]) -> list[int]:
        """When the bounds of a form creep outwards, double their number in that direction.

        A proof that counts to n then takes log n refinements, and not n.
        """
        known = self.bounds[form]
        if len(known) < 2:
            return []
        bounds = sorted(found.union(known))
        least, greatest = extent(self.forms[form], self._ranges)
        return [
            guess
            for end, inner in ((0, 1), (-1, -2))
            if bounds[end] != known[end]
            for step in range(1, len(known))
            if least <= (guess := bounds[end] + step * (bounds[end] - bounds[inner])) <= greatest
        ]

    def _abstract(self, terms: Terms) -> tuple[int, Ids]:
        """The form that the terms are an instance of, and the threads to apply it to."""
        owned = defaultdict(list)
        for (name, owner), coefficient in terms:
            if owner >= 0:
                owned[owner].append((name, coefficient))
        threads = tuple(sorted(owned, key=owned.__getitem__))
        general = tuple(sorted(((n, threads.index(o) if o >= 0 else o), c) for (n, o), c in terms))
        if general not in self._numbers:
            self._numbers[general] = len(self.forms)
            self.forms.append(general)
        return self._numbers[general], threads

    def _instantiate(self, form: int, threads: Ids) -> Linear:
        return {(n, threads[o] if o >= 0 else o): c for (n, o), c in self.forms[form]}

    def consequences(self, form: int, bound: int) -> list[str]:
        """The name of a predicate, as in `t - worker::m[1] <= 0`, and those of the weaker ones."""
        return self._names[form][bisect.bisect_left(self.bounds[form], bound) :]

    def _show(self, form: int) -> str:
        return " ".join(
            f"{'+' if c > 0 else '-'} {f'{abs(c)}*' if abs(c) > 1 else ''}{name}"
            + (f"[{owner + 1}]" if owner >= 0 else "")
            for (name, owner), c in self.forms[form]
        ).removeprefix("+ ")
