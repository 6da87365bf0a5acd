"""Compute the metric panel from the predictions."""

from pathlib import Path

from samefold.analysis.leaderboard import leaderboard
from samefold.analysis.scorer import per_target, stacked
from samefold.analysis.scores import fold_scores, pooled_scores
from samefold.core.csv_files import read_csv, write_csv
from samefold.core.settings import Scoring
from samefold.core.storage import write_text
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    best: Path,
    selection: Path,
    metrics: Path,
    fold_metrics: Path,
    ranking: Path,
    scoring: Scoring,
    simulated: bool,
) -> None:
    targets = list(per_target(predictions, tasks, splits, scoring))
    write_csv(metrics, pooled := stacked(pooled_scores, targets))
    write_csv(fold_metrics, stacked(fold_scores, targets))
    write_text(
        ranking, leaderboard(pooled, read_csv(best), read_csv(selection), scoring, simulated)
    )


if __name__ == "__main__":
    run(main)
