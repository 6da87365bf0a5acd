"""What `samefold predict` says of each row: unfamiliar, in other units, filled in or clipped."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import listed, quoted
from samefold.core.names import find_columns
from samefold.data.table import Table
from samefold.data.tables.number_text import split_unit
from samefold.folds.familiarity import Familiarity
from samefold.folds.preprocessing.moved import moved_columns
from samefold.folds.preprocessing.preprocessor import MOST_REASONS, Preprocessor
from samefold.training.fitting.fitted import Predictor

log = logging.getLogger(__name__)


def flag_columns(
    fitted: Predictor, familiarity: Familiarity | None, rows: Any, others: Sequence[str] = ()
) -> dict[str, list[Any]]:
    """`others` has any further reason for each row."""
    gaps = beyond = pd.DataFrame(index=range(len(rows)), dtype=bool)
    ordinary: set[str] = set()
    outside: list[dict[str, str]] = [{}] * len(rows)
    if isinstance(whole := fitted.whole, Preprocessor):
        gaps, beyond, ordinary = whole.gaps(rows), whole.clipped(rows), whole.had_gaps
        outside = whole.outside(rows)
    judged = pd.DataFrame({"unfamiliarity": np.nan, "reason": ""}, range(len(rows)))
    if familiarity:
        judged = familiarity.judge(rows)

    reasons, filled, clipped = [], [], []
    each = fitted.unfamiliar(rows), judged["reason"], _names(gaps), _names(beyond)
    for other, prediction, unfamiliar, as_a_whole, empty, features in zip(
        others or [""] * len(rows), fitted.is_clipped(rows), *each, strict=True
    ):
        said = [other, unfamiliar or as_a_whole]
        if 0 < len(empty) == gaps.shape[1]:
            said.append("every feature is blank, and was filled in")
        elif new := [name for name in empty if name not in ordinary]:
            said.append(f"filled in, though never blank in training: {quoted(new, MOST_REASONS)}")
        if features:
            said.append(f"clipped: {quoted(features, MOST_REASONS)}")
        if prediction:
            said.append("the prediction was clipped")
        reasons.append("; ".join(filter(None, said)))
        filled.append("; ".join(empty))
        clipped.append("; ".join([*features, fitted.target] if prediction else features))
    return {
        "flagged": list(map(bool, reasons)),
        "flag_reason": reasons,
        "unfamiliarity": judged["unfamiliarity"].tolist(),
        "outside": list(map("; ".join, outside)),
        "filled": filled,
        "clipped": clipped,
    }


def check_columns(fitted: Predictor, table: Table, trained_in: dict[str, str]) -> list[str]:
    """Warn of columns that are blank or in another unit. Returns each row's reasons to be flagged:
    such a unit, or being outside data.keep."""
    reasons: list[list[str]] = [[] for _ in range(len(table))]
    for row, reason in table.outside:
        reasons[row].append(reason)
    moved: dict[str, tuple[float, float]] = {}
    for pre in {frozenset(pre.source_columns): pre for pre in fitted.preprocessors[::-1]}.values():
        if isinstance(pre, Preprocessor):
            moved |= moved_columns(pre, table.values)
    names = list(fitted.columns) if table.input_kind.has_columns else []
    headers = find_columns(names, list(table.values), table.source)
    if blank := [name for name, header in headers.items() if table.values[header].isna().all()]:
        log.warning(
            "Warning: no row of %s has a value for %s. The gaps were filled in, so the "
            "predictions take no account of the true values.",
            *(table.source, quoted(blank)),
        )
    for name, header in headers.items():
        if table.kind(header) != "number":
            continue
        usual = trained_in.get(name, table.forms[header].unit)
        for unit, rows in _other_units(table, header, usual).items():
            was = f"was in {usual}" if usual else "had no unit"
            reason = f"{name!r} is in {unit}, but {was} in training"
            log.warning("Warning: %s. Nothing was converted; convert it and predict again.", reason)
            moved.pop(name, None)
            for row in rows:
                reasons[row].append(reason)
    if moved:
        each = (f"{name!r} (about {new:g}, against {old:g})" for name, (old, new) in moved.items())
        log.warning(
            "Warning: the values in %s differ from those in training as a change of unit would "
            "make them: %s. Check their units.",
            *(table.source, listed(each)),
        )
    return list(map("; ".join, reasons))


def _other_units(table: Table, header: str, usual: str) -> dict[str, list[int]]:
    """The rows of each. Where the study's cells had no unit, its header may have."""
    known = {"", usual} if usual else {"", "%", *re.split(r"[\s()\[\],_]", header)}
    rows: dict[str, list[int]] = {}
    for row, cell in enumerate(table.text[header].tolist()):
        plain = cell[:1].isdecimal() and cell[-1:].isdecimal()
        if not plain and (unit := split_unit(cell)[1]) not in known:
            rows.setdefault(unit, []).append(row)
    return rows


def _names(marks: pd.DataFrame) -> list[list[str]]:
    """The columns that are marked in each row."""
    names = np.array(marks.columns, dtype=object)
    return [names[row].tolist() for row in marks.to_numpy(dtype=bool)]
