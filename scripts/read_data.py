"""Read the study's table."""

from pathlib import Path
from typing import Any

from samefold.core.storage import write_cache
from samefold.reading.tables.joined import load_joined
from samefold.reading.tables.keep import with_kept_rows
from samefold.reading.tables.table_file import load_table
from samefold.settings import Reading
from samefold.workflow.job import run


def main(
    *,
    data: list[Path],
    table: Path,
    reading: Reading,
    strict: bool,
    file_names: list[str] | None,
    keep: dict[str, Any],
) -> None:
    if file_names:
        read = load_joined(dict(zip(file_names, data, strict=True)), reading)
    else:
        read = load_table(data[0], reading, strict)
    write_cache(table, with_kept_rows(read, keep, strict))


if __name__ == "__main__":
    run(main)
