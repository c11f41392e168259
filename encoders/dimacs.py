"""DIMACS CNF."""

import numpy as np
from numpy.typing import NDArray

from matchembeds.encoders.sat import Cnf
from matchembeds.jit import kernel
from matchembeds.structure import Integers

_ZERO, _MINUS, _SPACE, _NEWLINE = b"0- \n"


def render(model: Cnf) -> str:
    variables, clauses, _ = model.size()
    pairs = np.argwhere(model.domains).tolist()
    buffer = np.empty(len(model.literals) * len(f"-{variables} "), np.uint8)
    start = _write_literals(model.literals, buffer)
    return "".join(
        [
            "c each 'map V A B' says that variable V sends source position A to target B\n",
            *(f"c map {k} {a} {b}\n" for k, (a, b) in enumerate(pairs, start=1)),
            f"p cnf {variables} {clauses}\n",
            str(buffer[start:].data, "ascii"),
        ]
    )


@kernel
def _write_literals(literals: Integers, buffer: NDArray[np.uint8]) -> int:
    """Write the clauses at the end of `buffer`, last digit first, and return where they start.

    `Printer` would need a string for each literal, and a model can have millions of variables.
    """
    start = len(buffer)
    for literal in literals[::-1]:
        start -= 1
        buffer[start] = _SPACE if literal else _NEWLINE
        remaining = abs(int(literal))
        while True:
            start -= 1
            buffer[start] = _ZERO + remaining % 10
            remaining //= 10
            if not remaining:
                break
        if literal < 0:
            start -= 1
            buffer[start] = _MINUS
    return start
