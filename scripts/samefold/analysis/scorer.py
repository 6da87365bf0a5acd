"""From one target's test predictions to scores and differences, each with its uncertainty.

Every table of scores is made through this, so that they all agree.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from samefold.analysis.by_kind import analysed
from samefold.analysis.grouping import clusters, with_groups
from samefold.analysis.jackknife import (
    FOR_DIFFERENCES,
    FOR_PROPER_SCORES,
    FOR_SCORES,
    Estimate,
    Jackknife,
    Tested,
)
from samefold.core.csv_files import read_csv
from samefold.core.seeds import derive_seed
from samefold.core.settings import Scoring, Statistics
from samefold.core.storage import read_cache
from samefold.targets.kind import TargetKind
from samefold.targets.metrics.panel import METRICS, Metric

FEW_GROUPS = 10
LEAST_BLOCKS = 100
MOST_LUCKY = 50
"""Up to so many groups, a difference is also jackknifed by rows."""
RARE = 0.7
"""A class is rare if it has less than this times an even share of the rows."""
PROPER = METRICS["scaled_brier"]


@dataclass(frozen=True)
class Scorer:
    """Its methods take one model's rows of one protocol, as `with_groups` gives them."""

    kind: TargetKind
    metric: Metric
    """The target's primary one."""
    statistics: Statistics
    seed: int
    has_thresholds: bool = False
    """Whether classes were predicted by a fitted rule, and not as the most probable."""

    def rng(self, purpose: str) -> np.random.Generator:
        """The same for every model."""
        return np.random.default_rng(derive_seed(self.seed, purpose, self.kind.name))

    def value(self, rows: pd.DataFrame) -> float:
        return self.kind.score(rows, self.metric.name)

    def tested(self, rows: pd.DataFrame, most: int | None = None) -> Tested:
        """Beyond `most` groups, they are dealt into that many blocks, which then act as groups."""
        groups, repeats = self._blocks(clusters(rows), most), _repeats(rows)
        parts = [rows] if len(repeats) == 1 else [rows.iloc[places] for places in repeats]
        return Tested([*map(self.kind.predictions, parts)], [groups[places] for places in repeats])

    def _blocks(self, groups: np.ndarray, most: int | None = None) -> np.ndarray:
        count, most = groups.max() + 1, most or max(self.statistics.draws, LEAST_BLOCKS)
        return (
            np.random.default_rng(0).permutation(count)[groups] % most if count > most else groups
        )

    def scores(self, rows: pd.DataFrame, metrics: Sequence[Metric]) -> Iterator[dict[str, Any]]:
        """Each metric's value and interval, and a note on why one is missing or weak."""
        groups, pooled = count_groups(rows), self.kind.predictions(rows)
        for metric, jackknife in zip(metrics, self.tested(rows).jackknives(metrics), strict=True):
            estimate = jackknife.estimate(FOR_SCORES)
            if abs(np.clip(estimate.value, *metric.bounds) - estimate.value) > 1e-9:
                raise ValueError(f"{metric.name} is {estimate.value}, outside its `bounds`.")
            ends = np.clip(estimate.interval(self.statistics.confidence), *metric.bounds)
            if metric.among and pooled.positive is not None and np.isfinite(estimate.error):
                sizes = np.bincount(clusters(rows), metric.among(pooled)) / rows["repeat"].nunique()
                ends = np.array(estimate.share_interval(sizes, self.statistics.confidence))
            if np.isnan(estimate.value):
                note = metric.undefined or analysed(self.kind).why_undefined(rows)
            elif not self.statistics.draws:
                ends, note = np.full(2, np.nan), "No interval: statistics.draws is 0."
            elif groups == 1:
                note = "No interval: the test rows are one group."
            elif np.isnan(estimate.error):
                note = "No interval: without one of the groups, the metric is undefined."
            else:
                note = few_groups(groups)
            score = {"metric": metric.name, "value": estimate.value}
            yield score | {"ci_low": ends[0], "ci_high": ends[1], "note": note, "groups": groups}

    def score(self, rows: pd.DataFrame) -> dict[str, Any]:
        return next(self.scores(rows, [self.metric]))

    def for_verdicts(self, rows: pd.DataFrame) -> Self:
        """With the metric by which two models can be told apart on these rows.

        How often a model names a rare class as the most probable depends on its training rows,
        which no test without refitting can see. The verdict then rests on a proper score.
        """
        if self.has_thresholds or not (self.kind.classes and self.metric.of_decisions):
            return self
        shares = rows["y_true"].value_counts(normalize=True)
        return replace(self, metric=PROPER) if shares.min() * len(shares) < RARE else self

    def jackknife(self, rows: pd.DataFrame) -> Jackknife:
        """For a difference from another model on the same rows."""
        tested = self.tested(divisible(rows))
        (by_groups,) = tested.jackknives([self.metric])
        singly = self._blocks(np.unique(rows["row"], return_inverse=True)[1])
        if len(by_groups.sizes) > min(MOST_LUCKY, singly.max()):
            return by_groups
        tested = replace(tested, groups=[singly[places] for places in _repeats(rows)])
        return replace(by_groups, by_rows=tested.jackknives([self.metric])[0])

    def between(self, one: Jackknife, other: Jackknife) -> Estimate:
        return (one - other).estimate(
            FOR_PROPER_SCORES if self.metric is PROPER else FOR_DIFFERENCES
        )

    def difference(self, rows: pd.DataFrame, others: pd.DataFrame) -> Estimate:
        """Of two pooled scores. It is paired if they are of the same test rows."""
        if _sample(rows) == _sample(others):
            return self.between(self.jackknife(rows), self.jackknife(others))
        one, other = (self.jackknife(part).estimate(FOR_DIFFERENCES) for part in (rows, others))
        return one - other


def _repeats(rows: pd.DataFrame) -> list[np.ndarray]:
    """The places of each repeat's rows."""
    repeat = rows["repeat"].to_numpy()
    return [np.flatnonzero(repeat == number) for number in np.unique(repeat)]


def _sample(rows: pd.DataFrame) -> set[tuple[Any, ...]]:
    """An external table numbers its rows from 0 too, but they are other rows."""
    return set(rows[["row", "group", "y_true"]].astype(str).fillna("").itertuples(index=False))


def count_groups(rows: pd.DataFrame) -> int:
    return int(clusters(rows).max()) + 1


def divisible(rows: pd.DataFrame) -> pd.DataFrame:
    """Test rows that are all one group can only be left out one by one."""
    return rows if count_groups(rows) > 1 else rows.assign(group=np.nan)


def few_groups(groups: int) -> str:
    return f"With only {groups} groups, the interval is rough." if 1 < groups < FEW_GROUPS else ""


def per_target(
    predictions: Sequence[Path], tasks: Sequence[Path], splits: Sequence[Path], scoring: Scoring
) -> Iterator[tuple[pd.DataFrame, Scorer]]:
    """Each target's rows and scorer. `predictions` runs through the targets once per `splits`."""
    roles = pd.concat(map(read_csv, splits), ignore_index=True)
    for number, kind in enumerate(read_cache(task).kind for task in tasks):
        rows = pd.concat(map(read_csv, predictions[number :: len(tasks)]))
        metric = METRICS[scoring.metrics[kind.name]]
        has_thresholds = kind.name in scoring.with_thresholds
        scorer = Scorer(kind, metric, scoring.statistics, scoring.seed, has_thresholds)
        yield with_groups(rows, roles, kind.name), scorer


def stacked(
    make: Callable[..., pd.DataFrame], targets: Iterable[tuple[pd.DataFrame, Scorer]], *more: Any
) -> pd.DataFrame:
    """What `make` gives for each target's rows and scorer, under a first column `target`."""
    parts = {scorer.kind.name: make(rows, scorer, *more) for rows, scorer in targets}
    return pd.concat(parts, names=["target"]).reset_index("target").reset_index(drop=True)
