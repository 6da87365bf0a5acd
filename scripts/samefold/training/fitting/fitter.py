"""What a unit's search and its final fit share: the model, the seeds and the scores."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.seeds import derive_seed
from samefold.core.settings import Tuning, Unit
from samefold.folds.preprocessing.matrices import FoldData, Matrices
from samefold.models.registry import configured
from samefold.models.spec import Model
from samefold.targets.evidence import Evidence
from samefold.targets.kind import DecisionRule
from samefold.targets.metrics.panel import validation_score
from samefold.training.fitting.member import Member, Request, fit_many


def budgeted_trials(asked: int, budget_rows: int | None, rows: float) -> int:
    """With more training rows than `budget_rows`, the trials fall in proportion."""
    return min(asked, math.ceil(asked * budget_rows / rows)) if budget_rows else asked


@dataclass(frozen=True)
class Fitter:
    unit: Unit
    tuning: Tuning
    data: FoldData
    fitted: dict[int, list[Member]] = field(default_factory=dict, init=False)
    """The members of the best trials, by their numbers, which spare the final fit its training."""

    @cached_property
    def model(self) -> Model:
        return configured(self.unit.model, self.unit.search, self.unit.custom, type(self.data.kind))

    @property
    def trials(self) -> int:
        """How many its search runs."""
        return budgeted_trials(self.tuning.trials, self.tuning.budget_rows, len(self.data.whole.y))

    @property
    def seed(self) -> int:
        return self.unit.derived_seed

    def fit_seed(self, trial: int, inner: int) -> int:
        return derive_seed(self.seed, "fit", trial, inner)

    def members(
        self, params: dict[str, Any], trial: int, report: Callable[[int, float], None] | None = None
    ) -> Iterator[Member]:
        """A trial's member for each inner split, the same whenever it is asked for.

        A trial that may be pruned is fitted split by split: giving up saves more than a stack.
        """
        splits = self.data.inner
        seeds = [self.fit_seed(trial, inner) for inner in range(len(splits))]
        size = 1 if trial and self.tuning.pruning else len(splits)
        for at in range(0, len(splits), size):
            yield from self.fit_many(params, splits[at : at + size], seeds[at : at + size], report)

    def fit_many(
        self,
        params: dict[str, Any],
        splits: Sequence[Matrices],
        seeds: Sequence[int],
        report: Callable[[int, float], None] | None = None,
    ) -> Iterator[Member]:
        """A member for each split."""
        return fit_many(
            Request(
                model=self.model,
                params=params,
                data=split,
                kind=self.data.kind,
                seed=seed,
                device=self.unit.device,
                threads=self.unit.threads,
                patience=self.tuning.patience,
                stopping_metric=self.tuning.stopping_metric or self.tuning.metric,
                precision=self.unit.precision,
                report=report,
            )
            for split, seed in zip(splits, seeds, strict=True)
        )

    def score(self, member: Member, X: np.ndarray, y: np.ndarray) -> float:
        """The study's metric on some rows; NaN if they lack a class that it needs."""
        outputs = member.outputs(X, self.unit.device)
        return validation_score(self.tuning.metric, y, outputs, self.data.kind.positive)


def inner_scores(
    evidence: Evidence, rule: DecisionRule, metric: str, positive: int | None
) -> dict[str, float]:
    """On training rows, and the mean over inner splits, of evidence that is calibrated already."""

    def score(y: np.ndarray, proba: np.ndarray, rows: np.ndarray) -> float:
        return validation_score(metric, y[rows], proba[rows], positive, rule.decide(proba[rows]))

    trained = ~np.isnan(evidence.training_proba[:, 0])
    splits = (evidence.inner == inner for inner in np.unique(evidence.inner))
    held_out = np.array([score(evidence.y, evidence.proba, rows) for rows in splits])
    return {
        "training_score": score(evidence.training_y, evidence.training_proba, trained),
        "validation_score": mean_of_splits(held_out, metric),
    }


def mean_of_splits(each: Sequence[float] | np.ndarray, metric: str) -> float:
    """Over the splits that define the metric. Those depend on the rows, and not on the model."""
    if np.isnan(each).all():
        raise SamefoldError(
            f"tuning.metric: {metric} is undefined on these validation rows, whose target is "
            "too uniform. Raise tuning.validation_fraction, or tune on the default metric."
        )
    return float(np.nanmean(each))
