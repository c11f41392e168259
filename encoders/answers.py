"""What solvers print. Each parser gives a solution, or None for a proof that there is none.

Anything else raises `ValueError`, with a message that continues "the solver printed".
"""

import re
from collections.abc import Sequence
from itertools import filterfalse

_FLAGS = re.MULTILINE | re.IGNORECASE
_NUMBER = re.compile(r"-?\d{1,9}")


def parse_literals(output: str) -> list[int] | None:
    """As in the SAT competitions, or as in MiniSat's result file."""
    expected = "'s SATISFIABLE'", "'s UNSATISFIABLE'"
    if not _verdict(output, "(s +)?SAT(ISFIABLE)?", "(s +)?UNSAT(ISFIABLE)?", expected):
        return None
    lines = re.findall(r"^[ \t]*(?:v[ \t]|SAT\s*\n(?=-?\d))(.*)", output, _FLAGS)
    return _integers(" ".join(lines).split())


def parse_array(output: str) -> list[int] | None:
    """The array `image`, as FlatZinc solvers and MiniZinc print it."""
    array = r"image\s*=[^\[]*\[([^\]]*)\].*"
    expected = "the array 'image'", "'=====UNSATISFIABLE====='"
    found = _verdict(output, array, "=====UNSATISFIABLE=====", expected)
    return _integers(found[1].replace(",", " ").split()) if found else None


def parse_pairs(output: str) -> list[int] | None:
    """A verdict and pairs `vertex -> image`, as the paper's tools and Glasgow print them."""
    if not _verdict(output, "sat|status = true", "unsat|status = false", ("'sat'", "'unsat'")):
        return None
    images = dict(re.findall(r"\b(\d+)[ \t]*->[ \t]*(-?\d+)", output))
    return _integers([images[vertex] for vertex in sorted(images, key=int)])


def _verdict(output: str, yes: str, no: str, expected: tuple[str, str]) -> re.Match[str] | None:
    """The line that says yes, or None if one says no."""
    positive, negative = (
        re.search(rf"^[ \t]*(?:{line})\s*$", output, _FLAGS) for line in (yes, no)
    )
    if positive and negative:
        raise ValueError("both {} and {}".format(*expected))
    if not positive and not negative:
        raise ValueError("neither {} nor {}".format(*expected))
    return positive


def _integers(words: Sequence[str]) -> list[int]:
    for word in filterfalse(_NUMBER.fullmatch, words):
        raise ValueError(f"{word[:30]!r} in place of a number of the model")
    return list(map(int, words))
