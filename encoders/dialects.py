"""The languages in which programs take models: how each is encoded, written and answered."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from matchembeds.encoders import answers, coloured, csp, dimacs, sat, zinc
from matchembeds.encoders.model import Encoding, Model
from matchembeds.errors import InputError
from matchembeds.formats import FORMATS, dumps
from matchembeds.structure import Structure


@dataclass(frozen=True)
class Dialect[Kind: Model]:
    suffix: str
    best: Encoding[Kind]
    paper: Encoding[Kind]
    files: dict[str, Callable[[Kind], str]]
    """How to write each file: a `model`, or a `source` and a `target`."""
    parse_answer: Callable[[str], list[int] | None]

    def encode(self, source: Structure, target: Structure, paper: bool) -> Kind:
        return (self.paper if paper else self.best)(source, target)

    def render(self, model: Kind) -> dict[str, str]:
        return {role: render(model) for role, render in self.files.items()}


def _zinc(
    suffix: str, best: Encoding[csp.Csp], render: Callable[[csp.Csp], str]
) -> Dialect[csp.Csp]:
    return Dialect(suffix, best, csp.encode_paper, {"model": render}, answers.parse_array)


def _graphs(format: str, arcs: bool, labels: str = "") -> Dialect[coloured.ColouredGraphs]:
    return Dialect(
        FORMATS[format].extensions[0],
        partial(coloured.encode, arcs=arcs),
        partial(coloured.encode_paper, arcs=arcs),
        {
            "source": lambda model: _render_graph(model.pattern, format, labels),
            "target": lambda model: _render_graph(model.host, format, labels),
        },
        answers.parse_pairs,
    )


def _render_graph(graph: Structure, format: str, labels: str) -> str:
    """`labels` holds `v` or `e` if the format needs those labels; one for all will then do."""
    everything = {"v": np.arange(len(graph))[:, None], "e": graph.relations.get("e")}
    for kind in labels:
        if not coloured.has_labels(graph, kind) and (rows := everything[kind]) is not None:
            graph = graph.with_relations({f"{kind}:0": rows})
    return dumps(graph, format)


_CNF = Dialect(
    ".cnf", sat.encode, sat.encode_paper, {"model": dimacs.render}, answers.parse_literals
)
DIALECTS: dict[str, Dialect[Any]] = {
    "cnf": _CNF,
    "dimacs": _CNF,
    "flatzinc": _zinc(".fzn", partial(csp.encode, forbidden_from=math.inf), zinc.render_flatzinc),
    "flatzinc-gecode": _zinc(".fzn", csp.encode, zinc.render_gecode),
    "minizinc": _zinc(".mzn", csp.encode, zinc.render_minizinc),
    "struct": Dialect(
        ".struct",
        coloured.encode_numbered,
        coloured.encode_numbered,
        {"model": lambda model: dumps([model.pattern, model.host])},
        answers.parse_pairs,
    ),
    "csv": _graphs("csv", arcs=True),
    "graphml": _graphs("graphml", arcs=True),
    "lad": _graphs("lad", arcs=False),
    "directedlad": _graphs("directedlad", arcs=True),
    "vertexlabelledlad": _graphs("vertexlabelledlad", arcs=False, labels="v"),
    "labelledlad": _graphs("labelledlad", arcs=True, labels="ve"),
    "graph": _graphs("graph", arcs=False),
    "dimacs-graph": _graphs("dimacs", arcs=False),
}


def find_dialect(name: str) -> Dialect[Any]:
    if name.lower() not in DIALECTS:
        raise InputError(f"unknown format {name!r}; choose from {', '.join(DIALECTS)}")
    return DIALECTS[name.lower()]
