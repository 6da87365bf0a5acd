"""Writing the tidy tables, and reading them back."""

from pathlib import Path

import pandas as pd

from samefold.core.storage import atomic

_TEXT = ["target", "protocol", "model", "metric", "y_true", "y_pred", "class", "held_out", "note"]
_TEXT += ["group", "feature", "versus", "best_model", "selected_models", "member", "id"]
_TEXT += ["set", "column", "level", "from_level", "to_level", "steep_from", "steep_to"]
_TEXT += ["shap_version", "subset", "source"]


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    """One of our tables. Labels such as `NA` and `01` stay text."""
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""])
