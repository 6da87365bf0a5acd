"""Shapley values of test rows, by the `shap` package's Kernel SHAP.

The players are the user's own columns, so all the features that are made from one count as one.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.inputs import ColumnInputs, Swap
from samefold.analysis.explaining.levels import Levels
from samefold.training.fitting.fitted import Predictor

BACKGROUND = 12
COALITIONS_PER_PLAYER = 4


def shapley_table(
    held: HeldOut[ColumnInputs], features: Sequence[Levels], most_rows: int
) -> pd.DataFrame:
    """A row for each sampled row, feature and class. All other columns are one, with no name.

    A row's values add up to its prediction less `base`, the mean prediction for the background.
    """
    import shap

    parts = [levels.part for levels in features]
    names: list[str | None] = [levels.feature for levels in features]
    if len(rest := np.setdiff1d(np.arange(held.inputs.width), np.concatenate(parts))):
        parts, names = [*parts, rest], [*names, None]
    background, tables = _background(held, features), []
    # shap takes any value under 1e-10 for 0, so it gets a number in units of its range.
    unit = held.unit
    for fold, rows, model in held.at_most(most_rows).each():
        # All rows are the outputs of one game, so that the model is called thrice and not per row.
        game = partial(_worth, held, model, rows, background, parts, unit)
        explainer = shap.KernelExplainer(game, np.zeros((1, len(parts))))
        np.random.seed(held.rng("coalitions", fold).integers(2**31))  # noqa: NPY002 (shap's own)
        values = explainer.shap_values(
            np.ones(len(parts)), nsamples=COALITIONS_PER_PLAYER * len(parts), l1_reg=False
        )
        index = pd.MultiIndex.from_product(
            [names, held.in_table[rows], held.classes], names=["feature", "row", "class"]
        )
        base = np.tile(explainer.expected_value, len(parts))
        found = {"fold": fold, "shapley": unit * values.ravel(), "base": unit * base}
        tables.append(index.to_frame(index=False).assign(**found))
    cells = pd.concat(_cells(held, levels.feature) for levels in features)
    table = pd.concat(tables).merge(cells, how="left", on=["feature", "row"])
    columns = ["fold", "row", "feature", "class", "shapley", "base", "level", "percentile"]
    return table[columns].assign(shap_version=shap.__version__)


def _worth(
    held: HeldOut,
    model: Predictor,
    rows: np.ndarray,
    background: np.ndarray,
    parts: Sequence[np.ndarray],
    unit: float,
    coalitions: np.ndarray,
) -> np.ndarray:
    """(coalitions, rows × outputs): the mean prediction with the background's other cells."""
    pairs = np.tile(background, len(rows)), np.repeat(rows, len(background))
    cells, sizes = np.concatenate(parts), [len(part) for part in parts]
    swaps = (Swap(*pairs, cells[np.repeat(present > 0, sizes)]) for present in coalitions)
    outputs = np.array(list(held.outputs(model, swaps)))
    means = outputs.reshape(len(coalitions), len(rows), len(background), -1).mean(axis=2)
    return means.reshape(len(coalitions), -1) / unit


def _background(held: HeldOut, features: Sequence[Levels]) -> np.ndarray:
    """A few rows that stand for all: each next one brings their distributions nearest to all's."""
    rows, marks = held.rows, []
    for levels in features:
        places, steps = levels.places[rows, None], np.arange(len(levels.labels))
        at = places == steps if levels.kind == "category" else places > steps
        marks.append(np.hstack([at / np.sqrt(max(1, len(steps))), np.isnan(places)]))
    centred = np.hstack(marks) - np.hstack(marks).mean(axis=0)
    chosen: list[int] = []
    for _ in range(min(BACKGROUND, len(rows))):
        distances = ((centred[chosen].sum(axis=0) + centred) ** 2).sum(axis=1)
        distances[chosen] = np.inf
        chosen.append(int(distances.argmin()))
    return rows[chosen]


def _cells(held: HeldOut[ColumnInputs], name: str) -> pd.DataFrame:
    """Each row's own value and, for a number, where that lies among the distinct ones."""
    cells = held.inputs.frame[name].reset_index(drop=True)
    ranks = cells.rank(method="dense") * (np.nan if name in held.inputs.categorical else 1)
    level = cells.astype(str).where(cells.notna())
    percentile = 100 * (ranks - 1) / max(1, ranks.max() - 1)
    return pd.DataFrame(
        {"feature": name, "row": held.in_table, "level": level, "percentile": percentile}
    )
