"""One question put to every instance in some files, where a bad file does not stop the rest."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from matchembeds import api
from matchembeds.errors import InputError
from matchembeds.formats import read_instances, read_structure, scan
from matchembeds.formats.documents import blame
from matchembeds.formats.table import find_format
from matchembeds.harness.answers import Answer, Query
from matchembeds.problem import Instance
lazy from matchembeds.harness import drawing


class Batch:
    def __init__(
        self,
        paths: Sequence[str],
        format: str | None,
        target: str | None,
        target_format: str | None,
        on_bad_input: Callable[[Exception], None],
    ) -> None:
        if format is not None:
            find_format(format)  # an unknown format is one error, not one for each file
        self._paths, self._format, self._on_bad_input = paths, format, on_bad_input
        self._target_path = target
        self._target = None if target is None else read_structure(target, target_format or format)
        self.had_bad_input = False

    def answer(self, query: Query, picture: str | None = None) -> Iterator[Answer]:
        """The answers in input order. The only instance is drawn to `picture`, if that is given."""
        instances = self._instances()
        if picture is not None:
            listed = list(instances)
            if len(listed) > 1:
                raise InputError(f"--draw draws one instance, not {len(listed)}")
            for _, instance in listed:
                drawing.check(instance.source, picture)
            instances = iter(listed)
        for number, (name, instance) in enumerate(instances):
            if number == 0:
                self._get_ready(query)
            with self._surviving(), blame(name):
                for answer in query.answer(instance):
                    yield {"instance": name, **answer}
                    if picture is not None:
                        drawing.draw(*instance, answer.get("embedding"), picture, answer["status"])
                        picture = None

    def _get_ready(self, query: Query) -> None:
        query.load()
        if self._target is not None and query.solver == "auto":
            started = time.perf_counter()
            api.prepare(self._target)
            seconds = time.perf_counter() - started
            print(f"{self._target_path}: prepared in {seconds:.6f} s", file=sys.stderr)

    def _instances(self) -> Iterator[tuple[str, Instance]]:
        for file in self._files():
            with self._surviving():
                if self._target is not None:
                    yield file, Instance(read_structure(file, self._format), self._target)
                    continue
                instances = read_instances(file, self._format)
                for number, instance in enumerate(instances, start=1):
                    yield file + f"#{number}" * (len(instances) > 1), instance

    def _files(self) -> Iterator[str]:
        """Files as they were typed, and those in folders, where the target is no source."""
        target = self._target_path and Path(self._target_path).resolve()
        for path in self._paths:
            with self._surviving():
                if Path(path).is_dir():
                    yield from (str(file) for file in scan(path) if file.resolve() != target)
                else:
                    yield path

    @contextlib.contextmanager
    def _surviving(self) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.had_bad_input = True
            self._on_bad_input(error)
