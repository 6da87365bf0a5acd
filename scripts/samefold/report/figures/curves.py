"""Curves with a panel per model: of what its probabilities are worth, and of its search."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from samefold.analysis.grouping import with_groups
from samefold.analysis.probabilities import calibration_points, net_benefit
from samefold.analysis.results import Results
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    panels,
    protocol_handles,
    round_ticks,
    with_unit_of,
)
from samefold.report.figures.style import GUIDE, LEAST_POINTS, looks_of, model_looks
from samefold.targets.metrics.panel import CALIBRATION_BINS, confidence_bins

PANEL_MM = (33, 55)
GRID = np.linspace(0, 1, 201)
LEAST_ROWS_IN_BIN = 5
MOST_AREAS = 3
"""With more protocols, their areas would not fit under the diagonal."""
AREAS: dict[str, Any] = {"handlelength": 1.5, "labelspacing": 0.1, "borderpad": 0}


def roc(results: Results, target: str) -> Drawing:
    def curve(found: np.ndarray, false: np.ndarray) -> np.ndarray:
        return np.interp(GRID, np.r_[0, false] / false[-1], np.r_[0, found] / found[-1])

    data = _class_curves(results, target, curve)
    from_origin = pd.concat([data[data["x"] == 0].assign(y=0.0), data])
    labels = "False-positive rate", "True-positive rate"
    figure, grid = _draw(results, target, from_origin, labels)
    if with_areas := len(results.protocols) <= MOST_AREAS:
        areas = results.table("metrics", target).query("metric == 'roc_auc'").set_index("protocol")
        for axes, model in zip(grid, results.models, strict=True):
            values = areas.loc[areas["model"] == model, "value"].reindex([*results.protocols])
            texts = ["–" if np.isnan(v) else f"{v:.{_places(results)}f}" for v in values]
            axes.legend(axes.lines, texts, loc="lower right", **AREAS).set_in_layout(False)
    _unit_square(grid, diagonal=True)
    text = caption("roc", results, target, one_class=_one_class(results, target), areas=with_areas)
    return Drawing(figure, data, text)


def precision_recall(results: Results, target: str) -> Drawing:
    def curve(found: np.ndarray, false: np.ndarray) -> np.ndarray:
        """The precision at the first threshold that reaches each recall."""
        return (found / (found + false))[np.searchsorted(found / found[-1], GRID.clip(min=1e-9))]

    data = _class_curves(results, target, curve)
    figure, grid = _draw(results, target, data, ("Recall", "Precision"))
    _unit_square(grid, diagonal=False)
    text = caption("precision_recall", results, target, one_class=_one_class(results, target))
    return Drawing(figure, data, text)


def calibration(results: Results, target: str) -> Drawing:
    kind, protocol = results.kind(target), results.headline
    confidence = results.study.statistics.confidence
    scores = results.table("metrics", target).query("protocol == @protocol")
    if "calibration_slope" not in set(scores["metric"]):
        return _confidence(results, target)
    name, models, looks = kind.classes[kind.positive or 0], _models(results), model_looks(results)
    rows, scores = _tested(results, target), scores.set_index(["model", "metric"])["value"]
    labels = "Predicted probability", "Observed share"
    names = [*map(results.label, models)]
    figure, grid = panels(results, target, names, (38, 55), labels, shared=True, square=True)
    parts = []
    for axes, model in zip(grid, models, strict=True):
        points = calibration_points(rows[rows["model"] == model], name, confidence)
        fit = {key: scores[model, f"calibration_{key}"] for key in ("slope", "intercept")}
        axes.plot([0, 1], [0, 1], **GUIDE)
        axes.vlines(points["x"], points["ci_low"], points["ci_high"], looks[model].colour, lw=0.6)
        axes.plot(points["x"], points["y"], **looks[model].points, markersize=2.5)
        words = "\n".join(
            f"{key} {v:z.{_places(results)}f}".replace("-", "−") for key, v in fit.items() if v == v
        )
        size = max(LEAST_POINTS, results.style.font_size - 1)
        axes.text(0.02, 1, words, va="top", fontsize=size, bbox={"color": "#ffffffc0", "pad": 0})
        parts.append(points.assign(protocol=protocol, model=model, **fit))
    grid[0].set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    return Drawing(figure, pd.concat(parts), caption("calibration", results, target, label=name))


def decision_curve(results: Results, target: str) -> Drawing:
    kind, rows, looks = results.kind(target), _tested(results, target), model_looks(results)
    if kind.positive is None:
        model = results.chosen(target)
        shown = {results.names.class_heading(name): (model, name) for name in kind.classes}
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


def _confidence(results: Results, target: str) -> Drawing:
    """The calibration of the most probable class."""
    rows, kind = results.table(f"predictions_{target}"), results.kind(target)
    bins, highest, right = confidence_bins(kind.predictions(rows))
    rows = rows.assign(bin=bins, x=highest, y=right)
    data = rows.groupby(["protocol", "model", "bin"], as_index=False).agg(
        x=("x", "mean"), y=("y", "mean"), rows=("row", "size")
    )
    shown = data[data["rows"] >= LEAST_ROWS_IN_BIN]
    figure, grid = _draw(results, target, shown, ("Confidence", "Share correct"), markers=True)
    _unit_square(grid, diagonal=True)
    text = caption("confidence", results, target, bins=CALIBRATION_BINS, least=LEAST_ROWS_IN_BIN)
    return Drawing(figure, data, text)


def search_progress(results: Results, target: str) -> Drawing:
    metric = results.metric_of(target)
    trials, keys = results.table("trials", target), ["protocol", "model"]
    values = trials.groupby([*keys, "fold"])["value"]
    best = values.cummin() if metric.lower_is_better else values.cummax()
    trials = trials.assign(x=trials["trial"] + 1, y=best)
    trials["y"] = trials.groupby([*keys, "fold"])["y"].ffill()
    data = trials.groupby([*keys, "x"])["y"].agg(lambda y: y.mean(skipna=False)).reset_index()
    tuned = [model for model in results.models if model in set(data["model"])]
    labels = "Trial", with_unit_of(results, metric, f"Best validation {metric.label}")
    figure, grid = _draw(results, target, data, labels, True, tuned)
    round_ticks(grid[0].xaxis, 4, integer=True, min_n_ticks=1)
    round_ticks(grid[0].yaxis, 4)
    return Drawing(figure, data, caption("search_progress", results, target))


def _places(results: Results) -> int:
    """Of a number in a panel."""
    return max(2, results.style.decimals or 0)


def _one_class(results: Results, target: str) -> bool:
    """Whether any fold tests rows of only one."""
    classes = results.table(f"predictions_{target}").groupby(["protocol", "fold"])["y_true"]
    return classes.nunique().min() < 2


def _counts(members: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members, and the others, that reach each score from the highest down."""
    rank = np.unique(-scores, return_inverse=True)[1]
    return np.bincount(rank, members).cumsum(), np.bincount(rank, ~members).cumsum()


def _class_curves(results: Results, target: str, curve: Callable[..., np.ndarray]) -> pd.DataFrame:
    """Averaged as the ranking metrics are, so that the area under a curve is the metric."""
    kind, table = results.kind(target), results.table(f"predictions_{target}")
    classes = range(len(kind.classes)) if kind.positive is None else [kind.positive]
    parts = [pd.DataFrame(columns=["protocol", "model", "x", "y"])]
    for (protocol, model), rows in table.groupby(["protocol", "model"]):
        p, folds, curves = kind.predictions(rows), rows.groupby("fold").indices.values(), []
        for c in classes:
            if mixed := [fold for fold in folds if 0 < (p.y[fold] == c).sum() < len(fold)]:
                each = [curve(*_counts(p.y[fold] == c, p.proba[fold, c])) for fold in mixed]
                curves.append(np.average(each, axis=0, weights=[*map(len, mixed)]))
        if curves:
            place = {"protocol": protocol, "model": model}
            parts.append(pd.DataFrame(place | {"x": GRID, "y": np.mean(curves, axis=0)}))
    return pd.concat(parts[1:] or parts)


def _draw(
    results: Results,
    target: str,
    data: pd.DataFrame,
    labels: tuple[str, str],
    markers: bool = False,
    models: list[str] | None = None,
) -> tuple[Figure, list[Axes]]:
    looks, models = looks_of(results.protocols, results.style), models or results.models
    drawn_as = "marked_line" if markers else "line"
    names, keys = [*map(results.label, models)], protocol_handles(results, looks, drawn_as)
    figure, grid = panels(results, target, names, PANEL_MM, labels, keys, shared=True, square=True)
    for axes, model in zip(grid, models, strict=True):
        for protocol, look in looks.items():
            curve = data[(data["model"] == model) & (data["protocol"] == protocol)]
            axes.plot(curve["x"], curve["y"], **getattr(look, drawn_as), markersize=2.5)
    return figure, grid


def _unit_square(grid: list[Axes], diagonal: bool) -> None:
    """The panels share their axes."""
    grid[0].set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
    for axes in grid if diagonal else []:
        axes.plot([0, 1], [0, 1], color="0.65", linewidth=0.5, zorder=1)


def _models(results: Results) -> list[str]:
    return [model for model in results.models if results.learns(model)] or results.models


def _tested(results: Results, target: str) -> pd.DataFrame:
    rows = results.table(f"predictions_{target}").query("protocol == @results.headline")
    return with_groups(rows, results.table("splits"), target)
