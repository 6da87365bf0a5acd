"""The groups that the rows of a predictions table belong to."""

import numpy as np
import pandas as pd


def with_groups(predictions: pd.DataFrame, splits: pd.DataFrame, target: str) -> pd.DataFrame:
    """Predictions, with what splits.csv says of each row and of its fold.

    That is its `group`, whether its fold's model has `seen` that group, and the `training_rows`
    and `training_groups` that the fold had, those for validation included.
    """
    roles = splits[(splits["target"] == target) & (splits["inner"] == 0)]
    fold = ["protocol", "fold"]
    tested, trained = roles[roles["role"] == "test"], roles[roles["role"] != "test"]
    groups = trained.assign(code=clusters(trained)).groupby(fold, as_index=False)["code"]
    sizes = groups.agg(training_rows="size", training_groups="nunique")
    met = pd.MultiIndex.from_frame(trained[[*fold, "group"]].dropna())
    seen = pd.MultiIndex.from_frame(tested[[*fold, "group"]]).isin(met)
    about = tested[[*fold, "row", "group"]].assign(seen=seen).merge(sizes, on=fold)
    return predictions.merge(about, on=[*fold, "row"], how="left", validate="m:1")


def clusters(rows: pd.DataFrame) -> np.ndarray:
    """A number per row from 0, equal within a group. A row with no group is alone."""
    codes = pd.factorize(rows["group"], sort=True)[0]
    return np.unique(np.where(codes < 0, -1 - rows["row"].to_numpy(), codes), return_inverse=True)[
        1
    ]
