"""Figures that are grids of shaded cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from samefold.figures.layout import Drawing, canvas, panels
from samefold.figures.text import fitted, text_mm
from samefold.results.finished import Results
from samefold.settings import Style

TOP_FEATURES = 20


def confusion(results: Results, target: str) -> Drawing:
    rows, kind, style = (
        results.table(f"predictions_{target}"),
        results.kind(target),
        results.style,
    )
    counts = rows.groupby(["protocol", "model", "y_true", "y_pred"], as_index=False).agg(
        rows=("row", "size")
    )
    k, labels = (
        len(kind.classes),
        [fitted(c, style.width_mm / 4, style, 1) for c in kind.classes],
    )
    margin, line = text_mm(labels, style)
    number_mm = text_mm([f"{counts['rows'].max()}  "], style)[0]
    room = style.width_mm - margin - 14
    cell = min(max(number_mm, line, 22 / k), room / k)
    upright = margin < cell
    size = k * cell + margin + 11, k * cell + (line if upright else margin) + 6
    names = [results.label(model) for model in results.models]
    title = f"{results.title(target)}, {results.headline}"
    scale = max(1, style.font_size / 7)
    figure, grid = panels(
        style,
        title,
        names,
        (size[0] / scale, size[1] / scale),
        ("Predicted", "True"),
        margin_mm=margin,
        shared=True,
    )
    for axes, model in zip(grid, results.models, strict=True):
        own = rows[(rows["model"] == model) & (rows["protocol"] == results.headline)]
        matrix = kind.predictions(own).confusion[0]
        shares = matrix / matrix.sum(axis=1, keepdims=True).clip(min=1)
        _cells(axes, shares, labels, labels, upright, style, min(1, cell / line))
        for (true, predicted), count in np.ndenumerate(matrix):
            if cell >= number_mm and (count or k <= 6):
                colour = "white" if shares[true, predicted] > 0.55 else "black"
                axes.text(
                    predicted,
                    true,
                    f"{count:.0f}",
                    ha="center",
                    va="center",
                    c=colour,
                    in_layout=False,
                )
    caption = (
        f"Confusion matrices on {target} under {results.headline}, pooled over test folds. Numbers "
        "count predictions; the shade is their share of the true class, from white (none) to dark "
        "(all)."
    )
    return Drawing(figure, counts, caption)


def importance(results: Results, target: str) -> Drawing:
    metric = results.metric_of(target).label
    data, style = results.table("importance", target), results.style
    own = data[data["protocol"] == results.headline]
    means: pd.DataFrame = (
        own.groupby(["feature", "model"], sort=False)["importance"].mean().unstack()
    )
    models = [model for model in results.models if model in means]
    means = means.loc[
        means.mean(axis=1).sort_values(ascending=False, kind="stable").index[:TOP_FEATURES], models
    ]
    features = [fitted(name, style.width_mm / 3, style, 1) for name in means.index]
    names = [fitted(results.label(model), 35, style, 1) for model in models]
    width, line = text_mm(names, style)
    cell = (style.width_mm - text_mm(features, style)[0] - 25) / len(names)
    body = max(35, 1.3 * line * len(features)) + (line if width < cell else width) + 4
    figure = canvas(style, body, f"{results.title(target)}, {results.headline}")
    axes, top = figure.add_subplot(), max(means.max(axis=None), 1e-3)
    _cells(axes, means.to_numpy(), names, features, width < cell, style, min(1, cell / line), top)
    figure.colorbar(axes.collections[0], label=f"Loss of {metric}", aspect=30)
    caption = (
        f"Permutation importance on {target} under {results.headline}: how much worse the test "
        f"{metric} gets when one feature is shuffled among test rows, averaged over "
        f"folds. The {len(features)} most important are shown; white is no loss. Features that "
        "stand in for each other all look unimportant."
    )
    return Drawing(figure, data, caption)


def _cells(
    axes: Axes,
    values: np.ndarray,
    across: list[str],
    down: list[str],
    upright: bool,
    style: Style,
    shrink: float,
    top: float = 1.0,
) -> None:
    x, y = (np.arange(len(labels) + 1) - 0.5 for labels in (across, down))
    axes.pcolormesh(x, y, values, cmap="Blues", vmin=0, vmax=top)
    axes.set(xlim=(-0.5, len(across) - 0.5), ylim=(len(down) - 0.5, -0.5))
    axes.set_xticks(range(len(across)), across, rotation=0 if upright else 90)
    axes.set_yticks(range(len(down)), down)
    axes.tick_params(length=0, labelsize=style.font_size * shrink)
    axes.spines[:].set_visible(False)
