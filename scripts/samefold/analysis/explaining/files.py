"""What the jobs that explain a model read and write."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from samefold.analysis.explaining.held_out import HeldOut, held_out
from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.training.fitting.fitted import load_model


def opened(tested: Path, task: Path, splits: Path, models: Sequence[Path], seed: int) -> HeldOut:
    """`models` has one for each fold, in their order."""
    divided = read_cache(splits)
    paths = dict(zip((fold.number for fold in divided.folds), models, strict=True))
    return held_out(
        read_cache(tested), read_cache(task), divided, lambda n: load_model(paths[n]), seed
    )


def write_about(subject: Mapping[str, str], path: Path, table: pd.DataFrame) -> None:
    write_csv(path, table.assign(**subject)[[*subject, *table]])
