"""Many sources, one target: which of the stored structures embed into this one?"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from matchembeds.api import embed, run_solver
from matchembeds.errors import InputError
from matchembeds.kdtree import KdTree
from matchembeds.problem import Options
from matchembeds.result import Result, Status
from matchembeds.solvers import SolverLike, get_solver
from matchembeds.structure import Structure

METHODS = ("kd", "list")


class UndecidedError(RuntimeError):
    """The solver gave up on a structure that the answer depends on."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        reason = f": {self.result.reason}" if self.result.reason else ""
        return f"the embedding solver gave up ({self.result.status}{reason})"


class StructureIndex:
    """A growing collection of structures, searched for those that embed into a target.

    With `method="kd"`, each structure is a vector that embedding can only increase, and the solver
    sees only those that a range query on a k-d tree returns. With `method="list"` it sees all.
    `timeout` limits each call of the solver; an answer that depends on a call that gave up raises
    `UndecidedError`.
    """

    queries: int
    """How many targets were asked about."""
    calls: int
    """How many times the solver was called."""

    def __init__(
        self,
        structures: Iterable[Structure] = (),
        *,
        solver: SolverLike = "auto",
        method: str = "kd",
        timeout: float | None = None,
    ) -> None:
        if method not in METHODS:
            raise InputError(f"unknown index {method!r}; choose from {', '.join(METHODS)}")
        self._solver = get_solver(solver)
        self._options = Options(timeout)
        self._tree = KdTree() if method == "kd" else None
        self._stored: dict[int, Structure] = {}
        self._arities: dict[str, int] = {}
        self._added = self.queries = self.calls = 0
        for structure in structures:
            self.add(structure)

    def add(self, structure: Structure) -> int:
        """Store a structure and return its key. Keys count up from 0."""
        self._check(structure)
        self._arities.update(structure.vocabulary)
        key, self._added = self._added, self._added + 1
        self._stored[key] = structure
        if self._tree is not None:
            self._tree.add(key, _vector(structure))
        return key

    def remove(self, key: int) -> None:
        """Forget a structure. The other keys stay as they are."""
        del self._stored[key]
        if self._tree is not None:
            self._tree.remove(key)

    def covers(self, target: Structure) -> bool:
        """Whether any stored structure embeds into `target`."""
        return self.find(target) is not None

    def find(self, target: Structure) -> int | None:
        """The key of some stored structure that embeds into `target`, or None."""
        return next(self._matches(target), None)

    def find_all(self, target: Structure) -> list[int]:
        """The keys of all stored structures that embed into `target`, in order."""
        return sorted(self._matches(target))

    def __getitem__(self, key: int) -> Structure:
        return self._stored[key]

    def __iter__(self) -> Iterator[int]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def _matches(self, target: Structure) -> Iterator[int]:
        self._check(target)
        self.queries += 1
        undecided = None
        for key in self._stored if self._tree is None else self._tree.below(_vector(target)):
            self.calls += 1
            result = self._solve(self._stored[key], target)
            if result.status is Status.SAT:
                yield key
            elif result.status is not Status.UNSAT:
                undecided = result
        if undecided is not None:
            raise UndecidedError(undecided)

    def _solve(self, source: Structure, target: Structure) -> Result:
        if self._options.timeout is None:
            return run_solver(self._solver, source, target, self._options)
        return embed(source, target, solver=self._solver, timeout=self._options.timeout)

    def _check(self, structure: Structure) -> None:
        if not isinstance(structure, Structure):
            raise InputError(f"an index takes structures, not {type(structure).__name__}")
        for name, arity in structure.vocabulary:
            if self._arities.get(name, arity) != arity:
                raise InputError(
                    f"predicate {name} has arity {self._arities[name]} in the index, not {arity}"
                )


def _vector(structure: Structure) -> Iterator[tuple[Hashable, int]]:
    """Positive counts that no embedding lowers.

    They are the size; each predicate's facts; and at each of its positions, the distinct elements
    and the occurrences of the most frequent one.
    """
    if len(structure):
        yield None, len(structure)
    header = structure.packed[2 : 2 + 3 * len(structure.vocabulary)].tolist()
    for (name, arity), count, start in zip(
        structure.vocabulary, header[1::3], header[2::3], strict=True
    ):
        yield name, count
        if arity > 1 and count > 1:
            for position in range(arity):
                column = structure.packed[start + position : start + count * arity : arity]
                occurrences = Counter(column.tolist())
                yield (name, position, "distinct"), len(occurrences)
                yield (name, position, "most"), max(occurrences.values())
