"""The ranking that a run prints."""

import pandas as pd

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.scorer import few_groups
from samefold.core.printing import aligned, score
from samefold.core.settings import Scoring
from samefold.targets.metrics.panel import METRICS

ALSO_SHOWN = [name for kind in ANALYSES.values() for name in kind.also_shown]
"""A target has the scores of only one kind."""


def leaderboard(
    metrics: pd.DataFrame,
    best: pd.DataFrame,
    selection: pd.DataFrame,
    scoring: Scoring,
    simulated: bool,
) -> str:
    """A plain-text table per (target, protocol), the highest score first."""
    standings = best.set_index(["target", "protocol", "model"])
    choices = selection.set_index(["target", "protocol"])
    blocks, confidence = [], scoring.statistics.confidence
    for (target, protocol), scores in metrics.groupby(["target", "protocol"], sort=False):
        metric = scoring.metrics[target]
        values = scores.pivot(index="model", columns="metric", values="value")
        own = [name for name in scores["metric"].unique() if METRICS[name].is_own]
        others = [name for name in [*ALSO_SHOWN, *own] if name != metric and name in values]
        ranked = scores[scores["metric"] == metric].sort_values(
            "value", ascending=METRICS[metric].lower_is_better, kind="stable"
        )
        lines = [["model", metric, f"{confidence * 100:g}% interval", *others, "could be best"]]
        for row in ranked.itertuples():
            rest = [_number(values.loc[row.model, name], values[name]) for name in others]
            standing = standings.loc[target, protocol, row.model]
            stays = "yes" if standing["could_be_best"] else "no"
            scored = _scored(row.value, row.ci_low, row.ci_high, values[metric])
            lines.append([row.model, *scored, *rest, stays])
        notes = [*filter(None, map(few_groups, set(ranked.dropna(subset="ci_low")["groups"])))]
        if len(ranked) > 1:
            choice = choices.loc[target, protocol]
            value, ends = _scored(
                choice.selected_value, choice.ci_low, choice.ci_high, values[metric]
            )
            said = value if ends == "-" else f"{value} ({ends})"
            notes.insert(0, f"Choosing the model without the test rows scores {said}.")
            if standing["tested_on"] != metric:
                notes.append(f"Which could be best was tested on {standing['tested_on']}.")
        title = f"{target}, {protocol}{' (simulated data)' if simulated else ''}"
        blocks.append("\n  ".join([f"{title}\n{aligned(lines)}", *notes]))
    return "\n\n".join(blocks) + "\n"


def _scored(value: float, low: float, high: float, column: pd.Series) -> tuple[str, str]:
    ends = "-" if pd.isna(low) else f"{_number(low, column)} to {_number(high, column)}"
    return _number(value, column), ends


def _number(value: float, column: pd.Series) -> str:
    return "-" if pd.isna(value) else score(value, column)
