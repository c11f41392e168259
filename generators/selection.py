"""Instance k of a suite: the first of its own sequence of draws that is difficult enough."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.generators.difficulty import TUNED, Difficulty, Effort, is_trivial
from matchembeds.generators.model import Densities, Model
from matchembeds.generators.sampling import sample
from matchembeds.problem import Instance
from matchembeds.result import Status

MAX_DRAWS = 2000
QUICK_ANSWER_NODES = 200_000
NEEDED_ANSWER_NODES = 50_000_000  # when the mix of answers is prescribed
_QUICK_ANSWER_LOOKUPS = 10**9
# Beyond so many pairs of elements, or lookups in one node, even the set-up is not quick.
_MAX_PAIRS, _MAX_LOOKUPS = 1_000_000, 50_000
_MAX_UNDECIDED = 8
_DRAWS_TO_JUDGE_REACH = 20


@dataclass(frozen=True)
class Recipe:
    """All that fixes a suite's instances."""

    name: str
    model: Model
    difficulty: Difficulty = field(default_factory=Difficulty)
    seed: int = 0

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w-]+", self.name):
            raise InputError(f"a suite's name is made of letters, digits and -, not {self.name!r}")
        if self.model.planted and self.difficulty.satisfiable not in (None, 1):
            raise InputError("planted instances are all satisfiable; ask for no other share")


class Drawn(NamedTuple):
    instance: Instance
    densities: Densities
    answer: Status | None
    """None if it is not known."""
    draws: int
    """How many were made to find this one."""


def draw(
    recipe: Recipe, index: int, *, max_draws: int = MAX_DRAWS, answer_nodes: int | None = None
) -> Drawn:
    """Instance `index` of the suite, which depends on no other instance.

    `answer_nodes` is what `auto` may spend on finding its answer; 0 leaves that unknown.
    """
    judge = _Judge(recipe, index, answer_nodes)
    for draws in range(1, max_draws + 1):
        instance, densities, _ = sample(recipe.model, recipe.seed, index, draws)
        if judge.accepts(instance):
            return Drawn(instance, densities, judge.answer, draws)
        if judge.is_hopeless(max_draws):
            break
    raise InputError(f"gave up on instance {index}: {judge.explain()}")


def _quick_answer_nodes(model: Model) -> int:
    """Seconds of search at most. From arity 4, a node may look up each fact with each image."""
    lookups = model.target_size * sum(
        model.tuples(arity, model.source_size) * model.centre.get(f"a{arity}", 1)
        for arity in model.predicates
        if arity >= 4
    )
    if model.source_size * model.target_size > _MAX_PAIRS or lookups > _MAX_LOOKUPS:
        return 0
    return min(QUICK_ANSWER_NODES, int(_QUICK_ANSWER_LOOKUPS / max(1, lookups)))


class _Judge:
    """Applies the conditions, cheapest first, and remembers why draws failed."""

    def __init__(self, recipe: Recipe, index: int, answer_nodes: int | None) -> None:
        self.model, self.difficulty = recipe.model, recipe.difficulty
        self.wanted = recipe.difficulty.wanted_answer(index)
        self.answer_nodes = self._default_answer_nodes() if answer_nodes is None else answer_nodes
        self.answer: Status | None = None
        self.rejected: Counter[str] = Counter()
        self.costliest = 0.0

    def _default_answer_nodes(self) -> int:
        if self.wanted is not None:
            least = self.difficulty.at_least
            return max(NEEDED_ANSWER_NODES, 20 * (least.nodes or 0) if least else 0)
        return _quick_answer_nodes(self.model)

    def accepts(self, instance: Instance) -> bool:
        self.answer = Status.SAT if self.model.planted else None
        flaw = self._find_flaw(instance)
        if flaw is not None:
            self.rejected[flaw] += 1
        return flaw is None

    def _find_flaw(self, instance: Instance) -> str | None:
        least, most = self.difficulty.at_least, self.difficulty.at_most
        if self.difficulty.nontrivial and is_trivial(instance):
            return "trivial"
        if least and (cost := self._cost(least, instance)) is not None:
            self.costliest = max(self.costliest, cost)
            return "too easy"
        if most and self._cost(most, instance) is None:
            return "too hard"
        if self.answer is None and self.answer_nodes:
            self._cost(Effort(TUNED, nodes=self.answer_nodes), instance)
        if self.wanted not in (None, self.answer):
            return "undecided" if self.answer is None else f"not {self.wanted}"
        return None

    def _cost(self, effort: Effort, instance: Instance) -> float | None:
        """What deciding the instance took, or None if it takes more than `effort`."""
        result = effort.spend(instance)
        if not result.decided:
            return None
        if self.answer not in (None, result.status):
            raise WrongAnswerError(f"{effort.solver} says {result.status} of a {self.answer} draw")
        self.answer = result.status
        return effort.cost(result) if effort.cost(result) <= effort.amount else None

    def is_hopeless(self, max_draws: int) -> bool:
        """Whether even a heavy tail of costs is unlikely to reach the goal in the draws left."""
        draws, least = self.rejected.total(), self.difficulty.at_least
        patience = max(1, max_draws / MAX_DRAWS)
        if self.rejected["undecided"] >= _MAX_UNDECIDED * patience:
            return True
        if self.rejected["too hard"] == draws >= 10 * _DRAWS_TO_JUDGE_REACH * patience:
            return True
        if least is None or draws < _DRAWS_TO_JUDGE_REACH:
            return False
        reached = self.rejected["trivial"] + self.rejected["too easy"] < draws
        return not reached and self.costliest * (max_draws / draws) ** 1.5 < least.amount

    def explain(self) -> str:
        counts = ", ".join(f"{count} {flaw}" for flaw, count in self.rejected.most_common())
        return f"of {self.rejected.total()} draws, {counts}; {self._advice()}"

    def _advice(self) -> str:
        least = self.difficulty.at_least
        if self.rejected["undecided"] >= _MAX_UNDECIDED:
            return (
                f"a mix needs answers, and {TUNED} found none in {self.answer_nodes:,} nodes; "
                "raise --answer-nodes, lower the sizes, or use --planted"
            )
        if least and least.nodes and max(self.model.predicates, default=0) <= 1:
            return "monadic instances need no search; ask for seconds, or add a binary predicate"
        if self.rejected["too hard"]:
            return "allow more effort, ask for less difference between solvers, or lower the sizes"
        if self.rejected[f"not {self.wanted}"]:
            return "move the densities towards the threshold, or raise --max-draws"
        if least is not None:
            return (
                f"none cost {least.solver} over {least.describe(self.costliest)}, and "
                f"{least.describe(least.amount)} are wanted; raise the sizes, ask for less, "
                "or raise --max-draws"
            )
        return "raise the sizes, or pass --keep-trivial"
