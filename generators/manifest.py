"""`manifest.json`: how a suite was made, and each instance's hash and known answer."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matchembeds.errors import InputError
from matchembeds.formats.files import write_atomically
from matchembeds.result import Status

MANIFEST = "manifest.json"
FORMAT = "matchembeds suite"
VERSION = 1
GENERATOR_VERSION = 1
"""Rises whenever the same recipe would give other bytes."""


@dataclass(frozen=True)
class Entry:
    index: int
    file: str
    sha256: str
    """Of the file's bytes."""
    densities: dict[str, float]
    log_expected: float | None
    """ln E, or None if E is 0."""
    draws: int
    answer: Status | None

    def describes(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


@dataclass
class Manifest:
    folder: Path
    recipe: dict[str, Any]
    """The name, model, difficulty and seed."""
    solvers: dict[str, str]
    """The version of each solver whose effort chose the instances."""
    instances: list[Entry]
    generator_version: int = GENERATOR_VERSION

    @property
    def paths(self) -> list[Path]:
        return [self.folder / entry.file for entry in self.instances]

    def answers(self) -> dict[Path, Status]:
        """The known answer for each file that is still as it was generated."""
        return {
            path: entry.answer
            for path, entry in zip(self.paths, self.instances, strict=True)
            if entry.answer is not None and path.is_file() and entry.describes(path.read_bytes())
        }

    def save(self) -> None:
        self.instances.sort(key=lambda entry: entry.index)
        content = {"format": FORMAT, "version": VERSION, **asdict(self)}
        del content["folder"]
        write_atomically(self.folder / MANIFEST, f"{json.dumps(content, indent=1)}\n".encode())


def read_manifest(folder: str | os.PathLike[str]) -> Manifest | None:
    """The manifest of the suite in `folder`, or None if there is none of ours."""
    path = Path(folder) / MANIFEST
    if not path.is_file():
        return None
    try:
        content = json.loads(path.read_bytes())
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}", path) from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        return None
    try:
        version = int(content["version"])
        if version <= VERSION:
            entries = [_read_entry(fields) for fields in content["instances"]]
            recipe, solvers = dict(content["recipe"]), dict(content["solvers"])
            return Manifest(Path(folder), recipe, solvers, entries, content["generator_version"])
    except KeyError as error:
        raise InputError(f"the manifest lacks the field {error}", path) from None
    except (TypeError, ValueError) as error:
        raise InputError(f"the manifest is damaged: {error}", path) from None
    raise InputError(
        f"manifest version {version} is newer than this release's {VERSION}; upgrade matchembeds",
        path,
    )


def _read_entry(fields: dict[str, Any]) -> Entry:
    answer, file = fields["answer"], fields["file"]
    if answer not in (None, Status.SAT, Status.UNSAT):
        raise ValueError(f"the answer for {file} must be sat, unsat or null, not {answer!r}")
    if Path(file).name != file:
        raise ValueError(f"{file!r} is not a file of this folder")
    return Entry(
        int(fields["index"]),
        file,
        fields["sha256"],
        fields["densities"],
        fields["log_expected"],
        fields["draws"],
        answer and Status(answer),
    )
