"""Predicted numbers beside observed ones: a panel per model, under the headline protocol."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, round_ticks
from samefold.report.figures.layout import arranged, room_mm
from samefold.report.figures.style import GUIDE, model_looks
from samefold.report.figures.text import TickLabels, text_mm

PANEL_MM = (36, 65)
AGREEMENT = 1.96
"""Standard deviations to either side that hold 95% of normal differences."""


def predicted_vs_observed(results: Results, target: str) -> Drawing:
    rows, column = _tested(results, target), results.names.measured()
    data = rows.assign(x=rows["y_true"], y=rows["y_pred"])
    ends = np.quantile(data[["x", "y"]], [0, 1])
    labels = f"Observed {column}", f"Predicted {column}"
    figure = _scatter(results, target, data, labels, lambda axes, _: axes.plot(ends, ends, **GUIDE))
    return Drawing(figure, data, caption("predicted_vs_observed", results, target))


def residuals(results: Results, target: str) -> Drawing:
    rows, stored = _tested(results, target), results.study.targets[target]
    compared, sign, exact = (np.divide, "/", 1) if stored.log else (np.subtract, "−", 0)
    data = rows.assign(x=rows["y_pred"], y=compared(rows["y_true"], rows["y_pred"]))
    labels = (
        f"Predicted {results.names.measured()}",
        _compared(results, f"Observed {sign} predicted"),
    )
    figure = _scatter(results, target, data, labels, lambda axes, _: axes.axhline(exact, **GUIDE))
    return Drawing(figure, data, caption("residuals", results, target))


def bland_altman(results: Results, target: str) -> Drawing:
    rows, stored = _tested(results, target), results.study.targets[target]
    there, back, sign = (np.log, np.exp, "/") if stored.log else (np.positive, np.positive, "−")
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

    def limits(axes: Axes, points: pd.DataFrame) -> None:
        for line, dashes in (("bias", "-"), ("lower_limit", "--"), ("upper_limit", "--")):
            axes.plot(data["x"].agg(["min", "max"]), [points[line].iloc[0]] * 2, dashes, **GUIDE)

    labels = (
        results.names.in_unit("Mean of both"),
        _compared(results, f"Predicted {sign} observed"),
    )
    figure = _scatter(results, target, data, labels, limits)
    return Drawing(figure, data, caption("bland_altman", results, target, deviations=AGREEMENT))


def _compared(results: Results, text: str) -> str:
    """A ratio has no unit."""
    return text if "/" in text else results.names.in_unit(text)


def _tested(results: Results, target: str) -> pd.DataFrame:
    """The rows of the first repeat."""
    rows = results.table(f"predictions_{target}")
    rows = rows[(rows["protocol"] == results.headline) & (rows["repeat"] == 0)]
    rows = rows[["protocol", "model", "row", "y_true", "y_pred"]]
    return rows.astype({"y_true": float, "y_pred": float})


def _scatter(
    results: Results,
    target: str,
    data: pd.DataFrame,
    labels: tuple[str, str],
    guides: Callable[[Axes, pd.DataFrame], object],
) -> Figure:
    """`guides` draws the lines to read a model's points against."""
    looks, title = (
        model_looks(results),
        f"{results.title(target)}, {results.names.protocol(results.headline)}",
    )
    style, ends = results.style, TickLabels().format_ticks([data["y"].min(), data["y"].max()])
    margins = max(0, text_mm(ends, style)[0] - text_mm(["−12.34"], style)[0]), 0
    names, room = [*map(results.label, looks)], room_mm(style, title)
    layout = arranged(style, names, PANEL_MM, room, margins, shared=True, square=True)
    figure, grid = layout.drawn(style, title, labels)
    if results.study.targets[target].log:
        grid[0].set(xscale="log", yscale="log")
    opacity = float(np.clip(250 * len(names) / len(data), 0.25, 0.8))
    for axes, (model, look) in zip(grid, looks.items(), strict=True):
        points = data[data["model"] == model]
        axes.scatter(points["x"], points["y"], 5, look.colour, alpha=opacity, lw=0, rasterized=True)
        guides(axes, points)
    for axis, (low, high) in ((axes.xaxis, axes.get_xlim()), (axes.yaxis, axes.get_ylim())):
        round_ticks(axis, 4)  # the other panels share these axes
        if axis.get_scale() == "log" and high > 8 * low:
            subs = (1, 3) if high < 100 * low else (1,)
            axis.set_major_locator(LogLocator(subs=subs, numticks=3))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(TickLabels())
    return figure
