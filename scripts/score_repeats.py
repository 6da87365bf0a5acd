"""Score and rank the models in each repeat."""

from pathlib import Path

from samefold.analysis.scorer import per_target, stacked
from samefold.analysis.stability import stability
from samefold.core.csv_files import write_csv
from samefold.core.settings import Scoring
from samefold.workflow.job import run


def main(
    *, predictions: list[Path], tasks: list[Path], splits: list[Path], table: Path, scoring: Scoring
) -> None:
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(stability, targets))


if __name__ == "__main__":
    run(main)
