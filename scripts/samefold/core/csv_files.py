"""Writing the tidy tables, and reading them back.

Text that a spreadsheet would run as a formula is written after an apostrophe, and read without it.
"""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from samefold.core.storage import atomic

_TEXT = ["target", "protocol", "model", "metric", "y_true", "y_pred", "class", "held_out", "note"]
_TEXT += ["group", "feature", "versus", "best_model", "selected_models", "member", "id"]
_TEXT += ["set", "column", "level", "from_level", "to_level", "steep_from", "steep_to"]
_TEXT += ["shap_version", "subset", "source"]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_HARMLESS = re.compile(r"[-+][-+/]*|[-+](inf|[.,]?\d[\d.,]*([eE][-+]?\d+)?%?)")
"""Signs alone, as in `+/-`, and numbers."""


def write_csv(path: Path, table: pd.DataFrame) -> None:
    # The writer quotes a carriage return in a cell only if its own lines end with one.
    parts = _with_text(table, _guarded).to_csv(index=False, lineterminator="\r\n").split('"')
    parts[::2] = (unquoted.replace("\r\n", "\n") for unquoted in parts[::2])
    with atomic(path) as scratch:
        scratch.write_bytes('"'.join(parts).encode())


def read_csv(path: Path, all_text: bool = False) -> pd.DataFrame:
    """One of our tables. Labels such as `NA` and `01` stay text."""
    types = str if all_text else dict.fromkeys(_TEXT, str)
    has_apostrophes = b"'" in path.read_bytes()
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=[""])
    return _with_text(table, _bare) if has_apostrophes else table


def _is_formula(text: str) -> bool:
    """Whatever apostrophes it starts with, so that a user's apostrophe survives the reading."""
    text = text.lstrip("'")
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def _guarded(text: str) -> str:
    return f"'{text}" if _is_formula(text) else text


def _bare(text: str) -> str:
    return text.removeprefix("'") if _is_formula(text) else text


def _with_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """With every header and cell that is text changed."""
    table = table.rename(columns=lambda name: change(name) if isinstance(name, str) else name)
    for place, (_, column) in enumerate(table.items()):
        cells = column.tolist() if column.dtype.kind in "OU" else []
        texts = {cell for cell in cells if isinstance(cell, str)}
        if changed := {text: change(text) for text in texts if change(text) != text}:
            cells = [changed.get(cell, cell) if isinstance(cell, str) else cell for cell in cells]
            kind = column.dtype if isinstance(column.dtype, pd.StringDtype) else object
            table.isetitem(place, pd.Series(cells, column.index, kind))
    return table
