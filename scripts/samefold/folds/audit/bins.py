"""A column of a matrix that passes for a bin, and holds the target or a code for it."""

from collections.abc import Iterator

import numpy as np

from samefold.core.findings import Finding
from samefold.data.binned import BinnedSpectra
from samefold.data.drift import evenly
from samefold.data.spectra.bin_columns import Layout
from samefold.folds.audit.feature import Feature
from samefold.folds.audit.leaks import FALSE_STOPS, Classes
from samefold.folds.audit.numeric_target import Numbers
from samefold.targets.task import Task

MOST_CODES = 10
"""More whole numbers than this, and than there are classes, are intensities."""
SAMPLE_ROWS = 500


def bin_leaks(spectra: BinnedSpectra, layout: Layout, task: Task) -> Iterator[Finding]:
    """A bin that has a mass is a measurement, however well it tells the classes apart."""
    if spectra.mz is not None:
        return
    sample = spectra.of(rows := evenly(task.rows, SAMPLE_ROWS))
    if "classes" in task.kind.traits:
        steps = np.count_nonzero(np.diff(np.sort(sample, axis=0), axis=0), axis=0)
        few = (steps > 0) & (steps < max(MOST_CODES, len(task.classes)))
        suspects, patterns = few & ~(sample % 1).any(axis=0), Classes(task).looked_up
    else:
        y = task.y[rows, None]
        copied = np.isclose(sample, y, rtol=0.01, atol=0).sum(axis=0, where=y != 0)
        suspects, patterns = 2 * copied > np.count_nonzero(y), Numbers(task).patterns
    names = [name or f"column {n}" for n, name in enumerate(layout, 1) if name is not None]
    for place in np.flatnonzero(suspects):
        feature = Feature.of(names[place], "number", spectra.matrix[task.rows, place])
        if found := [p for p in patterns(feature) if p.chance * suspects.sum() <= FALSE_STOPS]:
            message = (
                f"In the matrix, {feature.name!r} gives {task.column!r} away: {found[0].reason}. "
                "Delete that column from the file, unless it was measured like the others."
            )
            yield Finding("leak.column", [feature.name], message)
