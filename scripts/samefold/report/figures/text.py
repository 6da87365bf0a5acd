"""Measuring text in the study's font, and fitting it into a width."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from matplotlib.ticker import Formatter

from samefold.core.printing import NOISE, told_apart
from samefold.core.settings import Style
from samefold.report.figures.fonts import FALLBACK, face, family_of

MM_PER_POINT = 25.4 / 72
LINE_HEIGHT = 1.25
"""In font sizes."""
_PIECES = re.compile(r"[^ _-]*[ _-]+|[^ _-]+")


class TickLabels(Formatter):
    """Such as `0.25`, `−300` or `2e−7`, with the digits that tell an axis's ticks apart."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        linear = self.axis is None or self.axis.get_scale() == "linear"  # type: ignore[union-attr]
        zero = NOISE * max(map(abs, values), default=0) * linear
        texts = told_apart([value if abs(value) > zero else 0 for value in values], digits=4)
        return [text.replace("-", "−") for text in texts]


def line_mm(style: Style) -> float:
    return LINE_HEIGHT * style.font_size * MM_PER_POINT


def text_mm(texts: Iterable[str], style: Style) -> tuple[float, float]:
    """The width and the height of the largest of some labels."""
    split = [text.split("\n") for text in texts]
    width = max(_width_mm(line, style) for lines in split for line in lines)
    return width, max(map(len, split)) * line_mm(style)


def fitted(text: str, width_mm: float, style: Style, lines: int = 2) -> str:
    """Text wrapped to a width. What is too long loses its middle."""
    return all_fitted([text], width_mm, style, lines)[0]


def all_fitted(texts: Iterable[str], width_mm: float, style: Style, lines: int = 2) -> list[str]:
    """As `fitted`, but names that differ only in their middles lose another part instead."""
    texts = [re.sub(r"[\x00-\x20]+", " ", text).strip() for text in texts]
    width_mm = max(width_mm, 3 * style.font_size * MM_PER_POINT)
    tries = []
    for head in (0.5, 0.75, 0.25, 1, 0):
        tries.append([_shortened(text, head, width_mm, style, lines) for text in texts])
        if len(set(tries[-1])) == len(set(texts)):
            break
    return max(tries, key=lambda shown: len(set(shown)))


def _shortened(text: str, head: float, width_mm: float, style: Style, lines: int) -> str:
    """`head` is the share of what is kept that comes from the start."""
    most = int(lines * width_mm / (0.25 * style.font_size * MM_PER_POINT))
    for kept in range(min(len(text), most), 0, -1):
        start = round(head * kept)
        cut = f"{text[:start].rstrip()}…{text[len(text) - kept + start :].lstrip()}"
        wrapped = _wrapped(text if kept == len(text) else cut, width_mm, style)
        if len(wrapped) <= lines:
            return "\n".join(wrapped)
    return text


def _wrapped(text: str, width_mm: float, style: Style) -> list[str]:
    """Broken after spaces, hyphens and underscores, and in a word wider than a line."""
    lines = [""]
    for word in _PIECES.findall(text):
        for piece in [word] if _width_mm(word.rstrip(), style) <= width_mm else word:
            if lines[-1] and _width_mm((lines[-1] + piece).rstrip(), style) > width_mm:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def _width_mm(line: str, style: Style) -> float:
    ems = sum(_advance(style.font, character) for character in line)
    return ems * style.font_size * MM_PER_POINT


@cache
def _advance(name: str, character: str) -> float:
    """In font sizes."""
    font = face(family_of(name, character) or FALLBACK)
    font.set_size(100, 72)
    return font.load_glyph(font.get_char_index(ord(character))).linearHoriAdvance / 65536 / 100
