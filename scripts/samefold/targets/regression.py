"""A numeric target. `y` and the one output are in the user's own units."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from samefold.core.errors import DivergedError, SamefoldError, listed
from samefold.core.phrases import places_for
from samefold.core.settings import Deciding, Target
from samefold.targets.evidence import Evidence, conformal_limit
from samefold.targets.kind import DecisionRule, TargetKind
from samefold.targets.measuring import cut, cut_names, measurements
from samefold.targets.metrics.panel import Predictions, Trait

if TYPE_CHECKING:
    import pandas as pd

    from samefold.core.findings import Finding
    from samefold.data.table import Table

STRATA, ROWS_PER_STRATUM = 5, 20
MOST_OVERSHOOT = 0.01
"""The R² that inner predictions may lose by lying beyond one end of the training range. A model
that loses more is clipped at that end."""
LARGEST_LOGARITHM = 300
"""Beyond it, a squared error overflows."""


def _within(values: np.ndarray, low: float | None, high: float | None) -> np.ndarray:
    return values.clip(-np.inf if low is None else low, np.inf if high is None else high)


def _transformed(y: np.ndarray, log: bool) -> np.ndarray:
    return np.log(y) if log else y


@dataclass(frozen=True, kw_only=True)
class NumberCoding:
    """A member learns the target standardised on its training rows, after any logarithm."""

    log: bool
    centre: float
    spread: float
    low: float | None
    high: float | None
    """The limits of its predictions, after any logarithm."""
    criterion: ClassVar[str] = "squared_error"

    def for_network(self, y: np.ndarray) -> np.ndarray:
        return self.for_estimator(y)[:, None]

    def from_network(self, raw: np.ndarray) -> np.ndarray:
        values = _within(self.centre + self.spread * raw, self.low, self.high)
        return np.exp(values.clip(-LARGEST_LOGARITHM, LARGEST_LOGARITHM)) if self.log else values

    def for_estimator(self, y: np.ndarray) -> np.ndarray:
        return (_transformed(y, self.log) - self.centre) / self.spread

    def from_estimator(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        raw = np.asarray(estimator.predict(X), dtype=float).reshape(len(X), 1)
        if not np.isfinite(raw).all():
            raise DivergedError(f"{type(estimator).__name__} gave predictions that are not finite.")
        return self.from_network(raw)


@dataclass(frozen=True, kw_only=True)
class IntervalRule:
    log: bool = False
    half_width: float = 0.0
    """Of a prediction interval; with `log`, of its logarithm."""
    bound_low: float | None = None
    bound_high: float | None = None
    """The target's `bounds`, which hold for intervals too."""
    clip_low: float | None = None
    clip_high: float | None = None
    """The ends of the training range that the inner predictions overshot."""

    def calibrated(self, outputs: np.ndarray) -> np.ndarray:
        return self._bounded(_within(outputs, self.clip_low, self.clip_high))

    def decide(self, calibrated: np.ndarray) -> np.ndarray:
        return self._bounded(calibrated[:, 0])  # a weighted mean may round past a bound

    def sets(self, calibrated: np.ndarray) -> np.ndarray:
        reach = np.array([-self.half_width, self.half_width])
        return self._bounded(calibrated * np.exp(reach) if self.log else calibrated + reach)

    def _bounded(self, values: np.ndarray) -> np.ndarray:
        return _within(values, self.bound_low, self.bound_high)


def _overshot(evidence: Evidence, side: int) -> float | None:
    """The training rows' greatest value, or least for -1, if inner predictions go well past it.

    A weighted mean of models that are clipped by this rule never does.
    """
    end = (side * evidence.training_y).max()
    past = (side * evidence.proba - end).clip(min=0)
    matters = (past**2).mean() > MOST_OVERSHOOT * evidence.training_y.var()
    return float(side * end) if matters else None


@dataclass(frozen=True, kw_only=True)
class Numbers(TargetKind):
    key = "regression"
    default_metric = "rmse"
    band = "range of values"
    builder = "build_regressor"
    estimator_type = "regressor"
    unused_settings = frozenset(
        {"class_weight", "criterion", "label_smoothing", "loss", "focal_gamma"}
    )
    keys = ("transform", "bounds")

    log: bool = False
    bounds: Sequence[float | None] = (None, None)

    @classmethod
    def labels(cls, table: Table, target: Target) -> tuple[np.ndarray, list[Finding]]:
        values = measurements(table, target)
        beyond = np.abs(values - _within(values, *target.bounds or cls.bounds)) > 0
        if len(rows := np.flatnonzero(beyond & table.taking_part)):
            found = listed((f"{value:.10g}" for value in values[rows]), 4)
            raise SamefoldError(
                f"targets.{target.name}.bounds: {target.column!r} lies outside them, with {found} "
                f"on {table.locate(rows)}. Correct those cells, or widen the bounds; as it was "
                f"read, the column runs from {np.nanmin(values):.10g} to {np.nanmax(values):.10g}."
            )
        return np.where(np.isnan(values), None, values), []  # type: ignore[call-overload]

    @classmethod
    def of(cls, labels: np.ndarray, table: Table, target: Target) -> Self:
        if len(distinct := set(labels) - {None}) < 2:
            found = f"is {distinct.pop():g} in every row" if distinct else "has no value"
            raise SamefoldError(
                f"targets.{target.name}: column {target.column!r} of {table.source} {found}, so "
                "there is nothing to predict. Name a column that varies."
            )
        return cls(
            name=target.name, log=target.transform == "log", bounds=target.bounds or cls.bounds
        )

    @classmethod
    def traits_of(cls, target: Target) -> set[Trait]:
        return {"numbers"}

    def encoded(self, labels: np.ndarray, where: str) -> np.ndarray:
        return labels.astype(float)

    def spelled(self, y: np.ndarray) -> np.ndarray:
        return y.astype(float)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Quantiles. Equal values share one."""
        count = min(STRATA, max(2, len(y) // ROWS_PER_STRATUM))
        _, member, sizes = np.unique(y, return_inverse=True, return_counts=True)
        return ((sizes.cumsum() - sizes / 2) * count / len(y)).astype(int)[member]

    def bands(self, study_y: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        strata = self.strata(study_y)
        starts = [float(study_y[strata == stratum].min()) for stratum in np.unique(strata)]
        step = min(np.diff(starts), default=0)
        limits = [round(start, places_for(start, step, digits=4)) for start in starts]
        limits = sorted(set(limits[1:] or limits))
        return {name: cut(y, limits) == name for name in cut_names(limits)}

    @property
    def width(self) -> int:
        return 1

    def coding(self, y: np.ndarray) -> NumberCoding:
        values, (low, high) = _transformed(y, self.log), self.bounds
        if self.log:
            low, high = (math.log(end) if end and end > 0 else None for end in self.bounds)
        centre, spread = float(values.mean()), float(values.std())
        return NumberCoding(log=self.log, centre=centre, spread=spread or 1.0, low=low, high=high)

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def relevance(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        centred = X - X.mean(axis=0, dtype=float)
        along = (self.coding(y).for_estimator(y) @ centred) ** 2 / len(y)
        return along / np.where(np.ptp(X, axis=0) > 0, (centred**2).sum(axis=0), np.inf)

    def fit_rule(
        self, evidence: Evidence, deciding: Deciding, metric: str, seed: int
    ) -> IntervalRule:
        """With too few groups to vouch for the coverage, it takes the largest error of all."""
        rule = IntervalRule(
            log=self.log,
            bound_low=self.bounds[0],
            bound_high=self.bounds[1],
            clip_low=_overshot(evidence, -1),
            clip_high=_overshot(evidence, 1),
        )
        predicted = rule.calibrated(evidence.proba)[:, 0]
        truth, predicted = (_transformed(v, self.log) for v in (evidence.y, predicted))
        errors = np.abs(truth - predicted)
        limit = conformal_limit(errors, evidence.groups, deciding.coverage)
        return replace(rule, half_width=float(errors.max()) if limit is None else limit)

    def rule(self, stored: dict[str, Any]) -> IntervalRule:
        return IntervalRule(**stored)

    def output_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        return {"y_pred": outputs[:, 0]}

    def decision_columns(self, outputs: np.ndarray, rule: DecisionRule) -> dict[str, np.ndarray]:
        low, high = rule.sets(outputs).T
        return {"y_pred": rule.decide(outputs), "y_low": low, "y_high": high}

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        y, outputs = rows["y_true"].to_numpy(dtype=float), rows[["y_pred"]].to_numpy(dtype=float)
        return Predictions(y=y, proba=outputs, weights=np.ones((1, len(rows))))

    def why_undefined(self, rows: pd.DataFrame) -> str:
        return "Undefined: the observed or the predicted values do not vary."

    @property
    def traits(self) -> set[Trait]:
        return {"numbers"}
