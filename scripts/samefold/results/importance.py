"""Permutation importance on test rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from samefold.data.table import Table
from samefold.fitting.fitted import Predictor
from samefold.metrics.panel import METRICS, Predictions
from samefold.settings import Importance


def permutation_importance(
    model: Predictor,
    table: Table,
    rows: np.ndarray,
    y: np.ndarray,
    metric: str,
    importance: Importance,
    seed: int,
    device: str = "cpu",
) -> list[dict[str, Any]]:
    """How much worse the metric gets when one column, or one region of m/z, is shuffled."""
    rng, inputs = np.random.default_rng(seed), table.inputs(rows)
    sign, records = METRICS[metric].sign, []

    def score(outputs: np.ndarray) -> float:
        weights, decided = np.ones((1, len(y))), model.rule.decide(outputs)
        own = Predictions(
            y=y, proba=outputs, weights=weights, positive=model.kind.positive, decided=decided
        )
        return float(METRICS[metric](own)[0])

    baseline = score(model.outputs(inputs, device))
    same = np.tile(np.arange(len(rows)), importance.repeats)
    shuffled = np.concatenate([rng.permutation(len(rows)) for _ in range(importance.repeats)])
    for name, changed in _changed(model, table, inputs, same, shuffled, importance.regions):
        repeats = np.split(model.outputs(changed, device), importance.repeats)
        drops = [sign * (baseline - score(outputs)) for outputs in repeats]
        records.append({"feature": name, "importance": np.mean(drops), "sd": np.std(drops)})
    return records


def _changed(
    model: Predictor,
    table: Table,
    inputs: Any,
    same: np.ndarray,
    shuffled: np.ndarray,
    regions: int,
) -> Iterator[tuple[str, Any]]:
    if isinstance(inputs, pd.DataFrame):
        repeated = inputs.iloc[same].reset_index(drop=True)
        for name in model.columns:
            changed = repeated.copy(deep=False)
            changed[name] = inputs[name].iloc[shuffled].reset_index(drop=True)
            yield name, changed
        return
    mz = None if table.spectra is None else table.spectra.mz
    for bins in filter(len, np.array_split(np.arange(inputs.shape[1]), regions)):
        changed = inputs[same]
        changed[:, bins] = inputs[:, bins][shuffled]
        first, last = bins[[0, -1]]
        yield (
            f"bins {first}–{last}" if mz is None else f"m/z {mz[first]:.0f}–{mz[last]:.0f}",
            changed,
        )
