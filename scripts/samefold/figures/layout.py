"""Panels, labels and legends that fit whatever the number of models and the length of names."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle
from string import ascii_lowercase

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samefold.figures.style import COLOURS, MARKERS
from samefold.settings import Style

MM_PER_INCH = 25.4
# Per point of font size, roughly:
CHARACTER_MM, LINE_MM = 0.23, 0.48
WIDEST_FOR_TITLE_MM = 59
"""A panel grows up to this width to keep its title on one line."""

Looks = dict[str, tuple[str, str]]
"""A colour and a marker for each protocol."""


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    data: pd.DataFrame
    """What is drawn."""
    caption: str


def looks_of(protocols: Iterable[str]) -> Looks:
    return dict(zip(protocols, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))


def protocol_handles(looks: Looks) -> list[Artist]:
    return [
        Line2D([], [], color=c, marker=m, markersize=4, label=name)
        for name, (c, m) in looks.items()
    ]


def fitted(text: str, width_mm: float, style: Style, lines: int = 2) -> str:
    """Text wrapped to a width. What is too long loses its middle, so that names stay distinct."""
    width = max(6, int(width_mm / (CHARACTER_MM * style.font_size)))
    for kept in range(len(text), 0, -1):
        shown = (
            text
            if kept == len(text)
            else f"{text[: (kept + 1) // 2]}…{text[len(text) - kept // 2 :]}"
        )
        if len(wrapped := textwrap.wrap(shown, width)) <= lines:
            return "\n".join(wrapped)
    return text


def text_mm(texts: Iterable[str], style: Style) -> tuple[float, float]:
    """The width and the height of the largest of some labels."""
    split = [text.split("\n") for text in texts]
    width = max(len(line) for lines in split for line in lines) * CHARACTER_MM
    return width * style.font_size, max(map(len, split)) * LINE_MM * style.font_size


def canvas(style: Style, body_mm: float, title: str, handles: Sequence[Artist] = ()) -> Figure:
    """A figure with room for a title, a body of the given height, and a legend under it."""
    title = fitted(title, style.width_mm / 1.3, style, lines=3)
    height = body_mm + 1.3 * text_mm([title], style)[1] + 3
    labels = [
        fitted(str(handle.get_label()), min(45, style.width_mm / 2), style) for handle in handles
    ]
    if labels:
        widths = [text_mm([label], style)[0] + 1.6 * style.font_size for label in labels]
        fit = sum(widths) <= style.width_mm
        columns = len(labels) if fit else max(1, int(style.width_mm // max(widths)))
        height += math.ceil(len(labels) / columns) * (text_mm(labels, style)[1] + 1) + 3
    figure = Figure(
        figsize=(style.width_mm / MM_PER_INCH, height / MM_PER_INCH), layout="constrained"
    )
    figure.suptitle(title)
    if labels:
        figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    return figure


def panels(
    style: Style,
    title: str,
    names: Sequence[str],
    size_mm: tuple[float, float],
    labels: tuple[str, str],
    handles: Sequence[Artist] = (),
    margin_mm: float = 0,
) -> tuple[Figure, list[Axes]]:
    """A lettered panel for each name. `size_mm` is a panel's least width, and its height.

    `margin_mm` is the part of that width which its tick labels take.
    """
    scale = max(1, style.font_size / 7)
    titled = 1.1 * text_mm([f"a  {name}" for name in names], style)[0] + 12 * scale + margin_mm + 1
    least = max(size_mm[0] * scale, min(titled, WIDEST_FOR_TITLE_MM))
    rows = math.ceil(len(names) / max(1, int(style.width_mm // least)))
    columns = math.ceil(len(names) / rows)
    room = (style.width_mm / columns - 12 * scale - margin_mm) / 1.1
    titles = [fitted(f"{_letter(i)}\u00a0 {name}", room, style) for i, name in enumerate(names)]
    body = rows * (size_mm[1] * scale + text_mm(titles, style)[1]) + 5
    figure, grid = canvas(style, body, title, handles), []
    for number, text in enumerate(titles):
        axes = figure.add_subplot(rows, columns, number + 1)
        axes.set_title(text, loc="left", fontweight="bold")
        if number + columns >= len(names):
            axes.set_xlabel(labels[0])
        if number % columns == 0:
            axes.set_ylabel(labels[1])
        grid.append(axes)
    return figure, grid


def _letter(number: int) -> str:
    return ascii_lowercase[number % 26] * (number // 26 + 1)
