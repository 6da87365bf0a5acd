"""Test each model against its own predictions, shuffled."""

from pathlib import Path

from samefold.analysis.chance import chance
from samefold.analysis.scorer import per_target, stacked
from samefold.core.csv_files import write_csv
from samefold.core.settings import Scoring
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    table: Path,
    scoring: Scoring,
    checks: list[str],
) -> None:
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(chance, targets, checks))


if __name__ == "__main__":
    run(main)
