"""Make one fold's model from its best trial, save it, and predict the test rows."""

from dataclasses import replace
from pathlib import Path

from samefold.core.folder import Folder
from samefold.core.settings import Deciding, Tuning, Unit
from samefold.core.software import software
from samefold.core.storage import read_cache, read_json
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.record import Tested, runner_up
from samefold.training.fitting.unit import final_fit
from samefold.training.tuning.store import TrialStore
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
    folder: Path,
    launch: str,
    unit: Unit,
    tuning: Tuning,
    deciding: Deciding,
) -> None:
    folds, searched, defined = read_cache(splits), read_json(search), read_cache(task)
    labels = folds.external or defined
    fitter = Fitter(unit, tuning, read_cache(matrices))
    TrialStore(Folder(folder).inside(searched["store"])).take_over(fitter, launch)
    rows = (fold := folds.fold(unit.fold)).test
    with leased_gpu(unit.device):
        fitted, account = final_fit(
            fitter, searched, read_cache(preprocessors), defined, folds, deciding
        )
        inputs = read_cache(tested).inputs(rows)
        outputs = fitted.outputs(inputs, unit.device).tolist()
        others = {
            runner_up(unit.model, number): other.outputs(inputs, unit.device).tolist()
            for number, other in fitted.runners_up.items()
        }
    fitted.save(model)
    test = Tested(rows.tolist(), labels.y[rows].tolist(), outputs, fold.repeat, others)
    replace(account, test=test, software=searched["software"] | software()).save(record)


if __name__ == "__main__":
    run(main)
