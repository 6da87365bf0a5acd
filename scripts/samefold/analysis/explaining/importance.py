"""Permutation importance on test rows, and the screening of thousands of columns or peaks."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from samefold.analysis.explaining.held_out import ROUNDING, HeldOut, shift, unchanged
from samefold.analysis.explaining.inputs import Swap
from samefold.analysis.jackknife import FOR_SCORES, Jackknife
from samefold.core.settings import Importance
from samefold.targets.metrics.panel import METRICS, Predictions

KEPT_OF_WIDE = 40
SCREENING_ROWS, BRANCHES = 150, 4
MOST_BLOCKS = 100
TEST = ["tested_on", "change", "error", "freedom"]


def importance_table(held: HeldOut, metric: str, settings: Importance) -> pd.DataFrame:
    """A row for each fold and each column, or region of m/z.

    Correlated columns share the `importance` of shuffling them together, and a number in
    `together`. `alone` and `shift` are those of shuffling the one column. The columns of `TEST`
    are of all folds together.
    """
    names, parts = held.inputs.features(settings)
    candidates = len(names)
    if wide := held.inputs.needs_screening(settings):
        kept = screened(held, parts, KEPT_OF_WIDE)
        names, parts = [names[i] for i in kept], [parts[i] for i in kept]
    sets = held.inputs.correlated(names, settings)
    measured_as, together = np.arange(len(names)), pd.array([None] * len(names), "Int64")
    for number, members in enumerate(sets):
        measured_as[members], together[members] = len(names) + number, number + 1
    parts += [np.concatenate([parts[i] for i in members]) for members in sets]

    tables = []
    for fold, measured in shuffling(held, parts, metric, settings.repeats).groupby("fold"):
        alone, joint = measured.iloc[: len(names)], measured.iloc[measured_as]
        ranks = measured.iloc[np.unique(measured_as)]["importance"].rank(ascending=False)
        columns = {
            "importance": joint["importance"],
            "sd": joint["sd"],
            "rank": ranks[joint.index],
            "alone": alone["importance"],
            "shift": alone["shift"],
            **{name: joint[name] for name in TEST},
        }
        table = {name: values.to_numpy() for name, values in columns.items()}
        tables.append(pd.DataFrame({"fold": fold, "feature": names, **table, "together": together}))
    family = candidates if wide else len(set(measured_as))
    return pd.concat(tables, ignore_index=True).assign(screened=wide, family=family)


def shuffling(
    held: HeldOut, parts: Sequence[np.ndarray], metric: str, repeats: int
) -> pd.DataFrame:
    """For each fold and part: how much worse the metric gets, and how far the predictions move."""
    scored, records = METRICS[metric], []
    blocks = np.unique(held.groups, return_inverse=True)[1] % MOST_BLOCKS
    sums = np.zeros((2 + len(parts), MOST_BLOCKS))
    for fold, tested, model in held.each():
        rows, donors = held.shuffled(fold, repeats)
        swaps = [unchanged(tested), *(Swap(rows, donors, part) for part in parts)]
        each = held.outputs(model, swaps)
        before, truth = next(each), held.y[tested]
        predictions = partial(
            Predictions, y=truth, weights=np.ones((1, len(truth))), positive=held.kind.positive
        )
        by_block = partial(np.bincount, blocks[tested], minlength=MOST_BLOCKS)
        perfect = held.kind.as_outputs(truth)
        sums[:2] += by_block(), by_block(((before - perfect) ** 2).sum(axis=1))
        for part, outputs in enumerate(each):
            after = outputs.reshape(repeats, *before.shape)
            sums[2 + part] += by_block(((after - perfect) ** 2).sum(axis=2).mean(axis=0))
            decided = (predictions(proba=p, decided=model.rule.decide(p)) for p in (before, *after))
            scores = np.concatenate([*map(scored, decided)])
            losses = scored.sign * (scores[0] - scores[1:])
            records.append((fold, part, losses.mean(), losses.std(), shift(after, before).mean()))
    table = pd.DataFrame(records, columns=["fold", "part", "importance", "sd", "shift"])
    return table.join(_rises(held, sums[:, sums[0] > 0]), on="part")


def _rises(held: HeldOut, sums: np.ndarray) -> pd.DataFrame:
    """For each part, how much shuffling raises the Brier score or the RMSE of all test rows.

    Those see every move of a prediction, where a count of right classes sees few. `sums` has, for
    each block of groups: its rows, their squared errors, and these with each part shuffled.
    """
    totals, classes = sums.sum(axis=1, keepdims=True), len(held.kind.classes)
    left = np.hstack([totals, totals - sums])
    means = left[1:] / left[0].clip(min=1)
    before, *shuffled = means / (2 if classes == 2 else 1) if classes else np.sqrt(means)
    records = []
    for after in shuffled:
        rise = Jackknife((after - before)[None], sums[0], held.unit).estimate(FOR_SCORES)
        error = np.maximum(rise.error, ROUNDING * held.unit)
        records.append(("brier" if classes else "rmse", rise.value, error, rise.freedom))
    return pd.DataFrame(records, columns=TEST)


def screened(held: HeldOut, parts: Sequence[np.ndarray], keep: int) -> list[int]:
    """The places, in order, of the `keep` parts whose shuffling moves the predictions most.

    Runs of neighbours are shuffled together, and only the leading runs are divided and tried again.
    So the cost grows with the logarithm of the number of parts.
    """
    if len(parts) <= 2 * keep:
        return list(range(len(parts)))
    sample, totals = held.at_most(SCREENING_ROWS), np.zeros(len(parts))
    for fold, _, model in sample.each():
        rows, donors = sample.shuffled(fold)
        (before,) = sample.outputs(model, [unchanged(rows)])
        runs = np.array_split(np.arange(len(parts)), 2 * keep)
        while runs:
            swaps = (Swap(rows, donors, np.concatenate([parts[i] for i in run])) for run in runs)
            moved = np.array([shift(after, before).sum() for after in sample.outputs(model, swaps)])
            leading = [(runs[i], moved[i]) for i in np.argsort(-moved, kind="stable")[:keep]]
            runs = []
            for run, amount in leading:
                if len(run) == 1:
                    totals[run] += amount
                elif amount:
                    runs += np.array_split(run, min(BRANCHES, len(run)))
    return sorted(np.argsort(-totals, kind="stable")[:keep].tolist())
