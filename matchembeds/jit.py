"""How kernels are compiled.

Only `kernel` and `hot_kernel` functions may be called from Python. The others get no Python
wrapper, which halves the time to compile.
"""

import contextlib
import importlib
import mmap
import subprocess
import sys
from collections.abc import Callable
from subprocess import DEVNULL
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

from matchembeds.kernel_cache import KernelCache, get_module_directory
from matchembeds.notices import notify

_COMMON = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_HUGE_PAGES = getattr(mmap, "MADV_HUGEPAGE", 0)
_madvise = numba.types.ExternalFunction("madvise", numba.intc(numba.intp, numba.intp, numba.intc))


def load_side_by_side(first: Callable[[], None], second: Callable[[], None]) -> None:
    """Call two functions that use kernels. The first time ever, share the compiling with a child.

    Numba compiles on one thread. The child only fills the cache, so its failure costs only time.
    """
    marker = get_module_directory(second.__module__) / "complete"
    if marker.exists():
        first()
    else:
        program = f"import {second.__module__} as module; module.{second.__name__}()"
        command = [sys.executable, "-P", "-c", program]
        with subprocess.Popen(command, stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL) as child:
            try:
                first()
            except BaseException:
                child.kill()
                raise
    second()
    with contextlib.suppress(OSError):
        marker.mkdir(parents=True)


def skip_blas() -> None:
    """Spare a short process the tenth of a second that Numba takes to find SciPy's BLAS.

    No kernel uses it. This is for our own processes only, since a user's Numba code might.
    """
    probe = "scipy.linalg.cython_blas"
    if probe not in sys.modules:
        sys.modules[probe] = None  # type: ignore[assignment]  # so that importing it fails
        importlib.import_module("numba.np.arraymath")
        del sys.modules[probe]


def kernel[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    compiled = _compile(function, **options)
    KernelCache(function).attach(compiled)
    return compiled


def hot_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a kernel that does not allocate, and so needs no reference counts (see `inlined`)."""
    return kernel(function, _nrt=False)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It may allocate arrays."""
    return _compile(function, no_cpython_wrapper=True, _nrt=True)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a step of a hot loop, which neither allocates nor returns an array.

    Numba would count references to each array of each named tuple on every call, with atomic
    instructions that cost more than a search node. `_nrt=False` is the only way to stop it.
    """
    return _compile(function, no_cpython_wrapper=True, forceinline=True, _nrt=False)


def outlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inlined`, for a step too large or too rare to be worth copying into its callers."""
    return _compile(function, no_cpython_wrapper=True, _nrt=False)


def _compile[Function: Callable[..., Any]](function: Function, **options: bool) -> Function:
    compiled = numba.njit(**options, **_COMMON)(function)
    # Numba would compile a callee again for each width of integer, and for each constant.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda kinds, named: resolve(tuple(map(_widen, kinds)), named)
    return cast(Function, compiled)


def _widen(kind: Any) -> Any:
    return numba.int64 if isinstance(kind, numba.types.Integer) else numba.types.unliteral(kind)


@routine
def _allocate(length: int) -> NDArray[np.uint32]:
    """Words of any value. Like NumPy, ask for huge pages: faults can cost more than the search."""
    block = np.empty(length, np.uint32)
    if _HUGE_PAGES and block.nbytes >= 1 << 22:
        _madvise(np.int64(block.ctypes.data) & -mmap.PAGESIZE, block.nbytes, _HUGE_PAGES)
    return block


@routine
def words(length: int) -> NDArray[np.uint32]:
    """Zeros. Allocating through one function saves compiling NumPy's many times."""
    block = _allocate(length)
    for position in range(length):
        block[position] = 0
    return block


@routine
def integers(length: int) -> NDArray[np.int32]:
    return words(length).view(np.int32)


@routine
def table(rows: int, columns: int) -> NDArray[np.int32]:
    return integers(rows * columns).reshape((rows, columns))


@routine
def unset_words(length: int) -> NDArray[np.uint32]:
    """Words of any value, starting on a cache line so that no vector straddles one."""
    block = _allocate(length + 16)
    first = -np.int64(block.ctypes.data) // 4 % 16
    return block[first : first + length]


@routine
def undefined(length: int) -> NDArray[np.int32]:
    """A map that is -1 everywhere."""
    result = integers(length)
    for position in range(length):
        result[position] = -1
    return result


@routine
def identity(length: int) -> NDArray[np.int32]:
    result = integers(length)
    for position in range(length):
        result[position] = position
    return result


class _CompilationNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].__module__.startswith("matchembeds."):
            notify("compiling kernels (under a minute); later runs reuse them")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
