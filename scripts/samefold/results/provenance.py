"""The record of what ran."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from samefold.core.storage import checksum
from samefold.data.table import Table
from samefold.fitting.record import UnitRecord
from samefold.targets.task import Task

_BULKY = ("test", "history", "trials", "software")


def provenance(
    study: Mapping[str, Any],
    table: Table,
    tasks: Sequence[Task],
    units: Sequence[UnitRecord],
    files: Sequence[Path],
) -> dict[str, Any]:
    """`study` is what the launcher knew. Software is as each job saw it, in its own environment."""
    versions: dict[str, set[str]] = {}
    for unit in units:
        for name, version in unit.software.items():
            versions.setdefault(name, set()).add(version)
    return {
        **study,
        "versions": study["versions"]
        | {name: ", ".join(sorted(v)) for name, v in versions.items()},
        "source": table.source,
        "gaps_among_text": table.gaps_among_text,
        "targets": {task.name: _described(task, table) for task in tasks},
        "checksums": study["checksums"] | {str(file): checksum(file) for file in files},
        "units": [{k: v for k, v in vars(unit).items() if k not in _BULKY} for unit in units],
    }


def _described(task: Task, table: Table) -> dict[str, Any]:
    groups = None if task.groups is None else len(set(task.groups[task.rows]) - {""})
    return {
        "column": task.column,
        **task.kind.described() | task.kind.summary(task.y[task.rows]),
        "rows_read": len(task.y),
        "rows_used": len(task.rows),
        "groups": groups,
        "feature_columns": {name: table.kind(name) for name in task.features},
    }
