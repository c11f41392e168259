"""Known answers: a suite's manifest, or an `expected.tsv` beside or above the instances."""

import csv
import functools
import io
import os
from itertools import chain
from pathlib import Path

from matchembeds.errors import InputError
from matchembeds.formats.files import read_text
from matchembeds.generators.manifest import read_manifest

TABLE = "expected.tsv"
ANSWERS = ("sat", "unsat", "safe", "unsafe")
_OPEN = ("", "-", "?", "unknown", "open", "timeout")
_SEPARATORS = "\t,;| "


class KnownAnswers:
    """Reads each manifest and table once."""

    def __init__(self) -> None:
        self._manifest = functools.cache(_manifest_answers)
        self._table = functools.cache(_table_answers)

    def answer(self, file: Path, mark: str = "") -> str | None:
        """For a file, or with a `mark` such as `#2` for one of its pairs. The nearest one wins."""
        place = _absolute(file)
        name = f"{place}{mark}"
        sources = chain([self._manifest(place.parent)], map(self._table, place.parents))
        return next((answers[name] for answers in sources if name in answers), None)


def _absolute(path: Path) -> Path:
    """Without `..`, but with links left as they are: a table lists the names beside it."""
    return Path(os.path.normpath(path.absolute()))


def _manifest_answers(folder: Path) -> dict[str, str]:
    manifest = read_manifest(folder)
    answers = manifest.answers() if manifest else {}
    return {str(path): str(answer) for path, answer in answers.items()}


def _table_answers(folder: Path) -> dict[str, str]:
    return read_table(folder / TABLE) if (folder / TABLE).is_file() else {}


def read_table(path: Path) -> dict[str, str]:
    """Absolute file name to answer. A table of other things, such as counts, gives none."""
    try:
        rows = _rows(read_text(path), path)
    except csv.Error as error:
        raise InputError(f"not a table: {error}", path) from None
    answers: dict[str, str] = {}
    for line, name, status in rows:
        if status in _OPEN or name.lower() == "instance":
            continue
        if not name:
            raise InputError("the instance is missing", path, line)
        if status not in ANSWERS:
            choices = f"{', '.join(ANSWERS)} or unknown"
            raise InputError(f"the status of {name} is {status!r}; use {choices}", path, line)
        file = str(_absolute(path.parent / name.replace("\\", "/")))
        if answers.setdefault(file, status) != status:
            raise InputError(f"{name} is listed as both {answers[file]} and {status}", path, line)
    return answers


def _rows(text: str, path: Path) -> list[tuple[int, str, str]]:
    """The line, instance and status of each row below the header."""
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for header in reader:
            names = [cell.strip().lower() for cell in header]
            if "instance" in names and "status" in names:
                name, status = names.index("instance"), names.index("status")
                return [
                    (reader.line_num, row[name].strip(), row[status].strip().lower())
                    for row in reader
                    if len(row) > max(name, status) and not row[0].startswith("#")
                ]
    if set(ANSWERS) & set(text.lower().replace(",", " ").replace(";", " ").split()):
        raise InputError("needs a header with the columns instance and status", path)
    return []
