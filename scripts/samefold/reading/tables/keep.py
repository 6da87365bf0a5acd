"""`data.keep`: which rows take part. The others stay in the table, so rows keep their numbers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.labels import find_label, names_label, spellings
from samefold.data.table import Table
from samefold.reading.tables.times import limits, ordered_values


def with_kept_rows(table: Table, keep: Mapping[str, Any], strict: bool = True) -> Table:
    """The conditions act in their order, and each counts the rows that it was first to remove.

    Unless `strict`, as for another site's file, a column or a value may be absent.
    """
    for name, wanted in keep.items():
        key = f"data.keep.{name}"
        if not strict and not matching_columns(name, table.values):
            message = f"{table.source} has no column {name!r}, so {key} left all its rows in."
            table = replace(
                table, findings=[*table.findings, Finding("missing.column", [], message)]
            )
            continue
        column, before = table.column(name, "data.keep"), table.taking_part
        if isinstance(wanted, Mapping):
            holds, words = _within(table, column, wanted, key)
        else:
            holds, words = _among(table, column, wanted, key, strict)
        if not (kept := before & holds).any():
            raise SamefoldError(f"{key}: no row of {table.source} is left in which it is {words}.")
        out = np.flatnonzero(before & ~holds).tolist()
        message = (
            f"Rows{'' if strict else f' of {table.source}'} were kept only if {column!r} was "
            f"{words}, which left out {len(out):,} of {before.sum():,}."
        )
        # A cell that cannot be read does no harm in a row that takes no part.
        findings = [
            f for f in table.findings if f.kind != "unreadable" or not f.rows or kept[f.rows].any()
        ]
        findings.append(Finding("selection.rows_left_out", [column], message, out))
        table = replace(table, kept=kept, findings=findings)
    return table


def _among(
    table: Table, column: str, wanted: Any, key: str, strict: bool
) -> tuple[np.ndarray, str]:
    labels, cells = wanted if isinstance(wanted, list) else [wanted], table.text[column]
    distinct = [cell for cell in cells.unique() if cell]
    usual = list(spellings(cells[cells != ""]))
    names = [find_label(label, usual, key, "value") if strict else label for label in labels]
    found = [cell for cell in distinct if any(names_label(label, cell) for label in labels)]
    return cells.isin(found).to_numpy(), " or ".join(map(repr, names))


def _within(table: Table, column: str, ends: Mapping[str, Any], key: str) -> tuple[np.ndarray, str]:
    """Both ends are included. A gap is within no limits."""
    values = ordered_values(table, column, key)
    holds, words = values.notna(), []
    if "min" in ends:
        holds &= values >= limits(ends["min"], values, f"{key}.min")[0]
        words.append(f"at least {ends['min']}")
    if "max" in ends:
        holds &= values <= limits(ends["max"], values, f"{key}.max")[1]
        words.append(f"at most {ends['max']}")
    return holds.to_numpy(), " and ".join(words)
