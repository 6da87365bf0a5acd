"""Read the study's table."""

from pathlib import Path
from typing import Any

from samefold.core.settings import Reading
from samefold.core.storage import read_cache, write_cache
from samefold.workflow.data_files import read_rows
from samefold.workflow.job import run


def main(
    *,
    data: list[Path],
    table: Path,
    reading: Reading,
    strict: bool,
    file_names: list[str] | None,
    keep: dict[str, Any],
    studied: Path | None = None,
) -> None:
    like = read_cache(studied) if studied else None
    write_cache(table, read_rows(data, reading, strict, file_names, keep, like))


if __name__ == "__main__":
    run(main)
