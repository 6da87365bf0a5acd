"""The one reader, for data, fold files and new rows."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding, said_once, with_accepted
from samefold.core.settings import Reading
from samefold.data.files import LayoutError, chunks, opened
from samefold.data.form import Form
from samefold.data.table import Table
from samefold.data.tables.body import Body, find_body
from samefold.data.tables.columns import Column
from samefold.data.tables.delimited import delimited_grid
from samefold.data.tables.grid import Grid, as_text
from samefold.data.tables.options import column_options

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
    try:
        table = load_table(Path(path), Reading(**options))
    except LayoutError as error:
        keywords = " or ".join(f"`{key}={value!r}`" for key, value in error.options)
        raise SamefoldError(f"{error.fault} read_table can be told, as in {keywords}.") from None
    if waiting := said_once(finding for finding in table.findings if finding.stops):
        told = ("\n    > ".join([f.message, *_keywords(f)]) for f in waiting)
        raise SamefoldError("\n".join(told) + "\nTo go on, give read_table one option after >.")
    table.values.attrs["notes"] = [str(finding) for finding in said_once(table.findings)]
    return table.values


def _keywords(finding: Finding) -> list[str]:
    """Its ways out, as arguments of `read_table`."""
    settings = [line.partition(": ")[::2] for line in finding.ways_out[:-1]]
    return [
        *(
            f"{key.removeprefix('data.')}={json.loads(value)!r}"
            for key, value in settings
            if key != "data.ignore"
        ),
        f"accepted={finding.columns!r}",
    ]


def load_table(path: Path, reading: Reading, strict: bool = True, gap_codes: bool = True) -> Table:
    """As `read_table`, but an unreadable column is only a finding: a study may not use it.

    Unless `strict`, options for columns that the file lacks are passed over. Without `gap_codes`,
    as for an instrument's intensities, 999 is a number like any other.
    """
    grid, body = _located(path, reading)
    options = column_options(body.columns, reading, grid, strict, gap_codes)
    columns = [
        Column(name, cells, body.lines, grid.source, options[name])
        for name, cells in body.columns.items()
    ]
    marks = {mark for column in columns for mark in column.decimal_marks}
    read = {column.name: column.read(marks) for column in columns}
    findings = [finding for column in columns for finding in column.findings]
    return assembled(grid, body, read, with_accepted(findings, {"unreadable": reading.accepted}))


def assembled(
    grid: Grid,
    body: Body,
    columns: Mapping[str, tuple[Any, Sequence[str], Form]],
    findings: Sequence[Finding] = (),
) -> Table:
    """`columns` has each one's values, text and form."""
    text = np.array([cells for _, cells, _ in columns.values()], dtype=object).T
    return Table(
        grid.source,
        pd.DataFrame({name: values for name, (values, _, _) in columns.items()}),
        pd.DataFrame(text, columns=list(columns), dtype=object),
        np.array(body.lines),
        [*grid.findings, *body.findings, *findings],
        forms={name: form for name, (_, _, form) in columns.items()},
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
            from samefold.data.tables.workbook import workbook_grid

            return workbook_grid(file, path.name, reading)
        from samefold.data.tables.typed_files import parquet_grid, statistics_grid

        if kind == "Parquet":
            return parquet_grid(file, path.name)
        return statistics_grid(file, path, kind, reading)


def binary_format(content: bytes) -> str | None:
    """The content decides, since a file's ending is often wrong."""
    return next((kind for kind, start in _STARTS.items() if re.match(start, content)), None)
