"""Figures with a row per model."""

import numpy as np
from matplotlib.ticker import LogLocator

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, model_rows, striped_rows
from samefold.report.figures.style import looks_of


def leaderboard(results: Results, target: str) -> Drawing:
    scores = results.scores(target)
    figure, (axes,), protocols = model_rows(results, target, scores)
    for look, y, rows in protocols:
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        axes.plot(rows["value"], y, **look.points)
    intervals = scores["ci_low"].notna().any()
    return Drawing(figure, scores, caption("leaderboard", results, target, intervals=intervals))


def random_vs_grouped(results: Results, target: str) -> Drawing:
    models, looks = results.models, looks_of(results.protocols)
    figure, (axes,) = striped_rows(results, target, [*map(results.label, models)], looks)
    values = results.scores(target).pivot(index="model", columns="protocol", values="value")
    values, y = values.loc[models], np.arange(len(models))
    axes.hlines(y, values.min(axis=1), values.max(axis=1), color="0.7", linewidth=2, zorder=1)
    for protocol, look in looks.items():
        axes.plot(values[protocol], y, **look.points, markersize=4.5)
    gaps = results.table("gaps", target)
    return Drawing(figure, gaps, caption("random_vs_grouped", results, target))


def score_vs_compute(results: Results, target: str) -> Drawing:
    """Rows, not a scatter, where the names of many models would collide."""
    scores, cost = results.scores(target), results.table("compute", target)
    data = scores[["protocol", "model", "value"]].merge(cost)
    data["seconds"] = data.filter(like="_seconds").sum(axis=1)
    figure, (left, right), protocols = model_rows(results, target, data, columns=2)
    for look, y, rows in protocols:
        left.plot(rows["value"], y, **look.points)
        right.plot(rows["seconds"].clip(lower=0.01), y, **look.points)
    right.set(xscale="log", xlabel="Seconds")
    right.set_xlim(10 ** np.floor(np.log10(max(0.01, data["seconds"].min())) - 0.05), None)
    right.xaxis.set_major_locator(LogLocator(numticks=4))
    right.xaxis.set_major_formatter("{x:g}")
    right.tick_params(axis="x", which="minor", labelbottom=False)
    return Drawing(figure, data, caption("score_vs_compute", results, target))
