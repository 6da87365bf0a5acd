"""One look for every figure: its settings, and the colours, markers and dashes of what it shows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from math import ceil
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.fonts import families
from samefold.report.figures.style_file import parameters

COLOURS = ("#004488", "#E08214", "#BB5566", "#56B4E9", "#000000", "#BBBBBB", "#009E73")
"""Of protocols. Neighbours differ in lightness, so that they stay apart in grey."""
MODEL_COLOURS = (
    *("#332288", "#44AA99", "#882255", "#C9A227", "#117733"),
    *("#6699DD", "#AA4499", "#999933", "#CC6677"),
)
"""After Paul Tol's muted scheme for colour-blind readers. Dark and light take turns."""
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
DASHES = ((), (4, 1.5), (1, 1), (5, 1.2, 1, 1.2), (2, 2.2))
GUIDE: dict[str, Any] = {"color": "0.3", "linewidth": 0.6}
"""A line to read against, such as zero or the diagonal."""
LINE_WIDTH, MARKER_SIZE = 1, 3.5
LEAST_POINTS = 5
"""The smallest text that journals accept."""


@dataclass(frozen=True)
class Look:
    """Colour alone never tells two things apart: a line has dashes too, and a point a shape."""

    colour: str
    marker: str
    dashes: tuple[float, ...]

    @property
    def line(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": (0, self.dashes)}

    @property
    def points(self) -> dict[str, Any]:
        return {"color": self.colour, "marker": self.marker, "linestyle": "none"}

    @property
    def marked_line(self) -> dict[str, Any]:
        return self.points | self.line


Looks = dict[str, Look]


def tint(colour: Any, strength: float) -> str:
    """As it looks on white, at this opacity."""
    return to_hex(tuple(1 - strength * (1 - np.array(to_rgb(colour)))))


def palette(style: Style, count: int) -> list[str]:
    """The user's colours, if any. Where they are too few, paler rounds of them follow."""
    rounds = ceil(count / max(1, len(style.colours)))
    strengths = (1 - 0.75 * number / (rounds - 0.5) for number in range(rounds))
    return [tint(colour, strength) for strength in strengths for colour in style.colours][:count]


def shades(style: Style, usual: str = "Blues", palest: float = 0) -> Colormap:
    """For amounts: the style file's scale, or else one that ends in the user's first colour."""
    if "image.cmap" in style.style_lines or not style.colours:
        return mpl.colormaps[style.style_lines.get("image.cmap", usual)]
    return LinearSegmentedColormap.from_list("", [tint(style.colours[0], s) for s in (palest, 1)])


def looks_of(names: Iterable[str], style: Style) -> Looks:
    """For all of a study's protocols, or classes. Pick from the result, and each keeps its look."""
    names = list(names)
    return _looks(names, palette(style, len(names)) or COLOURS)


def _looks(names: Iterable[str], colours: Iterable[str]) -> Looks:
    return dict(zip(names, map(Look, cycle(colours), cycle(MARKERS), cycle(DASHES)), strict=False))


def model_looks(results: Results) -> Looks:
    """In the order of `results.models`. Putting them in another does not recolour them."""
    style = results.style  # a model has a panel or dashes of its own, so colours may repeat
    names = dict.fromkeys([*style.models, *results.study.models])
    looks = _looks(names, style.colours or MODEL_COLOURS)
    return {model: looks[model] for model in results.models}


def protocol_looks(results: Results, data: pd.DataFrame) -> Looks:
    """Of the protocols in `data`, as they are in the other figures."""
    shown, looks = set(data["protocol"]), looks_of(results.protocols, results.style)
    return {name: look for name, look in looks.items() if name in shown}


def handles_of(
    looks: Looks, drawn_as: str = "marked_line", label: Callable[[str], str] = str
) -> list[Artist]:
    """Entries for a legend. `drawn_as` names the property of `Look` that the figure uses."""
    return [Line2D([], [], label=label(name), **getattr(looks[name], drawn_as)) for name in looks]


@contextmanager
def styled(style: Style) -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc."""
    settings: dict[Any, Any] = {
        "axes.titlesize": "medium",
        "axes.titlelocation": "left",
        "axes.titley": 1.0,  # or every drawing measures the ticks to place it
        "axes.titlepad": 4,
        "axes.labelpad": 3,
        "figure.titlesize": "medium",
        "figure.labelsize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.formatter.useoffset": False,
        **{f"{axis}tick.major.{key}": 2.5 for axis in "xy" for key in ("size", "pad")},
        **{f"{axis}tick.{kind}.width": 0.6 for axis in "xy" for kind in ("major", "minor")},
        **{f"{axis}tick.minor.size": 1.5 for axis in "xy"},
        "legend.frameon": False,
        "legend.handlelength": 2.4,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.4,
        "text.hinting": "none",  # so that text has the same size at every resolution
        "text.parse_math": False,  # a user's $ is a dollar sign
        "pdf.fonttype": 42,  # embedded TrueType; journals refuse Type 3
        "ps.fonttype": 42,
        "svg.fonttype": "none",  # text, not outlines
        "svg.hashsalt": "samefold",
        **parameters(style.style_lines),
        "font.family": families(style.font),
        "font.size": style.font_size,
        "savefig.dpi": style.dpi,
        "lines.linewidth": LINE_WIDTH,
        "lines.markersize": MARKER_SIZE,
    }
    with mpl.style.context(["default", settings]):
        yield


def scale_lines(figure: Figure, style: Style) -> None:
    """Figures set thick lines apart from thin ones, so a style file's sizes scale them all."""
    asked = parameters(style.style_lines)
    wider = asked.get("lines.linewidth", LINE_WIDTH) / LINE_WIDTH
    larger = asked.get("lines.markersize", MARKER_SIZE) / MARKER_SIZE
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    keys = [line for legend in legends for line in legend.get_lines()]
    for line in [*keys, *(line for axes in figure.axes for line in axes.lines)]:
        line.set(linewidth=wider * line.get_linewidth(), ms=larger * line.get_markersize())
    for many in (collection for axes in figure.axes for collection in axes.collections):
        if isinstance(many, LineCollection):
            many.set_linewidth(wider * np.array(many.get_linewidth()))
        elif isinstance(many, PathCollection):
            many.set_sizes(larger**2 * many.get_sizes())
