"""One look for every figure, and saving it so that the same figure gives the same bytes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.storage import atomic
from samefold.settings import Style

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P")

_UNDATED: dict[str, dict[str, Any]] = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}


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
        "figure.titlesize": "large",
        "figure.labelsize": "medium",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "legend.frameon": False,
        "text.hinting": "none",  # so that text has the same size at every resolution
        "figure.constrained_layout.w_pad": 0.06,
        "text.parse_math": False,  # a user's $ is a dollar sign
        "pdf.fonttype": 42,  # embedded TrueType; journals refuse Type 3
        "svg.fonttype": "path",
        "svg.hashsalt": "samefold",
        "savefig.dpi": style.dpi,
    }
    with mpl.style.context(["default", settings]):
        yield


def save(figure: Figure, paths: Sequence[Path], dpi: float | None = None) -> None:
    for path in paths:
        with atomic(path) as scratch:
            figure.savefig(scratch, dpi=dpi, metadata=_UNDATED.get(path.suffix))
