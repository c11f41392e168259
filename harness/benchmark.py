"""`bench`: from files and solver names to a frame of checked runs."""

import contextlib
import math
import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, check_folder
from matchembeds.harness import executors
from matchembeds.harness.attempt import NO_ROOM, Contestant, Limits
from matchembeds.harness.cases import DISAGREEMENTS, Case, Complain, read_cases
from matchembeds.harness.disagreement import DisagreementError, describe, find_disputes
from matchembeds.harness.machine import this_machine
from matchembeds.harness.reports.text import split_names
from matchembeds.harness.runner import Rules, Runner, introduce_all
from matchembeds.harness.spool import Entry, Spool
from matchembeds.harness.store import Store, locked, to_frame
from matchembeds.solvers import SOLVERS, SolverLike
from matchembeds.verifier.engines import ENGINES

MAX_RUNS = 5_000_000
MAX_JOBS = 256
DEFAULT_MEMORY = 4 << 30


def bench(
    cases: PathLike | Iterable[PathLike | Case],
    solvers: SolverLike | Sequence[SolverLike] = "auto",
    *,
    out: PathLike | None = None,
    timeout: float = 10,
    memory: int | str | None = None,
    jobs: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    induced: bool = False,
    target: PathLike | None = None,
    format: str | None = None,
    scheduler: str | None = None,
    stop_at_timeout: bool = False,
    retry_errors: bool = False,
    mix_cpus: bool = False,
    progress: bool | str = False,
    on_bad_file: Complain | None = None,
) -> pd.DataFrame:
    """Run every solver on every instance, or engine on every program: a row for each run.

    `cases` are files, folders or `Case` objects. A solver is a name, a TOML file or a function.
    Runs are kept in the folder `out`, and those found there are not made again. `memory` is bytes
    or text such as `"4G"`. With `stop_at_timeout`, a solver takes each suite in order and leaves
    it at its first timeout or memout. `progress` may be the bar's label.

    Raises `DisagreementError` at the end if answers conflict. A bad file raises `InputError`
    before any run, unless `on_bad_file` takes it. See docs/benchmarking.md for the rest.
    """
    _check_numbers(timeout, jobs, repeats, seed)
    if out is not None:
        check_folder(out)
    limits = Limits(float(timeout), _memory_limit(memory, 1 if scheduler else jobs or 1))
    rules = Rules(limits, repeats, seed, stop_at_timeout, retry_errors, mix_cpus)
    with _blaming_temporary_files(), contextlib.ExitStack() as stack:
        spool = Spool(stack.enter_context(tempfile.TemporaryFile()))
        gathered = _gather(cases, target, format, on_bad_file)
        entries = [spool.keep(case.as_induced() if induced else case) for case in gathered]
        if not entries:
            return to_frame([])
        contestants = _line_up(solvers, entries)
        _check_size(entries, len(contestants) * repeats)
        executor = stack.enter_context(
            executors.cluster(scheduler, jobs) if scheduler else executors.local(jobs or 1)
        )
        lineup = introduce_all(contestants, executor, bool(progress))
        folder = Path(out) if out is not None else stack.enter_context(_scratch_folder())
        stack.enter_context(locked(folder))
        store = Store(folder)
        runner = Runner(lineup, rules, spool, store, executor)
        runs = to_frame(runner.run(entries, "racing" if progress is True else progress or None))
        if disputes := list(find_disputes(entries, store.runs.values())):
            error = DisagreementError(describe(disputes, runner))
            error.runs = runs
            raise error
    return runs


def _check_numbers(timeout: float, jobs: int | None, repeats: int, seed: int) -> None:
    if not 0 < timeout < math.inf:
        raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
    if jobs is not None and not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"jobs must be from 1 to {MAX_JOBS}, not {jobs}")
    if repeats < 1:
        raise InputError(f"repeats must be at least 1, not {repeats}")
    if not 0 <= seed < 2**31 - repeats:
        raise InputError(f"the seed must be at least 0 and below 2^31, not {seed}")


def _memory_limit(memory: int | str | None, jobs: int) -> int:
    if memory is None:
        return min(DEFAULT_MEMORY, this_machine().memory * 3 // 4 // jobs)
    size = re.fullmatch(r"\s*(\d+\.?\d*)\s*([KMGT]?)(I?B)?\s*", str(memory).upper())
    if size is None or (limit := float(size[1]) * 1024 ** " KMGT".index(size[2] or " ")) < 1 << 20:
        raise InputError(f"the memory limit must be 1M or more, such as 500M or 4G, not {memory}")
    return int(limit)


def _gather(
    cases: PathLike | Iterable[PathLike | Case],
    target: PathLike | None,
    format: str | None,
    on_bad_file: Complain | None,
) -> Iterator[Case]:
    paths = []
    for case in [cases] if isinstance(cases, str | os.PathLike) else cases:
        if isinstance(case, Case):
            yield case
        else:
            paths.append(case)
    yield from read_cases(paths, target=target, format=format, on_bad_file=on_bad_file)


def _line_up(
    solvers: SolverLike | Sequence[SolverLike], entries: Sequence[Entry]
) -> list[Contestant]:
    """Solvers for the instances and engines for the programs; `auto` is one of each."""
    if isinstance(solvers, str):
        solvers = split_names(solvers)
    elif not isinstance(solvers, Sequence):
        solvers = [solvers]
    given = list(dict.fromkeys(map(Contestant.of, solvers)))
    if not given:
        raise InputError("name at least one solver")
    if twice := _repeated(each.name for each in given):
        raise InputError(f"two solvers are named {twice}")
    kinds = {entry.is_program for entry in entries}
    engines = [each for each in given if each.name.partition(":")[0] in ENGINES]
    others = [each for each in given if each not in engines or each.name in SOLVERS]
    if kinds == {True}:
        engines, others = given, []
    elif kinds == {False}:
        engines, others = [], given
    elif not engines or not others:
        lacking = "solver for the instances" if engines else "engine for the programs"
        raise InputError(f"no {lacking} is named; add one, such as auto, or leave those files out")
    engines = [Contestant(each.name, checks_programs=True) for each in engines]
    return [_with_variants(each, kind) for kind in (others, engines) for each in kind]


def _with_variants(contestant: Contestant, others: Sequence[Contestant]) -> Contestant:
    if contestant.pickled:
        return contestant
    base = contestant.name.partition(":")[0]
    names = (each.name for each in others if not each.pickled)
    return contestant._replace(variants=tuple(n for n in names if n.partition(":")[0] == base))


def _check_size(entries: Sequence[Entry], runs_each: int) -> None:
    if twice := _repeated(entry.name for entry in entries):
        raise InputError(f"two cases are named {twice}")
    if len(entries) * runs_each > MAX_RUNS:
        raise InputError(f"a race is limited to {MAX_RUNS:,} runs; split it between folders")


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


@contextlib.contextmanager
def _blaming_temporary_files() -> Iterator[None]:
    """The store names its own files. A nameless one is the spool, or a solver's model."""
    try:
        yield
    except OSError as error:
        if error.errno not in NO_ROOM or error.filename:
            raise
        advice = "make room or set TMPDIR, and the same command resumes"
        raise InputError(f"{error.strerror}; {advice}", tempfile.gettempdir()) from None


@contextlib.contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Removed at the end, unless it holds the evidence of a disagreement."""
    folder = Path(tempfile.mkdtemp(prefix="matchembeds-runs-"))
    try:
        yield folder
    finally:
        if not (folder / DISAGREEMENTS).exists():
            shutil.rmtree(folder)
