"""What a class's probability is worth: its calibration, and the net benefit of acting on it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.lines import Line2D

from samefold.analysis.grouping import with_groups
from samefold.analysis.probabilities import calibration_points, net_benefit
from samefold.analysis.results import Results
from samefold.report.figures import curves
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    panels,
)
from samefold.report.figures.style import (
    GUIDE,
    LEAST_POINTS,
    model_looks,
)

PANEL_MM = (38, 55)


def calibration(results: Results, target: str) -> Drawing:
    kind, protocol = results.kind(target), results.headline
    confidence = results.study.statistics.confidence
    scores = results.table("metrics", target).query("protocol == @protocol")
    if "calibration_slope" not in set(scores["metric"]):
        return curves.confidence(results, target)
    name, models, looks = kind.classes[kind.positive or 0], _models(results), model_looks(results)
    rows, scores = _tested(results, target), scores.set_index(["model", "metric"])["value"]
    labels = "Predicted probability", "Observed share"
    names = [*map(results.label, models)]
    figure, grid = panels(results, target, names, PANEL_MM, labels, shared=True, square=True)
    parts = []
    for axes, model in zip(grid, models, strict=True):
        points = calibration_points(rows[rows["model"] == model], name, confidence)
        fit = {key: scores[model, f"calibration_{key}"] for key in ("slope", "intercept")}
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.vlines(points["x"], points["ci_low"], points["ci_high"], looks[model].colour, lw=0.6)
        axes.plot(points["x"], points["y"], **looks[model].points, markersize=2.5)
        words = "\n".join(f"{key} {v:z.2f}".replace("-", "−") for key, v in fit.items() if v == v)
        size = max(LEAST_POINTS, results.style.font_size - 1)
        axes.text(0.02, 1, words, va="top", fontsize=size, bbox={"color": "#ffffffc0", "pad": 0})
        parts.append(points.assign(protocol=protocol, model=model, **fit))
    grid[0].set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return Drawing(figure, pd.concat(parts), caption("calibration", results, target, label=name))


def decision_curve(results: Results, target: str) -> Drawing:
    kind, rows, looks = results.kind(target), _tested(results, target), model_looks(results)
    if kind.positive is None:
        shown = {f"Class {name}": (results.best(target), name) for name in kind.classes}
    else:
        shown = {results.label(m): (m, kind.classes[kind.positive]) for m in _models(results)}
    on_all: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (3, 1.5))}
    handles = [
        Line2D([], [], label="Acting on all rows", **on_all),
        Line2D([], [], label="Acting on none", **GUIDE),
    ]
    labels, alike = ("Threshold probability", "Net benefit"), kind.positive is not None
    figure, grid = panels(results, target, [*shown], (38, 40), labels, handles, shared=alike)
    parts = []
    for axes, (model, name) in zip(grid, shown.values(), strict=True):
        tested, colour = rows[rows["model"] == model], looks[model].colour
        data = net_benefit(tested, name, results.study.statistics.confidence)
        prevalence = (tested["y_true"] == name).mean() or 1
        axes.axhline(0, **GUIDE)
        axes.plot(data["threshold"], data["all_rows"], **on_all)
        axes.plot(data["threshold"], data["net_benefit"], color=colour, linewidth=1.4)
        band = data["threshold"], data["ci_low"], data["ci_high"]
        axes.fill_between(*band, color=colour, alpha=0.2, linewidth=0)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=np.array([-0.25, 1.15]) * prevalence)
        axes.locator_params(axis="y", nbins=4)
        parts.append(data.assign(protocol=results.headline, model=model, **{"class": name}))
    return Drawing(figure, pd.concat(parts), caption("decision_curve", results, target))


def _models(results: Results) -> list[str]:
    return [model for model in results.models if results.learns(model)] or results.models


def _tested(results: Results, target: str) -> pd.DataFrame:
    rows = results.table(f"predictions_{target}").query("protocol == @results.headline")
    return with_groups(rows, results.table("splits"), target)
