"""Gathering the units' records into tidy tables."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from samefold.targets.evidence import Evidence
from samefold.targets.kind import TargetKind
from samefold.training.fitting.record import UnitRecord, model_of

Records = Sequence[UnitRecord]

UNIT = ["target", "protocol", "model", "fold"]
LOSSES, MARKS = ["epoch", "train_loss", "val_loss"], ["selected", "inner"]
TRIALS = ["trial", "state", "value", "params", "seconds", "seed", "note"]


def predictions_table(units: Records, kind: TargetKind) -> pd.DataFrame:
    """The test rows of one target's units."""
    parts = []
    for unit in units:
        truth = {"row": unit.test.rows, "y_true": kind.spelled(np.array(unit.test.y))}
        decided = kind.decision_columns(np.array(unit.test.outputs), kind.rule(unit.rule))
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
    units: Records, evidence: Sequence[Evidence], kind: TargetKind
) -> pd.DataFrame:
    parts = []
    for unit, inner in zip(units, evidence, strict=True):
        truth = {"inner": inner.inner, "row": inner.rows, "y_true": kind.spelled(inner.y)}
        parts.append(pd.DataFrame(unit.place | truth | kind.output_columns(inner.proba)))
    return pd.concat(parts, ignore_index=True).drop(columns="target")


def weights_table(units: Records) -> pd.DataFrame:
    """A model's weight includes that of its runners-up."""
    records = [
        unit.place
        | {
            "member": member,
            "weight": sum(w for name, w in unit.weights.items() if model_of(name) == member),
            "best_trial_weight": unit.weights[member],
        }
        for unit in units
        for member in dict.fromkeys(map(model_of, unit.weights))
    ]
    return pd.DataFrame(records, columns=[*UNIT, "member", "weight", "best_trial_weight"])


def trials_table(units: Records) -> pd.DataFrame:
    table = _nested(units, "trials", TRIALS)
    return table.assign(params=[json.dumps(p, ensure_ascii=False) for p in table["params"]])


def history_table(units: Records) -> pd.DataFrame:
    """Each kind of target logs a validation score of its own."""
    logged = {key for unit in units for epoch in unit.history[:1] for key in epoch}
    scores = sorted({"val_macro_f1"} | logged - {*LOSSES, *MARKS})
    return _nested(units, "history", [*LOSSES, *scores, *MARKS])


def units_table(units: Records) -> pd.DataFrame:
    """What each unit's final fit scored on its own rows, and what it cost."""
    copied = [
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
        records.append({key: getattr(unit, key) for key in UNIT + copied} | cost | rule)
    return pd.DataFrame(records).astype({"best_trial": "Int64"})


def _nested(units: Records, field: str, columns: list[str]) -> pd.DataFrame:
    records = [unit.place | item for unit in units for item in getattr(unit, field)]
    return pd.DataFrame(records, columns=UNIT + columns)
