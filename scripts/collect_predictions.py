"""Gather one target's test predictions."""

from pathlib import Path

from samefold.evaluation.tables import predictions_table, write_csv
from samefold.storage import read_json
from samefold.workflow.job import run


def main(*, units: list[Path], output: Path) -> None:
    write_csv(output, predictions_table([read_json(path) for path in units]))


if __name__ == "__main__":
    run(main)
