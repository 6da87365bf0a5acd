"""Weigh one fold's models by their inner predictions, and then blend their test predictions."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from samefold.core.settings import Deciding, Unit
from samefold.core.software import device_name
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.fitting.record import UnitRecord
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
    files = {path.parent.name: path for path in members}
    account = build_ensemble(files, model, deciding, metric, unit.derived_seed)

    each = [UnitRecord.load(path) for path in units]
    outputs = sum(
        account["weights"][candidate] * np.array(tested)
        for member in each
        for candidate, tested in (
            {member.model: member.test.outputs} | member.test.runners_up
        ).items()
    )
    UnitRecord(
        **unit.place,
        **account,
        seed=unit.derived_seed,
        device=unit.device,
        device_name=device_name(unit.device),
        fitted_on="inner predictions",
        test=replace(each[0].test, outputs=np.asarray(outputs).tolist(), runners_up={}),
        members_seconds=round(sum(member.seconds + member.tuning_seconds for member in each), 3),
    ).save(record)


if __name__ == "__main__":
    run(main)
