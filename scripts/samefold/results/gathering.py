"""Gathering the units' records into tidy tables."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from samefold.fitting.record import UnitRecord
from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence

Records = Sequence[UnitRecord]

UNIT = ["target", "protocol", "model", "fold"]
TRIALS = ["trial", "state", "value", "params", "seconds", "seed", "note"]
HISTORY = ["epoch", "train_loss", "val_loss", "val_macro_f1", "selected", "inner"]


def predictions_table(units: Records, classes: Sequence[str]) -> pd.DataFrame:
    """The test rows of one target's units."""
    parts, labels = [], np.array(classes, dtype=object)
    for unit in units:
        truth = {"row": unit.test.rows, "y_true": labels[np.array(unit.test.y)]}
        decided = decision_columns(labels, np.array(unit.test.outputs), Rule(**unit.rule))
        parts.append(pd.DataFrame(unit.place | truth | decided | {"repeat": unit.test.repeat}))
    return pd.concat(parts, ignore_index=True).drop(columns="target")


def with_ids(predictions: pd.DataFrame, ids: Mapping[str, np.ndarray | None]) -> pd.DataFrame:
    """`ids` are those of the table that each protocol tests on."""
    if known := {protocol: own for protocol, own in ids.items() if own is not None}:
        places = zip(predictions["protocol"], predictions["row"], strict=True)
        column = [known[protocol][row] if protocol in known else "" for protocol, row in places]
        predictions.insert(predictions.columns.get_loc("row") + 1, "id", column)
    return predictions


def inner_predictions_table(
    units: Records, evidence: Sequence[Evidence], classes: Sequence[str]
) -> pd.DataFrame:
    parts, labels = [], np.array(classes, dtype=object)
    for unit, own in zip(units, evidence, strict=True):
        truth = {"inner": own.inner, "row": own.rows, "y_true": labels[own.y]}
        proba = {f"p_{label}": own.proba[:, c].round(6) for c, label in enumerate(classes)}
        parts.append(pd.DataFrame(unit.place | truth | proba))
    return pd.concat(parts, ignore_index=True).drop(columns="target")


def decision_columns(classes: np.ndarray, proba: np.ndarray, rule: Rule) -> dict[str, np.ndarray]:
    sets = rule.sets(proba)
    return {
        "y_pred": classes[rule.decide(proba)],
        **{f"p_{label}": proba[:, c] for c, label in enumerate(classes)},
        **{f"in_set_{label}": sets[:, c].astype(int) for c, label in enumerate(classes)},
    }


def weights_table(units: Records) -> pd.DataFrame:
    records = [
        unit.place | {"member": member, "weight": weight}
        for unit in units
        for member, weight in unit.weights.items()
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
        states = [trial["state"] for trial in unit.trials]
        cost = {
            "trials": len(states),
            "pruned": states.count("PRUNED"),
            "failed": states.count("FAIL"),
            "tuning_seconds": unit.tuning_seconds,
            "fit_seconds": unit.seconds,
            "members_seconds": unit.members_seconds,
        }
        rule = {key: value for key, value in unit.rule.items() if key != "shares"}
        records.append({key: getattr(unit, key) for key in UNIT + own} | cost | rule)
    return pd.DataFrame(records).astype({"best_trial": "Int64"})


def _nested(units: Records, field: str, columns: list[str]) -> pd.DataFrame:
    records = [unit.place | item for unit in units for item in getattr(unit, field)]
    return pd.DataFrame(records, columns=UNIT + columns)
