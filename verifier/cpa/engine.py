"""The engines `value`, `predicate`, `bam-value` and `bam-predicate`."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from matchembeds.verifier.cfa import Program
from matchembeds.verifier.cpa import export, plans
from matchembeds.verifier.cpa.algorithm import Analysis
from matchembeds.verifier.cpa.domain import Domain
from matchembeds.verifier.cpa.flow import Flow
from matchembeds.verifier.cpa.parallel import ParallelAnalysis
from matchembeds.verifier.cpa.predicate import PredicateDomain
from matchembeds.verifier.cpa.refinement import Cegar
from matchembeds.verifier.cpa.value import ValueDomain
from matchembeds.verifier.verdict import Deadline, Outcome, Verdict

Refinement = Literal["copy-on-write", "in-place"]
Blocks = Literal["paying", "all"]
MakeDomain = Callable[[Flow, Deadline], Domain[Any]]
VALUE_PRICE, PREDICATE_PRICE = 100, 2000
"""What a block costs in each domain, in edges that could be analysed in the same time."""
COUNTS = (
    "states",
    "refinements",
    "repeated_counterexamples",
    "holes_met",
    "cache_hits",
    "cache_misses",
)


def prepare(options: Mapping[str, Any]) -> None:
    if proof := options.get("proof"):
        export.check_destination(Path(proof))


def check_value(program: Program, deadline: Deadline, *, proof: str = "") -> Verdict:
    return _check(program, deadline, ValueDomain, plans.fewest_blocks(program), proof=proof)


def check_predicate(program: Program, deadline: Deadline, *, proof: str = "") -> Verdict:
    return _check(program, deadline, PredicateDomain, plans.fewest_blocks(program), proof=proof)


def check_bam_value(
    program: Program,
    deadline: Deadline,
    *,
    blocks: Blocks = "paying",
    refinement: Refinement = "copy-on-write",
    jobs: int = 1,
    proof: str = "",
) -> Verdict:
    plan = _plan(program, blocks, VALUE_PRICE, loops=True)
    return _check(program, deadline, ValueDomain, plan, refinement, jobs, proof)


def check_bam_predicate(
    program: Program,
    deadline: Deadline,
    *,
    blocks: Blocks = "paying",
    refinement: Refinement = "copy-on-write",
    jobs: int = 1,
    proof: str = "",
) -> Verdict:
    plan = _plan(program, blocks, PREDICATE_PRICE, loops=False)
    return _check(program, deadline, PredicateDomain, plan, refinement, jobs, proof)


def _plan(program: Program, blocks: Blocks, price: int, loops: bool) -> plans.Plan:
    if blocks == "all":
        return plans.all_blocks(program)
    return plans.paying_blocks(program, price, loops)


@contextmanager
def _without_collection() -> Iterator[None]:
    """The graphs hold no cycles, and scanning them for some takes a quarter of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_without_collection()
def _check(
    program: Program,
    deadline: Deadline,
    make_domain: MakeDomain,
    plan: plans.Plan,
    refinement: Refinement = "copy-on-write",
    jobs: int = 1,
    proof: str = "",
) -> Verdict:
    flow = Flow(program, plan)
    parts = flow, make_domain(flow, deadline), deadline
    analysis = Analysis(*parts) if jobs == 1 else ParallelAnalysis(*parts, jobs)
    cegar = Cegar(analysis, in_place=refinement == "in-place")
    try:
        verdict = cegar.run()
    except TimeoutError:
        verdict = Verdict(Outcome.TIMEOUT)
    finally:
        analysis.close()
    if proof and verdict.status is Outcome.SAFE:
        export.write_proof(export.proof_graph(analysis, cegar.root), Path(proof))
    verdict.statistics = {**dict.fromkeys(COUNTS, 0), **analysis.statistics}
    return verdict
