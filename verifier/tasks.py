"""Tasks: C files, predicate automata, and the `.yml` files of SV-COMP that name a C file."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

lazy import yaml

from matchembeds.errors import InputError
from matchembeds.verifier.verdict import Outcome
lazy from matchembeds.verifier.c.preprocess import preprocess

SUFFIXES = (".c", ".i", ".pa", ".yml", ".yaml")
EXAMPLES = Path(__file__).parent / "examples"
SIZE_LIMIT = 16 << 20
_VERDICTS = {"true": Outcome.SAFE, "false": Outcome.UNSAFE, "none": None}


@dataclass(frozen=True)
class Task:
    """Self-contained, so that it can be checked on another machine."""

    path: str
    """Of the program, for messages."""
    text: str
    """Preprocessed C, or a predicate automaton."""
    data_model: str = "ILP32"
    expected: Outcome | None = None
    error_label: bool = True
    """Whether reaching `ERROR:` is an error. It is not when a property asks only about a call."""

    @property
    def is_automaton(self) -> bool:
        return self.path.lower().endswith(".pa")

    @property
    def digest(self) -> str:
        """Changes with the question asked, and not with where the file is."""
        question = f"{self.data_model}{'' if self.error_label else ' calls'}\n{self.text}"
        return hashlib.sha256(question.encode()).hexdigest()


def read_task(path: str | os.PathLike[str], defines: Mapping[str, object] | None = None) -> Task:
    """Read a task. `defines` are preprocessor macros, as in `{"THREADS": 8}`."""
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"not a program; the known endings are {', '.join(SUFFIXES)}", path)
    if suffix in (".yml", ".yaml"):
        return _read_definition(path, defines)
    if suffix == ".pa":
        return Task(str(path), _read_text(path))
    return _read_program(path, defines, "ILP32")


def find_tasks(folder: Path) -> list[Path]:
    """The tasks under a folder. A program beside a `.yml` of the same stem is listed once."""
    files = {path for path in folder.rglob("*") if path.suffix.lower() in SUFFIXES}
    listings = {path for path in files if path.suffix.lower() in (".yml", ".yaml")}
    definitions = {path for path in listings if "input_files" in _read_text(path)}
    defined = {path.with_suffix("") for path in definitions}
    return sorted(definitions | {p for p in files - listings if p.with_suffix("") not in defined})


def _read_text(path: Path) -> str:
    if path.stat().st_size > SIZE_LIMIT:
        raise InputError(f"larger than the limit of {SIZE_LIMIT >> 20} MB", path)
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("not UTF-8 text", path)
    return text


def _read_program(path: Path, defines: Mapping[str, object] | None, data_model: str) -> Task:
    return Task(
        str(path), preprocess(_read_text(path), path, defines or {}, data_model), data_model
    )


def _read_definition(path: Path, defines: Mapping[str, object] | None) -> Task:
    try:
        definition = yaml.safe_load(_read_text(path))
        version = float(definition.get("format_version", 2))
        inputs = definition["input_files"]
        names = [inputs] if isinstance(inputs, str) else [str(name) for name in inputs]
        data_model = str((definition.get("options") or {}).get("data_model", "ILP32")).upper()
        verdicts = {
            Path(entry["property_file"]): entry.get("expected_verdict")
            for entry in definition.get("properties") or []
        }
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"not valid YAML: {error.problem}", path, line) from None
    except yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError:
        raise InputError("not an SV-COMP task with input_files and properties", path) from None
    if version >= 3:
        raise InputError(f"format_version {version} is newer than this release reads", path)
    if len(names) != 1:
        raise InputError(f"a task needs one input file, not {len(names)}", path)
    if data_model not in ("ILP32", "LP64"):
        raise InputError(f"unknown data_model {data_model!r}; choose ILP32 or LP64", path)
    asked = next((name for name in verdicts if name.stem.startswith("unreach")), None)
    if verdicts and asked is None:
        others = ", ".join(name.stem for name in verdicts)
        raise InputError(f"asks for {others}; only unreach-call is checked", path)
    verdict = str(verdicts[asked] if asked else None).lower()
    if verdict not in _VERDICTS:
        raise InputError(f"expected_verdict is {verdict!r}, not true or false", path)
    task = _read_program(path.parent / names[0], defines, data_model)
    stated = _read_text(path.parent / asked) if asked and (path.parent / asked).is_file() else ""
    return replace(task, expected=_VERDICTS[verdict], error_label="call(" not in stated)
