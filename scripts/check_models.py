"""Refuse a network that could not be trained on so many features in the memory it is given."""

from pathlib import Path
from typing import Any

from samefold.core.settings import Block
from samefold.core.storage import read_cache, write_json
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.selection import columns_kept
from samefold.models.memory import check_memory
from samefold.models.registry import configured
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    record: Path,
    searches: dict[str, Any],
    preprocess: list[Block],
    memory_mb: int,
) -> None:
    data = read_cache(table)
    if data.spectra is None:
        width = columns_kept(plan_columns(data, read_cache(task).features, preprocess))
    else:
        width = data.spectra.matrix.shape[1]
    step_mb = check_memory(
        [configured(*item) for item in searches.items()],
        width,
        len(data),
        memory_mb,
        read_cache(task).kind.width,
    )
    write_json(record, {"features": width, "step_mb": step_mb})


if __name__ == "__main__":
    run(main)
