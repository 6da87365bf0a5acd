"""The one reader, for data, fold files and new rows."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.config_lines import setting_of
from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding, said_once, with_accepted
from samefold.core.settings import Reading
from samefold.data.files import LayoutError, chunks, read_bytes
from samefold.data.table import Table
from samefold.data.tables.body import Body, find_body
from samefold.data.tables.delimited import delimited_grid
from samefold.data.tables.grid import Grid, as_text
from samefold.data.tables.inference.column import Column
from samefold.data.tables.inference.kinds import read_columns
from samefold.data.tables.inference.options import column_options
from samefold.data.tables.values import ReadColumn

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
    options = [(key.removeprefix("data."), v) for key, v in map(setting_of, finding.offered)]
    options.append(("accepted", finding.columns))
    return [f"{key}={value!r}" for key, value in options if key != "ignore"]


def load_table(path: Path, reading: Reading, strict: bool = True, gap_codes: bool = True) -> Table:
    """As `read_table`, but an unreadable column is only a finding: a study may not use it.

    Unless `strict`, options for columns that the file lacks are passed over. Without `gap_codes`,
    as for an instrument's intensities, 999 is a number like any other.
    """
    grid = read_grid(path, reading)
    body = find_body(grid, reading)
    options = column_options(body.columns, reading, grid, strict, gap_codes)
    columns = [
        Column(name, cells, body.lines, grid.source, options[name])
        for name, cells in body.columns.items()
    ]
    read = read_columns(columns)
    findings = [finding for column in columns for finding in column.findings]
    return assembled(grid, body, read, with_accepted(findings, {"unreadable": reading.accepted}))


def assembled(
    grid: Grid, body: Body, columns: Mapping[str, ReadColumn], findings: Sequence[Finding] = ()
) -> Table:
    text = np.array([column.text for column in columns.values()], dtype=object).T
    return Table(
        grid.source,
        pd.DataFrame({name: column.values for name, column in columns.items()}),
        pd.DataFrame(text, columns=list(columns), dtype=object),
        np.array(body.lines),
        [*grid.findings, *findings],
        forms={name: column.form for name, column in columns.items()},
        row_names=[as_text(row[0]) for row in grid.rows],
        above=body.above,
    )


def typed_columns(path: Path, reading: Reading) -> dict[str, list[str]]:
    """The cells of `load_table`, before any is replaced or read as a gap, a number or a date."""
    columns = find_body(read_grid(path, reading), reading).columns
    return {name: list(map(as_text, cells)) for name, cells in columns.items()}


def read_grid(path: Path, reading: Reading) -> Grid:
    grid = _as_stored(path, reading)
    return grid.transposed() if reading.transposed else grid


def _as_stored(path: Path, reading: Reading) -> Grid:
    if (kind := binary_format(next(chunks(path), b""))) is None:
        return delimited_grid(path, reading)
    file = io.BytesIO(read_bytes(path))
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
