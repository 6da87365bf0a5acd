"""A figure for each of the questions that follow a comparison."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from samefold.analysis.results import Results
from samefold.core.phrases import capitalised
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    dodged,
    model_rows,
    panels,
    striped_rows,
)
from samefold.report.figures.style import GUIDE, Look, handles_of, protocol_looks
from samefold.report.figures.text import all_fitted

MOST_LEVELS = 40


def chance(results: Results, target: str) -> Drawing:
    data = results.table("chance", target)
    figure, (axes,), protocols = model_rows(results, target, data)
    for look, y, rows in protocols:
        axes.hlines(y, rows["chance"], rows["value"], color=look.colour, linewidth=0.6)
        axes.plot(rows["chance"], y, "|", color=look.colour, markersize=5)
        better = rows["p_adjusted"] < 1 - results.study.statistics.confidence
        _points(axes, rows["value"], y, better, look)
    seen = list(data.loc[data["seen"], "protocol"].unique())
    return Drawing(figure, data, caption("chance", results, target, seen=seen))


def repeats(results: Results, target: str) -> Drawing:
    data = results.table("repeats", target)
    figure, (axes,), protocols = model_rows(results, target, data)
    for look, y, rows in protocols:
        values = rows.pivot(columns="repeat", values="value").loc[results.models]
        axes.hlines(y, values.min(axis=1), values.max(axis=1), color=look.colour, linewidth=0.6)
        axes.plot(values.to_numpy(), y, **look.points, alpha=0.7)
    return Drawing(figure, data, caption("repeats", results, target))


def ablations(results: Results, target: str) -> Drawing:
    data, metric = results.table("ablations", target), results.metric_of(target).label
    keys, looks = data[["model", "set"]].drop_duplicates(), protocol_looks(results, data)
    models = list(keys["model"].unique())
    names = keys["set"] + ", " + keys["model"].map(results.label) if models[1:] else keys["set"]
    figure, (axes,) = striped_rows(results, target, names.tolist(), looks, len(looks))
    axes.axvline(0, **GUIDE)
    axes.set_xlabel(f"{capitalised(metric)} minus that with all columns")
    for look, offset, unordered in dodged(data, "protocol", looks):
        rows, y = keys.merge(unordered), np.arange(len(keys)) + offset
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        differs = rows["p_adjusted"] < 1 - results.study.statistics.confidence
        _points(axes, rows["difference"], y, differs, look)
    return Drawing(figure, data, caption("ablations", results, target, models=models))


def learning_curve(results: Results, target: str) -> Drawing:
    data, metric = results.table("learning_curve", target), results.metric_of(target).label
    models, looks = data["model"].unique(), protocol_looks(results, data)
    units = "groups" if results.study.selection.group else "rows"
    names, labels = (
        [*map(results.label, models)],
        (f"Training {units} per fold", capitalised(metric)),
    )
    figure, grid = panels(results, target, names, (55, 55), labels, handles_of(looks), shared=True)
    for axes, model in zip(grid, models, strict=True):
        for protocol, look in looks.items():
            rows = data[(data["model"] == model) & (data["protocol"] == protocol)]
            axes.plot(rows["groups"], rows["value"], **look.marked_line)
            band = rows["groups"], rows["ci_low"], rows["ci_high"]
            axes.fill_between(*band, color=look.colour, alpha=0.15, linewidth=0)
        axes.set_xlim(0, 1.05 * data["groups"].max())
        axes.locator_params(nbins=5)
    return Drawing(figure, data, caption("learning_curve", results, target, units=units))


def subgroups(results: Results, target: str) -> Drawing:
    data, style = results.table("subgroups", target), results.style
    model, protocol = results.best(target), results.headline
    every = data[(data["protocol"] == protocol) & (data["model"] == model)]
    largest = every.groupby("column")["rows"].rank(method="first", ascending=False)
    shown = every[largest <= max(1, MOST_LEVELS // every["column"].nunique())]
    columns = all_fitted(shown["column"], style.width_mm / 5, style, 1)
    labels = [
        f"{column}: {row.level} (n\u00a0=\u00a0{row.rows})"
        for column, row in zip(columns, shown.itertuples(), strict=True)
    ]
    looks, y = protocol_looks(results, shown), np.arange(len(shown))
    figure, (axes,) = striped_rows(results, target, labels, looks)
    overall = results.scores(target).set_index(["protocol", "model"])["value"][protocol, model]
    axes.axvline(overall, **GUIDE)
    axes.hlines(y, shown["ci_low"], shown["ci_high"], color=looks[protocol].colour, linewidth=1)
    _points(axes, shown["value"], y, ~shown["small"], looks[protocol])
    facts = {"model": model, "small": shown["small"].any(), "left_out": len(every) - len(shown)}
    return Drawing(figure, data, caption("subgroups", results, target, **facts))


def _points(axes: Axes, x: pd.Series, y: np.ndarray, filled: pd.Series, look: Look) -> None:
    faces = [look.colour if full else "white" for full in filled]
    axes.scatter(x, y, 14, faces, marker=look.marker, edgecolors=look.colour, lw=0.8, zorder=3)
