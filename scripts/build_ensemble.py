"""Weigh one fold's models by their inner predictions, and then blend their test predictions."""

from pathlib import Path

import numpy as np

from samefold.core.seeds import derive_seed
from samefold.core.software import device_name, software
from samefold.core.storage import read_json, write_json
from samefold.fitting.ensemble import build_ensemble
from samefold.settings import Deciding, Unit
from samefold.workflow.job import run


def main(
    *,
    members: list[Path],
    units: list[Path],
    model: Path,
    record: Path,
    unit: Unit,
    deciding: Deciding,
    metric: str,
) -> None:
    seed = derive_seed(unit.seed, *unit.place.values())
    files = {path.parent.name: path for path in members}
    account = build_ensemble(files, model, deciding, metric, seed)

    each = {own["model"]: own for own in map(read_json, units)}
    proba = sum(w * np.array(each[n]["test"]["proba"]) for n, w in account["weights"].items())
    spent = (trial["seconds"] for own in each.values() for trial in [own, *own["trials"]])
    first = next(iter(each.values()))
    results = {
        "fitted_on": "inner predictions",
        "classes": first["classes"],
        "test": first["test"] | {"proba": np.asarray(proba).tolist()},
        "members_seconds": round(sum(spent), 3),
        "seed": seed,
        "device": unit.device,
        "device_name": device_name(unit.device),
        "software": software(),
        "best_trial": None,
        "diverged": False,
        **dict.fromkeys(("trials", "history", "features"), ()),
    }
    write_json(record, unit.place | account | results)


if __name__ == "__main__":
    run(main)
