"""Permutation importance, fold by fold."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from samefold.analysis.explanations import by_fold, models_of, ranking, subjects, unproven
from samefold.analysis.results import Results
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    filled_points,
    striped_rows,
    with_unit_of,
    worded,
)
from samefold.report.figures.layout import MM_PER_INCH, label_ticks
from samefold.report.figures.style import GUIDE, model_looks, shades
from samefold.report.figures.text import all_fitted, text_mm

MOST_ROWS = 15


def importance(results: Results, target: str) -> Drawing:
    data = results.leading("importance", target)
    models, (model, *more) = models_of(results, data), subjects(results, data)
    models = [m for m in models if m in (model, *(results.style.models or models))]
    rows, look = data[data["model"] == model], model_looks(results)[model]
    first = (every := ranking(rows)).head(MOST_ROWS)
    folds = by_fold(rows).loc[first.index]
    figure, grid = striped_rows(
        results, target, [*map(results.names.column, folds.index)], {}, columns=min(2, len(models))
    )
    axes, y = grid[0], np.arange(len(folds))
    axes.axvline(0, **GUIDE)
    axes.plot(folds.to_numpy(), y, "|", color="0.45", markersize=4, markeredgewidth=0.6)
    filled_points(axes, first["importance"], y, first["matters"], look)
    metric = results.metric_of(target)
    axes.set_xlabel(what := with_unit_of(results, metric, worded("outputs", "worsening", metric)))
    if len(models) > 1:
        means = {m: by_fold(data[data["model"] == m]).mean(axis=1) for m in models}
        _every_model(results, figure, grid[1], pd.DataFrame(means).reindex(folds.index), what)
    shown = {
        "model": model,
        "protocol": data["protocol"].iloc[0],
        "any_matters": first["matters"].any(),
        "means": len(models) > 1,
        "first": MOST_ROWS if len(every) > MOST_ROWS else None,
        "sets": not folds.index.isin(rows["feature"]).all(),
        "unproven": unproven(results, data[data["model"].isin([model, *more])]),
    }
    text = caption("importance", results, target, **shown)
    return Drawing(figure, results.table("importance", target), text)


def _every_model(
    results: Results, figure: Figure, axes: Axes, means: pd.DataFrame, what: str
) -> None:
    style, (rows, columns) = results.style, means.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    top = max(0, means.fillna(0).max(axis=None)) or 1
    cells = axes.pcolormesh(
        *edges, means.to_numpy(), cmap=shades(style), vmin=0, vmax=top, zorder=2
    )
    names = all_fitted(map(results.label, means), 24, style, 1)
    wider = max(1, columns / 12)
    figure.axes[0].get_gridspec().set_width_ratios([1, wider])  # type: ignore[union-attr]
    pitch_mm = style.width_mm / 2.25 * wider / (1 + wider) / columns
    label_ticks(axes.xaxis, names, pitch_mm, style)
    if (longest := text_mm(names, style)[0]) > pitch_mm:
        axes.tick_params(axis="x", labelrotation=90)
        figure.set_figheight(figure.get_figheight() + longest / MM_PER_INCH)
    axes.grid(False)
    figure.colorbar(cells, aspect=30, label=what)
