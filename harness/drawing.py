"""A picture of a small instance: the source, and beside it the target with the image picked out.

A source element lies where its image does and has its colour. A unary fact is a caption, a binary
fact an arrow (or a line, if it holds both ways), and a longer fact a square with numbered spokes.
"""

import itertools
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from numpy.typing import NDArray

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, write_atomically
from matchembeds.formats.graphs import from_networkx
from matchembeds.harness.reports.looks import PALETTE
from matchembeds.harness.reports.style import FORMATS, GREY, Plot, label, render, styled
from matchembeds.structure import Fact, Structure

MAX_ELEMENTS = 40
MAX_FACTS = 400


class _Look(NamedTuple):
    places: Mapping[Any, NDArray[np.float64]]
    fills: Mapping[Any, Any]
    """The colour of each element that takes part in the embedding."""
    colours: Mapping[str, str]
    """The colour of each predicate."""
    bold: set[Fact]

    def line(self, fact: Fact) -> dict[str, Any]:
        weight = {"linewidth": 1.8, "alpha": 1, "zorder": 2}
        if fact not in self.bold:
            weight = {"linewidth": 0.7, "alpha": 0.35, "zorder": 1}
        return {"color": self.colours[fact[0]], **weight}


def check(source: Structure, path: PathLike | None) -> None:
    """Refuse at once what `draw` would refuse."""
    if path is not None and Path(path).suffix.lower()[1:] not in FORMATS:
        raise InputError(f"a picture's extension is one of {', '.join(FORMATS)}", path)
    if len(source) > MAX_ELEMENTS or source.fact_count > MAX_FACTS:
        raise InputError(
            f"a picture holds a source of {MAX_ELEMENTS} elements and {MAX_FACTS} facts, "
            f"not {len(source):,} and {source.fact_count:,}"
        )


def draw(
    source: Structure | nx.Graph[Any],
    target: Structure | nx.Graph[Any],
    embedding: Mapping[Any, Any] | None = None,
    path: PathLike | None = None,
    title: str = "",
) -> Plot:
    """The figure, also saved to `path` if that is given. Of a large target it shows a part."""
    source, target = (
        side if isinstance(side, Structure) else from_networkx(side) for side in (source, target)
    )
    check(source, path)
    images = embedding or {}
    if images and (
        images.keys() != set(source.elements) or set(images.values()) - target.positions.keys()
    ):
        raise InputError("the embedding must map each source element to a target element")
    mapped = {(name, tuple(images[a] for a in row)) for name, row in source.facts() if images}
    part = _part_to_show(target, [target.positions[image] for image in images.values()], mapped)
    places = _lay_out(part)
    fills = {a: colormaps["Set3"](number % 12) for number, a in enumerate(images)}
    predicates = sorted({name for name, arity in source.vocabulary + part.vocabulary if arity > 1})
    cycle = itertools.cycle(colour for colour, *_ in PALETTE)
    colours = {name: GREY if name == "e" else next(cycle) for name in predicates}
    source_places = {a: places[b] for a, b in images.items()} or _lay_out(source)
    with styled():
        side = 3.2 + 0.09 * max(len(source), len(part))
        figure = Plot(figsize=(2 * side, side + 0.5), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw_side(left, "source", source, _Look(source_places, fills, colours, {*source.facts()}))
        look = _Look(
            places,
            {images[a]: fill for a, fill in fills.items()},
            colours,
            mapped if images else set(part.facts()),
        )
        _draw_side(right, "target" if part is target else "part of the target", part, look)
        for a, b in images.items():
            _caption(right, places[b], label(a, 16), 14, fontweight="bold")
        if colours.keys() - {"e"}:
            lines = [Line2D([], [], color=colour) for colour in colours.values()][:24]
            names = list(map(label, colours))[:24]
            figure.legend(lines, names, loc="outside lower center", ncols=6)
        figure.suptitle(title)
    if path is not None:
        (content,) = render(figure, [Path(path).suffix.lower()[1:]]).values()
        write_atomically(path, content)
    return figure


def _part_to_show(target: Structure, image: list[int], mapped: set[Fact]) -> Structure:
    """The image with as many elements around it as fit, or else only the facts that it uses."""
    if len(target) <= MAX_ELEMENTS and target.fact_count <= MAX_FACTS:
        return target
    closeness = np.zeros(len(target))
    for rows in target.relations.values():
        np.add.at(closeness, rows[np.isin(rows, image or [0]).any(axis=1)], 1)
    closeness[image] = np.inf
    most = min(MAX_ELEMENTS, 2 * len(image) + 10)
    part = target.restrict(np.argsort(-closeness, kind="stable")[:most])
    for size in range(len(part), len(image) - 1, -1):
        if (part := part.restrict(range(size))).fact_count <= MAX_FACTS:
            return part
    used = defaultdict(list)
    for name, row in sorted(mapped, key=repr):
        used[name].append(row)
    return Structure(used, part.elements)


def _lay_out(structure: Structure) -> dict[Any, NDArray[np.float64]]:
    """Distances follow shortest paths, capped so that components stay near each other."""
    graph: nx.Graph[int] = nx.empty_graph(len(structure))
    for rows in structure.relations.values():
        graph.add_edges_from(*itertools.combinations(row, 2) for row in rows.tolist())
    paths = dict(nx.shortest_path_length(graph))
    far = 1 + max((max(lengths.values()) for lengths in paths.values()), default=0)
    distances: Any = {a: {b: paths[a].get(b, far) for b in graph} for a in graph}
    places = nx.kamada_kawai_layout(graph, dist=distances)
    return {element: places[at] for at, element in enumerate(structure.elements)}


def _draw_side(axes: Axes, title: str, structure: Structure, look: _Look) -> None:
    captions, on_pair = defaultdict(list), defaultdict(list)
    for number, (name, row) in enumerate(structure.facts()):
        if len(set(row)) <= 1:
            captions[row[:1]].append(name if len(row) < 2 else f"{name}:loop")
        elif len(row) == 2:
            on_pair[frozenset(row)].append((name, row))
        else:
            ends = np.array([look.places[a] for a in row])
            _draw_hub(axes, ends, number, look.line((name, row)))
    for facts in on_pair.values():
        _draw_arrows(axes, facts, look)
    for element, place in look.places.items():
        box = {"boxstyle": "round,pad=0.3,rounding_size=0.8", "edgecolor": GREY, "linewidth": 0.7}
        box["facecolor"] = look.fills.get(element, "white")
        name = label(element, 16).center(3)
        axes.annotate(name, tuple(place), ha="center", va="center", bbox=box)
        _caption(axes, place, label(" ".join(captions[element,]), 28), -14, color=GREY)
    axes.set_title(label(", ".join([title, *captions[()]]), 60), loc="center")
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()


def _draw_arrows(axes: Axes, facts: list[Fact], look: _Look) -> None:
    """The facts on one pair of elements, fanned out so that none hides another."""
    tail, head = facts[0][1]
    tips: dict[tuple[str, bool], list[Fact]] = defaultdict(list)
    for fact in facts:
        tips[fact[0], fact in look.bold].append(fact)
    for number, (fact, *reverse) in enumerate(tips.values()):
        shape: Any = {
            "arrowstyle": "-" if reverse else "-|>" if fact[1] == (tail, head) else "<|-",
            "connectionstyle": f"arc3,rad={0.14 * ((number + 1) // 2) * (-1) ** number}",
        }
        options = shape | {"shrinkA": 9, "shrinkB": 9, "mutation_scale": 11} | look.line(fact)
        start, end = tuple(look.places[tail]), tuple(look.places[head])
        axes.add_patch(FancyArrowPatch(start, end, **options))


def _draw_hub(axes: Axes, ends: NDArray[np.float64], number: int, line: Any) -> None:
    # Facts on the same elements are nudged apart.
    hub = ends.mean(axis=0) + 0.09 * np.array([np.cos(2.4 * number), np.sin(2.4 * number)])
    axes.plot(*hub, marker="s", markersize=5, **line)
    positions = defaultdict(list)
    for position, end in enumerate(ends, start=1):
        positions[tuple(end)].append(str(position))
    for end, texts in positions.items():
        axes.plot(*zip(hub, end, strict=True), **line)
        place = 0.65 * hub + 0.35 * np.array(end)
        _caption(axes, place, ",".join(texts), 5, color=line["color"], alpha=line["alpha"])


def _caption(axes: Axes, place: NDArray[np.float64], text: str, rise: float, **font: Any) -> None:
    options: Any = {"textcoords": "offset points", "ha": "center", "va": "center", "fontsize": 8}
    backing = {"boxstyle": "round,pad=0.05", "color": "white", "alpha": 0.8}
    axes.annotate(text, tuple(place), (0, rise), bbox=backing, **options, **font)
