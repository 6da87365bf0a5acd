"""The figures' fonts: the one that comes with samefold, and the letters that a font lacks."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import FT2Font

from samefold.core.errors import SamefoldError, quoted, suggestion

BUNDLED, FALLBACK = "Liberation Sans", "DejaVu Sans"
SAME_WIDTHS = ("Arial", "Helvetica", "Arimo")
"""The bundled font stands in for these where they are not installed."""

fontManager.ttflist = [font for font in fontManager.ttflist if font.name != BUNDLED]
for _file in sorted(Path(__file__).with_name("liberation").glob("*.ttf")):
    fontManager.addfont(_file)


def usable() -> list[str]:
    return sorted({*fontManager.get_font_names(), *SAME_WIDTHS})


@cache
def families(font: str) -> list[str]:
    """The fonts in which a letter is looked for."""
    if font not in usable():
        raise SamefoldError(
            f"figures.font: {font!r} is not installed. {suggestion(font, usable())}"
        )
    return [*dict.fromkeys([font if font in fontManager.get_font_names() else BUNDLED, FALLBACK])]


@cache
def family_of(font: str, letter: str) -> str | None:
    """The first of them that has it."""
    return next((f for f in families(font) if face(f).get_char_index(ord(letter))), None)


def face(family: str) -> FT2Font:
    return get_font(findfont(FontProperties(family=[family])))


def lacking(font: str, texts: Iterable[str]) -> str:
    """A warning, if a letter of these texts cannot be drawn."""
    letters = sorted(c for c in {*"".join(texts)} if c.isprintable() and not family_of(font, c))
    if not letters:
        return ""
    return (
        f"figures.font: {font} has no glyph for {quoted(letters)}, so figures show a box instead. "
        "Name an installed font that has those letters."
    )
