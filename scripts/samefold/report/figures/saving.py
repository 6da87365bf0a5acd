"""Writing a figure with its fonts embedded, so that the same figure gives the same bytes."""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch
from xml.etree import ElementTree

from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from PIL import Image

from samefold.core.settings import Style
from samefold.core.storage import atomic, write_text
from samefold.report.figures.fonts import BUNDLED, family_of
from samefold.report.figures.style import tint

PREVIEW_DPI = 160
_UNUSED_TABLES = ["GPOS", "GSUB", "GDEF", "MATH", "FFTM", "kern"]
"""Of a font. A saved figure needs none, and reading them is most of the time of a subset."""
_PACKING: dict[str, Any] = {"compress_level": 3, "compression": "tiff_lzw"}
"""For a PNG and for a TIFF. Each ignores the other's."""
_load_font = subset.load_font


def _bare_font(*file: Any, **options: Any) -> Any:
    font = _load_font(*file, **options)
    for table in filter(font.__contains__, _UNUSED_TABLES):
        del font[table]
    return font


@patch.object(subset, "load_font", _bare_font)  # matplotlib has no setting for its subsets
def save(figure: Figure, pictures: Sequence[Path], preview: Path, style: Style) -> None:
    paths = {path.suffix: path for path in pictures}
    if ".pdf" in paths:
        with atomic(paths[".pdf"]) as scratch:
            figure.savefig(scratch, metadata={"CreationDate": None})
    if ".svg" in paths:
        write_text(paths[".svg"], _svg(figure, style))
    rasters = {paths[end]: style.dpi for end in (".png", ".tiff") if end in paths}
    inches, image = figure.get_size_inches(), _image(figure, max([PREVIEW_DPI, *rasters.values()]))
    for path, dpi in (rasters | {preview: PREVIEW_DPI}).items():
        width, height = (round(side * dpi) for side in figure.get_size_inches())
        is_sized = image.size == (width, height)
        sized = image if is_sized else image.resize((width, height), Image.Resampling.HAMMING)
        with atomic(path) as scratch:
            sized.save(scratch, dpi=(dpi, dpi), **_PACKING)
    if ".eps" in paths:  # last, since it changes the colours
        figure.set_size_inches(*inches)
        _make_opaque(figure)
        figure.savefig(buffer := io.StringIO(), format="eps")
        write_text(paths[".eps"], re.sub("%%CreationDate.*\n", "", buffer.getvalue(), count=1))


def _make_opaque(figure: Figure) -> None:
    """EPS has no transparency. Colours become what they were on white, and where one band would
    hide another, each gets an outline. Lines are darkened, to show on a band of their colour."""
    for axes in figure.axes:
        if clouds := [c.zorder for c in axes.collections if c.get_rasterized()]:
            axes.set_rasterization_zorder(max(clouds) + 0.01)  # on the panel's white
        bands = [c for c in axes.collections if isinstance(c, PolyCollection) and c.get_alpha()]
        for band in bands if bands[1:] else []:
            edge = tint(band.get_facecolor()[0], min(1, 2.5 * (band.get_alpha() or 1)))
            shapes = [path.vertices for path in band.get_paths()]
            outline = PolyCollection(shapes, fc="none", ec=edge, lw=0.3, zorder=band.zorder + 0.1)
            axes.add_collection(outline, autolim=False)
    boxes = [text.get_bbox_patch() for axes in figure.axes for text in axes.texts]
    for artist in [*figure.findobj(lambda artist: not artist.get_rasterized()), *boxes]:
        if isinstance(artist, Line2D) and (alpha := artist.get_alpha()):
            artist.set(color=tint(artist.get_color(), 0.2 + 0.8 * alpha), alpha=None)
        elif isinstance(artist, PolyCollection | Patch):
            face, edge = _on_white(artist.get_facecolor()), _on_white(artist.get_edgecolor())
            artist.set(alpha=None, facecolor=face, edgecolor=edge)


def _on_white(colours: Any) -> Any:
    tints = [tint(rgba, rgba[3]) if rgba[3] else "none" for rgba in to_rgba_array(colours)]
    return tints if tints[1:] else next(iter(tints), "none")


def _image(figure: Figure, dpi: int) -> Image.Image:
    """Without a channel for transparency, which journals refuse."""
    figure.set_size_inches((figure.get_size_inches() * dpi).round() / dpi)  # whole pixels
    figure.set_dpi(dpi)
    (canvas := FigureCanvasAgg(figure)).draw()
    height, width, _ = (pixels := canvas.buffer_rgba()).shape
    return Image.frombytes("RGB", (width, height), pixels, "raw", "RGBX")


def _svg(figure: Figure, style: Style) -> str:
    """Text stays text, and the file carries the letters that it uses."""
    figure.savefig(buffer := io.StringIO(), format="svg", metadata={"Date": None})
    svg, used = buffer.getvalue(), defaultdict[tuple[str, str], str](str)
    for text in ElementTree.fromstring(svg).iterfind(".//{*}text"):
        weight = "bold" if "font-weight: 700" in text.get("style", "") else "normal"
        for letter in "".join(text.itertext()):
            if family := family_of(style.font, letter):
                used[family, weight] += letter
    faces = "".join(_font_face(*face, text) for face, text in used.items())
    # An editor such as Illustrator ignores the embedded fonts.
    svg = svg.replace(f"font-family: '{BUNDLED}', ", f"font-family: '{BUNDLED}', 'Arial', ")
    return svg.replace("</style>", f"{faces}</style>", 1)


def _font_face(family: str, weight: str, text: str) -> str:
    path = findfont(FontProperties(family=[family], weight=weight))
    options = subset.Options(hinting=False, font_number=path.face_index, flavor="woff")
    with _bare_font(path, options) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=text)
        subsetter.subset(font)
        subset.save_font(font, buffer := io.BytesIO(), options)
    source = f"url(data:font/woff;base64,{base64.b64encode(buffer.getvalue()).decode()})"
    return f"@font-face{{font-family: '{family}'; font-weight: {weight}; src: {source}}}"
