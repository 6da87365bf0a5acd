"""For two classes: the rates at each model's own threshold, and at Youden's."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.scorer import Scorer
from samefold.targets.metrics.panel import METRICS
from samefold.targets.thresholds import is_promised, reaches, youden_threshold

DEFAULT, YOUDEN, REQUIRED = "default", "youden", "required"
RATES = [metric for metric in METRICS.values() if metric.among]
COUNTS = ["true_positives", "false_negatives", "false_positives", "true_negatives"]
COLUMNS = [
    *(
        "protocol",
        "model",
        "rule",
        "used",
        "metric",
        "value",
        "ci_low",
        "ci_high",
        "note",
        "groups",
    ),
    *("threshold_low", "threshold_high", "required", "positives", "promised", *COUNTS),
]


def thresholds(
    predictions: pd.DataFrame,
    scorer: Scorer,
    inner: Mapping[str, pd.DataFrame],
    units: pd.DataFrame,
) -> pd.DataFrame:
    """One target's rows of thresholds.csv."""
    kind, keys, records = scorer.kind, ["protocol", "model"], list[dict[str, Any]]()
    if kind.positive is None:
        return pd.DataFrame(columns=COLUMNS)
    name, other = kind.classes[kind.positive], kind.classes[1 - kind.positive]
    fits = units[units["target"] == kind.name].groupby(keys)
    validated = inner[kind.name].groupby(keys)
    for key, rows in predictions.groupby(keys, sort=False):
        place, rules = dict(zip(keys, key, strict=True)), fits.get_group(key)
        used = {"rule": DEFAULT, "used": True}
        if pd.notna(required := rules["required"].iloc[0]):
            least = rules["positives"].min()
            used |= {"rule": REQUIRED, "required": round(required, 12), "positives": least}
            used["promised"] = is_promised(required, least)
        elif rules["positive"].notna().all():
            used["rule"] = YOUDEN
        records += _rates(rows, scorer, place | used, rules["threshold"])
        if used["rule"] != YOUDEN:
            cuts = pd.Series(
                {
                    fold: youden_threshold(
                        (part["y_true"] == name).to_numpy(), part[f"p_{name}"].to_numpy()
                    )
                    for fold, part in validated.get_group(key).groupby("fold")
                }
            )
            called = reaches(rows[f"p_{name}"].to_numpy(), rows["fold"].map(cuts).to_numpy())
            cut = rows.assign(y_pred=np.where(called, name, other))
            records += _rates(cut, scorer, place | {"rule": YOUDEN, "used": False}, cuts)
    return pd.DataFrame(records, columns=COLUMNS)


def _rates(
    rows: pd.DataFrame, scorer: Scorer, about: dict[str, Any], cuts: pd.Series
) -> Iterator[dict[str, Any]]:
    """The counts are means over any repeats."""
    tested = scorer.kind.predictions(rows)
    cell = 2 * (tested.y != tested.positive) + (tested.predicted != tested.positive)
    counts = np.bincount(cell, minlength=4) / rows["repeat"].nunique()
    about = about | {"threshold_low": cuts.min(), "threshold_high": cuts.max()}
    for score in scorer.scores(rows, RATES):
        yield about | score | dict(zip(COUNTS, counts, strict=True))
