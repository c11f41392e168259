"""The race on a hard instance: systematic search, restarting dives and local search, in turns.

Systematic search is the one that refutes, and never repeats work. Dives escape its early mistakes
on structured instances. Local search finds embeddings in dense random ones. Turns are shared by
how close each looks to an answer, counted in work rather than time.
"""

import itertools
from collections.abc import Iterator
from typing import Protocol

from matchembeds.problem import Options
from matchembeds.search.engines import Engine, SparseEngine, TreeEngine
from matchembeds.search.invariants import violates_invariant
from matchembeds.search.model import Model, build_model, fits
from matchembeds.search.outcome import FOUND, LONGEST_SLICE, PAUSED, Budget
from matchembeds.search.path import DECIDE, GREED, NODES, RANDOM, WORK
from matchembeds.search.root import Root, suits_tables
from matchembeds.search.symmetry import find_symmetries
from matchembeds.search.tabu import FEWEST_IN_CONFLICT, advance_tabu, new_tabu, suits_tabu
from matchembeds.search.threads import Frontier, first_to_finish
from matchembeds.structure import Integers

_SHORTEST_TURN = LONGEST_SLICE // 16  # below this, Python's share of the time would show
_SHORTEST_DIVE = _SHORTEST_TURN // 4
_NODES_PER_LEVEL = 8  # in the shortest dives
_GREEDS = (2, 4, 1, 8, 2)  # some sources fit only among the hubs, and some only far from them
_TURNS_BEFORE_INVARIANTS = 24
_PROMISING_SHARE = 1 / 3000  # of the tree; once this is done, the rest is within reach
_NEAR_MISS = 4  # elements in conflict


class Method(Protocol):
    images: Integers | None

    def advance(self, work: int, budget: Budget) -> int: ...


class LocalSearch:
    def __init__(self, model: Model, seed: int) -> None:
        self._model, self._tabu = model, new_tabu(model, seed)
        self.images: Integers | None = None

    @property
    def is_close(self) -> bool:
        return bool(self._tabu.counters[FEWEST_IN_CONFLICT] <= _NEAR_MISS)

    def advance(self, work: int, budget: Budget) -> int:
        before = self._tabu.counters[NODES]
        if advance_tabu(self._model, self._tabu, work):
            self.images = self._tabu.images
        budget.nodes += int(self._tabu.counters[NODES] - before)
        return PAUSED if self.images is None else FOUND


class Dives:
    """Randomised search that restarts, and branches first on the elements it has failed on."""

    def __init__(self, engine: Engine, seed: int) -> None:
        engine.path.counters[RANDOM] = seed | 1
        self._engine, self._nodes_left, self._node_work = engine, 0, 0
        self._lengths = (term * _NODES_PER_LEVEL * len(engine.path.elements) for term in _luby())
        self._greeds = itertools.cycle(_GREEDS)
        self.images: Integers | None = None

    def advance(self, work: int, budget: Budget) -> int:
        engine, counters = self._engine, self._engine.path.counters
        while work > 0:
            if self._nodes_left <= 0:
                self._nodes_left = next(self._lengths)
                engine.path.failures[:] -= engine.path.failures >> 3
                counters[GREED] = next(self._greeds)
                engine.restart()
            allowed = min(work, max(_SHORTEST_DIVE, self._nodes_left * self._node_work))
            outcome = engine.advance(allowed, budget)
            if outcome != PAUSED:
                self.images = engine.found[0] if outcome == FOUND else None
                return outcome
            spent, nodes = allowed - int(counters[WORK]), int(counters[NODES])
            self._nodes_left, self._node_work = self._nodes_left - nodes, spent // (1 + nodes)
            work -= spent
        return PAUSED


def _luby() -> Iterator[int]:
    """1, 1, 2, 1, 1, 2, 4, ...: within a logarithm of the best restart schedule."""
    for count in itertools.count(1):
        for power in range((count & -count).bit_length()):
            yield 1 << power


def race(root: Root, options: Options, budget: Budget) -> Integers | None:
    """An embedding, or None if there is none. Raises `TimeoutError` when the budget is spent."""
    symmetries, model = find_symmetries(root.source, budget), None
    systematic: list[Engine] = []
    if not suits_tables(root):
        systematic.append(SparseEngine(root, DECIDE, symmetries))
    if fits(len(root.source), len(root.target)):
        model = build_model(root.pair, root.domains)
        systematic.append(
            TreeEngine(model, DECIDE, symmetries, find_symmetries(root.target, budget))
        )
    frontiers = [Frontier(engine, options.threads) for engine in systematic]
    # In a large sparse target, local search leaves parts of the source stranded far apart.
    is_dense = len(root.target) <= 128 + 16 * root.target.fact_count / max(1, len(root.target))

    def work(thread: int) -> Integers | None:
        seed = hash((options.seed, thread))
        dives = [Dives(engine.without_symmetries(), seed) for engine in systematic]
        local = LocalSearch(model, seed) if model and is_dense and suits_tabu(model) else None
        # Invariants wait until their cost, which grows with the target, would hardly show.
        invariant_turn = _TURNS_BEFORE_INVARIANTS + len(root.target.packed) // 1000
        for turn, (method, length) in enumerate(_take_turns(frontiers, dives, local)):
            budget.check()
            if (turn, thread) == (invariant_turn, 0) and violates_invariant(
                root.source, root.target
            ):
                break
            if method.advance(length, budget) != PAUSED:
                return method.images
        return None

    return first_to_finish(work, options.threads, budget)


def _take_turns(
    frontiers: list[Frontier], dives: list[Dives], local: LocalSearch | None
) -> Iterator[tuple[Method, int]]:
    """Methods with the work that each is to do. A small share saves up until it is worth a turn."""
    length, savings = 4 * _SHORTEST_TURN, dict[Method, float]()
    milestones = [0.0, 0.0]  # the share done at each round that is a power of two
    for round_ in itertools.count(1):
        # Looking for luck pays only while systematic search is nowhere near its end. What it did
        # long ago does not count, since it may be stuck after some easy branches.
        done = max(frontier.share_done for frontier in frontiers)
        if round_.bit_count() == 1:
            milestones.append(done)
        lately = done - milestones[-2] if done >= milestones[-2] else done
        hope = max(0.04, 0.9 / (1 + lately / _PROMISING_SHARE))
        local_part = 0.0 if local is None else 0.9 if local.is_close else 0.2
        shares: dict[Method, float] = dict.fromkeys(frontiers, 1 - hope)
        shares |= dict.fromkeys(dives, hope * (1 - local_part))
        if local is not None:
            shares[local] = hope * local_part
        for method, share in shares.items():
            savings[method] = savings.get(method, _SHORTEST_TURN) + share * length
            if savings[method] >= length / 4:
                yield method, int(savings[method])
                savings[method] = 0
        length = min(2 * length, LONGEST_SLICE)
