"""What `samefold predict` says about a column whose unit seems to have changed."""

import logging

from samefold.core.errors import listed
from samefold.core.names import find_columns
from samefold.data.table import Table
from samefold.fitting.fitted import Predictor
from samefold.preprocessing.moved import moved_columns
from samefold.preprocessing.preprocessor import Preprocessor

log = logging.getLogger(__name__)


def check_units(fitted: Predictor, table: Table, trained_in: dict[str, str]) -> list[str]:
    """Warn. Returns each row's reason to be flagged, if its cells spell out another unit."""
    reasons: list[list[str]] = [[] for _ in range(len(table))]
    moved: dict[str, tuple[float, float]] = {}
    for own in {frozenset(pre.source_columns): pre for pre in fitted.preprocessors[::-1]}.values():
        if isinstance(own, Preprocessor):
            moved |= moved_columns(own, table.values)
    with_unit = [name for name in fitted.columns if name in trained_in]
    for name, header in find_columns(with_unit, list(table.values), table.source).items():
        if (unit := table.units.get(header, trained_in[name])) != trained_in[name]:
            reason = f"{name!r} is in {unit}, but was in {trained_in[name]} in training"
            log.warning("Warning: %s. Nothing was converted; convert it and predict again.", reason)
            moved.pop(name, None)
            for row in table.values[header].notna().to_numpy().nonzero()[0]:
                reasons[row].append(reason)
    if moved:
        each = (f"{name!r} (about {new:g}, against {old:g})" for name, (old, new) in moved.items())
        log.warning(
            "Warning: the values in %s differ from those in training as a change of unit would "
            "make them: %s. Check their units.",
            *(table.source, listed(each)),
        )
    return ["; ".join(own) for own in reasons]
