"""Intervals that hold at once for all that was looked at in explaining one target.

A job explains one model, and gives each `change` its `error`, its degrees of `freedom`, and the
`family` that it was picked from. Only the gathered table knows how many models there were.
"""

import pandas as pd

from samefold.analysis.jackknife import Estimate


def simultaneous(table: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """With `ci_low`, `ci_high` and `p_adjusted`, which are empty where there is no `error`."""
    change, error, freedom, family = (
        table[name].to_numpy(dtype=float) for name in ("change", "error", "freedom", "family")
    )
    runs = table.loc[pd.notna(error), ["target", "protocol", "model"]].drop_duplicates()
    family = family * table["target"].map(runs["target"].value_counts()).fillna(1).to_numpy()
    estimate = Estimate(change, error, freedom, family)
    low, high = estimate.interval(confidence)
    return table.assign(
        family=family.astype(int), ci_low=low, ci_high=high, p_adjusted=estimate.p_adjusted
    )
