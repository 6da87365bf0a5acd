"""Figures with a row per model."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from samefold.analysis.finished import Results
from samefold.core.phrases import capitalised
from samefold.report.figures.layout import Drawing, canvas, handles_of, label_ticks, room_mm
from samefold.report.figures.style import Look, Looks, looks_of
from samefold.report.figures.text import all_fitted, line_mm, text_mm


def leaderboard(results: Results, target: str) -> Drawing:
    metric = results.metric_of(target).label
    scores, looks = results.scores(target), looks_of(results.protocols)
    models = results.models
    figure, (axes,) = rows_figure(results, target, [*map(results.label, models)], looks, len(looks))
    for protocol, look, y in dodged(looks, len(models)):
        own = scores[scores["protocol"] == protocol].set_index("model").loc[models]
        axes.hlines(y, own["ci_low"], own["ci_high"], color=look.colour, linewidth=1)
        axes.plot(own["value"], y, **look.points)
    whose = "each model" if len(models) > 1 else results.label(models[0])
    caption = (
        f"Test {metric} of {whose} on {target}{', over all folds' * results.has_folds(target)}."
    )
    if scores["ci_low"].notna().any():
        caption += f" Lines are {results.level} intervals."
        if len(models) > 1:
            caption += (
                " Models share their test rows, so two can differ even if their intervals overlap."
            )
    return Drawing(figure, scores, caption)


def random_vs_grouped(results: Results, target: str) -> Drawing:
    metric = results.metric_of(target).label
    scores, looks = results.scores(target), looks_of(results.protocols)
    models = results.models
    figure, (axes,) = rows_figure(results, target, [*map(results.label, models)], looks)
    values = scores.pivot(index="model", columns="protocol", values="value").loc[models]
    y = np.arange(len(models))
    axes.hlines(y, values.min(axis=1), values.max(axis=1), color="0.7", linewidth=2, zorder=1)
    for protocol, look in looks.items():
        axes.plot(values[protocol], y, **look.points, markersize=4.5)
    caption = (
        f"Test {metric} on {target} under each protocol. A grey bar spans one model's "
        "scores: how much random folds promise beyond what it does on groups it has not seen."
    )
    return Drawing(figure, results.table("gaps", target), caption)


def score_vs_compute(results: Results, target: str) -> Drawing:
    metric = results.metric_of(target).label
    scores, cost = results.scores(target), results.table("compute", target)
    data = scores[["protocol", "model", "value"]].merge(cost)
    data["seconds"] = data.filter(like="_seconds").sum(axis=1)
    looks = looks_of(results.protocols)
    # Rows, not a scatter, where the names of many models would collide.
    models = results.models
    figure, (left, right) = rows_figure(
        results, target, [*map(results.label, models)], looks, len(looks), columns=2
    )
    for protocol, look, y in dodged(looks, len(models)):
        own = data[data["protocol"] == protocol].set_index("model").loc[models]
        for axes, values in ((left, own["value"]), (right, own["seconds"].clip(lower=0.01))):
            axes.plot(values, y, **look.points)
    right.set_xscale("log")
    right.set_xlim(10 ** np.floor(np.log10(max(0.01, data["seconds"].min())) - 0.05), None)
    right.xaxis.set_major_locator(LogLocator(numticks=4))
    right.xaxis.set_major_formatter("{x:g}")
    right.tick_params(axis="x", which="minor", labelbottom=False)
    right.set_xlabel("Seconds")
    caption = (
        f"Test {metric} on {target} (a) and the time spent tuning and fitting"
        f"{', summed over folds' * results.has_folds(target)} (b)."
        + " The ensemble's includes that of all its candidates."
        * ("ensemble" in models)
    )
    return Drawing(figure, data, caption)


def dodged(looks: Looks, rows: int) -> Iterator[tuple[str, Look, np.ndarray]]:
    """Each protocol with its look, and its place within each row."""
    for number, (protocol, look) in enumerate(looks.items()):
        yield protocol, look, np.arange(rows) + 0.7 * ((number + 0.5) / len(looks) - 0.5)


def rows_figure(
    results: Results,
    target: str,
    names: list[str],
    looks: Looks,
    per_row: int = 1,
    columns: int = 1,
) -> tuple[Figure, list[Axes]]:
    style, title, handles = results.style, results.title(target), handles_of(looks, "points")
    line = line_mm(style)
    around = (4 + 1.5 * (columns > 1)) * line
    most_mm = (room_mm(style, title, handles) - around) / len(names)
    labels = all_fitted(names, style.width_mm / 2.7, style, 2 if most_mm > 2.3 * line else 1)
    row_mm = min(most_mm, max(text_mm(labels, style)[1] + 1.5, 1.8 * per_row + 1.5))
    figure = canvas(style, around + row_mm * max(2, len(names)), title, handles)
    grid = list(figure.subplots(1, columns, sharey=True, squeeze=False)[0])
    for axes in grid:
        label_ticks(axes.yaxis, labels, row_mm, style)
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.grid(axis="x", color="0.9", linewidth=0.5)
        axes.set_axisbelow(True)
        for row in range(0, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.96", linewidth=0, zorder=0)
    bins = max(2, int((style.width_mm - text_mm(labels, style)[0]) / columns / 5.5 / line))
    grid[0].xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))
    grid[0].set_xlabel(capitalised(results.metric_of(target).label))
    return figure, grid
