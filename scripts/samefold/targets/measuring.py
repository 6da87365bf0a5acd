"""A target's column as numbers, to predict as they are or to cut into classes."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import config_line
from samefold.settings import Target

if TYPE_CHECKING:
    from samefold.data.table import Table

_CENSORED = re.compile(r"([<>]=?|[≤≥])\s*(-?\d+(?:\.\d+)?|0,\d+)")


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
    unread = np.isin(np.arange(len(cells)), [row for fault in faults for row in fault.rows])
    if target.cut:
        beyond = np.array([_beyond(cell, target.cut) for cell in cells])
        values = np.where((beyond != 0) & (unread | ~np.isnan(values)), beyond, values)
        unread &= beyond == 0
    refuse(
        unread,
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


def _beyond(cell: str, limits: list[float]) -> float:
    """±inf for a censored value such as `<0.1` that can only be in an outer class; else 0."""
    if not (found := _CENSORED.fullmatch(cell.strip())):
        return 0.0
    sign, value = found[1], float(found[2].replace(",", "."))
    if sign[0] in ">≥":
        return np.inf if value >= limits[-1] else 0.0
    return -np.inf if value < limits[0] or (value == limits[0] and sign == "<") else 0.0


def cut_names(limits: list[float]) -> list[str]:
    """From the lowest class up. A limit belongs to the class above it."""
    ends = [np.format_float_positional(limit, trim="-") for limit in limits]
    return [f"< {ends[0]}", *(f"{a} to < {b}" for a, b in pairwise(ends)), f"≥ {ends[-1]}"]


def cut(values: np.ndarray, limits: list[float]) -> np.ndarray:
    """Each value's class, or "" for a gap."""
    names = np.array(cut_names(limits), dtype=object)
    return np.where(np.isnan(values), "", names[np.searchsorted(limits, values, side="right")])
