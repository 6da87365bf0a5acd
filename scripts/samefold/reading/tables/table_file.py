"""The one reader, for data, fold files and new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.data.names import find_column, matching_columns
from samefold.data.table import Table
from samefold.reading.files import read_bytes
from samefold.reading.tables.body import find_body
from samefold.reading.tables.columns import Column, Options
from samefold.reading.tables.delimited import delimited_grid
from samefold.reading.tables.grid import Grid
from samefold.settings import Reading

PARQUET, WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How such files begin."""


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """The table in a CSV, TSV, xlsx, xls, ods or Parquet file, which may be gzipped.

    Each column comes as numbers, dates or text. `options` are the reading keys of a config's
    `data` section, such as `sheet="Raw Data"` or `decimal=","`. The guesses that were made are in
    the result's `attrs["notes"]`. A cell that cannot be read without asking is a `SamefoldError`.
    """
    table = load_table(Path(path), Reading(**options))
    table.require_readable(list(table.values))
    table.values.attrs["notes"] = [str(finding) for finding in table.findings]
    return table.values


def load_table(path: Path, reading: Reading, strict: bool = True) -> Table:
    """As `read_table`, but an unreadable column is only a finding: a study may not use it.

    Unless `strict`, options for columns that the file lacks are passed over.
    """
    grid = read_grid(path, reading)
    body = find_body(grid, reading)
    options = _options(list(body.columns), reading, grid, strict)
    columns = [
        Column(name, cells, body.lines, grid.source, options[name])
        for name, cells in body.columns.items()
    ]
    marks = {mark for column in columns for mark in column.decimal_marks}
    values, text = {}, {}
    for column in columns:
        values[column.name], text[column.name] = column.read(marks)
    findings = [*grid.findings, *body.findings, *(f for column in columns for f in column.findings)]
    return Table(
        grid.source,
        pd.DataFrame(values),
        pd.DataFrame(text, dtype=object),
        np.array(body.lines),
        findings,
        gaps_among_text={c.name: c.gaps_among_text for c in columns if c.gaps_among_text},
    )


def read_grid(path: Path, reading: Reading) -> Grid:
    """The content decides the format, since a file's ending is often wrong."""
    content = read_bytes(path)
    if content.startswith(PARQUET):
        from samefold.reading.tables.parquet import parquet_grid

        return parquet_grid(content, path.name)
    if content.startswith(WORKBOOKS):
        from samefold.reading.tables.workbook import workbook_grid

        return workbook_grid(content, path.name, reading)
    return delimited_grid(content, path.name, reading)


def is_binary_table(content: bytes) -> bool:
    return content.startswith((PARQUET, *WORKBOOKS))


def _options(
    names: Sequence[str], reading: Reading, grid: Grid, strict: bool
) -> dict[str, Options]:
    def by_column(given: Mapping[str, Any], key: str) -> dict[str, Any]:
        given = {n: v for n, v in given.items() if strict or matching_columns(n, names)}
        return {find_column(n, names, key=key, source=grid.source): v for n, v in given.items()}

    common = Options(
        replace={str(old): "" if new is None else str(new) for old, new in reading.replace.items()},
        stray_text=reading.stray_text,
        decimal=reading.decimal,
        day_first=reading.day_first,
        semicolons=grid.separator == ";",
    )
    kinds = by_column(reading.types, "data.types")
    if isinstance(reading.missing, Mapping):
        missing = by_column(reading.missing, "data.missing")
    else:
        missing = {} if reading.missing is None else dict.fromkeys(names, reading.missing)
    return {
        name: replace(
            common,
            kind=kinds.get(name),
            missing=[str(word) for word in missing[name]] if name in missing else None,
        )
        for name in names
    }
