"""An instance as files for a solver of the user's, and that solver's answer as an embedding."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matchembeds.check import is_embedding
from matchembeds.encoders.dialects import Dialect, find_dialect
from matchembeds.encoders.model import Model
from matchembeds.encoders.preprocess import NoEmbeddingError
from matchembeds.errors import InputError, WrongAnswerError
from matchembeds.formats.files import PathLike, write_text
from matchembeds.problem import Instance
from matchembeds.reductions import with_complements
from matchembeds.structure import Structure


@dataclass(frozen=True, repr=False)
class Export:
    instance: Instance
    dialect: Dialect[Any]
    model: Model
    texts: dict[str, str]
    """The text of the `model`, or of the `source` and the `target` in a graph format."""
    reason: str | None
    """Why there is no embedding, if encoding showed that. The model is then a contradiction."""

    def paths(self, out: PathLike) -> list[Path]:
        """A model goes to `out`, and two graphs to `out.source.EXT` and `out.target.EXT`."""
        if len(self.texts) == 1:
            return [Path(out)]
        stem = str(out).removesuffix(self.dialect.suffix)
        return [Path(f"{stem}.{role}{self.dialect.suffix}") for role in self.texts]

    def write(self, out: PathLike) -> list[Path]:
        for path, text in zip(self.paths(out), self.texts.values(), strict=True):
            write_text(path, text)
        return self.paths(out)

    def decode(self, output: str) -> dict[Any, Any] | None:
        """The checked embedding in what a solver printed, or None if it said there is none."""
        try:
            solution = self.dialect.parse_answer(output)
        except ValueError as error:
            raise InputError(f"the solver printed {error}") from None
        source, target = self.instance
        if not len(source) and self.reason is None:  # some solvers refuse the empty model
            return {}
        if solution is None:
            return None
        images = self.model.decode(solution)
        if not is_embedding(source, target, images):
            raise WrongAnswerError("the solver's answer is not an embedding of this instance")
        return {a: target.elements[b] for a, b in zip(source.elements, images, strict=True)}


def encode(
    source: Structure, target: Structure, to: str, *, paper: bool = False, induced: bool = False
) -> Export:
    """The instance in the format `to`, by the best encoding or the paper's."""
    dialect = find_dialect(to)
    try:
        if induced:
            source, target = with_complements(source, target)
        try:
            model, reason = dialect.encode(source, target, paper), None
        except NoEmbeddingError as error:
            # Formats cannot state an empty domain, but all hold a triangle and a square.
            model, reason = dialect.encode(_cycle(3), _cycle(4), paper), str(error)
        return Export(Instance(source, target), dialect, model, _render(dialect, model), reason)
    except MemoryError as error:
        raise InputError(f"too large to encode: {error}") from None


def _render(dialect: Dialect[Any], model: Model) -> dict[str, str]:
    try:
        return dialect.render(model)
    except InputError:
        raise InputError(
            "as a graph, this instance needs labels or directions that the format cannot hold; "
            "use labelledlad, csv or graphml, or without the paper's encoding, vertexlabelledlad"
        ) from None


def _cycle(size: int) -> Structure:
    return Structure({"e": [(a, (a + step) % size) for a in range(size) for step in (1, -1)]})
