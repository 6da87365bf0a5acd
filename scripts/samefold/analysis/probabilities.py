"""One model's test probabilities of one class, set against what happened."""

import numpy as np
import pandas as pd

from samefold.analysis.grouping import clusters
from samefold.targets.metrics.jackknife import FOR_SCORES, Estimate, Jackknife
from samefold.targets.thresholds import reaches

THRESHOLDS = np.arange(1, 100) / 100
MOST_BINS, LEAST_ROWS_IN_BIN = 10, 15


def calibration_points(rows: pd.DataFrame, label: str, confidence: float) -> pd.DataFrame:
    """In bins of about equal size, the mean probability `x` and the observed share `y`."""
    proba, members = rows[f"p_{label}"].to_numpy(), (rows["y_true"] == label).to_numpy()
    groups, times = clusters(rows), len(rows) / rows["row"].nunique()
    count = np.clip(rows["row"].nunique() // LEAST_ROWS_IN_BIN, 2, MOST_BINS)
    bins, records = np.quantile(proba, np.arange(1, count) / count).searchsorted(proba), []
    for inside in (bins == number for number in np.unique(bins)):
        share, sizes = _mean(members[inside], groups[inside]), np.bincount(groups[inside]) / times
        known = np.isfinite(share.error)
        ends = share.share_interval(sizes, confidence) if known else (np.nan, np.nan)
        records.append((proba[inside].mean(), share.value, *ends, inside.sum()))
    return pd.DataFrame(records, columns=["x", "y", "ci_low", "ci_high", "rows"])


def net_benefit(rows: pd.DataFrame, label: str, confidence: float) -> pd.DataFrame:
    """At each threshold, of the model and of acting on all rows (Vickers and Elkin, 2006).

    The interval is that of the model's lead over the better of acting on all and on none. The share
    of positives is uncertain too, but that moves the model and its rival alike.
    """
    proba, members = rows[f"p_{label}"].to_numpy(), (rows["y_true"] == label).to_numpy()
    groups, records = clusters(rows), []
    for threshold in THRESHOLDS:
        gains = np.where(members, 1, -threshold / (1 - threshold))
        acted, rival = gains * reaches(proba, threshold), gains * (gains.mean() > 0)
        ends = np.add(_mean(acted - rival, groups).interval(confidence), rival.mean())
        records.append((threshold, acted.mean(), *ends, gains.mean()))
    columns = ["threshold", "net_benefit", "ci_low", "ci_high", "all_rows"]
    return pd.DataFrame(records, columns=columns)


def _mean(values: np.ndarray, groups: np.ndarray) -> Estimate:
    sizes, sums = np.bincount(groups), np.bincount(groups, values)
    sizes, sums = sizes[sizes > 0], sums[sizes > 0]
    without = (sums.sum() - sums) / np.maximum(1, sizes.sum() - sizes)
    return Jackknife(np.r_[values.mean(), without][None], sizes).estimate(FOR_SCORES)
