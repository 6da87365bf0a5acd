"""What a figure's function returns, and the two frames that most are drawn in: rows and panels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from samefold.analysis.results import Results
from samefold.core.phrases import joined
from samefold.core.printing import opening
from samefold.data.table import input_kind
from samefold.report import templating
from samefold.report.figures.layout import arranged, canvas, label_ticks, room_mm
from samefold.report.figures.style import Look, Looks, handles_of, protocol_looks
from samefold.report.figures.text import all_fitted, line_mm, text_mm
from samefold.targets.metrics.panel import Metric


@dataclass(frozen=True)
class Drawing:
    figure: Figure
    data: pd.DataFrame
    """What is drawn."""
    caption: str


def caption(template: str, results: Results, target: str, **shown: object) -> str:
    """From templates/captions/. `shown` is what only the figure knows, such as what it left out."""
    called = results.of(target).names
    return templating.text(
        "captions/caption.jinja",
        figure=template,
        results=results,
        target=target,
        called=called,
        name=called.target(),
        headline=called.protocol(results.headline),
        kind=results.kind(target),
        metric=results.metric_of(target).label,
        inputs=input_kind(results.study.spectra).key,
        labels=lambda models: joined(map(called.model, models)),
        **shown,
    )


def worded(template: str, macro: str, *values: object) -> str:
    """For a label that says a thing as the report's text does."""
    return templating.plain(getattr(templating.macros(f"{template}.jinja"), macro)(*values))


def with_unit_of(results: Results, metric: Metric, text: str = "") -> str:
    """For an axis: `RMSE (MPa)`, or another `text` about that metric."""
    text = opening(text or metric.label)
    return results.names.in_unit(text) if metric.in_units else text


def protocol_handles(results: Results, looks: Looks, drawn_as: str = "marked_line") -> list[Artist]:
    return handles_of(looks, drawn_as, results.names.protocol_heading)


def panels(
    results: Results,
    target: str,
    names: Sequence[str],
    size_mm: tuple[float, float],
    labels: tuple[str, str],
    handles: Sequence[Artist] = (),
    *,
    shared: bool = False,
    square: bool = False,
) -> tuple[Figure, list[Axes]]:
    """A panel for each name, as `arranged` has them."""
    style, title = results.style, results.title(target)
    room = room_mm(style, title, handles)
    grid = arranged(style, names, size_mm, room, shared=shared, square=square)
    return grid.drawn(style, title, labels, handles)


def striped_rows(
    results: Results,
    target: str,
    names: list[str],
    looks: Looks,
    per_row: int = 1,
    columns: int = 1,
) -> tuple[Figure, list[Axes]]:
    """A row for each name, with room for `per_row` markers, over the target's metric."""
    style, title, handles = (
        results.style,
        results.title(target),
        protocol_handles(results, looks, "points"),
    )
    line = line_mm(style)
    around = (4 + 1.5 * (columns > 1)) * line
    most_mm = (room_mm(style, title, handles) - around) / len(names)
    labels = all_fitted(names, style.width_mm / 2.7, style, 2 if most_mm > 2.3 * line else 1)
    row_mm = min(most_mm, max(text_mm(labels, style)[1] + 1.5, 1.8 * per_row + 1.5))
    figure = canvas(style, around + row_mm * max(2, len(names)), title, handles)
    grid = list(figure.subplots(1, columns, sharey=True, squeeze=False)[0])
    for axes in grid:
        label_ticks(axes.yaxis, labels, row_mm, style)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.grid(axis="x", color="0.9", linewidth=0.5)
        axes.set_axisbelow(True)
        for row in range(0, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)
    bins = max(2, int((style.width_mm - text_mm(labels, style)[0]) / columns / 5.5 / line))
    round_ticks(grid[0].xaxis, bins)
    grid[0].set_xlabel(with_unit_of(results, results.metric_of(target)))
    return figure, grid


def model_rows(
    results: Results, target: str, data: pd.DataFrame, columns: int = 1
) -> tuple[Figure, list[Axes], list[tuple[Look, np.ndarray, pd.DataFrame]]]:
    """A row for each model. Also each protocol's look, its place in each row, and its `data`."""
    models, looks = results.models, protocol_looks(results, data)
    names = [*map(results.label, models)]
    figure, grid = striped_rows(results, target, names, looks, len(looks), columns)
    protocols = [
        (look, np.arange(len(models)) + offset, rows.set_index("model").loc[models])
        for look, offset, rows in dodged(data, "protocol", looks)
    ]
    return figure, grid, protocols


def dodged(
    data: pd.DataFrame, column: str, looks: Looks
) -> Iterator[tuple[Look, float, pd.DataFrame]]:
    """For each value of the column: its look, the offset that sets it apart, and its rows."""
    for number, (name, look) in enumerate(looks.items()):
        yield look, 0.7 * ((number + 0.5) / len(looks) - 0.5), data[data[column] == name]


def filled_points(axes: Axes, x: pd.Series, y: np.ndarray, filled: Iterable, look: Look) -> None:
    faces = [look.colour if full else "white" for full in filled]
    axes.scatter(x, y, 14, faces, marker=look.marker, edgecolors=look.colour, lw=0.8, zorder=3)


def round_ticks(axis: Axis, most: int, **options: Any) -> None:
    axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], **options))


def mass_axis(spectra: pd.DataFrame) -> tuple[str, str]:
    """The column that places a table's bins, and its label."""
    return ("mz", "m/z") if spectra["mz"].notna().all() else ("bin", "Bin")
