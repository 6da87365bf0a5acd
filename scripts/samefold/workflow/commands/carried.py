"""The columns of the new data that `samefold predict` copies, so that a row is recognised."""

from decimal import Decimal

import pandas as pd

from samefold.core.names import folded, matching_columns
from samefold.data.table import Table
from samefold.data.tables.grid import as_text

Typed = dict[str, list[str]]
"""A table's columns as they were typed."""
NewData = tuple[Table, Typed, Typed]
"""As it is read; the column `spectrum`, if there are files; and the input's own columns."""
SPREADSHEET_DIGITS = 15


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
