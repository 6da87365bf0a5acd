"""Writing tables as an xlsx workbook."""

import datetime as dt
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook

from samefold.core.storage import atomic


def write_workbook(path: Path, sheets: Mapping[str, pd.DataFrame]) -> None:
    """Text stays text, never a formula or a link; and the same tables give the same bytes."""
    with atomic(path) as scratch, Workbook(scratch) as book:
        book.set_properties({"created": dt.datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})
        decimals, powers = (book.add_format({"num_format": f}) for f in ("0.000", "0.000E+00"))
        for name, table in sheets.items():
            sheet = book.add_worksheet(name)
            for column, (header, values) in enumerate(table.items()):
                sheet.write_string(0, column, str(header), bold)
                for row, value in enumerate(values, start=1):
                    if isinstance(value, str):
                        sheet.write_string(row, column, value)
                    elif isinstance(value, float) and not pd.isna(value):
                        plain = not value or 0.01 <= abs(value) < 1e7
                        sheet.write(row, column, value, decimals if plain else powers)
                    elif not pd.isna(value):
                        sheet.write(row, column, value)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
