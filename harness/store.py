"""A run folder.

`runs.jsonl` is the record: a header, then a line for each run as it finishes. A later line for the
same instance, solver and repeat replaces an earlier one, and a line that is not whole is no run.
`runs.csv` is made from it. `setup.json` lists the machine, versions, limits and seed of each race.
Runs that no longer count move to `replaced/1`, `replaced/2` and so on, which are run folders too.
"""

import contextlib
import fcntl
import json
import os
import sys
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, write_atomically
from matchembeds.harness.reports.tables import csv_text

JOURNAL, TABLE, SETUP, REPLACED = "runs.jsonl", "runs.csv", "setup.json", "replaced"
FORMAT, VERSION = "matchembeds runs", 1

type Slot = tuple[str, str, int]


class Run(NamedTuple):
    instance: str
    solver: str
    status: str
    seconds: float
    suite: str
    repeat: int
    expected: str | None
    cpu_seconds: float
    peak_memory: int
    timeout: float
    memory_limit: int
    seed: int
    reason: str | None
    version: str
    cpu: str
    digest: str
    statistics: dict[str, float]
    columns: dict[str, Any]

    @property
    def slot(self) -> Slot:
        return self.instance, self.solver, self.repeat


COLUMNS = Run._fields[:-2]


def load_runs(folder: PathLike) -> pd.DataFrame:
    """Every run in a run folder, with a column for each statistic. A race may still be going on."""
    journal = Path(folder) / JOURNAL
    if not journal.is_file():
        inside = min(Path(folder).glob(f"*/{JOURNAL}"), default=None)
        advice = f"; name one inside it, such as {inside.parent}" if inside else ""
        raise InputError(f"not a run folder: it has no {JOURNAL}{advice}", folder)
    return to_frame(_read_journal(journal)[0].values())


def to_frame(runs: Iterable[Run]) -> pd.DataFrame:
    ordered = sorted(runs, key=attrgetter("suite", "instance", "solver", "repeat"))
    fixed = pd.DataFrame([run[: len(COLUMNS)] for run in ordered], columns=list(COLUMNS))
    further = pd.DataFrame([run.columns | run.statistics for run in ordered], index=fixed.index)
    return fixed.join(further.drop(columns=list(COLUMNS), errors="ignore"))


def _read_journal(path: Path) -> tuple[dict[Slot, Run], bool]:
    """The runs, and whether the file holds nothing else and can be appended to."""
    runs, lines, whole = {}, 0, True
    with path.open("rb") as file:
        _check_header(header := file.readline(), path)
        for line in file:
            lines, whole = lines + 1, line.endswith(b"\n")
            with contextlib.suppress(ValueError, TypeError):
                run = Run(**json.loads(line.decode()))
                runs[run.slot] = run
    return runs, whole and lines == len(runs) and header.endswith(b"\n")


def _check_header(line: bytes, path: Path) -> None:
    if _header().startswith(line):  # whole, or torn like any other line
        return
    try:
        header = json.loads(line)
        ours, newer = header["format"] == FORMAT, header["version"] > VERSION
    except ValueError, TypeError, KeyError:
        ours = newer = False
    if not ours:
        raise InputError("not a record of runs; choose another folder", path, 1)
    if newer:
        cause = f"version {header['version']} is newer than this release's {VERSION}"
        raise InputError(f"{cause}; upgrade matchembeds", path, 1)


def _header() -> bytes:
    return _line({"format": FORMAT, "version": VERSION})


def _line(fields: Mapping[str, Any]) -> bytes:
    return json.dumps(fields, separators=(",", ":"), default=_plain).encode() + b"\n"


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else str(value)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Have the folder to ourselves. The lock goes with the process, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"waiting for another command to finish with {folder}", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Store:
    """The writer of a run folder, which the caller has `locked`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.journal = folder, folder / JOURNAL
        self.runs: dict[Slot, Run] = {}
        self._stale, self._next_refresh = True, 0.0
        if self.journal.exists():
            self.runs, self._tidy = _read_journal(self.journal)
        elif (folder / TABLE).exists() or (folder / SETUP).exists():
            cause = f"has a {TABLE} or {SETUP} that would be overwritten, and no {JOURNAL}"
            raise InputError(f"{cause}; choose another folder", folder)
        else:
            self._tidy = False

    def keep_only(self, runs: Iterable[Run]) -> None:
        """Start a race from these runs, dropping torn and superseded lines."""
        kept = {run.slot: run for run in runs}
        if kept != self.runs or not self._tidy:
            _write_journal(self.journal, kept.values())
        self.runs, self._tidy, self._stale = kept, True, True

    def replaced(self) -> Iterator[Collection[Run]]:
        """The runs that each `set_aside` took, oldest first."""
        return (_read_journal(path)[0].values() for _, path in self._replaced_journals())

    def set_aside(self, runs: Iterable[Run]) -> Path:
        """Copy runs to a new run folder inside this one, and return it."""
        last = max((number for number, _ in self._replaced_journals()), default=0)
        folder = self.folder / REPLACED / str(last + 1)
        _write_journal(folder / JOURNAL, runs)
        return folder

    def _replaced_journals(self) -> list[tuple[int, Path]]:
        paths = self.folder.glob(f"{REPLACED}/*/{JOURNAL}")
        return sorted((int(name), path) for path in paths if (name := path.parent.name).isdecimal())

    def add(self, run: Run) -> None:
        with _reassuring(self.journal), self.journal.open("ab") as file:
            file.write(_line(run._asdict()))
        self.runs[run.slot], self._stale = run, True

    def note_setup(self, setup: Mapping[str, Any]) -> None:
        races = []
        with contextlib.suppress(FileNotFoundError, ValueError, KeyError, TypeError):
            races = list(json.loads((self.folder / SETUP).read_bytes())["races"])
        content = {"format": FORMAT, "version": VERSION, "races": [*races, setup]}
        _replace(self.folder / SETUP, f"{json.dumps(content, indent=1)}\n".encode())

    def refresh(self, *, at_once: bool = False) -> None:
        """Flush the journal to the disk and remake the table, on at most 2% of a core."""
        if self._stale and (at_once or time.monotonic() >= self._next_refresh):
            spent = time.thread_time()
            with _reassuring(self.journal), self.journal.open("ab") as file:
                os.fsync(file.fileno())
            _replace(self.folder / TABLE, csv_text(to_frame(self.runs.values()), 15).encode())
            self._stale = False
            self._next_refresh = time.monotonic() + 50 * (time.thread_time() - spent)


def _write_journal(path: Path, runs: Iterable[Run]) -> None:
    _replace(path, b"".join([_header(), *(_line(run._asdict()) for run in runs)]))


def _replace(path: Path, content: bytes) -> None:
    with _reassuring(path):
        write_atomically(path, content)


@contextlib.contextmanager
def _reassuring(path: Path) -> Iterator[None]:
    """Name the file that could not be written, and say that nothing is lost."""
    try:
        yield
    except (OSError, InputError) as error:
        cause = error.cause if isinstance(error, InputError) else error.strerror
        advice = "finished runs are kept, and the same command resumes"
        raise InputError(f"{cause}; {advice}", path) from None
