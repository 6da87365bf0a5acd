"""Score the test rows of each level of the named columns."""

from pathlib import Path

from samefold.analysis.scorer import per_target, stacked
from samefold.analysis.subgroups import subgroups
from samefold.core.csv_files import write_csv
from samefold.core.settings import Scoring
from samefold.core.storage import read_cache
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    levels: Path,
    table: Path,
    scoring: Scoring,
) -> None:
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(subgroups, targets, read_cache(levels)))


if __name__ == "__main__":
    run(main)
