"""The questions that users ask: is there an embedding, how many are there, and which."""

import functools
import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

lazy import networkx

from matchembeds.check import is_embedding
from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.problem import Options, Solver, align
from matchembeds.reductions import extend, with_complements
from matchembeds.result import Result, Status
from matchembeds.search.counting import count, list_embeddings
from matchembeds.search.lists import symmetric_in
from matchembeds.search.loading import load_kernels as load_kernels
from matchembeds.solvers import SolverLike, get_solver
from matchembeds.structure import Structure
lazy from matchembeds.formats.graphs import from_networkx
lazy from matchembeds.limits import run_limited

type StructureLike = Structure | networkx.Graph[Any]

MAX_THREADS = 256


def embed(
    source: StructureLike,
    target: StructureLike,
    *,
    solver: SolverLike = "auto",
    timeout: float | None = None,
    seed: int = 0,
    threads: int = 1,
    induced: bool = False,
    partial: Mapping[Any, Any] | None = None,
    node_limit: int | None = None,
) -> Result:
    """Find an injective map from `source` into `target` that keeps every fact.

    With `induced`, the image may have no other facts either. The map extends `partial`. The
    solver gives up after `timeout` seconds or, if it is one of ours, about `node_limit` nodes.
    """
    source, target = _instance(source, target, partial)
    options = _options(timeout, seed, threads, induced, node_limit)
    chosen = get_solver(solver)
    if chosen.interruptible or options.timeout is None:
        return run_solver(chosen, source, target, options)
    return _run_in_child(chosen, source, target, options)


def count_embeddings(
    source: StructureLike,
    target: StructureLike,
    *,
    timeout: float | None = None,
    threads: int = 1,
    induced: bool = False,
    partial: Mapping[Any, Any] | None = None,
) -> int:
    """The exact number of embeddings. Raises `TimeoutError` rather than return part of it."""
    source, target = _instance(source, target, partial)
    options = _options(timeout, 0, threads, induced, None)
    load_kernels()
    return count(source, target, options)


def embeddings(
    source: StructureLike,
    target: StructureLike,
    *,
    limit: int | None = None,
    timeout: float | None = None,
    induced: bool = False,
    partial: Mapping[Any, Any] | None = None,
) -> Iterator[dict[Any, Any]]:
    """Each embedding once, lazily, up to `limit`. Raises `TimeoutError` if cut short."""
    if limit is not None and limit < 0:
        raise InputError(f"limit must be at least 0, not {limit}")
    source, target = _instance(source, target, partial)
    options = _options(timeout, 0, 1, induced, None)
    align(source.vocabulary, target.vocabulary)  # so that bad input is refused now, not lazily
    load_kernels()
    found = itertools.islice(
        list_embeddings(source, target, options), None if limit is None else int(limit)
    )
    return (_checked(source, target, images, options.induced) for images in found)


def prepare(target: StructureLike) -> Structure:
    """Index a target now rather than in its first query. The index stays with the structure."""
    structure = _structure(target)
    symmetric_in(structure)  # the last thing that a search derives from its target
    return structure


def run_solver(solver: Solver, source: Structure, target: Structure, options: Options) -> Result:
    """Time a loaded solver in this process, and check its embedding."""
    started = time.perf_counter()
    try:
        if options.induced and not solver.handles_induced:
            plain = options._replace(induced=False)
            result = solver.solve(*with_complements(source, target), plain)
        else:
            result = solver.solve(source, target, options)
    except MemoryError as error:
        result = Result(Status.MEMOUT, reason=str(error) or None)
    result.seconds = time.perf_counter() - started
    if result.status is Status.SAT:
        result.embedding = _checked(source, target, result.images, options.induced)
    return result


def _run_in_child(solver: Solver, source: Structure, target: Structure, options: Options) -> Result:
    work = functools.partial(run_solver, solver, source, target, options)
    outcome = run_limited(work, timeout=options.timeout, setup=solver.load)
    if outcome.failure is not None or outcome.value is None:
        status = outcome.failure or Status.ERROR
        return Result(status, reason=outcome.reason, seconds=outcome.seconds)
    result = outcome.value
    if result.status is Status.SAT:  # name the caller's own elements, not the child's copies
        result.embedding = _checked(source, target, result.images, options.induced)
    return result


def _checked(
    source: Structure, target: Structure, images: Sequence[int] | None, induced: bool
) -> dict[Any, Any]:
    if images is None or not is_embedding(source, target, images, induced):
        raise WrongAnswerError("the solver answered with a map that is not an embedding")
    names = target.elements
    return {name: names[image] for name, image in zip(source.elements, images, strict=True)}


def _structure(value: StructureLike) -> Structure:
    if isinstance(value, Structure):
        return value
    if not hasattr(value, "is_multigraph"):
        raise TypeError(f"expected a Structure or a networkx graph, not {type(value).__name__}")
    return from_networkx(value)


def _instance(
    source: StructureLike, target: StructureLike, partial: Mapping[Any, Any] | None
) -> tuple[Structure, Structure]:
    source, target = _structure(source), _structure(target)
    return extend(source, target, dict(partial)) if partial else (source, target)


@functools.lru_cache(maxsize=64)
def _options(
    timeout: float | None, seed: int, threads: int, induced: bool, node_limit: int | None
) -> Options:
    if timeout is not None and not timeout >= 0:
        raise InputError(f"timeout must be a number of seconds, not {timeout}")
    if not 1 <= threads <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
    if node_limit is not None and node_limit < 0:
        raise InputError(f"node_limit must be at least 0, not {node_limit}")
    return Options(
        None if timeout == math.inf else timeout,
        int(seed),
        int(threads),
        bool(induced),
        None if node_limit is None else int(node_limit),
    )
