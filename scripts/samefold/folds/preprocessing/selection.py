"""Choosing among many columns, by what training rows alone say about them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from samefold.folds.preprocessing.blocks import ColumnPlan
from samefold.folds.preprocessing.preprocessor import Preprocessor

Relevance = Callable[[np.ndarray], np.ndarray]
"""For each feature of a training matrix, how much it says about the target; higher is more."""


def fit_selected(
    plans: Sequence[ColumnPlan], training: pd.DataFrame, relevance: Relevance
) -> Preprocessor:
    """Each rule with `select` keeps that many of its columns. All other columns stay."""
    chosen: list[str] = []
    for rivals in _contests(plans):
        every = Preprocessor.fit(rivals, training)
        # A column is as good as the best of its features, such as one of its categories.
        starts = np.cumsum([0, *every.widths[:-1]])
        scores = np.maximum.reduceat(relevance(every.transform(training)), starts)
        best = np.argsort(-scores, kind="stable")[: rivals[0].rule.select]
        chosen += [rivals[place].name for place in best]
    winners = set(chosen)
    kept = [plan for plan in plans if not plan.rule.select or plan.name in winners]
    return replace(Preprocessor.fit(kept, training), chosen=chosen)


def columns_kept(plans: Sequence[ColumnPlan]) -> int:
    return len(plans) - sum(len(rivals[rivals[0].rule.select :]) for rivals in _contests(plans))


def _contests(plans: Sequence[ColumnPlan]) -> list[list[ColumnPlan]]:
    by_rule = defaultdict(list)
    for plan in plans:
        if plan.rule.select:
            by_rule[plan.key].append(plan)
    return list(by_rule.values())


def selection_table(fitted: Sequence[Preprocessor]) -> pd.DataFrame:
    """How often each column was chosen. One that never was has no row."""
    names = pd.Series([name for one in fitted for name in one.chosen], name="feature")
    table = names.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    table = table.reset_index(name="times_chosen")
    return table.assign(training_sets=len(fitted), share=table["times_chosen"] / len(fitted))
