"""Figures that are grids of shaded cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from samefold.figures.layout import Drawing, canvas
from samefold.figures.text import fitted, text_mm
from samefold.results.finished import Results
from samefold.settings import Style

TOP_FEATURES = 20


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
