"""Make the table of one question, from the test predictions."""

from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from samefold.analysis.scorer import per_target, stacked
from samefold.core.csv_files import write_csv
from samefold.core.settings import Scoring
from samefold.core.storage import read_cache
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    levels: Path | None,
    table: Path,
    module: str,
    scoring: Scoring,
    settings: dict[str, Any],
) -> None:
    make = import_module(module).table
    types = get_type_hints(make)
    given = {name: msgspec.convert(value, types[name]) for name, value in settings.items()}
    if levels:
        given["levels"] = read_cache(levels)
    targets = per_target(predictions, tasks, splits, scoring)
    write_csv(table, stacked(partial(make, **given), targets))


if __name__ == "__main__":
    run(main)
