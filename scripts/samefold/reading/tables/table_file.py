"""The one reader, for data, fold files and new rows."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.findings import said_once, with_accepted
from samefold.data.table import Table
from samefold.reading.files import chunks, opened
from samefold.reading.tables.body import Body, find_body
from samefold.reading.tables.columns import Column
from samefold.reading.tables.delimited import delimited_grid
from samefold.reading.tables.grid import Grid, as_text
from samefold.reading.tables.options import column_options
from samefold.settings import Reading

_STARTS = {
    "Parquet": rb"PAR1",
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "SPSS": rb"\$FL[23]",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "XPT": rb"HEADER RECORD\*{7}LIB",
}


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """The table in a CSV, TSV, xlsx, xls, ods, Parquet, SPSS, Stata or SAS file, gzipped or not.

    Each column comes as numbers, dates or text. `options` are the reading keys of a config's
    `data` section, such as `sheet="Raw Data"` or `decimal=","`. The guesses that were made are in
    the result's `attrs["notes"]`. A cell that cannot be read without asking is a `SamefoldError`.
    """
    table = load_table(Path(path), Reading(**options))
    table.require_readable(list(table.values))
    table.values.attrs["notes"] = [str(finding) for finding in said_once(table.findings)]
    return table.values


def load_table(path: Path, reading: Reading, strict: bool = True) -> Table:
    """As `read_table`, but an unreadable column is only a finding: a study may not use it.

    Unless `strict`, options for columns that the file lacks are passed over.
    """
    grid, body = _located(path, reading)
    options = column_options(body.columns, reading, grid, strict)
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
        pd.DataFrame(
            np.array(list(text.values()), dtype=object).T, columns=list(text), dtype=object
        ),
        np.array(body.lines),
        with_accepted(findings, {"unreadable": reading.accepted}),
        gaps_among_text={c.name: c.gaps_among_text for c in columns if c.gaps_among_text},
        row_names=[as_text(row[0]) for row in grid.rows],
        above=body.above,
    )


def typed_columns(path: Path, reading: Reading) -> dict[str, list[str]]:
    """The cells of `load_table`, before any is replaced or read as a gap, a number or a date."""
    columns = _located(path, reading)[1].columns
    return {name: list(map(as_text, cells)) for name, cells in columns.items()}


def _located(path: Path, reading: Reading) -> tuple[Grid, Body]:
    grid = read_grid(path, reading)
    if reading.transposed:
        grid = grid.transposed()
        if reading.header_line is None and grid.rows:
            reading = replace(reading, header_line=grid.lines[0])
    return grid, find_body(grid, reading)


def read_grid(path: Path, reading: Reading) -> Grid:
    if (kind := binary_format(next(chunks(path), b""))) is None:
        return delimited_grid(path, reading)
    with opened(path) as file:
        if kind == "workbook":
            from samefold.reading.tables.workbook import workbook_grid

            return workbook_grid(file, path.name, reading)
        from samefold.reading.tables.typed_files import parquet_grid, statistics_grid

        if kind == "Parquet":
            return parquet_grid(file, path.name)
        return statistics_grid(file, path, kind, reading)


def binary_format(content: bytes) -> str | None:
    """The content decides, since a file's ending is often wrong."""
    return next((kind for kind, start in _STARTS.items() if re.match(start, content)), None)
