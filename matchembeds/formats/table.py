"""The table of formats. Adding one is a module with `parse` and `render`, and a line here.

`parse` gets a text as `files.normalised` leaves it, and `render` gives blocks of UTF-8.
"""

import importlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from matchembeds.errors import InputError
from matchembeds.formats.files import COMPRESSIONS, PathLike
from matchembeds.structure import Structure


class Format(NamedTuple):
    module: str
    extensions: tuple[str, ...]
    variant: tuple[str, ...] = ()
    """Further arguments for the module's functions."""
    holds_many: bool = False
    """Whether those functions deal in lists of structures."""

    def parse(self, text: bytes) -> list[Structure]:
        parsed = importlib.import_module(self.module, __package__).parse(text, *self.variant)
        return list(parsed) if self.holds_many else [parsed]

    def render(self, structures: Sequence[Structure]) -> Iterable[bytes]:
        if not self.holds_many and len(structures) != 1:
            raise InputError(
                f"this format holds one graph, not {len(structures)}; "
                "choose one, as with convert --only source"
            )
        content = structures if self.holds_many else structures[0]
        module = importlib.import_module(self.module, __package__)
        blocks: Iterable[bytes] = module.render(content, *self.variant)
        return blocks


FORMATS = {
    "struct": Format(".struct", (".struct",), holds_many=True),
    "lad": Format(".lad", (".lad",), ("lad",)),
    "directedlad": Format(".lad", (".dlad",), ("directedlad",)),
    "vertexlabelledlad": Format(".lad", (".vlad",), ("vertexlabelledlad",)),
    "labelledlad": Format(".lad", (".llad",), ("labelledlad",)),
    "csv": Format(".csv", (".csv",)),
    "dimacs": Format(".dimacs", (".dimacs", ".col", ".clq")),
    "graph": Format(".tve", (".graph",)),
    "graphml": Format(".graphml", (".graphml",)),
}

_BY_EXTENSION = {extension: entry for entry in FORMATS.values() for extension in entry.extensions}
_RECORDS = ("manifest", "runs")
_TABLES_OF_A_REPORT = ("summary.csv", "table.csv")
_SIGNS_OF_A_REPORT = ("runs.jsonl", "report.html")


def _extension(path: Path) -> str:
    name = Path(path.name.lower())
    return name.with_suffix("").suffix if name.suffix in COMPRESSIONS else name.suffix


def find_format(name: str | None, path: PathLike = "") -> Format:
    """The format of that name or, without a name, the one that the extension stands for."""
    choices = ", ".join(FORMATS)
    if name is not None:
        if name.lower() not in FORMATS:
            raise InputError(f"unknown format {name!r}; choose from {choices}")
        return FORMATS[name.lower()]
    if (extension := _extension(Path(path))) not in _BY_EXTENSION:
        raise InputError(f"the extension does not tell the format; name one of {choices}", path)
    return _BY_EXTENSION[extension]


def scan(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """The files named, and those of a known format anywhere in the folders named, sorted.

    A folder's manifests, tables of runs and hidden files are left out.
    """
    found = []
    for path in map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths):
        if not path.is_dir():
            found.append(path)
        elif inside := sorted(file for file in path.rglob("*") if _holds_structures(file, path)):
            found += inside
        else:
            raise InputError(f"holds no file ending in {', '.join(_BY_EXTENSION)}", path)
    return found


def _holds_structures(file: Path, folder: Path) -> bool:
    return (
        _extension(file) in _BY_EXTENSION
        and not (_extension(file) == ".csv" and file.name.partition(".")[0] in _RECORDS)
        and not _is_table_of_a_report(file)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
        and not file.is_dir()
    )


def _is_table_of_a_report(file: Path) -> bool:
    beside = map(file.with_name, _SIGNS_OF_A_REPORT)
    return file.name in _TABLES_OF_A_REPORT and any(map(Path.exists, beside))
