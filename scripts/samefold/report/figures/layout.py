"""Panels, labels and legends that fit a page, whatever the number of models and their names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from samefold.core.settings import Style
from samefold.report.figures.style import LEAST_POINTS
from samefold.report.figures.text import MM_PER_POINT, all_fitted, fitted, line_mm, text_mm

MM_PER_INCH = 25.4
PAGE_MM = (183, 225)
"""A journal's text block, less the room for a short caption."""
WIDEST_FOR_TITLE_MM = 59
"""A panel grows up to this width to keep its title on one line."""


def page_mm(style: Style) -> float:
    """The greatest height. A poster's figure, wider than a page or in large type, may be taller."""
    return PAGE_MM[1] * max(1, style.width_mm / PAGE_MM[0], style.font_size / 12)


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


@dataclass(frozen=True)
class Grid:
    """An arrangement of panels. Lengths are in mm."""

    rows: int
    columns: int
    titles: list[str]
    width: float
    height: float
    """Of one panel's plotting area, like `width`."""
    body: float
    """The height of them all, with their labels."""
    shared: bool
    square: bool

    def drawn(
        self, style: Style, title: str, labels: tuple[str, str], handles: Sequence[Artist] = ()
    ) -> tuple[Figure, list[Axes]]:
        line = line_mm(style)
        below = fitted(labels[0], self.width + line / 2, style)
        body = min(self.body + line * below.count("\n"), room_mm(style, title, handles))
        figure = canvas(style, max(self.body, body), title, handles)
        cells, made = figure.add_gridspec(self.rows, self.columns), list[Axes]()
        for number, text in enumerate(self.titles):
            like = made[0] if self.shared and made else None
            axes = figure.add_subplot(cells[number], sharex=like, sharey=like)
            axes.set_title(text)
            row, column = divmod(number, self.columns)
            if row == self.rows - 1:
                axes.set_xlabel(below)
            if column == 0:
                axes.set_ylabel(fitted(labels[1], self.height + line, style))
            if self.shared:
                lowest = number + self.columns >= len(self.titles)
                axes.tick_params(labelbottom=lowest, labelleft=column == 0)
            if self.square:
                axes.set_box_aspect(1)
            made.append(axes)
        return figure, made


def arranged(
    style: Style,
    names: Sequence[str],
    size_mm: tuple[float, float],
    room: float,
    margins_mm: tuple[float, float] = (0, 0),
    *,
    shared: bool = False,
    square: bool = False,
) -> Grid:
    """As many columns as panels of that size allow; more, if that is what keeps them in `room`.

    `size_mm` is a panel's least width, and its height. `margins_mm` is what long tick labels take,
    to the left and below. `shared` panels have the same limits, and tick labels at the edge of the
    grid only. `square` ones are at most as tall as asked.
    """
    scale, line = max(1, style.font_size / 7), line_mm(style)
    ticks = (0.0, 0.0) if shared else (2.4 * line + margins_mm[0], 1.5 * line + margins_mm[1])
    edge = 4.4 * line + margins_mm[0] - ticks[0], 3.2 * line + margins_mm[1] - ticks[1]
    beside = ticks[0] + 1.6 * line
    titled = min(text_mm(names, style)[0] + beside + 1, WIDEST_FOR_TITLE_MM)
    least, tall = max(size_mm[0] * scale, titled), size_mm[1] * scale - ticks[1]

    def grid(rows: int) -> Grid:
        columns = math.ceil(len(names) / rows)
        width = max(1, (style.width_mm - edge[0]) / columns - beside)
        titles = all_fitted(names, width, style, 3)
        above = text_mm(titles, style)[1] + ticks[1] + 1.2 * line
        height = min(tall, (room - edge[1]) / rows - above, width if square else math.inf)
        body, width = rows * (height + above) + edge[1], height if square else width
        return Grid(rows, columns, titles, width, height, body, shared, square)

    first = min(len(names), max(1, int(style.width_mm // least)))
    usual = grid(math.ceil(len(names) / first))
    if usual.body < room - 0.01:
        return usual
    fewer_rows = {math.ceil(len(names) / columns) for columns in range(first, len(names) + 1)}
    wide = tall if square else usual.width
    return max(map(grid, sorted(fewer_rows)), key=lambda g: min(g.width / wide, g.height / tall))


def label_ticks(axis: Axis, labels: Sequence[str], pitch_mm: float, style: Style) -> None:
    """Labels at 0, 1, …, which are `pitch_mm` apart. If even the smallest text is too large for
    that, only some get one.
    """
    needed = text_mm(labels, style)[1] / style.font_size
    size = min(style.font_size, max(LEAST_POINTS, pitch_mm / needed))
    step = math.ceil(0.99 * size * needed / pitch_mm)
    axis.set_tick_params(length=0, labelsize=size)
    axis.set_ticks(range(0, len(labels), step), labels[::step])


def _heading(style: Style, title: str) -> tuple[str, float]:
    if not style.titles:
        return "", 1.5 * line_mm(style)  # for the note that data are simulated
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
