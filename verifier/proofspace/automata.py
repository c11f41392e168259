"""Predicate automata given by their rules, and the configurations that they pass through."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matchembeds.structure import Structure
from matchembeds.verifier.verdict import Deadline


class Application(NamedTuple):
    predicate: str
    variables: tuple[str, ...]


class Equality(NamedTuple):
    left: str
    right: str
    holds: bool


class Connective(NamedTuple):
    """A conjunction or a disjunction. With no parts, `true` or `false`."""

    every: bool
    parts: tuple[Formula, ...]


class Quantifier(NamedTuple):
    every: bool
    variable: str
    body: Formula


type Formula = Application | Equality | Connective | Quantifier
type Atom = tuple[str, tuple[int, ...]]
type Configuration = frozenset[Atom]


class Rule(NamedTuple):
    variables: tuple[str, ...]
    """The predicate's arguments, then the letter's thread."""
    body: Formula
    line: int


@dataclass(frozen=True)
class PredicateAutomaton:
    start: Formula
    final: frozenset[str]
    rules: Mapping[tuple[str, str], Sequence[Rule]]
    """By predicate and letter. Several are a disjunction, and none is `false`."""

    @functools.cached_property
    def letters(self) -> Mapping[str, int]:
        """Each letter, with the line of a rule that reads it."""
        return {letter: rules[0].line for (_, letter), rules in self.rules.items()}

    @property
    def is_universal(self) -> bool:
        """Whether `forall` occurs, so that the language depends on how many threads there are."""
        bodies = [self.start, *(rule.body for rules in self.rules.values() for rule in rules)]
        return any(quantifier.every for body in bodies for quantifier in _quantifiers(body))


class Move(NamedTuple):
    letter: str
    thread: int
    result: Configuration


class Configurations:
    """An automaton as the search sees it, over a fixed number of threads or over any number.

    Over any number, `forall` ranges only over the threads met so far. That accepts too much, never
    too little.
    """

    def __init__(
        self, automaton: PredicateAutomaton, threads: int | None, deadline: Deadline
    ) -> None:
        self._automaton, self._threads, self._deadline = automaton, threads, deadline
        self._witnesses = {
            key: sum(_witnesses(rule.body) for rule in rules)
            for key, rules in automaton.rules.items()
        }

    def initial(self) -> list[Configuration]:
        known = list(range(self._threads or 0))
        start = self._automaton.start
        return self._models(start, {}, known, self._extend(known, _witnesses(start)))

    def accepts(self, configuration: Configuration) -> bool:
        return all(predicate in self._automaton.final for predicate, _ in configuration)

    def rank(self, configuration: Configuration) -> tuple[int, ...]:
        return len({*threads for _, threads in configuration}), len(configuration)

    def moves(self, configuration: Configuration) -> Iterator[Move]:
        atoms = sorted(configuration)
        known = sorted({*range(self._threads or 0), *(*threads for _, threads in atoms)})
        # Threads that play the same part in the same atoms are interchangeable.
        actors = {
            frozenset(
                (p, tuple(t if t != a else -1 for t in ids)) for p, ids in atoms if a in ids
            ): a
            for a in reversed(self._extend(known, 1))
        }
        for letter in self._automaton.letters:
            if all((predicate, letter) in self._automaton.rules for predicate, _ in atoms):
                for actor in sorted(actors.values()):
                    for result in self._read(atoms, letter, actor, sorted({*known, actor})):
                        yield Move(letter, actor, result)

    def step(self, configuration: Configuration, move: Move) -> Configuration:
        return move.result

    def structure(self, configuration: Configuration, implied: bool) -> Structure:
        facts = defaultdict(list)
        for predicate, threads in sorted(configuration):
            facts[predicate].append(threads)
        return Structure(facts)

    def _read(
        self, atoms: Sequence[Atom], letter: str, actor: int, known: list[int]
    ) -> list[Configuration]:
        available = self._extend(known, sum(self._witnesses[p, letter] for p, _ in atoms))

        def replacements(predicate: str, threads: tuple[int, ...]) -> Iterator[Configuration]:
            for variables, body, _ in self._automaton.rules[predicate, letter]:
                values = dict(zip(variables, (*threads, actor), strict=True))
                yield from self._models(body, values, known, available)

        return self._conjoin(list(replacements(*atom)) for atom in atoms)

    def _extend(self, known: list[int], count: int) -> list[int]:
        """With `count` more threads, if there may be more."""
        unused = (thread for thread in itertools.count() if thread not in known)
        return known if self._threads else [*known, *itertools.islice(unused, count)]

    def _models(
        self, formula: Formula, values: Mapping[str, int], known: list[int], available: list[int]
    ) -> list[Configuration]:
        """The minimal sets of atoms that make the formula true."""
        match formula:
            case Application(predicate, variables):
                return [frozenset([(predicate, tuple(values[name] for name in variables))])]
            case Equality(left, right, holds):
                return [frozenset()] if (values[left] == values[right]) == holds else []
            case Connective(every, parts):
                choices = (self._models(part, values, known, available) for part in parts)
            case Quantifier(True, _, body) if not self._threads and _witnesses(body):
                return [frozenset()]  # it could need more witnesses than are set aside
            case Quantifier(every, variable, body):
                choices = (
                    self._models(body, {**values, variable: thread}, known, available)
                    for thread in (known if every else available)
                )
        return self._conjoin(choices) if every else self._minimal(itertools.chain(*choices))

    def _conjoin(self, choices: Iterable[list[Configuration]]) -> list[Configuration]:
        models: list[Configuration] = [frozenset()]
        for choice in choices:
            models = self._minimal(model | other for model in models for other in choice)
            if not models:
                break
        return models

    def _minimal(self, models: Iterable[Configuration]) -> list[Configuration]:
        kept: list[Configuration] = []
        for model in sorted(models, key=len):
            self._deadline.check()
            if not any(smaller <= model for smaller in kept):
                kept.append(model)
        return kept


def _quantifiers(formula: Formula) -> Iterator[Quantifier]:
    if isinstance(formula, Quantifier):
        yield formula
        yield from _quantifiers(formula.body)
    elif isinstance(formula, Connective):
        for part in formula.parts:
            yield from _quantifiers(part)


def _witnesses(formula: Formula) -> int:
    return sum(not quantifier.every for quantifier in _quantifiers(formula))
