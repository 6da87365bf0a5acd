"""Gather one target's test predictions, and the inner ones that its models were saved with."""

from pathlib import Path

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.fitting.model_file import read_evidence
from samefold.fitting.record import UnitRecord
from samefold.results.gathering import inner_predictions_table, predictions_table
from samefold.workflow.job import run


def main(
    *, task: Path, units: list[Path], models: list[Path], predictions: Path, inner: Path
) -> None:
    records, classes = [UnitRecord.load(path) for path in units], read_cache(task).classes
    write_csv(predictions, predictions_table(records, classes))
    write_csv(inner, inner_predictions_table(records, [*map(read_evidence, models)], classes))


if __name__ == "__main__":
    run(main)
