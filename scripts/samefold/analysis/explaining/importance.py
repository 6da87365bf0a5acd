"""Permutation importance on test rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from samefold.analysis.explaining.correlated import correlated_sets
from samefold.analysis.explaining.held_out import HeldOut, Swap, shift, unchanged
from samefold.analysis.explaining.screening import screened
from samefold.core.settings import Importance
from samefold.targets.metrics.panel import METRICS, Predictions

WIDE, KEPT_OF_WIDE = 200, 40


def importance_table(held: HeldOut, metric: str, settings: Importance) -> pd.DataFrame:
    """A row for each fold and each column, or region of m/z.

    Correlated columns share the `importance` of shuffling them together, and a number in
    `together`. `alone` and `shift` are those of shuffling the one column.
    """
    if held.columns:
        names, parts = held.columns, list(np.arange(len(held.columns))[:, None])
        if settings.screen and len(names) > WIDE:
            kept = screened(held, parts, KEPT_OF_WIDE)
            names, parts = [names[i] for i in kept], [parts[i] for i in kept]
        sets = correlated_sets(held.inputs[names], held.categorical, settings.correlation)
    else:
        bins = np.arange(held.inputs.shape[1])
        parts, sets = np.array_split(bins, min(settings.regions, len(bins))), []
        names = [_region(part, held.mz) for part in parts]
    measured_as, together = np.arange(len(names)), pd.array([None] * len(names), "Int64")
    for number, own in enumerate(sets):
        measured_as[own], together[own] = len(names) + number, number + 1
    parts += [np.concatenate([parts[i] for i in own]) for own in sets]

    tables = []
    for fold, own in shuffling(held, parts, metric, settings.repeats).groupby("fold"):
        alone, joint = own.iloc[: len(names)], own.iloc[measured_as]
        ranks = own.iloc[np.unique(measured_as)]["importance"].rank(ascending=False)
        columns = {
            "importance": joint["importance"],
            "sd": joint["sd"],
            "rank": ranks[joint.index],
            "alone": alone["importance"],
            "shift": alone["shift"],
        }
        table = {name: values.to_numpy() for name, values in columns.items()}
        tables.append(pd.DataFrame({"fold": fold, "feature": names, **table, "together": together}))
    return pd.concat(tables, ignore_index=True).assign(screened=len(names) < len(held.columns))


def shuffling(
    held: HeldOut, parts: Sequence[np.ndarray], metric: str, repeats: int
) -> pd.DataFrame:
    """For each fold and part: how much worse the metric gets, and how far the predictions move."""
    scored, records = METRICS[metric], []
    for fold, tested, model in held.each():
        rows, donors = held.shuffled(fold, repeats)
        each = held.outputs(model, [unchanged(tested), *(Swap(rows, donors, own) for own in parts)])
        before, weights = next(each), np.ones((1, len(tested)))
        for part, outputs in enumerate(each):
            after = outputs.reshape(repeats, *before.shape)
            scores = np.concatenate(
                [
                    scored(
                        Predictions(
                            y=held.y[tested],
                            proba=own,
                            weights=weights,
                            positive=held.kind.positive,
                            decided=model.rule.decide(own),
                        )
                    )
                    for own in (before, *after)
                ]
            )
            losses = scored.sign * (scores[0] - scores[1:])
            records.append((fold, part, losses.mean(), losses.std(), shift(after, before).mean()))
    return pd.DataFrame(records, columns=["fold", "part", "importance", "sd", "shift"])


def _region(bins: np.ndarray, mz: np.ndarray | None) -> str:
    first, last = bins[[0, -1]]
    return f"bins {first}–{last}" if mz is None else f"m/z {mz[first]:.0f}–{mz[last]:.0f}"
