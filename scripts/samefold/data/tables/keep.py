"""`data.keep`: which rows take part. The others stay in the table, so rows keep their numbers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.form import Form, shifted
from samefold.data.labels import find_label, names_label, spellings
from samefold.data.table import Table
from samefold.data.tables.grid import as_text
from samefold.data.tables.number_text import value_of
from samefold.data.tables.times import limits, ordered_values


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
        holds, words = _meeting(table, column, wanted, key, strict)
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


def with_rows_outside(table: Table, keep: Mapping[str, Any]) -> Table:
    """For new rows, which all stay: those that the study would have left out are marked."""
    outside, findings = [], list(table.findings)
    for name, wanted in keep.items():
        if not matching_columns(name, table.values):
            message = (
                f"The study kept only some rows, by their {name!r}. {table.source} has no such "
                "column, so check that its rows are of that kind."
            )
            findings.append(Finding("missing.column", [], message))
            continue
        column = table.column(name, "data.keep")
        holds, words = _meeting(table, column, wanted, f"data.keep.{name}", strict=False)
        for row, cell in table.text[column][~holds].items():
            found = repr(cell) if cell else "blank"
            outside.append((row, f"{name!r} is {found}, but the study kept only {words}"))
    return replace(table, outside=outside, findings=findings)


def _meeting(
    table: Table, column: str, wanted: Any, key: str, strict: bool
) -> tuple[np.ndarray, str]:
    """Whether each row meets a condition, and the condition in words."""
    if isinstance(wanted, Mapping):
        return _within(table, column, wanted, key)
    return _among(table, column, wanted, key, strict)


def _among(
    table: Table, column: str, wanted: Any, key: str, strict: bool
) -> tuple[np.ndarray, str]:
    labels, cells = wanted if isinstance(wanted, list) else [wanted], table.text[column]
    distinct = [cell for cell in cells.unique() if cell]
    usual = list(spellings(cells[cells != ""]))
    names = [find_label(label, usual, key, "value") if strict else label for label in labels]
    found = [cell for cell in distinct if any(names_label(label, cell) for label in labels)]
    holds = cells.isin(found)
    if table.kind(column) == "number":  # however a file writes it
        holds |= table.values[column].isin([n for n in labels if type(n) in (int, float)])
    return holds.to_numpy(), " or ".join(map(repr, names))


def _within(table: Table, column: str, ends: Mapping[str, Any], key: str) -> tuple[np.ndarray, str]:
    """Both ends are included. A gap is within no limits."""
    values, spelled = ordered_values(table, column, key), ends
    if (form := table.forms.get(column)) and form.unit == "%":
        ends = _fractions(ends, form, key)
        spelled = {end: f"{as_text(shifted(limit, 2))}%" for end, limit in ends.items()}
    holds, words = values.notna(), []
    if "min" in ends:
        holds &= values >= limits(ends["min"], values, f"{key}.min")[0]
        words.append(f"at least {spelled['min']}")
    if "max" in ends:
        holds &= values <= limits(ends["max"], values, f"{key}.max")[1]
        words.append(f"at most {spelled['max']}")
    return holds.to_numpy(), " and ".join(words)


def _fractions(ends: Mapping[str, Any], form: Form, key: str) -> dict[str, float]:
    """Limits on a column of percentages, which may be written as 70%, 70 or 0.7."""
    numbers: dict[str, float] = {}
    plain: dict[str, float] = {}
    for end, limit in ends.items():
        if isinstance(number := value_of(str(limit).removesuffix("%").strip()), str):
            raise SamefoldError(f"{key}.{end}: the column holds numbers, and {limit!r} is none.")
        numbers[end] = number
        plain |= {} if str(limit).endswith("%") else {end: number}
    percent = any(map(form.is_far_below, plain.values())) or form.is_below(plain.get("min", 0))
    most = plain.get("max", 0)
    if not percent and form.is_below(most) and form.sizes and most / 100 >= form.sizes[0]:
        raise SamefoldError(
            f"{key}.max: the column holds percentages, and {as_text(most)} could be one or a "
            f'fraction. Write "{as_text(most)}%" or "{as_text(shifted(most, 2))}%".'
        )
    return {
        end: shifted(number, -2) if percent or end not in plain else number
        for end, number in numbers.items()
    }
