"""SAT solvers, through PySAT."""

import string
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, repeat

import numpy as np
lazy import pysat.solvers
lazy import pysolvers

from matchembeds.encoders import sat
from matchembeds.encoders.backends.base import (
    BackEnd,
    Search,
    SolverError,
    on_main_thread,
    package_version,
)
from matchembeds.limits import call_in_fork
from matchembeds.problem import Options
from matchembeds.structure import Structure

_MAX_IN_PROCESS_VARIABLES = 64
"""A model this small is solved in less time than a fork takes."""


class _PySat(BackEnd[sat.Cnf]):
    engine: str

    def encode(self, source: Structure, target: Structure) -> sat.Cnf:
        return (sat.encode_paper if self.paper else sat.encode)(source, target)

    def version(self) -> str:
        return f"{self.engine} (python-sat {package_version('python-sat')})"

    def submit(self, model: sat.Cnf, options: Options) -> Search:
        solver = getattr(pysat.solvers, self.engine)()
        # In place of a DIMACS header, a tautology has room made for all the variables at once.
        solver.add_clause([model.variable_count, -model.variable_count])
        # PySAT takes one clause a call. Skipping its wrapper keeps the loop out of the interpreter.
        add_clause = getattr(pysolvers, f"{self.engine.lower()}_add_cl")
        handle = getattr(solver, self.engine.lower().rstrip(string.digits))
        deque(map(add_clause, repeat(handle), _clauses(model)), maxlen=0)

        def search() -> list[int] | None:
            try:
                return solver.get_model()[: model.pair_count] if solver.solve() else None
            except pysolvers.error:  # how it reports Ctrl-C
                raise KeyboardInterrupt from None

        # On the main thread PySAT handles SIGINT with a longjmp, even out of malloc, after which
        # the process may deadlock or abort.
        if on_main_thread() and model.variable_count > _MAX_IN_PROCESS_VARIABLES:
            return partial(_search_in_fork, search)
        return search


def _search_in_fork(search: Search) -> Sequence[int] | None:
    try:
        return call_in_fork(search)
    except ChildProcessError as error:  # Lingeling exits, and the others abort, without memory
        raise SolverError(f"the SAT solver failed: {error}") from None


def _clauses(model: sat.Cnf) -> Iterator[Iterator[int]]:
    """Each must be read before the next. PySAT wants Python's integers, as a memoryview yields."""
    ends = model.literals == 0
    widths = np.diff(np.flatnonzero(ends), prepend=-1) - 1
    return map(islice, repeat(iter(model.literals[~ends].data)), widths.data)


class Lingeling(_PySat):
    engine = "Lingeling"


class Cadical(_PySat):
    engine = "Cadical195"


class Kissat(_PySat):
    engine = "Kissat404"
