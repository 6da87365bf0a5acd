"""A target's column as numbers, to predict as they are or to cut into classes."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import config_line
from samefold.settings import Target

if TYPE_CHECKING:
    from samefold.data.table import Table


def measurements(table: Table, target: Target) -> np.ndarray:
    """NaN for a blank. Any other cell that is no plain number is refused."""
    key = f"targets.{target.name}"
    column = table.column(target.column, f"{key}.column")
    cells = table.text[column].to_numpy(dtype=object)

    def refuse(rows: np.ndarray, fault: str, remedy: str) -> None:
        if (rows := rows & table.taking_part).any():
            found = f"{quoted(dict.fromkeys(cells[rows]), 4)} on {table.locate(rows.nonzero()[0])}"
            raise SamefoldError(f"{key}: {column!r} {fault}: {found}. {remedy}")

    if table.kind(column) != "number":
        words = np.array([not any(map(str.isdecimal, cell[:1])) for cell in cells]) & (cells != "")
        refuse(
            words if words.any() else cells != "",
            "must hold numbers, but has",
            f"If those are gaps, list them in `data.missing: {{{column!r}: [...]}}`; if the column "
            f"holds classes, remove {key}.{'cut' if target.cut else 'kind'}.",
        )
        return np.full(len(cells), np.nan)
    values = table.values[column].to_numpy(dtype=float)
    faults = (f for f in table.findings if f.kind == "unreadable" and column in f.columns)
    unread = {row for fault in faults for row in fault.rows}
    refuse(
        np.isin(np.arange(len(cells)), list(unread)),
        "has values that are not plain numbers",
        f'Say what each stands for, as in `data.replace: {{{column!r}: {{"<0.1": 0.05}}}}`, or '
        f"leave those rows out with `{config_line('data.stray_text', {column: 'missing'})}`.",
    )
    if target.transform == "log":
        refuse(
            values <= 0,
            "has values without a logarithm",
            f"Remove {key}.transform, or replace them in the file by a small positive value, such "
            "as half the limit of detection.",
        )
    return values


def cut_names(limits: list[float]) -> list[str]:
    """From the lowest class up. A limit belongs to the class above it."""
    ends = [np.format_float_positional(limit, trim="-") for limit in limits]
    return [f"< {ends[0]}", *(f"{a} to < {b}" for a, b in pairwise(ends)), f"≥ {ends[-1]}"]


def cut(values: np.ndarray, limits: list[float]) -> np.ndarray:
    """Each value's class, or "" for a gap."""
    names = np.array(cut_names(limits), dtype=object)
    return np.where(np.isnan(values), "", names[np.searchsorted(limits, values, side="right")])
