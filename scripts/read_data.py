"""Read the study's table."""

from pathlib import Path

from samefold.core.storage import write_cache
from samefold.reading.tables.table_file import load_table
from samefold.settings import Reading
from samefold.workflow.job import run


def main(*, data: Path, table: Path, reading: Reading, strict: bool) -> None:
    write_cache(table, load_table(data, reading, strict))


if __name__ == "__main__":
    run(main)
