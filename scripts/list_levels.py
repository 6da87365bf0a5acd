"""Find each row's subgroups, before any training can be wasted on a misspelt column."""

from pathlib import Path

from samefold.analysis.questions.subgroups import levels_of
from samefold.core.storage import read_cache, write_cache
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    tested: list[Path],
    levels: Path,
    protocols: list[str],
    subgroups: list[str],
) -> None:
    data = read_cache(table)
    columns = [data.column(name, "subgroups") for name in subgroups]
    each = (levels_of(read_cache(path), columns) for path in tested)
    write_cache(levels, dict(zip(protocols, each, strict=True)))


if __name__ == "__main__":
    run(main)
