"""Score the models that were trained on subsets of the groups."""

from pathlib import Path

from samefold.analysis.learning_curve import score_subsets
from samefold.analysis.scorer import per_target, stacked
from samefold.core.csv_files import write_csv
from samefold.core.settings import LearningCurve, Scoring
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    table: Path,
    scoring: Scoring,
    learning_curve: LearningCurve,
) -> None:
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(score_subsets, targets, learning_curve))


if __name__ == "__main__":
    run(main)
