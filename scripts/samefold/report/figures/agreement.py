"""Predicted numbers beside observed ones: a panel per model, under the headline protocol."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from samefold.analysis.finished import Results
from samefold.report.figures.layout import Drawing, panels
from samefold.report.figures.style import GUIDE, model_looks
from samefold.report.figures.text import TickLabels, text_mm

PANEL_MM = (36, 65)
AGREEMENT = 1.96
"""Standard deviations to either side that hold 95% of normal differences."""


def predicted_vs_observed(results: Results, target: str) -> Drawing:
    rows, log = _tested(results, target)
    data = rows.assign(x=rows["y_true"], y=rows["y_pred"])
    labels = f"Observed {_column(results, target)}", f"Predicted {_column(results, target)}"
    figure, grid = _scatter(results, target, data, labels, log)
    both = data[["x", "y"]].to_numpy()
    for axes in grid:
        axes.plot(*[[both.min(), both.max()]] * 2, **GUIDE)
    caption = (
        f"Predicted against observed {_of(results, target)} On the line they are equal. A cloud "
        "that is flatter than the line means that predictions are drawn towards the mean."
    )
    return Drawing(_ticked(figure, grid[0]), data, caption)


def residuals(results: Results, target: str) -> Drawing:
    rows, log = _tested(results, target)
    truth, predicted = rows["y_true"], rows["y_pred"]
    data = rows.assign(x=predicted, y=truth / predicted if log else truth - predicted)
    labels = f"Predicted {_column(results, target)}", f"Observed {'/' if log else '−'} predicted"
    figure, grid = _scatter(results, target, data, labels, log)
    for axes in grid:
        axes.axhline(float(log), **GUIDE)
    caption = (
        f"Residuals of {_of(results, target)} A slope or a bend shows a bias that depends on the "
        "prediction; a funnel, that some predictions are less certain than others."
    )
    return Drawing(_ticked(figure, grid[0]), data, caption)


def bland_altman(results: Results, target: str) -> Drawing:
    rows, log = _tested(results, target)
    there, back = (np.log, np.exp) if log else (np.positive, np.positive)
    truth, predicted = there(rows["y_true"]), there(rows["y_pred"])
    by_model = (predicted - truth).groupby(rows["model"])
    bias, reach = by_model.transform("mean"), AGREEMENT * by_model.transform("std")
    data = rows.assign(
        x=back((truth + predicted) / 2),
        y=back(predicted - truth),
        bias=back(bias),
        lower_limit=back(bias - reach),
        upper_limit=back(bias + reach),
    )
    labels = (
        f"Mean of both, {_column(results, target)}",
        f"Predicted {'/' if log else '−'} observed",
    )
    figure, grid = _scatter(results, target, data, labels, log)
    for axes, own in zip(grid, _by_model(results, data), strict=True):
        for line, dashes in (("bias", "-"), ("lower_limit", "--"), ("upper_limit", "--")):
            axes.plot([data["x"].min(), data["x"].max()], [own[line].iloc[0]] * 2, dashes, **GUIDE)
    caption = (
        f"Bland-Altman plots of {_of(results, target)} The solid line is the mean difference, and "
        f"the dashed ones are {AGREEMENT} standard deviations from it"
        f"{', all of the logarithms' * log}. Predictions that are drawn towards the mean make the "
        "cloud slope downwards."
    )
    return Drawing(_ticked(figure, grid[0]), data, caption)


def _tested(results: Results, target: str) -> tuple[pd.DataFrame, bool]:
    """The rows of the first repeat, and whether the target was learned as its logarithm."""
    rows = results.table(f"predictions_{target}")
    rows = rows[(rows["protocol"] == results.headline) & (rows["repeat"] == 0)]
    rows = rows[["protocol", "model", "row", "y_true", "y_pred"]]
    log = results.provenance["targets"][target]["log"]
    return rows.astype({"y_true": float, "y_pred": float}), log


def _column(results: Results, target: str) -> str:
    """Its name usually has the unit."""
    return results.provenance["targets"][target]["column"]


def _of(results: Results, target: str) -> str:
    return f"{_column(results, target)} under {results.headline}. Each point is a test row."


def _by_model(results: Results, data: pd.DataFrame) -> Iterator[pd.DataFrame]:
    return (data[data["model"] == model] for model in results.models)


def _scatter(
    results: Results,
    target: str,
    data: pd.DataFrame,
    labels: tuple[str, str],
    log: bool,
) -> tuple[Figure, list[Axes]]:
    looks, title = model_looks(results), f"{results.title(target)}, {results.headline}"
    names = list(map(results.label, looks))
    style, ends = results.style, TickLabels().format_ticks([data["y"].min(), data["y"].max()])
    margin = max(0, text_mm(ends, style)[0] - text_mm(["−12.34"], style)[0])
    figure, grid = panels(
        style, title, names, PANEL_MM, labels, (), margin, shared=True, square=True
    )
    opacity = float(np.clip(250 * len(names) / len(data), 0.25, 0.8))
    for axes, own, look in zip(grid, _by_model(results, data), looks.values(), strict=True):
        axes.scatter(own["x"], own["y"], 5, look.colour, alpha=opacity, lw=0, rasterized=True)
    grid[0].set(**dict.fromkeys(("xscale", "yscale"), "log" if log else "linear"))
    return figure, grid


def _ticked(figure: Figure, axes: Axes) -> Figure:
    """Once all is drawn. The other panels share these axes."""
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if axis.get_scale() == "log" and high > 8 * low:
            axis.set_major_locator(
                LogLocator(subs=(1, 3) if high < 100 * low else (1,), numticks=3)
            )
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(TickLabels())
    return figure
