"""Refuse a network that could not be trained on so many features in the memory it is given."""

from pathlib import Path
from typing import Any

from samefold.core.settings import Block
from samefold.core.storage import read_cache, write_json
from samefold.folds.preprocessing.fold import input_width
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
    data, defined = read_cache(table), read_cache(task)
    width = input_width(data, defined, preprocess)
    models = [configured(name, search) for name, search in searches.items()]
    step_mb = check_memory(models, width, len(data), memory_mb, defined.kind.width)
    write_json(record, {"features": width, "step_mb": step_mb})


if __name__ == "__main__":
    run(main)
