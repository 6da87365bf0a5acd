"""Fit one model on one fold with its best settings, save it, and predict the test rows."""

from pathlib import Path

from samefold.evaluation.software import software
from samefold.settings import Tuning, Unit
from samefold.storage import read_cache, read_json, write_json
from samefold.tuning.final import final_fit
from samefold.tuning.unit import Fitter
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    splits: Path,
    matrices: Path,
    preprocessors: Path,
    search: Path,
    model: Path,
    record: Path,
    unit: Unit,
    tuning: Tuning,
) -> None:
    labels, searched = read_cache(task), read_json(search)
    fitter = Fitter(unit, tuning, read_cache(matrices))
    rows = read_cache(splits).fold(unit.fold).test
    with leased_gpu(unit.device):
        fitted, account = final_fit(fitter, searched, read_cache(preprocessors), labels.classes)
        proba = fitted.predict_proba(read_cache(table).inputs(rows), unit.device)
    fitted.save(model)

    place = {key: getattr(unit, key) for key in ("target", "protocol", "model", "fold")}
    results = {
        "classes": labels.classes,
        "test": {"rows": rows.tolist(), "y": labels.y[rows].tolist(), "proba": proba.tolist()},
        "trials": searched["trials"],
        "software": searched["software"] | software(),
    }
    write_json(record, place | account | results)


if __name__ == "__main__":
    run(main)
