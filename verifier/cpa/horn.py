"""Horn clauses for an error path or a whole program.

With one relation for each visit of a location, a solution is a sequence of nested interpolants.
With one for each location, it is a path invariant (Beyer et al., 2007), which rules out every
path along the same edges, however often it goes round their loops. With all the edges, it is a
proof, in which the relation at a function's exit is a summary.
"""

import itertools
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.paths import Trace
from matchembeds.verifier.cpa.rules import Rule, Rules
from matchembeds.verifier.symbolic.blocks import depth_first
from matchembeds.verifier.terms import Term, all_of
from matchembeds.verifier.verdict import Deadline

Relation = Hashable
Solution = list[tuple[Location, Term]]
"""Assertions over the vocabularies of their locations. Empty if none were found."""


class Clause(NamedTuple):
    rule: Rule
    premises: tuple[Relation, ...]
    conclusion: Relation


class System(NamedTuple):
    clauses: tuple[Clause, ...]
    start: Relation
    error: Relation

    def without_error(self) -> System:
        """The clauses whose solutions are invariants, whether or not they prove anything."""
        return self._replace(clauses=tuple(c for c in self.clauses if c.conclusion != self.error))


def system_of(path: Sequence[Trace], rules: Rules, unrolled: bool) -> System:
    numbers = {trace: number for number, trace in enumerate(path)}

    def relation(trace: Trace, position: int) -> Relation:
        if unrolled:
            return numbers[trace], position
        location = trace.moves[position].source if position < len(trace.moves) else trace.end
        # Calls that the cache tells apart may well need different invariants.
        is_recursive = trace.graph.block in rules.flow.program.recursive
        return location, None if is_recursive else trace.graph.entry

    def last(trace: Trace) -> Relation:
        return relation(trace, len(trace.moves))

    clauses = []
    for trace in path:
        moves = enumerate(trace.moves)
        for position, (_, _, source, target, label, callee) in moves:
            before = relation(trace, position)
            if callee is None:
                rule, premises = rules.steps(source)[target], [before]
            else:
                clauses.append(Clause(rules.call(source), (before,), relation(callee, 0)))
                position, step = next(moves)
                rule, premises = rules.back(source, label)[step.target], [before, last(callee)]
            clauses.append(Clause(rule, tuple(premises), relation(trace, position + 1)))
    return System(tuple(dict.fromkeys(clauses)), relation(path[-1], 0), last(path[-1]))


def whole_system(rules: Rules, invariants: Mapping[Location, Term], deadline: Deadline) -> System:
    """The clauses of the program, which may rely on invariants that are already known."""
    flow, clauses = rules.flow, []
    main = flow.blocks["main"]
    order = (*depth_first(block.automaton)[0] for block in flow.blocks.values())
    for cut in filter(flow.cuts.__contains__, order):
        deadline.check()
        if cut in flow.sites:
            returns = (rules.back(cut, exit).values() for exit in flow.sites[cut].returns)
            leaving = [rules.call(cut), *itertools.chain(*returns)]
        else:
            leaving = [*rules.steps(cut).values()]
        for rule in leaving:
            known = rule
            if cut in invariants:
                known = replace(rule, constraint=all_of([rule.constraint, invariants[cut]]))
            premises = tuple(atom.location for atom in rule.premises)
            clauses.append(Clause(known, premises, rule.conclusion.location))
    return System(tuple(clauses), main.entry, min(main.exits, default=None))
