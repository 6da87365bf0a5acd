"""Tune and fit one model on all of a target's rows."""

from pathlib import Path

from samefold.settings import Block, Deciding, Tuning, Unit, Validation
from samefold.tuning.final_model import Order, fit_on_all_rows
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    output: Path,
    store: Path,
    code: str,
    unit: Unit,
    tuning: Tuning,
    validation: Validation,
    deciding: Deciding,
    rules: list[Block],
) -> None:
    order = Order(
        table=table,
        task=task,
        code=code,
        unit=unit,
        tuning=tuning,
        validation=validation,
        deciding=deciding,
        rules=rules,
    )
    with leased_gpu(unit.device):
        fit_on_all_rows(order, store, code).save(output)


if __name__ == "__main__":
    run(main)
