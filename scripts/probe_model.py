"""Do a little of one model's work, where and as the study would."""

import platform
from dataclasses import asdict
from pathlib import Path

from samefold.core.settings import Tuning, Unit
from samefold.core.software import device_name
from samefold.core.storage import read_cache, write_json
from samefold.training.fitting.fitter import Fitter
from samefold.workflow.cost import Probed
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run
from samefold.workflow.probe import probe as run_probe


def main(*, folds: list[Path], probe: Path, probed: list[tuple[Unit, Tuning]]) -> None:
    unit, each = probed[0][0], zip(probed, folds, strict=True)
    with leased_gpu(unit.device):
        timing, slowdown = run_probe(Fitter(*given, read_cache(file)) for given, file in each)
        where = f"{device_name(unit.device)} on {platform.node()}"
    write_json(probe, asdict(Probed(unit.model, unit.device, where, timing, slowdown)))


if __name__ == "__main__":
    run(main)
