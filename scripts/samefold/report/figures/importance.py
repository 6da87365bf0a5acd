"""Permutation importance, fold by fold."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from samefold.analysis.explanations import by_fold, models_of, subjects, warning, worsening
from samefold.analysis.finished import Results
from samefold.core.phrases import capitalised
from samefold.report.figures.layout import MM_PER_INCH, Drawing, label_ticks
from samefold.report.figures.rankings import rows_figure
from samefold.report.figures.style import GUIDE, model_looks
from samefold.report.figures.text import all_fitted, text_mm

MOST_ROWS = 15


def importance(results: Results, target: str) -> Drawing:
    data, metric = results.leading("importance", target), results.metric_of(target).label
    models, (model, *more) = models_of(results, data), subjects(results, data)
    own, look = data[data["model"] == model], model_looks(results)[model]
    folds = by_fold(own).head(MOST_ROWS)
    figure, grid = rows_figure(results, target, list(folds.index), {}, columns=min(2, len(models)))
    axes, y = grid[0], np.arange(len(folds))
    axes.axvline(0, **GUIDE)
    axes.plot(folds.to_numpy(), y, "|", color="0.45", markersize=4, markeredgewidth=0.6)
    axes.plot(folds.mean(axis=1), y, **look.points)
    axes.set_xlabel(what := capitalised(worsening(results, target)))
    others = ""
    if len(models) > 1:
        means = {m: by_fold(data[data["model"] == m]).mean(axis=1) for m in models}
        _every_model(results, figure, grid[1], pd.DataFrame(means).reindex(folds.index), what)
        others = " Panel b has the mean for each model, where white is 0 or less."
    rest = f" The first {MOST_ROWS} are shown." * (len(by_fold(own)) > MOST_ROWS)
    ticks = " Ticks are folds, and the marker is their mean."
    ticks *= results.has_folds(target, data["protocol"].iloc[0])
    unit = "region of the spectrum" if results.config["spectra"] else "column"
    joint = " Columns joined by + are correlated, and were shuffled together."
    joint *= not folds.index.isin(own["feature"]).all()
    caption = (
        f"Permutation importance of {results.label(model)} on {target} under "
        f"{data['protocol'].iloc[0]}: how much worse the test {metric} gets when one {unit} is "
        f"shuffled among the test rows.{ticks}{others}"
        f"{rest}{joint} {warning(results, data[data['model'].isin([model, *more])])}"
    )
    return Drawing(figure, results.table("importance", target), caption)


def _every_model(
    results: Results, figure: Figure, axes: Axes, means: pd.DataFrame, what: str
) -> None:
    style, (rows, columns) = results.style, means.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    top = max(0, means.fillna(0).max(axis=None)) or 1
    cells = axes.pcolormesh(*edges, means.to_numpy(), cmap="Blues", vmin=0, vmax=top, zorder=2)
    names = all_fitted(map(results.label, means), 24, style, 1)
    wider = max(1, columns / 12)
    figure.axes[0].get_gridspec().set_width_ratios([1, wider])  # type: ignore[union-attr]
    pitch_mm, longest = (
        style.width_mm / 2.25 * wider / (1 + wider) / columns,
        text_mm(names, style)[0],
    )
    label_ticks(axes.xaxis, names, pitch_mm, style)
    if longest > pitch_mm:
        axes.tick_params(axis="x", labelrotation=90)
        figure.set_figheight(figure.get_figheight() + longest / MM_PER_INCH)
    axes.grid(False)
    figure.colorbar(cells, aspect=30, label=what)
