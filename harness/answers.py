"""A question for `solve`, its answers as records, and those as JSON or text."""

import json
import sys
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from matchembeds import api
from matchembeds.errors import InputError
from matchembeds.problem import Instance
from matchembeds.result import Status
from matchembeds.solvers import get_solver

type Answer = dict[str, Any]

_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Query:
    mode: Literal["decide", "count", "all"]
    solver: str
    timeout: float | None
    seed: int
    threads: int
    induced: bool
    partial: Mapping[str, str] | None
    limit: int | None

    def __post_init__(self) -> None:
        if self.limit is not None and self.mode != "all":
            raise InputError("--limit goes with --all")
        if self.solver != "auto" and self.mode != "decide":
            raise InputError(f"only the solver auto can answer --{self.mode}, not {self.solver}")

    def load(self) -> None:
        """Import and compile now, so that no answer's `seconds` pays for it."""
        if self.mode == "decide":
            get_solver(self.solver)
        else:
            api.load_kernels()

    def answer(self, instance: Instance) -> Iterator[Answer]:
        """One answer, or one for each embedding. The last says so if the search gave up."""
        started = time.perf_counter()
        try:
            ask = {"decide": self._decide, "count": self._count, "all": self._list}[self.mode]
            yield from ask(instance, started)
        except (TimeoutError, MemoryError) as error:
            status = Status.TIMEOUT if isinstance(error, TimeoutError) else Status.MEMOUT
            yield _record(status, started) | ({"count": None} if self.mode == "count" else {})

    @property
    def _terms(self) -> dict[str, Any]:
        return {"timeout": self.timeout, "induced": self.induced, "partial": self.partial}

    def _decide(self, instance: Instance, started: float) -> Iterator[Answer]:
        terms = self._terms
        if self.timeout is None and not get_solver(self.solver).interruptible:
            terms["timeout"] = _YEAR  # a limit puts it in a child, which Ctrl-C can stop
        result = api.embed(
            *instance, solver=self.solver, seed=self.seed, threads=self.threads, **terms
        )
        details = {"embedding": result.embedding, "reason": result.reason}
        yield {
            "status": result.status,
            "seconds": result.seconds,
            **{key: value for key, value in details.items() if value is not None},
            "statistics": result.statistics,
        }

    def _count(self, instance: Instance, started: float) -> Iterator[Answer]:
        count = api.count_embeddings(*instance, threads=self.threads, **self._terms)
        answer = _record(Status.SAT if count else Status.UNSAT, started) | {"count": count}
        if count and (example := api.embed(*instance, **self._terms).embedding) is not None:
            answer["embedding"] = example
        yield answer

    def _list(self, instance: Instance, started: float) -> Iterator[Answer]:
        embedding = None
        for embedding in api.embeddings(*instance, limit=self.limit, **self._terms):
            yield _record(Status.SAT, started) | {"embedding": embedding}
        if embedding is None:
            yield _record(Status.UNSAT, started)


def _record(status: Status, started: float) -> Answer:
    return {"status": status, "seconds": time.perf_counter() - started}


def as_json(answer: Answer) -> str:
    sys.set_int_max_str_digits(0)  # counts are exact at any size
    return json.dumps(answer)


def as_text(answer: Answer) -> str:
    sys.set_int_max_str_digits(0)
    line = f"{answer['instance']}: {answer['status']} in {answer['seconds']:.6f} s"
    if (count := answer.get("count")) is not None:
        return f"{line}: {count} embedding{'s' * (count != 1)}"
    pairs = (f"{_shown(a)} -> {_shown(b)}" for a, b in answer.get("embedding", {}).items())
    detail = ", ".join(pairs) or answer.get("reason")
    return f"{line}: {detail}" if detail else line


def _shown(name: str) -> str:
    plain = name and name.isprintable() and " " not in name and "," not in name
    return name if plain else repr(name)
