"""The alphabet of a program: paths that a thread may as well run without interruption.

A step that no other thread can see commutes with all of theirs (Lipton, 1975). So a letter is any
number of such steps, one visible step or atomic section, and more such steps that cannot block.
Fewer places to switch threads mean fewer configurations, and no predicates about temporaries.
"""

from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass
from itertools import islice

from matchembeds.verifier.cfa import Assume, Edge, Join, Location, Program, Spawn
from matchembeds.verifier.expressions import TRUE
from matchembeds.verifier.proofspace.effects import NUMBER, STARTED, Effect, Effects
from matchembeds.verifier.proofspace.linear import ACTOR
from matchembeds.verifier.verdict import Deadline

MAX_PATHS = 48  # from one location; with more, letters are cut shorter
MAX_EDGES = 500


@dataclass(frozen=True, eq=False)
class Letter:
    edges: tuple[Edge, ...]
    effect: Effect
    signal: Spawn | Join | None
    """The one operation, if any, that involves a partner thread."""

    @property
    def source(self) -> Location:
        return self.edges[0].source

    @property
    def target(self) -> Location:
        return self.edges[-1].target


class Alphabet:
    """`racing` are the `visible` edges that no lock protects. A letter has only one of them."""

    def __init__(
        self,
        program: Program,
        effects: Effects,
        visible: Set[Edge],
        racing: Set[Edge],
        deadline: Deadline,
    ) -> None:
        self._program, self._deadline = program, deadline
        self._visible, self._racing = visible, racing
        self._effects = effects
        self._entering = Counter(edge.target for edge in program.edges)
        self.ranges = self._effects.ranges
        self.letters: list[Letter] = []
        """Each starts at an entry, or where an earlier one ends."""
        starts = [function.entry for function in program.functions.values()]
        seen = set(starts)
        for start in starts:
            letters = self._letters_from(start)
            self.letters += letters
            starts += (new := sorted({letter.target for letter in letters} - seen))
            seen.update(new)

    def _letters_from(self, start: Location) -> list[Letter]:
        for merges in (8, 2, 0):
            if len(letters := list(islice(self._paths(start, merges), MAX_PATHS))) < MAX_PATHS:
                return letters
        return list(self._paths(start, None))

    def _paths(self, start: Location, merges: int | None) -> Iterator[Letter]:
        """Each passes at most `merges` places where branches meet, or with None is one edge."""
        opening = start == self._program.main.entry
        nothing = Effect((), {STARTED: {}, (NUMBER, ACTOR): {}} if opening else {})
        pending = [(Letter((), nothing, None), start)]
        while pending:
            self._deadline.check()
            path, location = pending.pop()
            if path.edges and (merges is None or self._is_complete(path, merges)):
                yield path
                continue
            for edge in self._program.leaving[location]:
                signal = edge.operation if isinstance(edge.operation, Spawn | Join) else path.signal
                for case in self._effects.cases[edge]:
                    if (effect := path.effect.then(case, self.ranges)) is not None:
                        pending.append((Letter((*path.edges, edge), effect, signal), edge.target))

    def _is_complete(self, path: Letter, merges: int) -> bool:
        atomic = self._program.atomic
        following = self._program.leaving[path.target]
        if not following or sum(self._entering[edge.target] > 1 for edge in path.edges) > merges:
            return True
        if len(path.edges) == MAX_EDGES or any(edge.source == path.target for edge in path.edges):
            return True
        if path.target in atomic:
            return bool(path.signal) and isinstance(following[0].operation, Spawn | Join)
        if not any(edge in self._racing or edge.source in atomic for edge in path.edges):
            return False
        # Others must get to see what was done, so only steps that always succeed may follow.
        lone = following[0].operation if len(following) == 1 else None
        return (isinstance(lone, Assume) and lone.condition != TRUE) or any(
            edge in self._visible or edge in self._effects.partial or edge.target in atomic
            for edge in following
        )
