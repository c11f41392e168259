"""What the algorithm asks of an abstract domain."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Protocol

from matchembeds.verifier.cfa import Location
from matchembeds.verifier.cpa.blocks import reachable
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.paths import Trace
from matchembeds.verifier.verdict import Counterexample

Increment = Mapping[Location, Set[str]]


class Precision(defaultdict[Location, frozenset[str]]):
    """What to keep at each location: variables or predicates. It only grows."""

    def __init__(self, *_: object) -> None:
        super().__init__(frozenset)  # unpickling passes the factory again
        self.versions = Counter[str]()
        """Stands for the precision of a block and its callees in cache keys."""

    def extend(self, increment: Increment, flow: Flow) -> None:
        changed = set()
        for location, facts in increment.items():
            if not facts <= self[location]:
                self[location] = self[location].union(facts)
                changed.add(flow.owner[location].name)
        self.versions.update(reachable(changed, flow.callers.__getitem__))


class Domain[State: Hashable](Protocol):
    """The operators keep no state beyond tables of their own earlier results.

    A `State` is immutable plain data, so that it can be a cache key and travel between processes.
    """

    top: State

    def transfer(
        self, source: Location, state: State, precision: Precision
    ) -> Iterable[tuple[int, Location, State]]:
        """The successors, each with a label that names the way there."""

    def merge(self, state: State, reached: Mapping[State, int]) -> State:
        """The state, or a coarser one to take its place among those of its location."""

    def stop(self, state: State, reached: Mapping[State, int]) -> int | None:
        """The node of a reached state that covers this one."""

    def reduce(self, site: Location, state: State, precision: Precision) -> State | None:
        """What the block that runs at this site gets to know. None if it cannot be entered."""

    def expand(
        self, site: Location, state: State, exit: Location, result: State, precision: Precision
    ) -> Iterable[tuple[int, Location, State]]:
        """As `transfer`, from where the block returns after leaving by `exit` with `result`."""

    def refine(self, path: Sequence[Trace]) -> Counterexample | Iterable[Increment]:
        """A run along the error path, or else attempts to rule it out, the best first."""

    def show(self, state: State) -> str: ...

    def show_step(self, source: Location, label: int) -> str: ...
