"""Read the study's table."""

from pathlib import Path

from samefold.core.storage import write_cache
from samefold.reading.tables.table_file import load_table
from samefold.settings import Reading
from samefold.workflow.job import run


def main(*, data: Path, output: Path, reading: Reading, strict: bool = True) -> None:
    write_cache(output, load_table(data, reading, strict))


if __name__ == "__main__":
    run(main)
