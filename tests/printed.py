"""What a printed figure must be like, whichever figure it is."""

import re
from dataclasses import dataclass
from itertools import combinations
from string import ascii_lowercase
from unittest.mock import patch

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from samefold.report.figures.output import finished, panels_of
from samefold.report.figures.style import styled

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
    "grey": [[0.2126, 0.7152, 0.0722]] * 3,
}
TO_XYZ = np.array([[0.434, 0.376, 0.190], [0.213, 0.715, 0.072], [0.018, 0.109, 0.873]])


def distance(first, second, vision):
    """Between two colours in CIELAB, where 2 is just noticeable."""

    def lab(colour):
        rgb = np.array(to_rgb(colour))
        linear = np.where(rgb < 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        xyz = TO_XYZ @ (VISION[vision] @ linear).clip(0, 1)
        x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
        return np.array([116 * y, 500 * (x - y), 200 * (y - z)])

    return np.linalg.norm(lab(first) - lab(second))


@dataclass
class Written:
    artist: Text
    text: str
    box: Bbox


def printed(results, name):
    """The drawing, and every text that is really drawn."""
    found = []

    def record(artist, renderer):
        if artist.get_visible() and artist.get_text().strip():
            found.append(
                Written(artist, artist.get_text(), Text.get_window_extent(artist, renderer))
            )

    with styled(results.style):
        drawing = finished(results, name, "t")
        with patch.object(Text, "draw", record):
            drawing.figure.draw_without_rendering()
    return drawing, found


def faults(drawing, texts, style):
    figure = drawing.figure
    width, height = figure.get_size_inches() * 25.4
    if abs(width - style.width_mm) > 0.01 or height > 225.01:
        yield f"{width:.0f} by {height:.0f} mm"
    yield from _text_faults(figure, texts, style)

    grid = panels_of(figure)
    letters = [written.text for written in texts if written.artist.get_weight() == "bold"]
    letters = [text for text in letters if re.fullmatch("[a-z]", text)]
    if letters != list(ascii_lowercase[: len(grid)] if len(grid) > 1 else ""):
        yield f"{len(grid)} panels have the letters {letters}"
    for axes in grid:
        if min(axes.bbox.size) / figure.dpi * 25.4 < 8:
            yield "a panel is under 8 mm"
        inside = set(axes.findobj(Text))
        others = [
            t for t in texts if t.artist not in inside and t.box.padded(-1).overlaps(axes.bbox)
        ]
        yield from (f"{other.text!r} runs into a panel" for other in others)

    for legend in figure.legends:
        keys = [key for key in legend.legend_handles if isinstance(key, Line2D)]
        for a, b in combinations(keys, 2):
            alike = (a.get_marker(), a._dash_pattern) == (b.get_marker(), b._dash_pattern)
            if alike and distance(a.get_color(), b.get_color(), "grey") < 8:
                yield f"{a.get_label()!r} and {b.get_label()!r} are the same in grey"


def _text_faults(figure, texts, style):
    page = figure.bbox.padded(0.5)
    for written in texts:
        if not (page.contains(*written.box.min) and page.contains(*written.box.max)):
            yield f"{written.text!r} is cut off"
        if written.artist.get_size() < 5 or written.artist.get_family()[0] != style.font:
            font = f"{written.artist.get_family()} at {written.artist.get_size():.1f} pt"
            yield f"{written.text!r} is in {font}"
        if "mathdefault" in written.text:
            yield f"{written.text!r} is unrendered"
    x0, y0, x1, y1 = np.array([written.box.padded(-0.3).extents for written in texts]).T
    meet = (x0 < x1[:, None]) & (y0 < y1[:, None])
    for i, j in np.argwhere(np.triu(meet & meet.T, 1)):
        yield f"{texts[i].text!r} overlaps {texts[j].text!r}"
