"""From files whose columns have names and types to cells: Parquet, SPSS, Stata and SAS."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.settings import Reading
from samefold.data.limits import check_size
from samefold.data.tables.grid import Grid, tidy, to_cell

_PYREADSTAT = {"SPSS": "read_sav", "Stata": "read_dta", "SAS": "read_sas7bdat", "XPT": "read_xport"}


def parquet_grid(file: IO[bytes], source: str) -> Grid:
    try:
        parquet = pq.ParquetFile(file)
        about = parquet.metadata
        size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        rows, width = about.num_rows, about.num_columns
        check_size(source, rows=rows, columns=width, cells=rows * width, bytes=size)
        table = parquet.read()
    except (pa.ArrowException, OSError) as error:
        raise SamefoldError(f"{source} cannot be opened as Parquet: {error}") from None
    # pandas stores a range of row names as its ends alone, and unnamed ones as a column.
    columns: list[tuple[str, Sequence[Any]]] = [
        (str(index["name"]), names)
        for index in (table.schema.pandas_metadata or {}).get("index_columns", [])
        if isinstance(index, dict) and index["name"] is not None
        if len(names := range(index["start"], index["stop"], index["step"])) == rows
    ]
    columns += [
        (name, column.to_pylist())
        for name, column in zip(table.column_names, table.columns, strict=True)
        if not re.fullmatch(r"__index_level_\d+__", name)
    ]
    return _grid(source, columns, [])


def statistics_grid(file: IO[bytes], path: Path, kind: str, reading: Reading) -> Grid:
    """Values that the file declares missing are gaps. Codes are replaced by their labels."""
    try:
        import pyreadstat
    except ImportError:
        raise SamefoldError(
            f"{path.name} is a file of {kind}. To read it, run: pip install 'samefold[readstat]'"
        ) from None

    def read(**options: Any) -> Any:
        file.seek(0)
        reader = getattr(pyreadstat, _PYREADSTAT[kind])
        return reader(file, output_format="dict", encoding=reading.encoding, **options)

    try:
        about = read(metadataonly=True, **({} if kind == "XPT" else {"user_missing": True}))[1]
        rows, width = about.number_rows or 0, about.number_columns
        check_size(path.name, rows=rows, columns=width, cells=rows * width)
        columns, labels = read()[0], dict(about.variable_value_labels)
        # SAS keeps labels in a catalogue beside the data.
        beside = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
        if kind == "SAS" and (catalogue := next(filter(Path.is_file, beside), None)):
            formats = pyreadstat.read_sas7bcat(catalogue, output_format="dict")[1].value_labels
            labels = {name: formats.get(key, {}) for name, key in about.variable_to_label.items()}
    except (pyreadstat.ReadstatError, UnicodeError) as error:
        raise SamefoldError(f"{path.name} cannot be opened as a file of {kind}: {error}") from None

    labelled = [
        name
        for name in labels
        if reading.types.get(name) != "number" and _all_labelled(columns[name], labels[name])
    ]
    for name in labelled:
        columns[name] = [labels[name].get(value) for value in columns[name]]
    partly = [n for n in labels if n not in labelled and labels[n].keys() & set(columns[n])]
    said = {
        "codes were replaced by their labels": labelled,
        "the codes were kept, and not their labels": partly,
        "the values that the file declares missing are gaps": list(about.missing_ranges),
    }
    findings = [
        Finding("reading.value_labels", names, f"In {quoted(names)}, {what}.")
        for what, names in said.items()
        if names
    ]
    return _grid(path.name, list(columns.items()), findings)


def _all_labelled(values: Sequence[Any], labels: Mapping[Any, str]) -> bool:
    """A scale with only its ends labelled stays numbers."""
    codes = {value for value in values if to_cell(value) != ""}
    return bool(codes) and codes <= labels.keys() and len({labels[c] for c in codes}) == len(codes)


def _grid(source: str, columns: list[tuple[str, Sequence[Any]]], findings: list[Finding]) -> Grid:
    cells = ([name, *values] for name, values in columns)
    rows = [list(map(to_cell, row)) for row in zip(*cells, strict=True)]
    text = [
        tidy(name) for name, values in columns if any(isinstance(v, str | bytes) for v in values)
    ]
    lines = list(range(1, len(rows) + 1))
    return Grid(source, rows, lines, has_header=True, text_columns=text, findings=findings)
