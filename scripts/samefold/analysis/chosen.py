"""The model that a paper headlines, explains and predicts with, unless its author names one."""

from collections.abc import Collection

import numpy as np
import pandas as pd


def best_on_validation(
    gaps: pd.DataFrame, headline: str, sign: int, checks: Collection[str]
) -> str:
    """From one target's rows of gaps.csv: the best mean over folds. No test score has a say.

    The models that do not learn, `checks`, count only if there is no other.
    """
    scores = gaps[gaps["protocol"] == headline].set_index("model")["validation"]
    if (learners := ~scores.index.isin(checks)).any():
        scores = scores[learners]
    return str((sign * scores).fillna(-np.inf).idxmax())
