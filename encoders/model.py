"""What all encodings have in common."""

from collections.abc import Callable, Sequence
from typing import Protocol

from matchembeds.encoders.sizes import Size
from matchembeds.structure import Structure


class Model(Protocol):
    def size(self) -> Size: ...

    def decode(self, solution: Sequence[int]) -> list[int]:
        """The target position of each source element, given a solution in the solver's terms."""


type Encoding[Kind: Model] = Callable[[Structure, Structure], Kind]
"""A pure function. It may raise `NoEmbeddingError`, or `MemoryError` for too large a model."""
