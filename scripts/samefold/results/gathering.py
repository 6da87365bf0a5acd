"""Gathering the units' records into tidy tables."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence

Records = Sequence[Mapping[str, Any]]

UNIT = ["target", "protocol", "model", "fold"]
TRIALS = ["trial", "state", "value", "params", "seconds", "seed", "note"]
HISTORY = ["epoch", "train_loss", "val_loss", "val_macro_f1", "selected", "inner"]


def predictions_table(units: Records) -> pd.DataFrame:
    """The test rows of one target's units."""
    parts = []
    for unit in units:
        test, classes = unit["test"], np.array(unit["classes"], dtype=object)
        place = {key: unit[key] for key in UNIT[1:]}
        truth = {"row": test["rows"], "y_true": classes[test["y"]]}
        decided = decision_columns(classes, np.array(test["proba"]), Rule(**unit["rule"]))
        parts.append(pd.DataFrame(place | truth | decided))
    return pd.concat(parts, ignore_index=True)


def inner_predictions_table(units: Records, evidence: Sequence[Evidence]) -> pd.DataFrame:
    parts = []
    for unit, own in zip(units, evidence, strict=True):
        classes = np.array(unit["classes"], dtype=object)
        place = {key: unit[key] for key in UNIT[1:]}
        truth = {"inner": own.inner, "row": own.rows, "y_true": classes[own.y]}
        proba = {f"p_{label}": own.proba[:, c].round(6) for c, label in enumerate(classes)}
        parts.append(pd.DataFrame(place | truth | proba))
    return pd.concat(parts, ignore_index=True)


def decision_columns(classes: np.ndarray, proba: np.ndarray, rule: Rule) -> dict[str, np.ndarray]:
    sets = rule.sets(proba)
    return {
        "y_pred": classes[rule.decide(proba)],
        **{f"p_{label}": proba[:, c] for c, label in enumerate(classes)},
        **{f"in_set_{label}": sets[:, c].astype(int) for c, label in enumerate(classes)},
    }


def weights_table(units: Records) -> pd.DataFrame:
    records = [
        {key: unit[key] for key in UNIT} | {"member": member, "weight": weight}
        for unit in units
        for member, weight in unit.get("weights", {}).items()
    ]
    return pd.DataFrame(records, columns=[*UNIT, "member", "weight"])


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
            "members_seconds": unit.get("members_seconds", 0.0),
        }
        rule = {key: value for key, value in unit["rule"].items() if key != "shares"}
        records.append({key: unit[key] for key in UNIT + own} | cost | rule)
    return pd.DataFrame(records).astype({"best_trial": "Int64"})


def _nested(units: Records, field: str, columns: list[str]) -> pd.DataFrame:
    records = [{key: unit[key] for key in UNIT} | item for unit in units for item in unit[field]]
    return pd.DataFrame(records, columns=UNIT + columns)
