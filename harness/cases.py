"""What is raced on: embedding instances and programs, read from files and folders."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from matchembeds import formats
from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike
from matchembeds.formats.table import find_format
from matchembeds.harness.expected import KnownAnswers
from matchembeds.problem import Instance, align
from matchembeds.structure import Structure
from matchembeds.verifier import tasks
from matchembeds.verifier.tasks import Task

type Question = Instance | Task
type Complain = Callable[[InputError], object]

DISAGREEMENTS = "disagreements"


@dataclass(frozen=True)
class Case:
    name: str
    """Unique in its run folder."""
    question: Question
    suite: str = ""
    expected: str | None = None
    """The known answer. A task's own verdict serves if there is none."""
    columns: Mapping[str, object] = field(default_factory=dict)
    """Further columns for the table of runs, such as `{"threads": 8}`."""
    induced: bool = False
    """Ask for an induced embedding."""

    @property
    def digest(self) -> str:
        """Changes with what is asked, and not with the file's name, format or layout."""
        if isinstance(self.question, Task):
            return self.question.digest[:20]
        content = "".join(part.digest for part in self.question) + "induced" * self.induced
        return hashlib.sha256(content.encode()).hexdigest()[:20]

    def as_induced(self) -> Case:
        """A known `unsat` carries over, and a known `sat` does not. A program stays as it is."""
        if self.induced or isinstance(self.question, Task):
            return self
        return replace(self, induced=True, expected="unsat" if self.expected == "unsat" else None)


def read_cases(
    paths: Iterable[PathLike],
    *,
    target: PathLike | None = None,
    format: str | None = None,
    on_bad_file: Complain | None = None,
) -> Iterator[Case]:
    """The cases in files and folders. A bad file raises, unless `on_bad_file` takes the error."""
    if format is not None:
        find_format(format)  # an unknown format is one error, not one for each file
    shared = None if target is None else formats.read_structure(target, format)
    seen = set() if target is None else {Path(target).resolve()}
    known = KnownAnswers()

    def refuse(error: InputError | OSError) -> None:
        if isinstance(error, OSError):
            error = InputError(error.strerror or str(error), error.filename)
        if on_bad_file is None:
            raise error from None
        on_bad_file(error)

    for path in map(Path, paths):
        try:
            files = _scan(path)
        except (InputError, OSError) as error:
            refuse(error)
            continue
        for file in files:
            if (place := file.resolve()) not in seen:
                seen.add(place)
                try:
                    questions = _read(file, shared, format)
                except (InputError, OSError) as error:
                    refuse(error)
                else:
                    yield from _name(file, questions, known if shared is None else None)


def _scan(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    found = tasks.find_tasks(path)
    try:
        found += formats.scan(path)
    except InputError:
        if not found:
            raise InputError("holds no instance or program of a known format", path) from None
    # A run folder inside the suite must not feed its shrunken instances back into it.
    return [file for file in found if DISAGREEMENTS not in file.relative_to(path).parts]


def _read(file: Path, target: Structure | None, format: str | None) -> list[Question]:
    if file.suffix.lower() in tasks.SUFFIXES:
        return [tasks.read_task(file)]
    if target is None:
        return list(formats.read_instances(file, format))
    source = formats.read_structure(file, format)
    try:
        align(source.vocabulary, target.vocabulary)
    except InputError as error:
        raise InputError(error.cause, file) from None
    return [Instance(source, target)]


def _name(file: Path, questions: list[Question], known: KnownAnswers | None) -> Iterator[Case]:
    suite = file.absolute().parent.resolve().name
    for number, question in enumerate(questions, 1):
        mark = f"#{number}" if len(questions) > 1 else ""
        yield Case(f"{file}{mark}", question, suite, known.answer(file, mark) if known else None)
