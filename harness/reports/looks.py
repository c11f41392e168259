"""The colour, marker and dashes by which a solver or engine is known in every figure."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

# Ten colours from the schemes of Okabe and Ito and of Paul Tol, and two that stay apart from them
# under each kind of colour blindness. Twelve tax any eye, so each also has a marker of its own.
PALETTE = (
    ("#D55E00", "o", "auto"),
    ("#0072B2", "s", "matchembeds proof-space"),
    ("#009E73", "^", "ortools bam-value"),
    ("#000000", "D", "glasgow bdd"),
    ("#E69F00", "v", "cadical bmc"),
    ("#56B4E9", "P", "vf2-rustworkx value"),
    ("#882255", "X", "kissat bam-predicate"),
    ("#CC79A7", "<", "lingeling predicate"),
    ("#332288", ">", "gecode bmc-smt"),
    ("#225522", "p", "cryptominisat"),
    ("#AAAA66", "d", "vf2"),
    ("#8866EE", "*", "haifacsp"),
)
_PLACES = {name: place for place, (*_, names) in enumerate(PALETTE) for name in names.split()}

Dashes = tuple[float, ...]
SOLID: Dashes = ()
VARIANT_DASHES: tuple[Dashes, ...] = ((4, 2), (1, 1.5), (5, 1.5, 1, 1.5), (8, 2), (2, 3))


class Look(NamedTuple):
    colour: str
    marker: str
    dashes: Dashes = SOLID

    @property
    def line(self) -> dict[str, Any]:
        """Keywords for matplotlib's `plot`. A dashed line has hollow markers."""
        return {
            "color": self.colour,
            "marker": self.marker,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "markerfacecolor": "white" if self.dashes else self.colour,
        }


def looks(names: Iterable[str]) -> dict[str, Look]:
    """A distinct look for each name. `NAME:variant` is `NAME` with dashes."""
    ordered = sorted(set(names), key=lambda name: (not name.endswith(":paper"), name))
    plain = _plain_looks({name.partition(":")[0] for name in ordered})
    variants = dict.fromkeys(plain, 0)
    found = {}
    for name in ordered:
        base, colon, _ = name.partition(":")
        found[name] = plain[base]
        if colon:
            dashes = VARIANT_DASHES[variants[base] % len(VARIANT_DASHES)]
            found[name] = plain[base]._replace(dashes=dashes)
            variants[base] += 1
    return dict(sorted(found.items()))


def _plain_looks(names: set[str]) -> dict[str, Look]:
    """Other solvers get the look that their name hashes to, or the next that is free.

    Once the palette is used up, its colours come round again with other markers.
    """
    size = len(PALETTE)
    places: dict[str, int] = {}
    for name in sorted(names, key=lambda name: (name.lower() not in _PLACES, name)):
        wish = _PLACES.get(name.lower(), zlib.crc32(name.encode()) % size)
        lap = len(places) // size * size
        choices = (lap + (wish + step) % size for step in range(size))
        places[name] = next(place for place in choices if place not in places.values())
    return {
        name: Look(PALETTE[place % size][0], PALETTE[(place + place // size) % size][1])
        for name, place in places.items()
    }
