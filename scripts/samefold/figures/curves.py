"""Figures with a panel per model and a curve per protocol."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from samefold.figures.layout import Drawing, looks_of, panels, protocol_handles
from samefold.metrics.panel import CALIBRATION_BINS, METRICS
from samefold.results.finished import Results
from samefold.targets.outcome import Outcome

PANEL_MM = (35, 34)
GRID = np.linspace(0, 1, 201)
LEAST_ROWS_IN_BIN = 5


def roc(results: Results, target: str) -> Drawing:
    def curve(members: np.ndarray, hits: np.ndarray, calls: np.ndarray) -> np.ndarray:
        return np.interp(
            GRID, np.r_[0, (calls - hits) / (~members).sum()], np.r_[0, hits / members.sum()]
        )

    data = _class_curves(results, target, curve)
    figure, grid = _draw(results, target, data, ("False-positive rate", "True-positive rate"))
    _unit_square(grid, diagonal=True)
    return Drawing(figure, data, f"ROC curves {_of(results, target)}")


def precision_recall(results: Results, target: str) -> Drawing:
    def curve(members: np.ndarray, hits: np.ndarray, calls: np.ndarray) -> np.ndarray:
        """The precision at the first threshold that reaches each recall."""
        return (hits / calls)[np.searchsorted(hits / members.sum(), GRID.clip(min=1e-9))]

    data = _class_curves(results, target, curve)
    figure, grid = _draw(results, target, data, ("Recall", "Precision"))
    _unit_square(grid, diagonal=False)
    return Drawing(figure, data, f"Precision-recall curves {_of(results, target)}")


def calibration(results: Results, target: str) -> Drawing:
    rows, outcome = results.table(f"predictions_{target}"), results.outcome(target)
    confidence = outcome.proba(rows).max(axis=1)
    rows = rows.assign(
        x=confidence,
        y=rows["y_true"] == rows["y_pred"],
        bin=np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1),
    )
    data = rows.groupby(["protocol", "model", "bin"], as_index=False).agg(
        x=("x", "mean"), y=("y", "mean"), rows=("row", "size")
    )
    shown = data[data["rows"] >= LEAST_ROWS_IN_BIN]
    figure, grid = _draw(results, target, shown, ("Confidence", "Share correct"), markers=True)
    _unit_square(grid, diagonal=True)
    caption = (
        f"Calibration on {target}: how often the predicted class is right, against the probability "
        f"given to it, in {CALIBRATION_BINS} bins of test rows. Bins with under "
        f"{LEAST_ROWS_IN_BIN} "
        "rows are left out. Below the diagonal, a model is overconfident."
    )
    return Drawing(figure, data, caption)


def search_progress(results: Results, target: str) -> Drawing:
    trials, keys = results.table("trials", target), ["protocol", "model"]
    values = trials.groupby([*keys, "fold"])["value"]
    best = values.cummin() if METRICS[results.metric].lower_is_better else values.cummax()
    trials = trials.assign(x=trials["trial"] + 1, y=best)
    trials["y"] = trials.groupby([*keys, "fold"])["y"].ffill()
    data = trials.groupby([*keys, "x"])["y"].agg(lambda own: own.mean(skipna=False)).reset_index()
    tuned = [model for model in results.models if model in set(data["model"])]
    figure, grid = _draw(results, target, data, ("Trial", "Best validation score"), True, tuned)
    for axes in grid:
        axes.xaxis.set_major_locator(
            MaxNLocator(4, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1)
        )
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.set_ylim(min(a.get_ylim()[0] for a in grid), max(a.get_ylim()[1] for a in grid))
    caption = (
        f"The best validation {results.metric_label} so far on {target}, by trial, averaged over "
        "folds. A curve that still rises at its end would gain from more trials, though only on "
        "validation rows for certain."
    )
    return Drawing(figure, data, caption)


def _of(results: Results, target: str) -> str:
    outcome = results.outcome(target)
    which = "averaged over classes, each against the rest"
    if outcome.positive is not None:
        which = f"for class {outcome.classes[outcome.positive]}"
    return f"on {target}, {which}. Test rows are pooled over folds, and so over fitted models."


def _class_curves(results: Results, target: str, curve: Callable[..., np.ndarray]) -> pd.DataFrame:
    outcome: Outcome = results.outcome(target)
    classes = range(len(outcome.classes)) if outcome.positive is None else [outcome.positive]
    parts = [pd.DataFrame(columns=["protocol", "model", "x", "y"])]
    for (protocol, model), rows in results.table(f"predictions_{target}").groupby(
        ["protocol", "model"]
    ):
        y, proba, curves = outcome.truth(rows), outcome.proba(rows), []
        for c in (c for c in classes if 0 < (y == c).sum() < len(y)):
            order = np.argsort(-proba[:, c])
            calls = (
                np.flatnonzero(np.diff(proba[order, c], append=-1)) + 1
            )  # tied rows come at once
            curves.append(curve(y == c, (y[order] == c).cumsum()[calls - 1], calls))
        if curves:
            parts.append(
                pd.DataFrame(
                    {"protocol": protocol, "model": model, "x": GRID, "y": np.mean(curves, axis=0)}
                )
            )
    return pd.concat(parts[1:] or parts)


def _draw(
    results: Results,
    target: str,
    data: pd.DataFrame,
    labels: tuple[str, str],
    markers: bool = False,
    models: list[str] | None = None,
) -> tuple[Figure, list[Axes]]:
    looks, models = looks_of(results.protocols), models or results.models
    names = [results.label(model) for model in models]
    # A few panels would be stretched flat at the usual height.
    size = PANEL_MM[0], min(55, max(PANEL_MM[1], 0.8 * results.style.width_mm / len(names)))
    figure, grid = panels(
        results.style, results.title(target), names, size, labels, protocol_handles(looks)
    )
    for axes, model in zip(grid, models, strict=True):
        for protocol, (colour, marker) in looks.items():
            own = data[(data["model"] == model) & (data["protocol"] == protocol)]
            shape = marker if markers else None
            axes.plot(own["x"], own["y"], color=colour, linewidth=1, marker=shape, markersize=2)
    return figure, grid


def _unit_square(grid: list[Axes], diagonal: bool) -> None:
    for axes in grid:
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
        axes.set_aspect("equal")
        if diagonal:
            axes.plot([0, 1], [0, 1], color="0.75", linewidth=0.5, zorder=1)
