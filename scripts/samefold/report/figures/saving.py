"""Writing a figure with its fonts embedded, so that the same figure gives the same bytes."""

import base64
import io
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image

from samefold.core.settings import Style
from samefold.core.storage import atomic, write_text

PREVIEW_DPI = 160
_UNUSED_TABLES = ["GPOS", "GSUB", "GDEF", "MATH", "FFTM", "kern"]
"""Of a font. Reading them is most of the time that a subset takes."""


def save(figure: Figure, pictures: Sequence[Path], preview: Path, style: Style) -> None:
    paths = {path.suffix: path for path in pictures}
    if ".pdf" in paths:
        with atomic(paths[".pdf"]) as scratch:
            figure.savefig(scratch, metadata={"CreationDate": None})
    if ".svg" in paths:
        write_text(paths[".svg"], _svg(figure, style))
    image = _image(figure, max(PREVIEW_DPI, style.dpi * (".png" in paths)))
    for path, dpi in ((paths.get(".png"), style.dpi), (preview, PREVIEW_DPI)):
        if path:
            width, height = (round(side * dpi) for side in figure.get_size_inches())
            with atomic(path) as scratch:
                sized = image.resize((width, height), Image.Resampling.HAMMING)
                sized.save(scratch, dpi=(dpi, dpi))


def _image(figure: Figure, dpi: int) -> Image.Image:
    """Without a channel for transparency, which journals refuse."""
    figure.set_size_inches((figure.get_size_inches() * dpi).round() / dpi)  # whole pixels
    figure.set_dpi(dpi)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB")


def _svg(figure: Figure, style: Style) -> str:
    """Text stays text, and the file carries the letters that it uses."""
    figure.savefig(buffer := io.StringIO(), format="svg", metadata={"Date": None})
    svg, used = buffer.getvalue(), {"normal": "", "bold": ""}
    for text in ElementTree.fromstring(svg).iterfind(".//{*}text"):
        weight = "bold" if "font-weight: 700" in text.get("style", "") else "normal"
        used[weight] += "".join(text.itertext())
    faces = "".join(_font_face(style.font, weight, text) for weight, text in used.items() if text)
    return svg.replace("</style>", f"{faces}</style>", 1)


def _font_face(family: str, weight: str, text: str) -> str:
    path = findfont(FontProperties(family=[family], weight=weight))
    options = subset.Options(hinting=False, font_number=path.face_index, flavor="woff")
    options.drop_tables += _UNUSED_TABLES
    with subset.load_font(path, options, dontLoadGlyphNames=True) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=text)
        subsetter.subset(font)
        subset.save_font(font, buffer := io.BytesIO(), options)
    source = f"url(data:font/woff;base64,{base64.b64encode(buffer.getvalue()).decode()})"
    return f"@font-face{{font-family: '{family}'; font-weight: {weight}; src: {source}}}"
