"""The tidy tables: gathering them from the units, writing them and reading them back."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.storage import atomic

Records = Sequence[Mapping[str, Any]]

UNIT = ["target", "protocol", "model", "fold"]
TRIALS = ["trial", "state", "value", "params", "seconds", "seed", "note"]
HISTORY = ["epoch", "train_loss", "val_loss", "val_macro_f1", "selected", "inner"]
_TEXT = ["target", "protocol", "model", "metric", "y_true", "y_pred", "class", "held_out", "note"]
_TEXT += ["group", "feature", "versus", "best_model", "selected_models"]


def write_csv(path: Path, table: pd.DataFrame) -> None:
    with atomic(path) as scratch:
        table.to_csv(scratch, index=False, lineterminator="\n")


def read_csv(path: Path) -> pd.DataFrame:
    """One of our tables. Labels such as `NA` and `01` stay text."""
    return pd.read_csv(path, dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""])


def predictions_table(units: Records) -> pd.DataFrame:
    """The test rows of one target's units."""
    parts = []
    for unit in units:
        test, classes = unit["test"], np.array(unit["classes"], dtype=object)
        proba = np.array(test["proba"])
        columns = {key: unit[key] for key in UNIT[1:]} | {
            "row": test["rows"],
            "y_true": classes[test["y"]],
            "y_pred": classes[proba.argmax(axis=1)],
            **{f"p_{label}": proba[:, c] for c, label in enumerate(classes)},
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def trials_table(units: Records) -> pd.DataFrame:
    table = _nested(units, "trials", TRIALS)
    return table.assign(params=[json.dumps(p, ensure_ascii=False) for p in table["params"]])


def history_table(units: Records) -> pd.DataFrame:
    return _nested(units, "history", HISTORY)


def units_table(units: Records) -> pd.DataFrame:
    """What each unit's final fit scored on its own rows, and what it cost."""
    own = [
        "training_score",
        "validation_score",
        "fitted_on",
        "best_trial",
        "diverged",
        "seed",
        "device",
    ]
    records = []
    for unit in units:
        states = [trial["state"] for trial in unit["trials"]]
        cost = {
            "trials": len(states),
            "pruned": states.count("PRUNED"),
            "failed": states.count("FAIL"),
            "tuning_seconds": round(sum(trial["seconds"] for trial in unit["trials"]), 3),
            "fit_seconds": unit["seconds"],
        }
        records.append({key: unit[key] for key in UNIT + own} | cost)
    return pd.DataFrame(records).astype({"best_trial": "Int64"})


def _nested(units: Records, field: str, columns: list[str]) -> pd.DataFrame:
    records = [{key: unit[key] for key in UNIT} | item for unit in units for item in unit[field]]
    return pd.DataFrame(records, columns=UNIT + columns)
