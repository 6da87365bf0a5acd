"""The summary plot of Shapley values: a swarm of test rows for each leading column."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.ticker import MaxNLocator

from samefold.analysis.explanations import OTHERS, models_of, unproven
from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, striped_rows, worded
from samefold.report.figures.style import GUIDE, shades
from samefold.report.figures.text import all_fitted

MOST_ROWS = 16
PANEL_MM = 36
SLICES = 40


def shapley(results: Results, target: str) -> Drawing:
    data, style, kind = results.leading("shapley", target), results.style, results.kind(target)
    data = data.fillna({"class": "", "feature": OTHERS})
    if kind.positive is not None:
        data = data[data["class"] == kind.classes[kind.positive]]
    most = max(1, int(style.width_mm * 7 / style.font_size / 1.2 // PANEL_MM))
    shown, every = _panels(results, data, most), data[["model", "class"]].drop_duplicates()
    data = data.merge(shown)
    sizes = data["shapley"].abs().groupby(data["feature"], sort=False).mean()
    features = sorted(sizes.nlargest(MOST_ROWS).index, key=lambda name: name == OTHERS)
    figure, grid = striped_rows(
        results, target, [*map(results.names.column, features)], {}, 3, len(shown)
    )
    models = list(shown["model"].unique())
    names = {}
    if len(models) > 1:
        names["model"] = shown["model"].map(results.label)
    if len(kind.classes) > 2:
        names["class"] = shown["class"].map(results.names.class_named)
    parts = pd.DataFrame(names, shown.index).to_numpy()
    titles = all_fitted(map(", ".join, parts), style.width_mm / 2 / len(shown) - 5, style, 3)
    reach = 1.05 * data["shapley"].abs().max() or 1
    for axes, title, (model, label) in zip(grid, titles, shown.to_numpy(), strict=True):
        dots = _swarms(axes, data[(data["model"] == model) & (data["class"] == label)], features)
        dots.set_cmap(shades(style, "viridis", palest=0.2))
        axes.set(xlim=(-reach, reach), xlabel="")
        axes.set_title(title)
        axes.xaxis.set_major_locator(MaxNLocator(2 if len(shown) > 1 else 4, symmetric=True))
    what = "probability"
    if len(kind.classes) <= 2:
        what = worded("outputs", "outcome", results.names, shown["class"].iloc[0] or None)
    measured = what if kind.classes else f"predicted {results.names.measured()}"
    figure.supxlabel(
        all_fitted([f"Shapley value: change in {measured}"], style.width_mm - 9, style)[0]
    )
    bar = figure.colorbar(dots, ax=grid[-1], aspect=35, ticks=[0, 100], label="The column's value")
    bar.set_ticklabels(["Low", "High"])
    facts = {
        "models": models,
        "protocol": data["protocol"].iloc[0],
        "rows": data["row"].nunique(),
        "outcome": what,
        "panels_left_out": len(shown) < len(every),
        "unproven": unproven(results, data),
    }
    return Drawing(figure, data, caption("shapley", results, target, **facts))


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
    values = rows["percentile"][~plain]
    return axes.scatter(x[~plain], y[~plain], 4, values, linewidths=0, vmin=0, vmax=100, zorder=3)
