"""Groups that a spreadsheet made by counting up a cell that was dragged down."""

import re
from collections import Counter
from collections.abc import Iterator

from samefold.core.findings import Finding, config_line
from samefold.data.groups import group_key
from samefold.data.table import Table
from samefold.targets.task import Task

SHORTEST = 3
_LAST_NUMBER = re.compile(r"(.*?)(\d{1,15})(\D*)", re.DOTALL)


def dragged_series(table: Table, task: Task) -> Iterator[Finding]:
    if task.groups is None or task.group_column is None:
        return
    groups = list(task.groups)
    sizes = Counter(groups)
    parts = {group: _split(group) for group in sizes}
    stems = Counter(stem for stem, _ in parts.values())
    runs = [rows for rows in _runs(groups, parts, sizes) if len(rows) >= SHORTEST]
    counting = {groups[row] for rows in runs for row in rows}
    # Where a group is usually one row, counting up is how the table names them.
    usual = [size > 1 for group, size in sizes.items() if group not in counting]
    for rows in runs:
        names = [groups[row] for row in rows]
        stem, _ = parts[names[0]]
        exclusive = stems[stem] == len(names)
        # Where groups are numbered anyway, neighbours count up by design; DOIs do not.
        numbered = not exclusive or stem == "*" or 2 * sum(usual) <= len(usual)
        is_doi = group_key(names[0]).startswith("10.") and "/" in stem
        blank = stem == "(row *)"  # as `blank: alone` names them
        if (numbered and not is_doi) or blank or len(names) == len(sizes):
            continue
        message = (
            f"{task.group_column!r} counts up from {names[0]!r} to {names[-1]!r} on "
            f"{table.locate(rows)}. If a cell was dragged down, these {len(names)} groups are one, "
            "and it would be in training and test rows at once."
        )
        remedy = config_line("data.group.merge", [stem if exclusive else names])
        yield Finding("group_spelling.dragged", [*task.group_columns], message, rows, remedy)


def _split(group: str) -> tuple[str, int]:
    """The name with `*` for its last number, and that number."""
    match = _LAST_NUMBER.fullmatch(group)
    return (f"{match[1]}*{match[3]}", int(match[2])) if match else (group, -2)


def _runs(
    groups: list[str], parts: dict[str, tuple[str, int]], sizes: Counter[str]
) -> Iterator[list[int]]:
    """Consecutive rows that count up. Every group but the first has that one row only."""
    run = [0]
    for row in range(1, len(groups)):
        stem, number = parts[groups[row - 1]]
        if sizes[groups[row]] == 1 and parts[groups[row]] == (stem, number + 1):
            run.append(row)
        else:
            yield run
            run = [row]
    yield run
