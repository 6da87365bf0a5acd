"""A run's tests, for out-of-fold predictions from any other tool."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.best import standings
from samefold.analysis.comparisons import compared
from samefold.analysis.scorer import Scorer
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Statistics
from samefold.targets.classification import Classes
from samefold.targets.kind import TargetKind
from samefold.targets.metrics.panel import METRICS
from samefold.targets.regression import Numbers

COLUMNS = [
    *("model", "value", "difference", "ci_low", "ci_high", "p_value", "p_adjusted"),
    *("could_be_best", "behind_at_most", "metric", "tested_on", "note"),
]


def compare(
    y: Any,
    predictions: Mapping[str, Any],
    groups: Any = None,
    folds: Any = None,
    metric: str | None = None,
) -> pd.DataFrame:
    """Test each model against the first, and tell which models could be best.

    `predictions` has, for each model, out-of-fold probabilities with a column for each class in
    sorted order; or numbers. `groups` and `folds` have a label for each row. `metric` is one of
    the panel, by default `macro_f1` or `rmse`.

    `value` is by that metric. The other columns are by `tested_on`, which is the scaled Brier score
    where a class is rare, since no threshold was fitted. Intervals hold for all models at once.

    >>> y = np.arange(40.0)
    >>> found = compare(y, {"far": y + 3 * np.sin(y), "near": y + np.cos(y)}, groups=y // 4)
    >>> found["could_be_best"].tolist()
    [False, True]
    """
    if not predictions:
        raise SamefoldError("predictions: give at least one model, as in {'forest': proba}.")
    truth = _column(y, "y", len(y))
    outputs = {name: _outputs(given, name, len(truth)) for name, given in predictions.items()}
    kind, truth = _kind(truth, outputs)
    known = [found.name for found in kind.metrics if found.sign]
    if (metric := metric or kind.default_metric) not in known:
        raise SamefoldError(f"metric: {metric!r} cannot rank these. {suggestion(metric, known)}")
    rows = pd.DataFrame({"row": range(len(truth)), "y_true": truth, "repeat": 0, "seen": False})
    rows["fold"] = 0 if folds is None else pd.factorize(_column(folds, "folds", len(rows)))[0]
    rows["group"] = (
        np.nan if groups is None else pd.factorize(_column(groups, "groups", len(rows)))[0]
    )
    models = {name: rows.assign(**_predicted(kind, given)) for name, given in outputs.items()}
    scorer, (reference, *others) = Scorer(kind, METRICS[metric], Statistics(), 0), models
    tests = compared([models[name] for name in others], models[reference], reference, scorer)
    records = [
        test | standing | {"model": name}
        for test, (name, standing) in zip(
            [{"difference": 0.0, "note": ""}, *tests],
            standings(models, scorer).items(),
            strict=True,
        )
    ]
    return pd.DataFrame(records, columns=COLUMNS)


def _predicted(kind: TargetKind, outputs: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of a predictions table."""
    if not kind.classes:
        return {"y_pred": outputs[:, 0]}
    shares = {f"p_{label}": outputs[:, c] for c, label in enumerate(kind.classes)}
    return shares | {"y_pred": kind.spelled(outputs.argmax(axis=1))}


def _column(given: Any, name: str, rows: int) -> np.ndarray:
    if (values := np.asarray(given)).shape != (rows,):
        raise SamefoldError(
            f"{name}: expected one value for each of {rows} rows; got {values.shape}."
        )
    if (blank := pd.isna(values)).any():
        raise SamefoldError(f"{name}: row {blank.argmax()} has no value.")
    return values


def _outputs(given: Any, name: str, rows: int) -> np.ndarray:
    try:
        values = np.asarray(given, dtype=float)
    except ValueError:
        raise SamefoldError(f"{name}: give probabilities or numbers, and not labels.") from None
    if values.ndim not in (1, 2) or len(values) != rows:
        raise SamefoldError(f"{name}: expected predictions for {rows} rows; got {values.shape}.")
    if not (finite := np.isfinite(values := values.reshape(rows, -1)).all(axis=1)).all():
        raise SamefoldError(f"{name}: the prediction for row {finite.argmin()} is not finite.")
    return values


def _kind(truth: np.ndarray, outputs: dict[str, np.ndarray]) -> tuple[TargetKind, np.ndarray]:
    """With the truth as a predictions table spells it."""
    classes, members = np.unique(truth, return_inverse=True)
    are_numbers = truth.dtype.kind in "fiu" and len(classes) > 2
    if are_numbers and all(given.shape[1] == 1 for given in outputs.values()):
        return Numbers(name="y"), truth.astype(float)
    for name, given in outputs.items():
        if given.shape[1] != len(classes) or len(classes) < 2:
            raise SamefoldError(
                f"{name}: y has {len(classes)} classes, so give a column of probabilities for "
                f"each, in sorted order; got {given.shape[1]}."
            )
        if (given < 0).any() or not np.allclose(given.sum(axis=1), 1, atol=0.02):
            raise SamefoldError(f"{name}: each row's probabilities must add up to 1.")
    names, positive = list(map(str, range(len(classes)))), 1 if len(classes) == 2 else None
    kind = Classes(name="y", classes=names, positive=positive, ordinal=True)
    return kind, kind.spelled(members)
