"""Solvers that are programs: the model goes into files, and the answer is read from the output."""

import hashlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from matchembeds.encoders import coloured, csp
from matchembeds.encoders.backends.base import BackEnd, Search, SolverError
from matchembeds.encoders.dialects import find_dialect
from matchembeds.encoders.sizes import check_size
from matchembeds.errors import InputError
from matchembeds.problem import Options
from matchembeds.structure import Structure

_OUT_OF_MEMORY = re.compile(r"bad_alloc|out of memory|memory exhausted|MemoryError", re.IGNORECASE)


class Program(BackEnd[Any]):
    executable: str
    format: str
    advice: str
    """How to get the program."""
    version_query: tuple[str, str] | None = None
    """A flag that makes the program print its version, and a regular expression that finds it."""

    @abstractmethod
    def arguments(self, model: Any, options: Options) -> list[str]:
        """In these, `{model}`, `{source}` and `{target}` stand for the files."""

    def locate(self) -> str:
        if path := shutil.which(self.executable):
            return path
        if path := shutil.which(self.executable, os.F_OK):
            raise InputError(f"{path} is not executable; run chmod +x on it")
        raise InputError(f"{self.executable} was not found; {self.advice}")

    def version(self) -> str:
        """The version that the program prints or, without one, a digest of the executable."""
        if self.version_query:
            flag, pattern = self.version_query
            finished = _run([self.locate(), flag], {}, "")
            if found := re.search(pattern, finished.stdout + finished.stderr):
                return found[1]
        with Path(self.locate()).open("rb") as program:
            return f"sha256 {hashlib.file_digest(program, 'sha256').hexdigest()[:12]}"

    def encode(self, source: Structure, target: Structure) -> Any:
        return find_dialect(self.format).encode(source, target, self.paper)

    def submit(self, model: Any, options: Options) -> Search:
        command = [self.locate(), *self.arguments(model, options)]
        dialect = find_dialect(self.format)
        try:
            texts = dialect.render(model)
        except InputError as error:
            raise SolverError(f"the instance cannot be written: {error}") from None

        def search() -> list[int] | None:
            finished = _run(command, texts, dialect.suffix)
            try:
                return dialect.parse_answer(finished.stdout)
            except ValueError as error:
                raise self._failure(finished, str(error)) from None

        return search

    def _failure(self, finished: subprocess.CompletedProcess[str], lack: str) -> Exception:
        if _OUT_OF_MEMORY.search(finished.stdout + finished.stderr):
            return MemoryError(f"{self.executable} ran out of memory")
        code = finished.returncode
        ending = f"status {code}" if code >= 0 else f"the signal {signal.strsignal(-code)}"
        last_words = (finished.stderr.strip() or finished.stdout.strip())[-200:]
        return SolverError(
            f"{self.executable} ended with {ending}, printing {lack}: {last_words!r}"
        )


def _run(
    command: list[str], texts: dict[str, str], suffix: str
) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory(prefix="matchembeds-") as folder:
        for role, text in texts.items():
            path = Path(folder, role + suffix)
            path.write_text(text, "utf-8")
            command = [word.replace(f"{{{role}}}", str(path)) for word in command]
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
        )


class Gecode(Program):
    executable = "fzn-gecode"
    format = "flatzinc-gecode"
    advice = "install Gecode, as with apt-get install flatzinc or brew install gecode"
    version_query = "--help", r"Version: (\S+)"

    def arguments(self, model: csp.Csp, options: Options) -> list[str]:
        # It keeps a bit for each tuple of a table and each value at each position.
        bits = sum(
            int(np.count_nonzero(np.bincount(elements))) * len(elements)
            for table in model.tables
            for elements in table.tuples
        )
        check_size(bits // 32, "words of matrices")
        return ["-p", str(options.threads), "-r", str(options.seed % 2**31), "{model}"]


class HaifaCsp(Program):
    executable = "hcsp.big"
    format = "flatzinc"
    advice = "download HCSP from Michael Veksler's page at the Technion, and put it on PATH"

    def arguments(self, model: Any, options: Options) -> list[str]:
        return ["-F", "fzn", "{model}"]


class CryptoMiniSat(Program):
    executable = "cryptominisat5"
    format = "cnf"
    advice = "install it, as with apt-get install cryptominisat or brew install cryptominisat"
    version_query = "--version", r"(CryptoMiniSat version \S+)"

    def arguments(self, model: Any, options: Options) -> list[str]:
        threads, seed = str(options.threads), str(options.seed % 2**31)
        return ["--verb", "0", "--threads", threads, "--random", seed, "{model}"]


class Glasgow(Program):
    executable = "glasgow_subgraph_solver"
    format = "csv"
    advice = "build github.com/ciaranm/glasgow-subgraph-solver, and put it on PATH"

    def arguments(self, model: coloured.ColouredGraphs, options: Options) -> list[str]:
        host = model.host
        # It keeps adjacency as bit matrices, and edge labels and path counts as word matrices.
        cells = len(host) ** 2
        words = cells if coloured.has_labels(host, "e") else cells // 32 * (1 + 2 * model.directed)
        check_size(words, "words of matrices")
        flags = ["--format", "csv"]
        # Counting paths takes quadratic memory, and learns little from vertices that we added.
        if len(host) > (1_000 if len(model.pattern) > model.element_count else 10_000):
            flags.append("--no-supplementals")
        arcs = host.relations.get("e")
        if model.directed or (arcs is not None and (arcs[:, 0] == arcs[:, 1]).any()):
            flags.append("--no-clique-detection")  # its clique solver takes the host to be simple
        if options.threads > 1:
            flags += ["--parallel", "--threads", str(options.threads)]
        return [*flags, "{source}", "{target}"]
