"""Reads a table from a CSV or a spreadsheet."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.data.table import Table
from samefold.errors import SamefoldError
from samefold.settings import Reading


def read_table(path: str | Path, **options: Any) -> pd.DataFrame:
    """The table in a file, with each column as numbers or as text."""
    return load_table(Path(path), Reading(**options)).values


def load_table(path: Path, reading: Reading) -> Table:
    options: dict[str, Any] = {"dtype": str, "keep_default_na": False}
    try:
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            text = pd.read_excel(path, reading.sheet or 0, engine="calamine", **options)
        else:
            text = pd.read_csv(path, **options)
    except (OSError, ValueError) as error:
        raise SamefoldError(f"{path} cannot be read as a table: {error}") from None
    text = text.rename(columns=str).map(str.strip)
    return Table(path.name, text.apply(_typed), text, np.arange(len(text)) + 2)


def _typed(cells: pd.Series) -> pd.Series:
    filled = cells.mask(cells == "")
    try:
        return filled.astype(float)
    except ValueError:
        return filled
