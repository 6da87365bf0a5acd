"""Record versions, seeds, devices and checksums."""

from pathlib import Path
from typing import Any

from samefold.analysis.provenance import provenance
from samefold.core.folder import Folder
from samefold.core.storage import atomic, read_cache, write_json
from samefold.training.fitting.record import UnitRecord
from samefold.workflow.identity import final_identities, read_stamp
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    tasks: list[Path],
    units: list[Path],
    files: list[Path],
    record: Path,
    code_files: list[Path],
    copies: list[Path],
    folder: Path,
    description: dict[str, Any],
    final_recipes: dict[str, dict[str, str]],
    ensembled: list[str],
) -> None:
    for file, copy in zip(code_files, copies, strict=True):
        with atomic(copy) as scratch:
            scratch.write_bytes(file.read_bytes())
    ran = provenance(
        description,
        read_cache(table),
        [*map(read_cache, tasks)],
        [*map(UnitRecord.load, units)],
        files,
    )
    identities = {
        target: final_identities(Folder(folder), [table, task], recipes, ensembled)
        for task, (target, recipes) in zip(tasks, final_recipes.items(), strict=True)
    }
    made_from = {
        file.relative_to(folder).as_posix(): read_stamp(Folder(folder), file)[0]
        for file in [table, *tasks, *files]
    }
    write_json(record, ran | {"identities": identities, "made_from": made_from})


if __name__ == "__main__":
    run(main)
