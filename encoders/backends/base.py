"""What every back end does around its solver: encode, time, decode, and give up cleanly."""

import contextlib
import importlib.metadata
import signal
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence

from matchembeds.check import load_checker
from matchembeds.encoders.model import Model
from matchembeds.encoders.preprocess import NoEmbeddingError
from matchembeds.errors import InputError
from matchembeds.problem import Options
from matchembeds.result import Result, Status
from matchembeds.structure import Structure

type Search = Callable[[], Sequence[int] | None]
"""Returns a solution of the model, or None only when the solver has proved that there is none."""


class SolverError(RuntimeError):
    """The solver ended without an answer."""


class BackEnd[Kind: Model](ABC):
    interruptible = False
    handles_induced = False

    def __init__(self, paper: bool = False) -> None:
        self.paper = paper

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def encode(self, source: Structure, target: Structure) -> Kind: ...

    @abstractmethod
    def submit(self, model: Kind, options: Options) -> Search:
        """Put the model in the solver's own form, and return the call that solves it."""

    def load(self) -> None:
        """Hand over a tiny model, so that no run pays for an import or a first call."""
        self.version()
        tiny = Structure({"e": [(0, 1), (1, 2)], "t": [(0, 1, 2)]})
        load_checker()
        with contextlib.suppress(SolverError):  # a format may hold only plain graphs
            self.submit(self.encode(tiny, tiny), Options())

    def solve(self, source: Structure, target: Structure, options: Options) -> Result:
        started = time.perf_counter()
        statistics: dict[str, float] = {}
        try:
            model = self.encode(source, target)
            statistics |= model.size()._asdict()
            # Several solvers call the empty model unsatisfiable.
            search = self.submit(model, options) if len(source) else list
            statistics["encoding_seconds"] = time.perf_counter() - started
            with _lending_ctrl_c():
                solution = search()
            if solution is None:
                return Result(Status.UNSAT, statistics=statistics)
            return Result(Status.SAT, model.decode(solution), statistics=statistics)
        except NoEmbeddingError as error:
            status, reason = Status.UNSAT, str(error)
        except MemoryError as error:
            status, reason = Status.MEMOUT, str(error) or "out of memory"
        except SolverError as error:
            status, reason = Status.ERROR, str(error)
        statistics.setdefault("encoding_seconds", time.perf_counter() - started)
        return Result(status, reason=reason, statistics=statistics)


def on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def _lending_ctrl_c() -> Iterator[None]:
    """Libraries take over SIGINT while they search, and leave it reset, replaced or blocked."""
    try:
        yield
    finally:
        if on_main_thread() and (handler := signal.getsignal(signal.SIGINT)) is not None:
            signal.signal(signal.SIGINT, handler)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def package_version(package: str) -> str:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        raise InputError(f"{package} is not installed; run pip install {package}") from None
