"""Measure one fitted model's permutation importance on its test rows."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import write_csv
from samefold.core.seeds import derive_seed
from samefold.core.storage import read_cache
from samefold.fitting.fitted import load_model
from samefold.results.importance import permutation_importance
from samefold.settings import Importance, Unit
from samefold.workflow.job import run


def main(
    *,
    tested: Path,
    task: Path,
    splits: Path,
    model: Path,
    table: Path,
    unit: Unit,
    metric: str,
    shuffling: Importance,
) -> None:
    folds = read_cache(splits)
    labels, rows = folds.external or read_cache(task), folds.fold(unit.fold).test
    seed = derive_seed(unit.seed, "importance", unit.target, unit.protocol, unit.fold)
    records = permutation_importance(
        load_model(model),
        read_cache(tested),
        rows,
        labels.y[rows],
        metric,
        shuffling,
        seed,
    )
    write_csv(table, pd.DataFrame(unit.place | record for record in records))


if __name__ == "__main__":
    run(main)
