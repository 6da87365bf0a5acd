"""Tune and fit one model on all of a target's rows."""

from dataclasses import replace
from pathlib import Path

from samefold.core.settings import Block, Deciding, Protocol, Tuning, Unit, Validation
from samefold.core.storage import read_cache
from samefold.training.tuning.final_model import fit_on_all_rows
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    model: Path,
    folder: Path,
    store: Path,
    code: str,
    identity: str,
    unit: Unit,
    tuning: Tuning,
    protocol: Protocol,
    validation: Validation,
    deciding: Deciding,
    preprocess: list[Block],
) -> None:
    with leased_gpu(unit.device):
        fitted = fit_on_all_rows(
            read_cache(table),
            read_cache(task),
            folder / store,
            code,
            unit=unit,
            tuning=tuning,
            protocol=protocol,
            validation=validation,
            deciding=deciding,
            preprocess=preprocess,
        )
    replace(fitted, basis=identity).save(model)


if __name__ == "__main__":
    run(main)
