"""What `samefold predict` says of each row: what was unfamiliar, filled in or clipped."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import quoted
from samefold.folds.preprocessing.preprocessor import MOST_REASONS, Preprocessor
from samefold.training.fitting.fitted import Predictor

log = logging.getLogger(__name__)


def flag_columns(
    fitted: Predictor, rows: Any, others: Sequence[str], source: str
) -> dict[str, list[Any]]:
    """`others` has any further reason for each row. Warns of columns that hold nothing."""
    gaps = beyond = pd.DataFrame(index=range(len(rows)), dtype=bool)
    ordinary: set[str] = set()
    if isinstance(whole := fitted.whole, Preprocessor):
        gaps, beyond, ordinary = whole.gaps(rows), whole.clipped(rows), whole.had_gaps
    if blank := [name for name, cells in gaps.items() if cells.all()]:
        log.warning(
            "Warning: no row of %s has a value for %s. The gaps were filled in, so the "
            "predictions take no account of the true values.",
            *(source, quoted(blank)),
        )

    reasons, filled, clipped = [], [], []
    each = others, fitted.unfamiliar(rows), _names(gaps), _names(beyond), fitted.is_clipped(rows)
    for other, unfamiliar, empty, features, prediction in zip(*each, strict=True):
        said = [other, unfamiliar]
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
    flagged = list(map(bool, reasons))
    return {"flagged": flagged, "flag_reason": reasons, "filled": filled, "clipped": clipped}


def _names(marks: pd.DataFrame) -> list[list[str]]:
    """The columns that are marked in each row."""
    names = np.array(marks.columns, dtype=object)
    return [names[row].tolist() for row in marks.to_numpy(dtype=bool)]
