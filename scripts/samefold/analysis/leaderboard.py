"""The ranking that a run prints."""

import pandas as pd

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.scorer import few_groups
from samefold.core.printing import aligned, score
from samefold.core.settings import Scoring
from samefold.targets.metrics.panel import METRICS

ALSO_SHOWN = [name for kind in ANALYSES.values() for name in kind.also_shown]
"""A target has the scores of only one kind."""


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
            value, low, high = (
                _number(v, values[metric]) for v in (row.value, row.ci_low, row.ci_high)
            )
            rest = [_number(values.loc[row.model, name], values[name]) for name in others]
            lines.append([row.model, value, "-" if low == "-" else f"{low} to {high}", *rest])
        title = f"{target}, {protocol}{' (simulated data)' if simulated else ''}"
        caveats = filter(None, map(few_groups, set(ranked.dropna(subset="ci_low")["groups"])))
        blocks.append("\n  ".join([f"{title}\n{aligned(lines)}", *caveats]))
    return "\n\n".join(blocks) + "\n"


def _number(value: float, column: pd.Series) -> str:
    return "-" if pd.isna(value) else score(value, column)
