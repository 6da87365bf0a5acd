"""Gather one target's test predictions, and the inner ones that its models were saved with."""

from pathlib import Path

from samefold.analysis.gathering import inner_predictions_table, predictions_table, with_ids
from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.training.fitting.model_file import read_evidence
from samefold.training.fitting.record import UnitRecord
from samefold.workflow.job import run


def main(
    *,
    task: Path,
    splits: list[Path],
    units: list[Path],
    models: list[Path],
    predictions: Path,
    inner: Path,
) -> None:
    records, kind = [UnitRecord.load(path) for path in units], read_cache(task).kind
    ids = {
        split.protocol: (split.external or read_cache(task)).ids
        for split in map(read_cache, splits)
    }
    write_csv(predictions, with_ids(predictions_table(records, kind), ids))
    write_csv(inner, inner_predictions_table(records, [*map(read_evidence, models)], kind))


if __name__ == "__main__":
    run(main)
