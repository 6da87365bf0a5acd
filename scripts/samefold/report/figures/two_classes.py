"""What a class's probability is worth: its calibration, and the net benefit of acting on it."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from samefold.analysis.finished import Results
from samefold.analysis.grouping import with_groups
from samefold.analysis.probabilities import calibration_points, net_benefit
from samefold.report.figures import curves
from samefold.report.figures.layout import Drawing, panels
from samefold.report.figures.style import GUIDE, LEAST_POINTS, model_looks

PANEL_MM = (38, 55)


def calibration(results: Results, target: str) -> Drawing:
    kind, protocol = results.kind(target), results.headline
    scores = results.table("metrics", target).query("protocol == @protocol")
    if "calibration_slope" not in set(scores["metric"]):
        return curves.calibration(results, target)
    name, models, looks = kind.classes[kind.positive or 0], _models(results), model_looks(results)
    rows, scores = _tested(results, target), scores.set_index(["model", "metric"])["value"]
    labels = "Predicted probability", "Observed share"
    names = [*map(results.label, models)]
    figure, grid = panels(
        results.style, results.title(target), names, PANEL_MM, labels, shared=True, square=True
    )
    parts = []
    for axes, model in zip(grid, models, strict=True):
        own = rows[rows["model"] == model]
        points = calibration_points(own, name, results.statistics.confidence)
        fit = {key: scores[model, f"calibration_{key}"] for key in ("slope", "intercept")}
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.vlines(points["x"], points["ci_low"], points["ci_high"], looks[model].colour, lw=0.6)
        axes.plot(points["x"], points["y"], **looks[model].points, markersize=2.5)
        words = "\n".join(f"{key} {v:z.2f}".replace("-", "−") for key, v in fit.items() if v == v)
        size = max(LEAST_POINTS, results.style.font_size - 1)
        axes.text(0.02, 1, words, va="top", fontsize=size, bbox={"color": "#ffffffc0", "pad": 0})
        parts.append(points.assign(protocol=protocol, model=model, **fit))
    grid[0].set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    caption = (
        f"Calibration on {target} under {protocol}: the share of test rows that are {name}, "
        "against the probability given to that class, in up to ten bins of about equal size, with "
        f"{results.level} intervals. A calibrated model lies on the diagonal, with a slope of 1 "
        "and an intercept of 0. A slope under 1 means probabilities that are too extreme, and an "
        "intercept under 0, too high."
    )
    return Drawing(figure, pd.concat(parts), caption)


def decision_curve(results: Results, target: str) -> Drawing:
    kind, rows, looks = results.kind(target), _tested(results, target), model_looks(results)
    if kind.positive is None:
        best = results.best(target)
        shown = {f"Class {name}": (best, name) for name in kind.classes}
        what = f"of {results.label(best)} on {target}, for each class against the rest,"
    else:
        shown = {results.label(m): (m, kind.classes[kind.positive]) for m in _models(results)}
        what = f"for class {kind.classes[kind.positive]} of {target}"
    on_all: dict[str, Any] = {"color": "0.45", "linewidth": 0.8, "linestyle": (0, (3, 1.5))}
    handles: list[Artist] = [
        Line2D([], [], label="Acting on all rows", **on_all),
        Line2D([], [], label="Acting on none", **GUIDE),
    ]
    labels, alike = ("Threshold probability", "Net benefit"), kind.positive is not None
    figure, grid = panels(
        results.style, results.title(target), [*shown], (38, 40), labels, handles, shared=alike
    )
    parts = []
    for axes, (model, name) in zip(grid, shown.values(), strict=True):
        own, colour = rows[rows["model"] == model], looks[model].colour
        data, top = net_benefit(own, name, results.statistics.confidence), (own["y_true"] == name)
        axes.axhline(0, **GUIDE)
        axes.plot(data["threshold"], data["all_rows"], **on_all)
        axes.plot(data["threshold"], data["net_benefit"], color=colour, linewidth=1.4)
        band = data["threshold"], data["ci_low"], data["ci_high"]
        axes.fill_between(*band, color=colour, alpha=0.2, linewidth=0)
        axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], ylim=np.array([-0.25, 1.15]) * (top.mean() or 1))
        axes.locator_params(axis="y", nbins=4)
        parts.append(data.assign(protocol=results.headline, model=model, **{"class": name}))
    caption = (
        f"Decision curves {what} under {results.headline}. The thick line is the net benefit of "
        "acting on the test rows whose probability reaches a threshold: true positives per row, "
        "less false positives weighted by the threshold's odds. A model is of use where it lies "
        f"above both thin lines. The band is the {results.level} interval of its lead over the "
        "higher one."
    )
    return Drawing(figure, pd.concat(parts), caption)


def _models(results: Results) -> list[str]:
    return [model for model in results.models if results.learns(model)] or results.models


def _tested(results: Results, target: str) -> pd.DataFrame:
    rows = results.table(f"predictions_{target}").query("protocol == @results.headline")
    return with_groups(rows, results.table("splits"), target)
