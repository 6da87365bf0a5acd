"""Compute the metric panel from the predictions."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import read_csv, write_csv
from samefold.core.storage import read_cache, write_text
from samefold.results.leaderboard import leaderboard
from samefold.results.scores import score_target
from samefold.settings import Statistics
from samefold.targets.outcome import with_groups
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: Path,
    metrics: Path,
    fold_metrics: Path,
    ranking: Path,
    statistics: Statistics,
    metric: str,
    simulated: bool,
    seed: int,
) -> None:
    roles = read_csv(splits)
    scored = [
        score_target(with_groups(read_csv(path), roles, task.name), task, statistics, seed)
        for path, task in zip(predictions, map(read_cache, tasks), strict=True)
    ]
    pooled, by_fold = (pd.concat(tables) for tables in zip(*scored, strict=True))
    write_csv(metrics, pooled)
    write_csv(fold_metrics, by_fold)
    write_text(ranking, leaderboard(pooled, metric, statistics.confidence, simulated))


if __name__ == "__main__":
    run(main)
