"""From a column's cells to groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from urllib.parse import unquote

import numpy as np

from samefold.core.errors import SamefoldError, listed, quoted, suggestion
from samefold.core.findings import Finding
from samefold.core.names import folded
from samefold.core.settings import Group
from samefold.data.table import Table

_BETWEEN = " / "
"""Between the values of a group's columns."""
_DOI_PREFIX = re.compile(r"^(?:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:?)(?=10\.)")
_PADDING = re.compile(r"(?<![\d.])0+(?=\d)|(?<=[^\W\d_])[-_.]0*(?=\d)|^'|(?<=\d)\.0(?=/|$)")
_SPACING = str.maketrans(dict.fromkeys("\u2010\u2011\u2012–—−", "-") | {" ": ""})


def group_key(cell: object) -> str:
    """What two spellings of one group share: `0101` and `101.0`, or `P-07` and `p7`.

    Numbers are not compared by value, since patients 1.1 and 1.10 differ.
    """
    return "/".join(_part_keys(str(cell)))


def _part_keys(cell: str) -> list[str]:
    return [_PADDING.sub("", _plain(part)) for part in cell.split(_BETWEEN)]


def _plain(cell: object) -> str:
    return _DOI_PREFIX.sub("", folded(unquote(str(cell))).translate(_SPACING))


def read_groups(table: Table, rule: Group, key: str) -> tuple[np.ndarray, list[Finding]]:
    """Each row's group under its commonest spelling, or "" if any of its columns is blank."""
    columns = [table.column(name, key) for name in rule.columns]
    rows, between = table.text[columns].to_numpy().tolist(), _BETWEEN if columns[1:] else "/"
    if columns[1:]:
        rows = [[value.replace(_BETWEEN, "/") for value in row] for row in rows]
    cells = [_BETWEEN.join(row) if all(row) else "" for row in rows]
    if rule.pattern:
        cells = _extract(table, cells, rule.pattern, key)
    keys = {cell: between.join(_part_keys(cell)) for cell in set(cells) if cell}
    findings = _spelling_findings(columns, cells, keys)
    for entry in rule.merge:
        patterns = entry if isinstance(entry, list) else [entry]
        merged = {k for pattern in patterns for k in _matching(pattern, cells, keys, key)}
        name = min(merged)
        keys = {cell: name if k in merged else k for cell, k in keys.items()}

    names: dict[str, str] = {}
    for cell, _ in Counter(filter(None, cells)).most_common():
        names.setdefault(keys[cell], cell)
    return np.array([names[keys[cell]] if cell else "" for cell in cells], dtype=object), findings


def _extract(table: Table, cells: Sequence[str], pattern: str, key: str) -> list[str]:
    expression = re.compile(pattern)
    matches = [expression.search(cell) for cell in cells]
    if unmatched := [row for row, match in enumerate(matches) if cells[row] and not match]:
        raise SamefoldError(
            f"{key}.pattern: {pattern} does not match {quoted(cells[row] for row in unmatched)} "
            f"on {table.locate(unmatched)}. It must match every filled cell of the column."
        )
    return [(match[min(1, expression.groups)] or "") if match else "" for match in matches]


def _matching(pattern: object, cells: Sequence[str], keys: dict[str, str], key: str) -> set[str]:
    expression = re.compile(".*".join(map(re.escape, _plain(pattern).split("*"))))
    found = {
        keys[cell]
        for cell in keys
        if expression.fullmatch(_plain(cell)) or group_key(cell) == group_key(pattern)
    }
    if not found:
        hint = suggestion(pattern, dict.fromkeys(cells))
        raise SamefoldError(f"{key}.merge: no group matches {pattern!r}. {hint}")
    return found


def _spelling_findings(
    columns: list[str], cells: Sequence[str], keys: dict[str, str]
) -> list[Finding]:
    variants = defaultdict(list)
    for cell in sorted(keys):
        variants[keys[cell]].append(cell)
    several = [spelled for spelled in variants.values() if len(spelled) > 1]
    if not several:
        return []
    examples = listed((" = ".join(map(repr, spelled)) for spelled in several), limit=4)
    rows = [row for row, cell in enumerate(cells) if cell and len(variants[keys[cell]]) > 1]
    message = f"Spellings of one group in {quoted(columns)} were merged: {examples}."
    return [Finding("group_spelling.merged", columns, message, rows)]
