"""Gather every trial, every epoch of the final fits, a line for each unit, and ensemble weights."""

from pathlib import Path

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_json
from samefold.results.gathering import history_table, trials_table, units_table, weights_table
from samefold.workflow.job import run


def main(*, units: list[Path], trials: Path, history: Path, summary: Path, weights: Path) -> None:
    records = [read_json(path) for path in units]
    write_csv(trials, trials_table(records))
    write_csv(history, history_table(records))
    write_csv(summary, units_table(records))
    write_csv(weights, weights_table(records))


if __name__ == "__main__":
    run(main)
