"""Fit the preprocessing of one outer fold, and write the matrices that all models share."""

from pathlib import Path

from samefold.core.settings import Block
from samefold.core.storage import read_cache, write_cache
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    splits: Path,
    matrices: Path,
    preprocessors: Path,
    fold: int,
    preprocess: list[Block],
) -> None:
    data, fitted = preprocess_fold(
        read_cache(table), read_cache(task), read_cache(splits), fold, preprocess
    )
    write_cache(matrices, data)
    write_cache(preprocessors, fitted)


if __name__ == "__main__":
    run(main)
