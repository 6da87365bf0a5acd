"""The summary plot of Shapley values: a swarm of test rows for each leading column."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.ticker import MaxNLocator

from samefold.analysis.explanations import OTHERS, class_named, models_of, outcome, warning
from samefold.analysis.finished import Results
from samefold.core.phrases import joined
from samefold.report.figures.layout import Drawing
from samefold.report.figures.rankings import rows_figure
from samefold.report.figures.style import GUIDE
from samefold.report.figures.text import all_fitted

MOST_ROWS = 16
PANEL_MM = 36
SLICES = 40


def shapley(results: Results, target: str) -> Drawing:
    data, style, kind = results.leading("shapley", target), results.style, results.kind(target)
    data = data.fillna({"class": "", "feature": OTHERS})
    if kind.positive is not None:
        data = data[data["class"] == kind.classes[kind.positive]]
    shown = _panels(
        results, data, max(1, int(style.width_mm * 7 / style.font_size / 1.2 // PANEL_MM))
    )
    partial = len(shown) < len(data[["model", "class"]].drop_duplicates())
    rest = " There is no room for the other panels; tables/shapley.csv has them all." * partial
    data = data.merge(shown)
    sizes = data["shapley"].abs().groupby(data["feature"], sort=False).mean()
    features = sorted(sizes.nlargest(MOST_ROWS).index, key=lambda name: name == OTHERS)
    figure, grid = rows_figure(results, target, features, {}, 3, len(shown))
    models = list(shown["model"].unique())
    parts = [
        [results.label(model)] * (len(models) > 1) + [class_named(label)] * (len(kind.classes) > 2)
        for model, label in shown.itertuples(index=False)
    ]
    titles = all_fitted(map(", ".join, parts), style.width_mm / 2 / len(shown) - 5, style, 3)
    reach = 1.05 * data["shapley"].abs().max() or 1
    for axes, title, (model, label) in zip(
        grid, titles, shown.itertuples(index=False), strict=True
    ):
        dots = _swarms(axes, data[(data["model"] == model) & (data["class"] == label)], features)
        axes.set(xlim=(-reach, reach), xlabel="")
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(2 if len(shown) > 1 else 4, symmetric=True))
    one = len(kind.classes) <= 2
    what = outcome(results, target, shown["class"].iloc[0] or None) if one else "probability"
    figure.supxlabel(all_fitted([f"Shapley value: change in {what}"], style.width_mm - 9, style)[0])
    bar = figure.colorbar(dots, ax=grid[-1], aspect=35, ticks=[0, 100], label="The column's value")
    bar.set_ticklabels(["Low", "High"])
    caption = (
        f"Shapley values of {joined(map(results.label, models))} on {target} under "
        f"{data['protocol'].iloc[0]}. Each dot is one of {data['row'].nunique():,} test rows, and "
        f"its place is what the column added to that row's {what}"
        f"{' of the class named above' * (not one)}. Grey crosses are categories, "
        f"gaps and sums of columns, which are neither low nor high.{rest} {warning(results, data)}"
    )
    return Drawing(figure, data, caption)


def _panels(results: Results, data: pd.DataFrame, most: int) -> pd.DataFrame:
    """The models, each with as many of the classes that move most as there is room for."""
    models = models_of(results, data)[:most]
    sizes = data["shapley"].abs().groupby(data["class"], sort=False).mean()
    classes = sizes.index[sizes.index.isin(sizes.nlargest(most // len(models)).index)]
    return pd.MultiIndex.from_product([models, classes]).to_frame(False, ["model", "class"])


def _swarms(axes: Axes, rows: pd.DataFrame, features: list[str]) -> PathCollection:
    """Rows of like value are piled to either side of their line."""
    rows = rows[rows["feature"].isin(features)]
    x, line = rows["shapley"], rows["feature"].map(features.index)
    slices = (SLICES * x / (x.abs().max() or 1)).round()
    pile = rows.groupby([line, slices]).cumcount()
    offset = np.ceil(pile / 2) * (-1) ** pile
    y = line + 0.4 * offset / offset.abs().groupby(line).transform("max").clip(lower=4)
    plain = rows["percentile"].isna()
    axes.axvline(0, **GUIDE)
    axes.scatter(x[plain], y[plain], 4, color="0.5", marker="x", linewidths=0.4)
    shades = rows["percentile"][~plain]
    return axes.scatter(x[~plain], y[~plain], 4, shades, linewidths=0, vmin=0, vmax=100, zorder=3)
