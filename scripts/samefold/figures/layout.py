"""Panels, labels and legends that fit a page, whatever the number of models and their names."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samefold.figures.style import Looks
from samefold.figures.text import MM_PER_POINT, all_fitted, fitted, line_mm, text_mm
from samefold.settings import Style

MM_PER_INCH = 25.4
PAGE_MM = (183, 225)
"""A journal's text block, less the room for a short caption."""
WIDEST_FOR_TITLE_MM = 59
"""A panel grows up to this width to keep its title on one line."""
FLATTEST = 0.6
"""To stay on the page, panels shrink to this share of their height before they get narrower."""


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    data: pd.DataFrame
    """What is drawn."""
    caption: str


def handles_of(
    looks: Looks, drawn_as: str = "marked_line", label: Callable[[str], str] = str
) -> list[Artist]:
    """Entries for a legend. `drawn_as` names the property of `Look` that the figure uses."""
    return [
        Line2D([], [], label=label(name), **getattr(look, drawn_as)) for name, look in looks.items()
    ]


def page_mm(style: Style) -> float:
    """The greatest height. A figure wider than a page is for a poster, and may be taller too."""
    return PAGE_MM[1] * max(1, style.width_mm / PAGE_MM[0], style.font_size / 10)


def room_mm(style: Style, title: str, handles: Sequence[Artist] = ()) -> float:
    """The tallest body that `canvas` has room for."""
    return page_mm(style) - _heading(style, title)[1] - _legend(style, handles)[2]


def canvas(style: Style, body_mm: float, title: str, handles: Sequence[Artist] = ()) -> Figure:
    """A figure with a body of the given height, if a page holds that, and a legend under it."""
    heading, heading_mm = _heading(style, title)
    labels, columns, legend_mm = _legend(style, handles)
    height = min(page_mm(style), heading_mm + body_mm + legend_mm)
    figure = Figure(
        figsize=(style.width_mm / MM_PER_INCH, height / MM_PER_INCH), layout="constrained"
    )
    if heading:
        figure.suptitle(heading)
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
    *,
    shared: bool = False,
    square: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A panel for each name. `size_mm` is a panel's least width, and its height.

    `margin_mm` is the part of that width which long tick labels take. `shared` panels have the
    same limits, and tick labels at the edge of the grid only. `square` ones are at most as tall
    as asked.
    """
    scale, line = max(1, style.font_size / 7), line_mm(style)
    ticks = 0 if shared else 2.4 * line + margin_mm, 0 if shared else 1.5 * line
    edge = 4.4 * line + margin_mm - ticks[0], 3.2 * line - ticks[1]
    gap = 1.6 * line
    titled = text_mm(names, style)[0] + ticks[0] + gap + 1
    least = max(size_mm[0] * scale, min(titled, WIDEST_FOR_TITLE_MM))
    for most in range(min(len(names), max(1, int(style.width_mm // least))), len(names) + 1):
        rows = math.ceil(len(names) / most)
        columns = math.ceil(len(names) / rows)
        width = (style.width_mm - edge[0]) / columns - ticks[0] - gap
        titles = all_fitted(names, width, style, 3)
        around = text_mm(titles, style)[1] + ticks[1] + 1.2 * line
        wanted = min(width, size_mm[1] * scale) if square else size_mm[1] * scale - ticks[1]
        height = min(wanted, (room_mm(style, title, handles) - edge[1]) / rows - around)
        if height >= FLATTEST * wanted:
            break
    figure = canvas(style, rows * (height + around) + edge[1], title, handles)
    cells, grid = figure.add_gridspec(rows, columns), list[Axes]()
    for number, text in enumerate(titles):
        like = grid[0] if shared and grid else None
        axes = figure.add_subplot(cells[number], sharex=like, sharey=like)
        axes.set_title(text, loc="left")
        lowest, first = number + columns >= len(names), number % columns == 0
        if number // columns == rows - 1:
            axes.set_xlabel(fitted(labels[0], width + line, style))
        if first:
            axes.set_ylabel(fitted(labels[1], height + line, style))
        if shared:
            axes.tick_params(labelbottom=lowest, labelleft=first)
        if square:
            axes.set_box_aspect(1)
        grid.append(axes)
    return figure, grid


def _heading(style: Style, title: str) -> tuple[str, float]:
    if not style.titles:
        return "", 0
    heading = fitted(title, style.width_mm - 4, style, lines=3)
    return heading, text_mm([heading], style)[1] + 3


def _legend(style: Style, handles: Sequence[Artist]) -> tuple[list[str], int, float]:
    """Its labels, its number of columns and its height."""
    if not handles:
        return [], 1, 0
    em = style.font_size * MM_PER_POINT
    key, room = 4.3 * em, style.width_mm - 2
    names = [str(handle.get_label()) for handle in handles]
    labels = all_fitted(names, min(room / 2 - key, 19 * em), style)
    widths = [text_mm([label], style)[0] + key for label in labels]
    most = len(labels) if sum(widths) <= room else max(1, int(room // max(widths)))
    rows = math.ceil(len(labels) / most)
    return labels, math.ceil(len(labels) / rows), rows * (text_mm(labels, style)[1] + em / 2) + 3
