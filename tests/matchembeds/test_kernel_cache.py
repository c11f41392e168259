"""The kernel cache, used by real processes. These fail if Numba changes the private API in use."""

import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from matchembeds import kernel_cache

CALLER = """
from matchembeds.jit import kernel
{statement}

@kernel
def add_constant(value):
    return value + {function}()
"""
CALLEE = """
from matchembeds.jit import inlined

@inlined
def get_constant():
    return {constant}
"""
IMPORTS = [
    ("from matchembeds.callee import get_constant", "get_constant"),
    ("from matchembeds import callee", "callee.get_constant"),
    ("from matchembeds import (\n    errors,  # unused\n    callee as c,\n)", "c.get_constant"),
    ("import os, matchembeds.callee", "matchembeds.callee.get_constant"),
    ("from . import callee", "callee.get_constant"),
    ("from .callee import *", "get_constant"),
    ("from matchembeds.facade import get_constant", "get_constant"),
]


class Execution(NamedTuple):
    output: str
    compiled: bool
    stderr: str


@pytest.fixture
def run_kernel(tmp_path):
    """Return a function that calls the kernel in a new process, after writing its sources."""
    sources = tmp_path / "sources"
    sources.mkdir()
    (sources / "facade.py").write_text("from matchembeds.callee import get_constant")

    def run(constant=1, imported=IMPORTS[0], arguments="10", prelude="", **environment):
        statement, function = imported
        (sources / "caller.py").write_text(CALLER.format(statement=statement, function=function))
        (sources / "callee.py").write_text(CALLEE.format(constant=constant))
        script = (
            f"import matchembeds; matchembeds.__path__.append({str(sources)!r})\n{prelude}\n"
            f"from matchembeds.caller import add_constant; print(*map(add_constant, [{arguments}]))"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} | environment
        finished = subprocess.run(
            [sys.executable, "-B", "-c", script], env=environment, capture_output=True, text=True
        )
        assert finished.returncode == 0, finished.stderr
        return Execution(finished.stdout.strip(), "compiling" in finished.stderr, finished.stderr)

    return run


def list_files(directory):
    return [path for path in directory.rglob("*") if path.is_file()]


@pytest.mark.parametrize("imported", IMPORTS, ids=lambda imported: imported[0][:40])
def test_an_edit_to_a_callee_in_another_module_recompiles(run_kernel, imported):
    executions = [run_kernel(constant, imported)[:2] for constant in (1, 1, 2)]
    assert executions == [("11", True), ("11", False), ("12", True)]


def test_a_fingerprint_covers_only_imported_modules(monkeypatch):
    read_source, modules = kernel_cache._read_source, set()
    monkeypatch.setattr(
        kernel_cache, "_read_source", lambda module: modules.add(module) or read_source(module)
    )
    kernel_cache._compute_source_fingerprint("matchembeds.search.loading")
    assert {"matchembeds.lanes", "matchembeds.jit", "matchembeds.search.tree"} <= modules
    assert not {"matchembeds", "matchembeds.api", "matchembeds.version"} & modules


def test_each_signature_has_its_own_entry(run_kernel, tmp_path):
    assert run_kernel(arguments="10")[:2] == ("11", True)
    assert run_kernel(arguments="0.5")[:2] == ("1.5", True)
    assert run_kernel(arguments="0.5, 10")[:2] == ("1.5 11", False)
    assert len(list_files(tmp_path / "cache")) == 2


@pytest.mark.parametrize(
    "damage",
    [
        pytest.param(lambda content: b"", id="empty"),
        pytest.param(lambda content: content[: len(content) // 2], id="truncated"),
        pytest.param(lambda content: bytes(len(content)), id="zeroed"),
        pytest.param(lambda content: content.replace(b"\x7fELF", b"\x7fELG"), id="object code"),
    ],
)
def test_a_damaged_entry_is_replaced(run_kernel, tmp_path, damage):
    run_kernel()
    (entry,) = list_files(tmp_path / "cache")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run_kernel()[:2], run_kernel()[:2]] == [("11", True), ("11", False)]


def test_a_full_quota_gives_one_notice_with_the_path(run_kernel, tmp_path):
    prelude = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    execution = run_kernel(arguments="10, 0.5", prelude=prelude)
    assert execution.output == "11 1.5"
    assert execution.stderr.count(f"{tmp_path / 'cache'}: File too large") == 1
    assert list_files(tmp_path / "cache") == []


@pytest.mark.parametrize(
    "other_target",
    [
        {"prelude": "import llvmlite.binding as b; b.get_host_cpu_name = lambda: 'generic'"},
        {"prelude": "import numba.core.codegen as c; c.get_host_cpu_features = lambda: ''"},
        {"NUMBA_CPU_NAME": "generic"},
        {"NUMBA_BOUNDSCHECK": "0" if os.environ.get("NUMBA_BOUNDSCHECK") == "1" else "1"},
    ],
    ids=["CPU model", "CPU features", "target CPU", "bounds checks"],
)
def test_two_targets_share_a_directory_and_no_code(run_kernel, other_target):
    compiled = [run_kernel(**target).compiled for target in ({}, other_target, {}, other_target)]
    assert compiled == [True, True, False, False]


def test_an_unusable_directory_is_replaced_by_a_private_one(run_kernel, tmp_path):
    (tmp_path / "cache").touch()
    assert [run_kernel(TMPDIR=str(tmp_path)).compiled for _ in range(2)] == [True, False]
    (private,) = tmp_path.glob("matchembeds-kernels-*")
    assert private.stat().st_mode & 0o077 == 0


def test_kernels_run_without_any_usable_directory(run_kernel, tmp_path):
    (tmp_path / "cache").touch()
    execution = run_kernel(prelude=f"import tempfile; tempfile.tempdir = '{tmp_path / 'cache'}'")
    assert execution.output == "11"
    assert "cannot write the kernel cache" in execution.stderr
