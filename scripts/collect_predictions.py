"""Gather one target's test predictions, and the inner ones that its models were saved with."""

from pathlib import Path

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_json
from samefold.fitting.model_file import read_evidence
from samefold.results.gathering import inner_predictions_table, predictions_table
from samefold.workflow.job import run


def main(*, units: list[Path], models: list[Path], output: Path, inner: Path) -> None:
    records = [read_json(path) for path in units]
    write_csv(output, predictions_table(records))
    write_csv(inner, inner_predictions_table(records, [read_evidence(path) for path in models]))


if __name__ == "__main__":
    run(main)
