"""The table of solvers. Adding one is a file and a line here."""

import functools
import os
import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple

from matchembeds.errors import InputError
from matchembeds.problem import Solver
from matchembeds.structure import Structure
lazy from matchembeds.encoders.backends.custom import FunctionSolver, read_solver

type SolverLike = str | os.PathLike[str] | Solver | Callable[[Structure, Structure], Any]

OURS = {
    "auto": "matchembeds.search.auto:Auto",
    "matchembeds": "matchembeds.search.published:Published",
}
PEERS = {
    "ortools": "matchembeds.encoders.backends.cpsat:CpSat",
    "gecode": "matchembeds.encoders.backends.programs:Gecode",
    "haifacsp": "matchembeds.encoders.backends.programs:HaifaCsp",
    "lingeling": "matchembeds.encoders.backends.sat:Lingeling",
    "cryptominisat": "matchembeds.encoders.backends.programs:CryptoMiniSat",
    "cadical": "matchembeds.encoders.backends.sat:Cadical",
    "kissat": "matchembeds.encoders.backends.sat:Kissat",
    "vf2": "matchembeds.encoders.backends.vf2:Networkx",
    "vf2-rustworkx": "matchembeds.encoders.backends.vf2:Rustworkx",
    "glasgow": "matchembeds.encoders.backends.programs:Glasgow",
}
PAPER = ":paper"
SOLVERS = OURS | PEERS | {name + PAPER: home for name, home in PEERS.items()}


class Availability(NamedTuple):
    name: str
    version: str | None
    """None when the solver is missing."""
    advice: str | None
    """How to get it, when it is missing."""


def get_solver(solver: SolverLike) -> Solver:
    """A solver, loaded and ready to be timed. It pickles; `load` it again where it arrives.

    `solver` is a name in the table, the path of a TOML file that describes a command, a function
    from a source and a target to an embedding or None, or a `Solver`.
    """
    if isinstance(solver, str) and solver in SOLVERS:
        return _load(solver)
    if isinstance(solver, str | os.PathLike):
        solver = _create(os.fspath(solver))
    elif callable(solver):
        solver = FunctionSolver(solver)
    solver.load()
    return solver


def solver_name(solver: SolverLike) -> str:
    """What tables and plots call a solver."""
    if isinstance(solver, str) and solver in SOLVERS:
        return solver
    loaded = get_solver(solver)
    return str(getattr(loaded, "name", type(loaded).__name__))


def availability(name: str) -> Availability:
    """Whether a solver can run here. Nothing is loaded or compiled to find out."""
    solver = _create(name)
    try:
        return Availability(name, solver.version(), None)
    except InputError as missing:
        return Availability(name, None, missing.cause)


def available_solvers() -> list[str]:
    """The names in the table that can run here, each `NAME:paper` included."""
    return [name for name in SOLVERS if availability(name).version is not None]


def _create(name: str) -> Solver:
    if name.lower().endswith(".toml"):
        return read_solver(name)
    if name not in SOLVERS:
        raise InputError(
            f"unknown solver {name!r}; choose from {', '.join(OURS)}, {', '.join(PEERS)}, "
            f"a third-party one as NAME{PAPER}, or your own as FILE.toml"
        )
    build: Callable[..., Solver] = pkgutil.resolve_name(SOLVERS[name])
    return build(paper=True) if name.endswith(PAPER) else build()


@functools.cache
def _load(name: str) -> Solver:
    solver = _create(name)
    solver.load()
    return solver
