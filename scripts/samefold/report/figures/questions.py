"""A figure for each of the questions that follow a comparison."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from samefold.analysis.finished import Results
from samefold.core.phrases import capitalised, joined
from samefold.report.figures.layout import Drawing, handles_of, panels
from samefold.report.figures.rankings import dodged, rows_figure
from samefold.report.figures.style import GUIDE, Look, Looks, looks_of
from samefold.report.figures.text import all_fitted

MOST_LEVELS = 40


def chance(results: Results, target: str) -> Drawing:
    data, looks = results.table("chance", target), looks_of(results.protocols)
    models, metric = results.models, results.metric_of(target).label
    figure, (axes,) = rows_figure(results, target, [*map(results.label, models)], looks, len(looks))
    for protocol, look, y in dodged(looks, len(models)):
        own = data[data["protocol"] == protocol].set_index("model").loc[models]
        axes.hlines(y, own["chance"], own["value"], color=look.colour, linewidth=0.6)
        axes.plot(own["chance"], y, "|", color=look.colour, markersize=5)
        better = own["p_adjusted"] < 1 - results.statistics.confidence
        _points(axes, own["value"], y, better, look)
    caption = (
        f"Test {metric} on {target} (markers), and what the same predictions score when they are "
        "shuffled among the test rows (ticks). A marker is filled where the model is better than "
        "chance, after Holm's adjustment."
    )
    if seen := list(data.loc[data["seen"], "protocol"].unique()):
        caption += (
            f" Under {joined(seen)}, the models trained on groups that they were tested on, so "
            "chance includes what recognising a row's group would score."
        )
    return Drawing(figure, data, caption)


def repeats(results: Results, target: str) -> Drawing:
    data, models = results.table("repeats", target), results.models
    looks = _looks(results, data)
    figure, (axes,) = rows_figure(results, target, [*map(results.label, models)], looks, len(looks))
    for protocol, look, y in dodged(looks, len(models)):
        own = data[data["protocol"] == protocol]
        values = own.pivot(index="model", columns="repeat", values="value").loc[models]
        axes.hlines(y, values.min(axis=1), values.max(axis=1), color=look.colour, linewidth=0.6)
        axes.plot(values.to_numpy(), y, **look.points, alpha=0.7)
    caption = (
        f"Test {results.metric_of(target).label} on {target} in each repeat. Repeats divide the "
        "same rows into other folds, so their spread is the luck of the folds and of training. It "
        "is not the uncertainty of a score, which is larger."
    )
    return Drawing(figure, data, caption)


def ablations(results: Results, target: str) -> Drawing:
    data, metric = results.table("ablations", target), results.metric_of(target).label
    keys, looks = data[["model", "set"]].drop_duplicates(), _looks(results, data)
    models = keys["model"].map(results.label)
    several = models.nunique() > 1
    labels = (keys["set"] + ", " + models if several else keys["set"]).tolist()
    figure, (axes,) = rows_figure(results, target, labels, looks, len(looks))
    axes.axvline(0, **GUIDE)
    axes.set_xlabel(f"{capitalised(metric)} minus that with all columns")
    for protocol, look, y in dodged(looks, len(keys)):
        own = keys.merge(data[data["protocol"] == protocol])
        axes.hlines(y, own["ci_low"], own["ci_high"], color=look.colour, linewidth=1)
        differs = own["p_adjusted"] < 1 - results.statistics.confidence
        _points(axes, own["difference"], y, differs, look)
    caption = (
        f"The test {metric} of {'each model' if several else models.iloc[0]} on {target} when "
        "trained again with a set of the columns, minus that with all columns on the same folds. "
        f"Lines are {results.level} intervals. A marker is filled where the difference holds after "
        "Holm's adjustment."
    )
    return Drawing(figure, data, caption)


def learning_curve(results: Results, target: str) -> Drawing:
    data, metric = results.table("learning_curve", target), results.metric_of(target).label
    models, looks = data["model"].unique(), _looks(results, data)
    units = "groups" if results.config["selection"]["group"] else "rows"
    figure, grid = panels(
        results.style,
        results.title(target),
        [*map(results.label, models)],
        (55, 55),
        (f"Training {units} per fold", capitalised(metric)),
        handles_of(looks),
        shared=True,
    )
    for axes, model in zip(grid, models, strict=True):
        for protocol, look in looks.items():
            own = data[(data["model"] == model) & (data["protocol"] == protocol)]
            axes.plot(own["groups"], own["value"], **look.marked_line)
            band = own["groups"], own["ci_low"], own["ci_high"]
            axes.fill_between(*band, color=look.colour, alpha=0.15, linewidth=0)
        axes.set_xlim(0, 1.05 * data["groups"].max())
        axes.locator_params(nbins=5)
    caption = (
        f"Test {metric} on {target} after tuning and training on nested subsets of the training "
        f"{units}, always on the same test rows. Bands are {results.level} intervals. A curve that "
        "still improves at its end would probably gain from more data."
    )
    return Drawing(figure, data, caption)


def subgroups(results: Results, target: str) -> Drawing:
    data, model, protocol = (
        results.table("subgroups", target),
        results.best(target),
        results.headline,
    )
    every = data[(data["protocol"] == protocol) & (data["model"] == model)]
    largest = every.groupby("column")["rows"].rank(method="first", ascending=False)
    own = every[largest <= max(1, MOST_LEVELS // every["column"].nunique())]
    columns = all_fitted(own["column"], results.style.width_mm / 5, results.style, 1)
    labels = [
        f"{column}: {row.level} (n\u00a0=\u00a0{row.rows})"
        for column, row in zip(columns, own.itertuples(), strict=True)
    ]
    looks, y = _looks(results, own), np.arange(len(own))
    figure, (axes,) = rows_figure(results, target, labels, looks)
    overall = results.scores(target).set_index(["protocol", "model"])["value"][protocol, model]
    axes.axvline(overall, **GUIDE)
    axes.hlines(y, own["ci_low"], own["ci_high"], color=looks[protocol].colour, linewidth=1)
    _points(axes, own["value"], y, ~own["small"], looks[protocol])
    rest = f" The {len(every) - len(own)} smallest levels are in the table only."
    small = " An open marker is a small subgroup, whose score says little." * bool(
        own["small"].any()
    )
    caption = (
        f"The test {results.metric_of(target).label} of {results.label(model)} on {target} under "
        f"{protocol} in each subgroup, with {results.level} intervals; the vertical line is that "
        f"of all rows.{small} Subgroups differ in their outcomes too, which alone can move a "
        f"score.{rest * (len(own) < len(every))}"
    )
    return Drawing(figure, data, caption)


def _looks(results: Results, data: pd.DataFrame) -> Looks:
    """Each protocol keeps the look that it has in the other figures."""
    looks = looks_of(results.protocols)
    return {protocol: looks[protocol] for protocol in looks if protocol in set(data["protocol"])}


def _points(axes: Axes, x: pd.Series, y: np.ndarray, filled: pd.Series, look: Look) -> None:
    faces = [look.colour if own else "white" for own in filled]
    axes.scatter(x, y, 14, faces, marker=look.marker, edgecolors=look.colour, lw=0.8, zorder=3)
