"""From a Parquet file to cells."""

import math
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from samefold.core.errors import SamefoldError
from samefold.reading.limits import check_size
from samefold.reading.tables.grid import Cell, Grid, tidy


def parquet_grid(content: bytes, source: str) -> Grid:
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        about = file.metadata
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        rows, columns = about.num_rows, about.num_columns
        check_size(source, rows=rows, columns=columns, cells=rows * columns, bytes=size)
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise SamefoldError(f"{source} cannot be opened as Parquet: {error}") from None
    # pandas stores an unnamed index under this name.
    kept = [i for i, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    cells = [[table.column_names[i], *table.column(i).to_pylist()] for i in kept]
    grid = [list(map(_cell, row)) for row in zip(*cells, strict=True)]
    return Grid(source, grid, list(range(1, len(grid) + 1)), has_header=True)


def _cell(value: Any) -> Cell:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    exact = isinstance(value, float | Decimal) or (type(value) is int and abs(value) < 2**53)
    return float(value) if exact and math.isfinite(value) else tidy(str(value))
