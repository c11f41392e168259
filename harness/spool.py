"""Parsed questions wait in a nameless file, so that memory does not grow with the suite.

It also means that a file edited during a race cannot give two solvers two different questions.
"""

import os
import pickle
from typing import IO, Any, NamedTuple

from matchembeds.harness.cases import Case, Question
from matchembeds.pickling import Pickler
from matchembeds.problem import Instance
from matchembeds.verifier.tasks import Task


class Entry(NamedTuple):
    """A case without its question."""

    name: str
    suite: str
    expected: str | None
    columns: dict[str, Any]
    digest: str
    is_program: bool
    induced: bool
    places: tuple[int, ...]


class Spool:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._last: tuple[object, int] | None = None

    def keep(self, case: Case) -> Entry:
        question, expected = case.question, case.expected
        if isinstance(question, Task):
            places, expected = [self._write(question)], expected or question.expected
        else:
            if self._last is None or self._last[0] is not question.target:  # it is often shared
                self._last = question.target, self._write(question.target)
            places = [self._write(question.source), self._last[1]]
        return Entry(
            case.name,
            case.suite,
            expected and str(expected),
            dict(case.columns) | ({"induced": True} if case.induced else {}),
            case.digest,
            isinstance(question, Task),
            case.induced,
            tuple(places),
        )

    def question(self, entry: Entry) -> Question:
        parts = [self._read(place) for place in entry.places]
        question: Question = parts[0] if entry.is_program else Instance(*parts)
        return question

    def _write(self, part: object) -> int:
        place = self._file.seek(0, os.SEEK_END)
        Pickler(self._file).dump(part)
        return place

    def _read(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)
