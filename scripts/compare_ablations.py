"""Compare each set of columns with all of them."""

from pathlib import Path

from samefold.analysis.ablations import compare_sets
from samefold.analysis.scorer import per_target, stacked
from samefold.core.csv_files import write_csv
from samefold.core.settings import Ablations, Scoring
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    table: Path,
    scoring: Scoring,
    ablations: Ablations,
) -> None:
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(compare_sets, targets, ablations))


if __name__ == "__main__":
    run(main)
