"""Users' own solvers: a command described in a TOML file, or a Python function."""

import contextlib
import hashlib
import inspect
import os
import pickle
import shlex
import tomllib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from matchembeds.check import load_checker
from matchembeds.encoders.backends.programs import Program
from matchembeds.encoders.dialects import find_dialect
from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.formats.documents import blame
from matchembeds.formats.files import PathLike, read_text
from matchembeds.pickling import serialize
from matchembeds.problem import Options
from matchembeds.result import Result, Status
from matchembeds.structure import Structure

_KEYS: dict[str, tuple[type | tuple[type, ...], str]] = {
    "command": ((str, list), "a string or a list of words"),
    "format": (str, "a string"),
    "name": (str, "a string"),
    "version": ((str, int, float), "a string"),
    "paper": (bool, "true or false"),
}


class CommandSolver(Program):
    """A program that reads one of the formats of `encode` and answers in that format's way."""

    advice = "give its path, or put it on PATH"

    def __init__(
        self,
        command: str | Sequence[str],
        format: str,
        name: str | None = None,
        version: str | float = "",
        paper: bool = False,
    ) -> None:
        super().__init__(paper)
        try:
            words = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        except ValueError as error:
            raise InputError(f"the command cannot be split into words: {error}") from None
        for role in find_dialect(format).files:
            if not any(f"{{{role}}}" in word for word in words[1:]):
                raise InputError(f"a command that reads {format} must have {{{role}}} in it")
        self.executable, *self.words = words
        self.format, self.stated_version = format.lower(), version
        self.name = name or Path(self.executable).name

    def version(self) -> str:
        """The stated one, and a digest that changes with the program, a script or an argument."""
        content = repr((super().version(), self.words, self.format, self.paper)).encode()
        scripts = [Path(word) for word in self.words if os.path.isfile(word)]  # noqa: PTH113
        return f"{self.stated_version} {_digest(content, *map(Path.read_bytes, scripts))}".strip()

    def arguments(self, model: Any, options: Options) -> list[str]:
        seed, threads = str(options.seed), str(options.threads)
        return [word.replace("{seed}", seed).replace("{threads}", threads) for word in self.words]


def read_solver(path: PathLike) -> CommandSolver:
    """The solver that a TOML file describes. Paths that start with `./` are beside the file."""
    with blame(path):
        solver = CommandSolver(**_read_settings(path))
        solver.executable, *solver.words = (
            str(Path(path).absolute().parent / word) if word.startswith(("./", "../")) else word
            for word in (solver.executable, *solver.words)
        )
        solver.locate()
    return solver


def _read_settings(path: PathLike) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not TOML: {error}", line=error.lineno) from None
    for key, value in settings.items():
        if key not in _KEYS:
            raise InputError(f"unknown key {key!r}; the keys are {', '.join(_KEYS)}")
        kind, description = _KEYS[key]
        if not isinstance(value, kind):
            raise InputError(f"{key} must be {description}")
    for key in "command", "format":
        if key not in settings:
            raise InputError(f"the key {key!r} is missing")
    return {"name": Path(path).stem, **settings}


class FunctionSolver:
    """A function from a source and a target to a dictionary of images, or None if there is none.

    The version keys stored runs. By default it is a digest of the function's own code and of the
    values that it captures; state one if it calls other code that you edit.
    """

    interruptible = False
    handles_induced = False

    def __init__(
        self,
        function: Callable[[Structure, Structure], Mapping[Any, Any] | None],
        name: str | None = None,
        version: str | None = None,
    ) -> None:
        self.function = function
        self.name = name or getattr(function, "__name__", type(function).__name__)
        self.stated_version = version

    def __reduce__(self) -> tuple[Any, ...]:
        """Plain pickle cannot carry a lambda, or a function of a script or notebook."""
        return _unpickle, (serialize(self.function), self.name, self.version())

    def version(self) -> str:
        if self.stated_version is None:
            code = ""
            with contextlib.suppress(OSError, TypeError):  # an importable one pickles as its name
                code = inspect.getsource(self.function)
            self.stated_version = _digest(serialize(self.function), code.encode())
        return self.stated_version

    def load(self) -> None:
        load_checker()

    def solve(self, source: Structure, target: Structure, options: Options) -> Result:
        embedding = self.function(source, target)
        if embedding is None:
            return Result(Status.UNSAT)
        if not isinstance(embedding, Mapping):
            raise WrongAnswerError(f"{self.name} must return a dictionary or None: {embedding!r}")
        try:
            return Result(Status.SAT, [target.positions[embedding[a]] for a in source.elements])
        except KeyError as error:
            raise WrongAnswerError(f"{self.name} left out or made up the element {error}") from None


def _unpickle(function: bytes, name: str, version: str) -> FunctionSolver:
    return FunctionSolver(pickle.loads(function), name, version)


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:12]
