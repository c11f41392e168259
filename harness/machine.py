"""What a timing depends on, and nothing that identifies a person or a host."""

import contextlib
import functools
import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import psutil

from matchembeds.version import __version__

_LIBRARIES = ("numba", "numpy", "z3-solver", "python-sat", "oxidd")


class Machine(NamedTuple):
    cpu: str
    cores: int
    memory: int
    system: str
    software: dict[str, str]


@functools.cache
def this_machine() -> Machine:
    software = {"matchembeds": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(metadata.PackageNotFoundError):
            software[library] = metadata.version(library)
    system = f"{platform.system()} {platform.machine()}"
    core_count = os.process_cpu_count() or 1
    return Machine(_cpu_model(), core_count, psutil.virtual_memory().total, system, software)


def _cpu_model() -> str:
    with contextlib.suppress(OSError):
        text = Path("/proc/cpuinfo").read_text()
        if found := re.search(r"^(?:model name|CPU part)\s*: (.+)", text, re.MULTILINE):
            return " ".join(found[1].split())
    return platform.processor() or platform.machine()
