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
    tested: Path,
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
    folds, searched = read_cache(splits), read_json(search)
    labels = folds.external or read_cache(task)
    fitter = Fitter(unit, tuning, read_cache(matrices))
    rows = folds.fold(unit.fold).test
    with leased_gpu(unit.device):
        fitted, account = final_fit(fitter, searched, read_cache(preprocessors), labels.classes)
        proba = fitted.predict_proba(read_cache(tested).inputs(rows), unit.device)
    fitted.save(model)

    results = {
        "classes": labels.classes,
        "test": {"rows": rows.tolist(), "y": labels.y[rows].tolist(), "proba": proba.tolist()},
        "trials": searched["trials"],
        "software": searched["software"] | software(),
    }
    write_json(record, unit.place | account | results)


if __name__ == "__main__":
    run(main)
