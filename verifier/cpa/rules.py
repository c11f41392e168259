"""The steps of the predicate domain: whole loop-free pieces of a block, and calls and returns.

An assertion inside a block may relate the variables to the values they had on entry. So an exit
state is a relation between input and output, and no reducer has to guess what a caller will need.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.expressions import Variable
from matchembeds.verifier.smt import Theory, name_of
from matchembeds.verifier.symbolic.blocks import Encoder, Values
from matchembeds.verifier.terms import TRUE, Term, all_of
from matchembeds.verifier.verdict import Deadline

ON_ENTRY = "@entry"


class Atom(NamedTuple):
    """The assertion at a location, of these values for its vocabulary."""

    location: Location
    terms: list[Term]
    meaning: int
    """Equal for atoms that give the same variables the same values, wherever they are."""


@dataclass(frozen=True, eq=False)
class Rule:
    """For all values of the symbols, the premises and the constraint imply the conclusion."""

    premises: list[Atom]
    constraint: Term
    conclusion: Atom
    symbols: list[Term]


class Rules:
    def __init__(self, flow: Flow, theory: Theory, deadline: Deadline) -> None:
        self.flow, self.theory = flow, theory
        self.encoders = {
            name: Encoder(block.automaton, theory, flow.cuts, flow.live, deadline)
            for name, block in flow.blocks.items()
        }
        self.symbol = cache(lambda variable: theory.symbol(name_of(variable), variable.type))
        self.in_range = cache(lambda v: theory.in_range(self.symbol(v), v.type))
        self.variables = {cut: self._variables(cut) for cut in flow.cuts if cut in flow.owner}
        self.vocabulary = {cut: [*map(self.symbol, each)] for cut, each in self.variables.items()}
        self._meanings: dict[Hashable, int] = {}
        self.steps, self.call, self.back = cache(self._steps), cache(self._call), cache(self._back)

    def _on_entry(self, location: Location) -> dict[Variable, Variable]:
        """For each input of the location's block, the variable that holds its first value."""
        block = self.flow.owner[location]
        changed = set() if location == block.entry else self.flow.writes[block.name]
        inputs = self.flow.inputs(block)
        return {v: v._replace(name=v.name + ON_ENTRY) if v in changed else v for v in inputs}

    def _variables(self, location: Location) -> list[Variable]:
        return sorted(self.flow.live[location].union(self._on_entry(location).values()))

    def _values(self, location: Location) -> dict[Variable, Term]:
        return dict(zip(self.variables[location], self.vocabulary[location], strict=True))

    def _steps(self, source: Location) -> dict[Location, Rule]:
        """From a cut to each next one, along all the paths between them."""
        return self._onwards(source, source, self._values(source), [], TRUE, [])

    def _onwards(
        self,
        source: Location,
        start: Location,
        values: Values,
        summaries: list[Atom],
        condition: Term,
        symbols: list[Term],
    ) -> dict[Location, Rule]:
        inputs, transitions = self.encoders[self.flow.owner[source].name].block(start, values)
        symbols = symbols + [input.symbol for input in inputs]
        rules = {}
        for target, (guard, after) in transitions.items():
            arrival = self._arrival(source, target, after)
            rules[target] = self._rule(
                source, summaries, all_of([condition, guard]), arrival, symbols
            )
        return rules

    def _call(self, source: Location) -> Rule:
        defined, arguments = self._arguments(source)
        entry = self.flow.sites[source].block.entry
        return self._rule(source, [], defined, self._atom(entry, arguments))

    def _back(self, source: Location, exit: Location) -> dict[Location, Rule]:
        """From a call site through an exit of the callee, and on to each next cut."""
        defined, arguments = self._arguments(source)
        inner = {first: arguments[variable] for variable, first in self._on_entry(exit).items()}
        outputs = {
            v: v._replace(name=f"{v.name}@exit") for v in self.variables[exit] if v not in inner
        }
        inner |= {variable: self.symbol(output) for variable, output in outputs.items()}
        landing, results = self.flow.sites[source].returns[exit]
        after = self._values(source) | {v: inner[result] for v, result in results.items()}
        return self._onwards(
            source,
            landing,
            after,
            [self._atom(exit, inner)],
            all_of([defined, *map(self.in_range, outputs.values())]),
            [*map(self.symbol, outputs.values())],
        )

    def _arguments(self, site: Location) -> tuple[Term, Values]:
        """The condition under which they are defined, and their values."""
        arguments = self.flow.sites[site].arguments
        pairs = {v: self.theory.translate(value, self.symbol) for v, value in arguments.items()}
        defined = all_of(defined for _, defined in pairs.values())
        return defined, {variable: term for variable, (term, _) in pairs.items()}

    def _arrival(self, source: Location, target: Location, after: Values) -> Atom:
        """A step within a block passes on the values that the inputs had on entry."""
        earlier = self._on_entry(source)
        kept = {first: self.symbol(earlier[v]) for v, first in self._on_entry(target).items()}
        return self._atom(target, {**after, **kept})

    def _atom(self, location: Location, values: Values) -> Atom:
        variables = self.variables[location]
        terms = [values[variable] for variable in variables]
        key = *variables, *(term.ast.value for term in terms)
        return Atom(location, terms, self._meanings.setdefault(key, len(self._meanings)))

    def _rule(
        self,
        source: Location,
        summaries: list[Atom],
        condition: Term,
        conclusion: Atom,
        symbols: Iterable[Term] = (),
    ) -> Rule:
        vocabulary = self.vocabulary[source]
        constraint = all_of([*map(self.in_range, self.variables[source]), condition])
        premises = [self._atom(source, self._values(source)), *summaries]
        return Rule(premises, constraint, conclusion, [*vocabulary, *symbols])
