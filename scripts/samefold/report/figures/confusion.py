"""Confusion matrices, on one page."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.patches import Patch

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.drawing import Drawing, caption
from samefold.report.figures.layout import Grid, arranged, label_ticks, room_mm
from samefold.report.figures.style import LEAST_POINTS, shades
from samefold.report.figures.text import all_fitted, line_mm, text_mm

ALL_COUNTS_UP_TO = 6
"""With more classes, a cell without rows stays blank."""


def confusion(results: Results, target: str) -> Drawing:
    rows, kind, style = results.table(f"predictions_{target}"), results.kind(target), results.style
    counts = rows.groupby(["protocol", "model", "y_true", "y_pred"], as_index=False).agg(
        rows=("row", "size")
    )
    title, k = (
        f"{results.title(target)}, {results.names.protocol(results.headline)}",
        len(kind.classes),
    )
    small = replace(style, font_size=min(style.font_size, max(LEAST_POINTS + 0.5, 70 / k)))
    labels = all_fitted(map(results.names.of_class, kind.classes), style.width_mm / 3.8, small, 1)
    longest = text_mm(labels, small)[0]
    largest = counts.loc[counts["protocol"] == results.headline, "rows"].max()
    # A cell's side, for each point of the size of its count.
    line = line_mm(style)
    per_point = max(text_mm([str(largest)], style)[0] + line / 6, line) / style.font_size
    scale = shades(style)
    handles = [
        Patch(color=scale(share), label=f"{share:.0%}" if share < 1 else "100% of the true class")
        for share in (0.0, 0.25, 0.5, 0.75, 1.0)
    ]
    room, preferred = room_mm(style, title, handles), _preferred(results, target)
    for kept in range(len(preferred), 0, -1):
        models = [model for model in results.models if model in preferred[:kept]]
        grid, upright = _grid(style, [*map(results.label, models)], k, longest, per_point, room)
        points = min(style.font_size, grid.height / k / per_point)
        if numbered := points >= min(LEAST_POINTS, style.font_size):
            break

    figure, made = replace(grid, shared=False).drawn(style, title, ("Predicted", "True"), handles)
    tested = rows[rows["protocol"] == results.headline]
    for number, (axes, model) in enumerate(zip(made, models, strict=True)):
        matrix = kind.predictions(tested[tested["model"] == model]).confusion[0]
        _draw_matrix(axes, matrix, scale, points if numbered else None)
        row, column = divmod(number, grid.columns)
        for axis, at_edge in ((axes.xaxis, row == grid.rows - 1), (axes.yaxis, column == 0)):
            axis.set_ticks([])
            if at_edge:
                label_ticks(axis, labels, grid.height / k, small)
        axes.tick_params(axis="x", labelrotation=0 if upright else 90)

    text = caption("confusion", results, target, models=models, numbered=numbered)
    return Drawing(figure, counts, text)


def _preferred(results: Results, target: str) -> list[str]:
    """The order in which models get a place: the style's if it has one, or else by test score."""
    if results.style.model_order:
        return results.models
    scores = results.scores(target).query("protocol == @results.headline")
    ascending = results.metric_of(target).lower_is_better
    return scores.sort_values("value", ascending=ascending, kind="stable")["model"].tolist()


def _grid(
    style: Style, names: list[str], k: int, longest: float, per_point: float, room: float
) -> tuple[Grid, bool]:
    """And whether the `longest` label of `k` classes fits under its column without being turned."""
    line = line_mm(style)
    side = max(8 * line, k * per_point * min(style.font_size, LEAST_POINTS + 1))
    across = max(1, (style.width_mm - longest - 3 * line) // (side + 1.6 * line))
    scale = max(1, style.font_size / 7)
    size = (style.width_mm / across - 0.01) / scale, max(16 * line, 1.4 * side) / scale
    for below in (0, longest):
        margins = longest - 1.8 * line, max(0, below - line)
        grid = arranged(style, names, size, room, margins, shared=True, square=True)
        if longest + 1 < grid.width / k:
            break
    return grid, not below


def _draw_matrix(axes: Axes, matrix: np.ndarray, scale: Colormap, points: float | None) -> None:
    k, shares = len(matrix), matrix / matrix.sum(axis=1, keepdims=True).clip(min=1)
    edges = np.arange(k + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=scale, vmin=0, vmax=1, ec="0.85", lw=0.2)
    axes.set(xlim=(-0.5, k - 0.5), ylim=(k - 0.5, -0.5))
    axes.grid(False)  # a style file's would run through the counts
    axes.spines[:].set(visible=True, color="0.8")
    for (true, predicted), count in np.ndenumerate(matrix):
        if points and (count or k <= ALL_COUNTS_UP_TO):
            lightness = np.dot(scale(shares[true, predicted])[:3], (0.3, 0.59, 0.11))
            colour = "white" if lightness < 0.49 else "black"
            text = axes.text(predicted, true, f"{count:.0f}", c=colour, size=points)
            text.set(ha="center", va="center_baseline", in_layout=False)
