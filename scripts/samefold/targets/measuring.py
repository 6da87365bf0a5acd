"""A target's column as numbers, to predict as they are or to cut into classes."""

import json
import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding, config_line, require_settled, taken_as
from samefold.core.settings import Target
from samefold.data.form import MARGIN, Form, shifted
from samefold.data.table import Table, indispensable

_CENSORED = re.compile(r"([<>]=?|[≤≥])\s*(-?\d+(?:\.\d+)?|0,\d+)")


def measurements(table: Table, target: Target) -> np.ndarray:
    """NaN for a blank. With a `cut`, they are on the scale of its limits."""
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
            f"If it is a measurement, add `{config_line('data.types', {column: 'number'})}`; if it "
            f"holds classes, remove {key}.{'cut' if target.cut else 'kind'}.",
        )
        return np.full(len(cells), np.nan)
    require_settled(reading_findings(table, target))
    values, form = table.values[column].to_numpy(dtype=float), _form(table, column)
    _require_one_scale(form, target, column)
    if target.cut:
        if _cuts_percentages(form, target):
            values = np.array([shifted(value, 2) for value in values])
        beyond = np.array([_beyond(cell, target.cut) for cell in cells])
        unread = np.isin(range(len(cells)), [r for f in table.questions([column]) for r in f.rows])
        values = np.where((beyond != 0) & (unread | ~np.isnan(values)), beyond, values)
    if target.transform == "log":
        remedy = (
            f"Remove {key}.transform, or replace them in the file by a small positive value, such "
            "as half the limit of detection."
        )
        if (zeros := [old for old, new in form.replace.items() if new == 0]) and any(values > 0):
            small = shifted(values[values > 0].min(), 2 * (form.unit == "%")) / 2
            line = config_line("data.replace", {column: dict.fromkeys(zeros, small)})
            remedy = f"In place of 0, give a small value, such as half the least one: `{line}`."
        refuse(values <= 0, "has values without a logarithm", remedy)
    return values


def reading_findings(table: Table, target: Target) -> list[Finding]:
    """What has to be asked or said about a column because it is this target's."""
    column = table.column(target.column, f"targets.{target.name}.column")
    form, cells = _form(table, column), table.text[column]
    findings = _undetected(table, column)
    if not (target.cut or target.kind == "regression"):
        as_class = config_line("data.types", {column: "text"})
        return [replace(f, alternatives=[*f.alternatives, as_class]) for f in findings]
    # A value such as <0.1 needs no answer if it can only be in one class.
    open_rows = table.taking_part.copy()
    if target.cut:
        open_rows &= [_beyond(cell, target.cut) == 0 for cell in cells]
    asked = [f for f in table.questions([column]) if not f.rows or open_rows[f.rows].any()]
    findings += map(indispensable, asked)
    if target.transform == "log" and form.sizes:
        small = shifted(form.sizes[0], 2 * (form.unit == "%")) / 2
        findings = [_without_zeros(finding, small) for finding in findings]
    if _cuts_percentages(form, target):
        message = f"{column!r} holds percentages, so targets.{target.name}.cut was read in percent."
        findings.append(Finding("reading.percent", [column], message))
    return findings


def _form(table: Table, column: str) -> Form:
    return table.forms.get(column, Form(kind="number"))


def _undetected(table: Table, column: str) -> list[Finding]:
    """A feature's ND is filled in like any gap. A target's would take its row out of the study."""
    notes = [f for f in table.findings if "undetected" in f.details and f.columns == [column]]
    rows = [row for note in notes for row in note.rows if table.taking_part[row]]
    if not rows or (form := _form(table, column)).stray_text == "missing":
        return []
    words = sorted({word for note in notes for word in note.details["undetected"]})
    message = (
        f"The target {column!r} has {quoted(words)} on {table.locate(rows)}. If nothing was "
        "measured, make it a gap. If none was detected, replace it by a value, such as 0 or half "
        "the limit of detection: without the lowest values, the scores would be biased. As they "
        "are, these rows are left out."
    )
    return [
        Finding(
            "unreadable.limits",
            [column],
            message,
            rows,
            config_line("data.missing", {column: form.gaps}),
            alternatives=[config_line("data.replace", {column: dict.fromkeys(words, 0)})],
            details=taken_as(column, "gaps", words, len(rows)),
            accepted=form.accepted,
        )
    ]


def _without_zeros(finding: Finding, small: float) -> Finding:
    """0 has no logarithm, so a line that offers it for a word offers `small`."""

    def changed(line: str) -> str:
        key, _, value = line.partition(": ")
        if key != "data.replace":
            return line
        ((column, changes),) = json.loads(value).items()
        return config_line(key, {column: {old: new or small for old, new in changes.items()}})

    return replace(finding, alternatives=list(map(changed, finding.alternatives)))


def _cuts_percentages(form: Form, target: Target) -> bool:
    """A limit above every fraction would make no class, so it is meant in percent."""
    return any(map(form.is_below, target.cut or ()))


def _require_one_scale(form: Form, target: Target, column: str) -> None:
    low, high = target.bounds or (None, None)
    if form.is_below(max(low or 0, 0)) or any(form.is_far_below(end or 0) for end in (low, high)):
        key, limits, fault = "bounds", [low, high], "holds percentages, and 80% is read as 0.8"
    elif (
        target.cut
        and not form.unit
        and form.sizes
        and (form.sizes[0] < min(target.cut) / 100 < form.sizes[1] <= MARGIN < min(target.cut))
    ):
        key, limits, fault = "cut", list(target.cut), f"has no value above {form.sizes[1]:g}"
        fault += "; a sheet that shows 80% stores 0.8"
    else:
        return
    fractions = [None if limit is None else shifted(limit, -2) for limit in limits]
    raise SamefoldError(
        f"targets.{target.name}.{key}: {column!r} {fault}. Change it to "
        f"`{config_line(key, fractions)}`."
    )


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
    ends = [
        np.format_float_positional(limit, trim="-")
        if not limit or 1e-7 < abs(limit) < 1e12
        else f"{limit:.15g}"
        for limit in limits
    ]
    return [f"< {ends[0]}", *(f"{a} to < {b}" for a, b in pairwise(ends)), f"≥ {ends[-1]}"]


def cut(values: np.ndarray, limits: list[float]) -> np.ndarray:
    """Each value's class, or "" for a gap."""
    names = np.array(cut_names(limits), dtype=object)
    return np.where(np.isnan(values), "", names[np.searchsorted(limits, values, side="right")])
