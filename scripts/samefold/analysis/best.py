"""Which models could be best, and what choosing one without the test rows scores."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.scorer import Scorer

COLUMNS = ["protocol", "model", "value", "could_be_best", "behind_at_most", "metric", "tested_on"]


def best_models(predictions: pd.DataFrame, scorer: Scorer, checks: Collection[str]) -> pd.DataFrame:
    """One target's rows of best.csv. `checks` are the models that do not learn."""
    records = [
        {"protocol": protocol, "model": model} | standing
        for protocol, rows in predictions.groupby("protocol", sort=False)
        for model, standing in standings(
            dict(iter(rows.groupby("model", sort=False))), scorer, checks
        ).items()
    ]
    return pd.DataFrame(records, columns=COLUMNS)


def standings(
    models: Mapping[str, pd.DataFrame], scorer: Scorer, checks: Collection[str] = ()
) -> dict[str, dict[str, Any]]:
    """Multiple comparisons with the best (Hsu, 1984), for models on the same test rows.

    A model is ruled out if a rival beats it in a one-sided test, adjusted over its rivals. So the
    true best stays in at the level of `confidence`, and no model lies further behind it than said.
    """
    testing, confidence = (
        scorer.for_verdicts(next(iter(models.values()))),
        scorer.statistics.confidence,
    )
    jackknives, found = {name: testing.jackknife(rows) for name, rows in models.items()}, {}
    for name, rows in models.items():
        rivals = [other for other in models if other != name and other not in checks]
        gaps = [testing.between(jackknives[r], jackknives[name]).among(len(rivals)) for r in rivals]
        leads = np.array([testing.metric.sign * gap.value for gap in gaps])
        reaches = np.array([gap.reach(confidence) for gap in gaps])
        found[name] = {
            "value": jackknives[name].value if testing is scorer else scorer.value(rows),
            "could_be_best": not (leads > reaches).any(),
            "behind_at_most": (leads + reaches).max(initial=0),
            "metric": scorer.metric.name,
            "tested_on": testing.metric.name,
        }
    return found


def selection(
    predictions: pd.DataFrame,
    scorer: Scorer,
    units: pd.DataFrame,
    headline: str,
    checks: Collection[str],
) -> pd.DataFrame:
    """One target's rows of selection.csv.

    The best row of a leaderboard was chosen on test rows, and choosing on validation rows is not.
    That honest score has an interval, and a `gap` to the same under the headline protocol.
    """
    sign, confidence = scorer.metric.sign, scorer.statistics.confidence
    units, chosen, records = units[units["target"] == scorer.kind.name], {}, {}
    if (learners := ~units["model"].isin(checks)).any():
        units = units[learners]
    for protocol, rows in predictions.groupby("protocol", sort=False):
        fits = units[units["protocol"] == protocol]
        winners = fits.loc[(sign * fits["validation_score"]).groupby(fits["fold"]).idxmax()]
        chosen[protocol] = rows.merge(winners[["fold", "model"]])
        scores = pd.Series({m: scorer.value(part) for m, part in rows.groupby("model", sort=False)})
        best, honest = (sign * scores).fillna(-np.inf).idxmax(), scorer.score(chosen[protocol])
        records[protocol] = {
            "protocol": protocol,
            "metric": scorer.metric.name,
            "best_model": best,
            "best_value": scores[best],
            "selected_value": honest["value"],
            "selected_models": ", ".join(winners["model"]),
            **{key: honest[key] for key in ("ci_low", "ci_high", "groups", "note")},
            **dict.fromkeys(("gap", "gap_low", "gap_high", "gap_p_adjusted"), np.nan),
        }
    for protocol in chosen.keys() - {headline}:
        gap = scorer.difference(chosen[protocol], chosen[headline]).among(len(chosen) - 1)
        low, high = gap.interval(confidence)
        records[protocol] |= {"gap": gap.value, "gap_low": low, "gap_high": high}
        records[protocol]["gap_p_adjusted"] = gap.p_adjusted
    return pd.DataFrame(records.values())
