"""Fit one model for a few seconds, where and as the study would."""

import platform
from pathlib import Path

from samefold.core.software import device_name
from samefold.core.storage import read_cache, write_json
from samefold.fitting.fitter import Fitter
from samefold.settings import Tuning, Unit
from samefold.tuning.probe import seconds_per_fit
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(*, matrices: Path, probe: Path, unit: Unit, tuning: Tuning) -> None:
    with leased_gpu(unit.device):
        seconds = seconds_per_fit(Fitter(unit, tuning, read_cache(matrices)))
        where = f"{device_name(unit.device)} on {platform.node()}"
    write_json(probe, {"model": unit.model, "seconds": seconds, "where": where})


if __name__ == "__main__":
    run(main)
