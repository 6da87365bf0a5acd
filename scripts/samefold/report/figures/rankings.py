"""Figures with a row per model."""

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from samefold.analysis.results import Results
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    dodged,
    filled_points,
    model_rows,
    striped_rows,
)
from samefold.report.figures.style import looks_of


def leaderboard(results: Results, target: str) -> Drawing:
    standings = results.table("best", target)[["protocol", "model", "could_be_best", "tested_on"]]
    scores = results.scores(target).merge(standings, how="left")
    figure, (axes,), protocols = model_rows(results, target, scores)
    for look, y, rows in protocols:
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        filled_points(axes, rows["value"], y, rows["could_be_best"].ne(False), look)
    shown = {
        "intervals": scores["ci_low"].notna().any(),
        "tested_on": set(standings["tested_on"]),
    }
    return Drawing(figure, scores, caption("leaderboard", results, target, **shown))


def random_vs_grouped(results: Results, target: str) -> Drawing:
    """A last row has the score of choosing among the models, whose gaps are tested."""
    models, looks = results.models, looks_of(results.protocols, results.style)
    chosen = results.table("selection", target)
    chosen = chosen[chosen["ci_low"].notna() & (len(models) > 1)]
    names = [*map(results.label, models), *(["Chosen on validation"] if len(chosen) else [])]
    figure, (axes,) = striped_rows(results, target, names, looks)
    values = results.scores(target).pivot(index="model", columns="protocol", values="value")
    values, y = values.loc[models], np.arange(len(models))
    axes.hlines(y, values.min(axis=1), values.max(axis=1), color="0.7", linewidth=2, zorder=1)
    for protocol, look in looks.items():
        axes.plot(values[protocol], y, **look.points, markersize=4.5)
    chosen = chosen[["target", "protocol", "selected_value", "ci_low", "ci_high"]]
    for look, offset, rows in dodged(chosen, "protocol", looks):
        y = np.full(len(rows), len(models) + offset)
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        axes.plot(rows["selected_value"], y, **look.points, markersize=3)
    data = pd.concat([results.table("gaps", target), chosen])
    return Drawing(figure, data, caption("random_vs_grouped", results, target, chosen=len(chosen)))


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
