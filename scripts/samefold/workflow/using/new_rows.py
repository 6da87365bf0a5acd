"""The table that `samefold predict` is given: read as the study read its own, and copied beside
the predictions, so that a row is recognised."""

from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import find_columns, folded, matching_columns
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.table import Table
from samefold.data.tables.grid import as_text
from samefold.data.tables.keep import with_rows_outside
from samefold.data.tables.known import load_known
from samefold.data.tables.table_file import load_table, typed_columns
from samefold.workflow.using.intake import Intake

Typed = dict[str, list[str]]
"""A table's columns as they were typed."""
NewData = tuple[Table, Typed, Typed]
"""As it is read; the column `spectrum`, if there are files; and the input's own columns."""
SPREADSHEET_DIGITS = 15


def new_rows(intake: Intake, path: Path, sheet: str | None) -> NewData:
    reading = replace(intake.reading, sheet=sheet)
    try:
        if intake.forms is not None:
            table, typed = load_known(path, reading, intake.forms, intake.needed)
        else:
            reading = replace(reading, types=intake.kinds)
            table, typed = _without_forms(path, reading, intake.gaps_among_text, intake.needed)
    except LayoutError as error:
        flag = " Name it with --sheet." if "sheet" in dict(error.options) else ""
        raise SamefoldError(error.fault + flag) from None
    return with_rows_outside(table, intake.keep), {}, typed


def _without_forms(
    path: Path, reading: Reading, gaps: dict[str, list], needed: list[str]
) -> tuple[Table, Typed]:
    """Earlier releases recorded only kinds and gaps, and took -999 for a measurement."""
    if not isinstance(reading.missing, list):
        reading = replace(reading, missing=gaps | (reading.missing or {}))
    table = load_table(path, reading, strict=False, gap_codes=False)
    for fault in table.questions(find_columns(needed, list(table.values), table.source).values()):
        column = fault.columns[0]
        cells = quoted(
            dict.fromkeys(typed_columns(path, reading)[column][r] for r in fault.rows), 3
        )
        raise SamefoldError(
            f"In {column!r}, {cells} on {table.locate(fault.rows)} is not a clear "
            f"{table.kind(column)}. Write a number as in 1250.5 and a date as in 2024-01-31, or "
            "leave the cell blank."
        )
    findings = [finding for finding in table.findings if finding.kind != "unreadable"]
    return replace(table, findings=findings), typed_columns(path, reading)


def id_of(typed: Typed, column: str | None) -> Typed:
    """The column `id`, if the study has `data.id` and the new data have that column."""
    found = matching_columns(column, typed) if column else []
    return {"id": typed[column if column in found else found[0]]} if found else {}


def with_input(predictions: pd.DataFrame, typed: Typed) -> pd.DataFrame:
    """With all of the input's columns at its end, unless an id tells every row apart."""
    if "id" in predictions and predictions["id"].is_unique and predictions["id"].all():
        return predictions
    computed = set(map(folded, predictions))
    taken, carried = computed | set(map(folded, typed)), {}
    for header, cells in typed.items():
        name = header
        while folded(name) in (computed if name == header else taken):
            name = f"input_{name}"
        taken.add(folded(name))
        carried[name] = cells
    return pd.concat([predictions, pd.DataFrame(carried, predictions.index, dtype=object)], axis=1)


def for_spreadsheet(cells: pd.Series) -> pd.Series:
    """A typed column as numbers, if a spreadsheet would show every one just as it was typed."""

    def is_plain(cell: str) -> bool:
        number = pd.to_numeric(cell, errors="coerce")
        digits = sum(map(str.isdigit, cell))
        return 0 < digits <= SPREADSHEET_DIGITS and as_text(float(number)) == cell != "-0"

    if not all(map(is_plain, filter(None, set(cells)))):
        return cells
    return cells.map(lambda cell: Decimal(cell) if cell else None)  # a float would be rounded
