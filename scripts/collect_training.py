"""Gather every trial, every epoch of the final fits, a line for each unit, and ensemble weights."""

from pathlib import Path

from samefold.analysis.gathering import history_table, trials_table, units_table, weights_table
from samefold.core.csv_files import write_csv
from samefold.training.fitting.record import UnitRecord
from samefold.workflow.job import run


def main(*, records: list[Path], trials: Path, history: Path, units: Path, weights: Path) -> None:
    each = [UnitRecord.load(path) for path in records]
    write_csv(trials, trials_table(each))
    write_csv(history, history_table(each))
    write_csv(units, units_table(each))
    write_csv(weights, weights_table(each))


if __name__ == "__main__":
    run(main)
