"""The ranking that a run prints."""

import pandas as pd

from samefold.core.phrases import aligned
from samefold.metrics.panel import METRICS
from samefold.results.scorer import few_groups
from samefold.settings import Scoring

ALSO_SHOWN = ("macro_f1", "balanced_accuracy", "mcc", "roc_auc")


def leaderboard(metrics: pd.DataFrame, scoring: Scoring, simulated: bool) -> str:
    """A plain-text table per (target, protocol), best model first."""
    blocks, confidence = [], scoring.statistics.confidence
    for (target, protocol), scores in metrics.groupby(["target", "protocol"], sort=False):
        metric = scoring.metrics[target]
        values = scores.pivot(index="model", columns="metric", values="value")
        others = [name for name in ALSO_SHOWN if name != metric and name in values]
        ranked = scores[scores["metric"] == metric].sort_values(
            "value", ascending=METRICS[metric].lower_is_better, kind="stable"
        )
        lines = [["model", metric, f"{confidence * 100:g}% interval", *others]]
        for row in ranked.itertuples():
            interval = "-" if pd.isna(row.ci_low) else f"{row.ci_low:.3f} to {row.ci_high:.3f}"
            rest = [_number(values.loc[row.model, name]) for name in others]
            lines.append([row.model, _number(row.value), interval, *rest])
        title = f"{target}, {protocol}{' (simulated data)' if simulated else ''}"
        caveats = filter(None, map(few_groups, set(ranked.dropna(subset="ci_low")["groups"])))
        blocks.append("\n  ".join([f"{title}\n{aligned(lines)}", *caveats]))
    return "\n\n".join(blocks) + "\n"


def _number(value: float) -> str:
    return "-" if pd.isna(value) else f"{value:.3f}"
