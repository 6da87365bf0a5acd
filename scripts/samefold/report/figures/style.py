"""One look for every figure: its settings, and the colours, markers and dashes of what it shows."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import matplotlib as mpl
import matplotlib.style
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Style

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


def looks_of(names: Iterable[str], colours: tuple[str, ...] = COLOURS) -> Looks:
    """For all of a study's protocols, or classes. Pick from the result, and each keeps its look."""
    return dict(zip(names, map(Look, cycle(colours), cycle(MARKERS), cycle(DASHES)), strict=False))


def model_looks(results: Results) -> Looks:
    """In the order of `results.models`. Putting them in another does not recolour them."""
    looks = looks_of(results.study.models, MODEL_COLOURS)
    return {model: looks[model] for model in results.models}


def protocol_looks(results: Results, data: pd.DataFrame) -> Looks:
    """Of the protocols in `data`, as they are in the other figures."""
    shown = set(data["protocol"])
    return {name: look for name, look in looks_of(results.protocols).items() if name in shown}


def handles_of(
    looks: Looks, drawn_as: str = "marked_line", label: Callable[[str], str] = str
) -> list[Artist]:
    """Entries for a legend. `drawn_as` names the property of `Look` that the figure uses."""
    return [Line2D([], [], label=label(name), **getattr(looks[name], drawn_as)) for name in looks]


@contextmanager
def styled(style: Style) -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc."""
    fonts = sorted(fontManager.get_font_names())
    if style.font not in fonts:
        hint = suggestion(style.font, fonts)
        raise SamefoldError(f"figures.font: {style.font!r} is not installed. {hint}")
    settings: dict[Any, Any] = {
        "font.family": style.font,
        "font.size": style.font_size,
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
        "lines.linewidth": 1,
        "lines.markersize": 3.5,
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
        "svg.fonttype": "none",  # text, not outlines
        "svg.hashsalt": "samefold",
        "savefig.dpi": style.dpi,
    }
    with mpl.style.context(["default", settings]):
        yield
