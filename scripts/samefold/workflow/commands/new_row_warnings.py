"""What `samefold predict` says about rows in other units than the study's, or of another kind."""

import logging
import re

from samefold.core.errors import listed
from samefold.core.names import find_columns
from samefold.data.table import Table
from samefold.data.tables.number_text import split_unit
from samefold.folds.preprocessing.moved import moved_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.training.fitting.fitted import Predictor

log = logging.getLogger(__name__)


def check_units(fitted: Predictor, table: Table, trained_in: dict[str, str]) -> list[str]:
    """Warn. Returns each row's reasons to be flagged: another unit, or being outside data.keep."""
    reasons: list[list[str]] = [[] for _ in range(len(table))]
    for row, reason in table.outside:
        reasons[row].append(reason)
    moved: dict[str, tuple[float, float]] = {}
    for pre in {frozenset(pre.source_columns): pre for pre in fitted.preprocessors[::-1]}.values():
        if isinstance(pre, Preprocessor):
            moved |= moved_columns(pre, table.values)
    names = list(fitted.columns) if table.input_kind.has_columns else []
    for name, header in find_columns(names, list(table.values), table.source).items():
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
