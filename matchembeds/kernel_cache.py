"""The disk cache of compiled kernels. A failure to read or write it costs only compilation time.

    ROOT/TARGET/SOURCE_FINGERPRINT/FUNCTION-SIGNATURE.kernel

Numba's own cache does not notice edits to a callee in another file, raises on a damaged file, and
numbers its entries in a shared index, so that concurrent writers can swap their machine code. Here
an entry's path covers all that its code depends on, and its content starts with a checksum.

This module replaces a private part of Numba's dispatcher; `test_kernel_cache.py` covers each use.
"""

import contextlib
import functools
import hashlib
import importlib.util
import os
import pickle
import re
import sys
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, codegen, compiler, serialize

from matchembeds.atomic_files import replace_file
from matchembeds.notices import notify

_IMPORT_STATEMENT = re.compile(
    r"^ *(?:lazy )?(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE
)
_CODEGEN_SETTINGS = (
    "BOUNDSCHECK",
    "CPU_FEATURES",
    "CPU_NAME",
    "DEBUGINFO_DEFAULT",
    "LOOP_VECTORIZE",
    "OPT",
    "SLP_VECTORIZE",
)
_CHECKSUM_BYTES = 4


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """The entries of one function: a file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        # Sources are read at import, so that a later edit cannot rename code that is loaded.
        self._directory = get_module_directory(function.__module__)
        self._name = f"{function.__module__}.{function.__qualname__}"

    def attach(self, dispatcher: Any) -> None:
        dispatcher._cache = self

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled function, or None if its entry is absent, unreadable or damaged."""
        context.refresh()
        try:
            content = self._get_entry_path(signature).read_bytes()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum != _compute_checksum(payload):
                return None
            return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        except Exception:  # unpickling can raise any type
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # it holds addresses of this process
            return
        payload = serialize.dumps(compiled._reduce())
        try:
            replace_file(self._get_entry_path(signature), [_compute_checksum(payload), payload])
        except OSError as error:
            notify(
                f"cannot write the kernel cache in {_get_root_directory()}: {error.strerror}; "
                "each run compiles again until there is space or NUMBA_CACHE_DIR is changed"
            )

    def _get_entry_path(self, signature: Any) -> Path:
        return self._directory / f"{self._name}-{_compute_digest(signature)}.kernel"


@functools.cache
def get_module_directory(module: str) -> Path:
    """Return the directory for the kernels of `module`, as compiled by this process."""
    return _get_root_directory() / _compute_target_digest() / _compute_source_fingerprint(module)


@functools.cache
def _get_root_directory() -> Path:
    """Return the user's cache directory or, if that is not writable, a private temporary one."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("matchembeds"))
    with contextlib.suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
    if not (root.is_dir() and os.access(root, os.W_OK)):
        with contextlib.suppress(OSError):
            root = _create_private_directory()
            os.environ["NUMBA_CACHE_DIR"] = str(root)  # limited children have another TMPDIR
    return root


def _create_private_directory() -> Path:
    directory = Path(tempfile.gettempdir(), f"matchembeds-kernels-{os.getuid()}")
    with contextlib.suppress(FileExistsError):
        directory.mkdir(0o700)
    status = directory.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:  # another user could write code
        return Path(tempfile.mkdtemp(prefix="matchembeds-kernels-"))
    return directory


@functools.cache
def _compute_target_digest() -> str:
    """Return a digest of the CPU, the compiler's versions and its settings."""
    binding = llvmlite.binding
    cpu = binding.get_process_triple(), binding.get_host_cpu_name(), codegen.get_host_cpu_features()
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = [getattr(numba.config, name) for name in _CODEGEN_SETTINGS]
    return _compute_digest((cpu, versions, settings))


class _Source(NamedTuple):
    digest: str
    imported_modules: set[str]


def _compute_source_fingerprint(module: str) -> str:
    """Return a digest of `module` and of its transitive imports within this package."""
    reached, pending = {module}, [module]
    while pending:
        imported = _read_source(pending.pop()).imported_modules - reached
        reached |= imported
        pending += imported
    return _compute_digest([(name, _read_source(name).digest) for name in sorted(reached)])


@functools.cache
def _read_source(module: str) -> _Source:
    """A regular expression finds the imports, since parsing every module would slow start-up."""
    path = _find_source_file(module) or Path(str(sys.modules[module].__file__))
    text, imported = path.read_text("utf-8"), set[str]()
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for origin, clause in _IMPORT_STATEMENT.findall(text):
        names = re.findall(r"[\w.*]+", re.sub(r"#.*| as \w+", "", clause))
        if origin:
            origin = importlib.util.resolve_name(origin, package)
            names = [_find_defining_module(origin, name) for name in names]
        imported.update(filter(_find_source_file, names))
    return _Source(_compute_digest(text), imported)


def _find_defining_module(origin: str, name: str) -> str:
    """Return the module that `from origin import name` reads."""
    path = _find_source_file(origin)
    is_submodule = path and path.stem == "__init__" and _find_source_file(f"{origin}.{name}")
    return f"{origin}.{name}" if is_submodule else origin


@functools.cache
def _find_source_file(module: str) -> Path | None:
    """Return the file of a module of this package without importing it, or None for another."""
    package, *parts = module.split(".")
    for directory in sys.modules[package].__path__ if package == "matchembeds" else ():
        stem = Path(directory, *parts)
        for path in Path(f"{stem}.py"), stem / "__init__.py":
            if path.is_file():
                return path
    return None


def _compute_digest(value: object) -> str:
    return hashlib.sha256(str(value).encode()).hexdigest()[:16]


def _compute_checksum(payload: bytes) -> bytes:
    return zlib.crc32(payload).to_bytes(_CHECKSUM_BYTES)
