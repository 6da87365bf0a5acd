"""Do a little of one model's work, where and as the study would."""

import platform
from pathlib import Path

from samefold.core.settings import Tuning, Unit
from samefold.core.software import device_name
from samefold.core.storage import read_cache, write_json
from samefold.training.fitting.fitter import Fitter
from samefold.training.tuning.probe import cost_of
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(*, folds: list[Path], probe: Path, probed: list[tuple[Unit, Tuning]]) -> None:
    unit, each = probed[0][0], zip(probed, folds, strict=True)
    with leased_gpu(unit.device):
        cost = cost_of(Fitter(*own, read_cache(file)) for own, file in each)
        where = f"{device_name(unit.device)} on {platform.node()}"
    write_json(probe, {"model": unit.model, "device": unit.device, "where": where, **vars(cost)})


if __name__ == "__main__":
    run(main)
