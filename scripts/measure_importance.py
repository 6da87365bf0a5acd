"""Measure one model's permutation importance on the test rows of each fold."""

from pathlib import Path

from samefold.analysis.explaining.explanation import opened, write_about
from samefold.analysis.explaining.importance import importance_table
from samefold.core.settings import Importance
from samefold.workflow.job import run


def main(
    *,
    tested: Path,
    task: Path,
    splits: Path,
    models: list[Path],
    table: Path,
    subject: dict[str, str],
    seed: int,
    trust: list[str],
    metric: str,
    shuffling: Importance,
) -> None:
    held = opened(tested, task, splits, models, seed, trust)
    write_about(subject, table, importance_table(held, metric, shuffling))


if __name__ == "__main__":
    run(main)
