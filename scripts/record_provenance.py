"""Record versions, seeds, devices and checksums."""

from pathlib import Path
from typing import Any

from samefold.core.storage import read_cache, read_json, write_json
from samefold.results.provenance import provenance
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    tasks: list[Path],
    units: list[Path],
    files: list[Path],
    output: Path,
    study: dict[str, Any],
) -> None:
    record = provenance(
        study, read_cache(table), [*map(read_cache, tasks)], [*map(read_json, units)], files
    )
    write_json(output, record)


if __name__ == "__main__":
    run(main)
