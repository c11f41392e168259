"""What all figures share: size and fonts for a paper, legends, and saving."""

import io
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from matchembeds.errors import InputError
from matchembeds.formats.files import PathLike, write_atomically
from matchembeds.harness.reports.text import printable

FORMATS = ("png", "svg", "pdf")
GREY = "#666666"
LEGEND_ROWS = 24
LABEL_LENGTH = 36
MAX_LINES = 240
NOTE: dict[str, Any] = {"color": GREY, "fontsize": 8, "textcoords": "offset points"}

# STIX and DejaVu come with matplotlib; these add Chinese, Japanese and Korean where installed.
_MORE_FONTS = {"Noto Sans CJK JP", "Arial Unicode MS", "Droid Sans Fallback"}

STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans", *sorted(_MORE_FONTS & set(get_font_names()))],
    "font.size": 10,
    "mathtext.fontset": "stix",
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titlepad": 13,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E8E8E8",
    "grid.linewidth": 0.5,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.minor.width": 0.4,
    "ytick.minor.width": 0.4,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "lines.markeredgewidth": 0.7,
    "legend.frameon": False,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.fontsize": 9,
    "legend.title_fontsize": 9,
    "legend.handlelength": 2.8,
    "legend.handletextpad": 0.6,
    "legend.labelspacing": 0.25,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "matchembeds",  # the same runs give the same bytes
}
_UNDATED: dict[str, dict[str, None]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    """Our style for what is drawn inside, leaving the caller's own settings as they were."""
    with matplotlib.style.context(["default", STYLE]):
        yield


class Plot(Figure):
    """A matplotlib figure that keeps its style when saved, and shows itself in a notebook."""

    def savefig(self, fname: Any, **options: Any) -> None:
        with styled():
            super().savefig(fname, **options)

    def _repr_svg_(self) -> str:
        return render(self, ["svg"])["svg"].decode()


def canvas(
    title: str | None, legend: Collection[str], width: float = 4.8, height: float = 3.5
) -> tuple[Plot, Axes]:
    """A figure with so many inches for the axes, and room beside them for these names."""
    if len(legend) > MAX_LINES:
        raise InputError(f"a plot holds {MAX_LINES} solvers, not {len(legend)}; choose some")
    columns = math.ceil(len(legend) / LEGEND_ROWS)
    column_width = 0.95 + 0.06 * max(len(label(name)) for name in legend)
    height = max(height, 0.8 + 0.155 * len(legend) / columns)
    figure = Plot(figsize=(width + columns * column_width, height), layout="constrained")
    axes = figure.add_subplot()
    if title:
        axes.set_title(label(title, 80))
    return figure, axes


def render(figure: Figure, formats: Iterable[str] = FORMATS) -> dict[str, bytes]:
    """The figure's file in each format. Layout is most of the work, so it is done once."""
    files, engine = {}, figure.get_layout_engine()
    with styled():
        if engine is not None:
            engine.execute(figure)
        figure.set_layout_engine(None)
        try:
            for suffix in formats:
                buffer = io.BytesIO()
                figure.savefig(buffer, format=suffix, metadata=_UNDATED.get(suffix))
                files[suffix] = buffer.getvalue()
        finally:
            figure.set_layout_engine(engine)
    return files


def save(figure: Figure, stem: PathLike, formats: Iterable[str] = FORMATS) -> list[Path]:
    """Write `stem.png`, `stem.svg` and `stem.pdf`, making the folder if need be."""
    paths = {Path(f"{stem}.{suffix}"): data for suffix, data in render(figure, formats).items()}
    for path, data in paths.items():
        write_atomically(path, data)
    return list(paths)


def label(name: object, length: int = LABEL_LENGTH) -> str:
    """A name on one line, with its middle left out if it would crowd the plot."""
    text = printable(name)
    return text if len(text) <= length else f"{text[: length // 2]}…{text[-length // 2 + 1 :]}"


def side_legend(axes: Axes, entries: Sequence[tuple[str, Artist]], **options: Any) -> None:
    """A legend to the right of the data, which it never hides."""
    axes.legend(
        [artist for _, artist in entries],
        [text for text, _ in entries],
        alignment="left",
        loc="upper left",
        bbox_to_anchor=(1.045, 1),
        ncols=math.ceil(len(entries) / LEGEND_ROWS),
        **options,
    )
