"""Symbolic reachability: a BDD of the reached states at each location, grown to a fixed point."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from matchembeds.verifier.cfa import ERROR, Location, Program
from matchembeds.verifier.inlining import CUTOFF
from matchembeds.verifier.smt import BIT_VECTORS
from matchembeds.verifier.symbolic.images import Bdd, Move, Space
from matchembeds.verifier.symbolic.system import System, deepening
from matchembeds.verifier.verdict import Counterexample, Deadline, Outcome, Verdict


class _Wave(NamedTuple):
    """States that were new at a location, and the wave that they came from."""

    states: Bdd
    move: Move | None
    parents: list[_Wave]


def check(program: Program, deadline: Deadline, *, megabytes: int = 8192) -> Verdict:
    for function in deepening(program):
        space = Space(
            System(function, BIT_VECTORS, deadline, small_steps=True), deadline, megabytes
        )
        images, deeper = 0, False
        for images, (location, wave) in enumerate(_waves(space, deadline), 1):
            deeper |= location == CUTOFF
            if location == ERROR:
                found = Counterexample(_inputs(space, wave))
                return Verdict(Outcome.UNSAFE, found, statistics={"images": images})
        if not deeper:
            return Verdict(Outcome.SAFE, None, "at a fixed point", {"images": images})
    raise AssertionError("deepening has no end")


def _waves(space: Space, deadline: Deadline) -> Iterator[tuple[Location, _Wave]]:
    """Sweep the locations in topological order, so that branches join before they move on."""
    system, manager = space.system, space.manager
    rank = {location: position for position, location in enumerate(system.locations)}
    reached = dict.fromkeys(system.locations, manager.false())
    waiting = {system.function.entry: [_Wave(manager.true(), None, [])]}
    queue = [(0, 0, system.function.entry)]
    while queue:
        deadline.check()
        sweep, position, location = heapq.heappop(queue)
        parents, frontier = waiting.pop(location), manager.false()
        for parent in parents:
            frontier |= parent.states
        for move in space.moves(location):
            new = space.image(frontier, move) & ~reached[move.target]
            if not new.satisfiable():
                continue
            reached[move.target] |= new
            wave = _Wave(new, move, parents)
            yield move.target, wave
            if move.target in system.blocks:
                if move.target not in waiting:
                    turn = sweep + (rank[move.target] <= position)
                    heapq.heappush(queue, (turn, rank[move.target], move.target))
                waiting.setdefault(move.target, []).append(wave)


def _inputs(space: Space, wave: _Wave) -> tuple[int, ...]:
    """Walk back from the error, one concrete state at a time."""
    inputs, state = [], space.pick(wave.states)
    while move := wave.move:
        if move.input:
            inputs.append(space.value(state, move.input))
        sources = ((space.preimage(state, move, parent.states), parent) for parent in wave.parents)
        before, wave = next(pair for pair in sources if pair[0].satisfiable())
        state = space.pick(before)
    return tuple(reversed(inputs))
