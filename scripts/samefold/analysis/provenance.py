"""The record of what ran."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from samefold.analysis.by_kind import analysed
from samefold.core.errors import SamefoldError
from samefold.core.storage import checksum
from samefold.data.table import Table
from samefold.targets.task import Task
from samefold.training.fitting.record import UnitRecord

_BULKY = ("test", "history", "trials", "software")


def provenance(
    study: Mapping[str, Any],
    table: Table,
    tasks: Sequence[Task],
    units: Sequence[UnitRecord],
    files: Sequence[Path],
) -> dict[str, Any]:
    """`study` is what the launcher knew. Software is as each job saw it, in its own environment."""
    return {
        **study,
        "versions": study["versions"] | _versions(units, study.get("libraries", {})),
        "source": table.source,
        "forms": _forms(table, tasks),
        "targets": {task.name: _described(task, table) for task in tasks},
        "checksums": study["checksums"] | {str(file): checksum(file) for file in files},
        "units": [{k: v for k, v in vars(unit).items() if k not in _BULKY} for unit in units],
    }


def _versions(units: Sequence[UnitRecord], libraries: dict[str, dict[str, str]]) -> dict[str, str]:
    """Of each model's `libraries`. Whatever else its job had imported decided nothing."""
    seen: dict[str, set[str]] = {}
    releases: dict[tuple[str, str], str] = {}
    for unit in units:
        planned = libraries.get(unit.model, {})
        for name in ("python", "platform", "samefold", *planned):
            if version := unit.software.get(name):
                seen.setdefault(name, set()).add(version)
                first = releases.setdefault((unit.model, name), release := version.split("+")[0])
                if name in planned and release != first:
                    raise SamefoldError(
                        f"{unit.model} was fitted with {name} {first} in some folds and {release} "
                        "in others. Run the study again; if this stays, add --forceall."
                    )
    unseen = {name: version for planned in libraries.values() for name, version in planned.items()}
    found = {name: ", ".join(sorted(versions)) for name, versions in seen.items()}
    return found | {name: version for name, version in unseen.items() if name not in found}


def _forms(table: Table, tasks: Sequence[Task]) -> dict[str, Any]:
    """How the features were read, and the columns of `data.keep`: new rows are read alike."""
    used = {name for task in tasks for name in task.features}
    used |= {n for f in table.findings if f.code == "selection.rows_left_out" for n in f.columns}
    return msgspec.to_builtins({name: form for name, form in table.forms.items() if name in used})


def _described(task: Task, table: Table) -> dict[str, Any]:
    groups = None if task.groups is None else len(set(task.groups[task.rows]) - {""})
    return {
        "column": task.column,
        **task.kind.described() | analysed(task.kind).summary(task.y[task.rows]),
        "rows_read": len(task.y),
        "rows_used": len(task.rows),
        "groups": groups,
        "feature_columns": {name: table.kind(name) for name in task.features},
    }
