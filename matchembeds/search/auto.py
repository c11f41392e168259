"""The solver `auto`: a short search at once, and then a race between complete and local search."""

from matchembeds.problem import Options
from matchembeds.refutation import describe_competition, refute_by_vocabulary
from matchembeds.result import Result, Status
from matchembeds.search.engines import first_engine, try_briefly
from matchembeds.search.loading import load_kernels
from matchembeds.search.outcome import (
    EXHAUSTED,
    FOUND,
    LEAST_NODE_WORK,
    LONGEST_SLICE,
    PAUSED,
    Budget,
)
from matchembeds.search.path import DECIDE
from matchembeds.search.portfolio import Dives, race
from matchembeds.search.preparation import reduce, strengthen
from matchembeds.search.quick import decide_quickly, is_small, suits_quick_lists
from matchembeds.search.root import Root, match_root, new_root
from matchembeds.structure import Integers, Structure
from matchembeds.version import __version__

_QUICK_WORK = 3 * LONGEST_SLICE


class Auto:
    interruptible = True
    handles_induced = True

    def version(self) -> str:
        return __version__

    def load(self) -> None:
        load_kernels()

    def solve(self, source: Structure, target: Structure, options: Options) -> Result:
        reason = refute_by_vocabulary(source, target, options.induced)
        if reason is not None:
            return Result(Status.UNSAT, None, reason, {"nodes": 0})
        nodes, limit = 0, options.node_limit
        work = _QUICK_WORK if limit is None else min(_QUICK_WORK, limit * LEAST_NODE_WORK)
        if is_small(target) or suits_quick_lists(source, target):
            result = decide_quickly(source, target, options.induced, work)
            if result.status is not Status.TIMEOUT:
                return result
            nodes = int(result.statistics["nodes"])
        budget = Budget(options)
        budget.nodes = nodes
        try:
            result = _search(new_root(source, target, options.induced), options, budget)
        except TimeoutError:
            result = Result(Status.TIMEOUT)
        result.statistics["nodes"] = budget.nodes
        return result


def _search(root: Root, options: Options, budget: Budget) -> Result:
    if not is_small(root.target):
        outcome, elements = match_root(root.pair, root.domains)
        if outcome == FOUND:
            return _answer(elements, root)
        if outcome == EXHAUSTED:
            return Result(Status.UNSAT, reason=describe_competition(root.source, elements.tolist()))
        engine = first_engine(root, DECIDE)
        outcome = try_briefly(engine, root, budget)
        if outcome == PAUSED:
            outcome = Dives(engine, hash((options.seed,))).advance(LONGEST_SLICE // 2, budget)
        if outcome != PAUSED:
            return _answer(engine.found[0] if outcome == FOUND else None, root)
    reduced = reduce(root, budget)
    prepared = reduced and strengthen(reduced, budget)
    if prepared is None:
        return Result(Status.UNSAT)
    return _answer(race(prepared, options, budget), prepared)


def _answer(images: Integers | None, root: Root) -> Result:
    if images is None:
        return Result(Status.UNSAT)
    return Result(Status.SAT, root.original_images(images).tolist())
