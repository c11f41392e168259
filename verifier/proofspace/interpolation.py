"""Why a word cannot run, as one linear inequality between each two of its letters.

By Farkas' lemma, contradictory guards have a non-negative combination that is `1 <= 0`. z3 finds
the factors, and the partial sums are interpolants. They are taken from the shortest contradictory
end of the word: an argument that does not go back to the initial values is the more general one.
"""

import bisect
import functools
import math
from collections import defaultdict
from collections.abc import Sequence

import z3

from matchembeds.verifier.proofspace.effects import Effect
from matchembeds.verifier.proofspace.linear import (
    ACTOR,
    INPUT,
    ONE,
    PARTNER,
    Linear,
    Symbol,
    combine,
    substitute,
)
from matchembeds.verifier.proofspace.product import Move
from matchembeds.verifier.proofspace.proof import Triple
from matchembeds.verifier.smt import satisfiable
from matchembeds.verifier.verdict import Deadline

type Place = tuple[int, int]
"""A letter's position in the word, and a guard's position in the letter."""


def refute(word: Sequence[Move], deadline: Deadline) -> list[Triple] | None:
    """Triples that show that the word cannot run, or None if over the rationals it can."""
    effects = [_cast(move, time) for time, move in enumerate(word)]

    @functools.cache
    def factors(length: int, limits: bool) -> dict[Place, int]:
        return _farkas(_execute(effects, len(word) - length, limits), deadline)

    for limits in (False, True):
        if factors(len(word), limits):
            lengths = range(len(word) + 1)
            shortest = bisect.bisect(lengths, False, key=lambda n: bool(factors(n, limits)))
            return _triples(word, effects, factors(shortest, limits))
    return None


def _cast(move: Move, time: int) -> Effect:
    """A letter's effect on the threads that really play its roles, with inputs of its own."""
    owners = {ACTOR: move.actor, PARTNER: move.partner, INPUT: INPUT - time}

    def place(symbol: Symbol) -> Symbol:
        owner = owners.get(symbol[1])
        return symbol if owner is None else (symbol[0], owner)

    def move_all(linear: Linear) -> Linear:
        return {place(symbol): coefficient for symbol, coefficient in linear.items()}

    guards, updates, limits = move.letter.effect
    return Effect(
        tuple(map(move_all, guards)),
        {place(symbol): move_all(value) for symbol, value in updates.items()},
        tuple(map(move_all, limits)),
    )


def _execute(effects: Sequence[Effect], start: int, limits: bool) -> dict[Place, Linear]:
    """The guards from `start` on, in terms of the state there and of the inputs."""
    state: dict[Symbol, Linear] = {}
    constraints = {}
    for time, effect in enumerate(effects[start:], start):
        for number, guard in enumerate(effect.guards + effect.limits if limits else effect.guards):
            constraints[time, number] = substitute(guard, state)
        state |= {symbol: substitute(value, state) for symbol, value in effect.updates.items()}
    return constraints


def _farkas(constraints: dict[Place, Linear], deadline: Deadline) -> dict[Place, int]:
    """Factors under which the constraints sum to a contradiction; none if they can all hold."""
    for place, constraint in reversed(constraints.items()):
        if constraint.keys() == {ONE} and constraint[ONE] > 0:
            return {place: 1}
    signs = {(symbol, c > 0) for linear in constraints.values() for symbol, c in linear.items()}
    useful = [  # those whose variables can all be cancelled
        place
        for place, linear in constraints.items()
        if linear.keys() - {ONE} and all(s == ONE or (s, c < 0) in signs for s, c in linear.items())
    ]
    columns = defaultdict(list)
    for number, place in enumerate(useful):
        for symbol, c in constraints[place].items():
            columns[symbol].append(f"(* {c if c > 0 else f'(- {-c})'} f{number})")
    if ONE not in columns:
        return {}
    solver = z3.SimpleSolver()
    solver.from_string(  # many times quicker than building terms one by one
        "".join(f"(declare-const f{n} Real)(assert (>= f{n} 0))" for n in range(len(useful)))
        + "".join(f"(assert (= (+ {' '.join(c)}) {int(s == ONE)}))" for s, c in columns.items())
    )
    if not satisfiable(solver, deadline):
        return {}
    model = solver.model()
    values = {useful[int(name.name()[1:])]: model[name].as_fraction() for name in model}
    scale = math.lcm(*(value.denominator for value in values.values()))
    return {place: int(value * scale) for place, value in values.items() if value}


def _triples(
    word: Sequence[Move], effects: Sequence[Effect], factors: dict[Place, int]
) -> list[Triple]:
    def weigh(effect: Effect, time: int) -> Linear:
        guards = enumerate(effect.guards + effect.limits)
        return combine(*((factors.get((time, number), 0), guard) for number, guard in guards))

    triples = []
    after: Linear = {}
    for time in reversed(range(len(word))):
        letter, actor, partner, _ = word[time]
        roles = {partner: PARTNER, actor: ACTOR}
        by_role = {
            (name, owner if owner < 0 else roles.get(owner, PARTNER + 1 + owner)): coefficient
            for (name, owner), coefficient in after.items()
        }
        triples.append(Triple(letter, by_role, weigh(letter.effect, time)))
        after = combine(
            (1, substitute(after, effects[time].updates)), (1, weigh(effects[time], time))
        )
        if after.keys() == {ONE} and after[ONE] > 0:
            break
    return triples
