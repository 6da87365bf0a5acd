"""The record's part on one target under one protocol: each model's scores, and the verdicts."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd

from samefold.analysis.flow import LEFT_OUT, MERGED, READ, TESTED
from samefold.analysis.rates import Rates, rates_of
from samefold.analysis.registry import QUESTIONS, asked
from samefold.analysis.results import Results
from samefold.analysis.verdicts import Comparison, Score, comparison_of, of_row, score_of
from samefold.core.printing import score
from samefold.folds.protocols import protocol_kind


@dataclass(frozen=True, kw_only=True)
class Reason:
    code: str | None
    reason: str
    rows: int


@dataclass(frozen=True, kw_only=True)
class Flow:
    """What became of a table's rows."""

    read: int
    left_out: list[Reason]
    averaged: list[Reason]
    tested: int


@dataclass(frozen=True, kw_only=True)
class Performance:
    """One model's."""

    name: str
    score: Score
    """By the target's metric, as the next three are."""
    training: float
    validation: float
    on_random_folds: float
    worse_than_on_random_folds: float | None
    """None unless it is worse, by enough to show."""
    scores: dict[str, Score]
    coverage: float
    rates: Rates | None
    rates_at_youden: Rates | None


@dataclass(frozen=True, kw_only=True)
class Gap:
    """How far the models' scores on random folds are from these, on the side of the median."""

    random_is_better: bool
    median: float
    least: float
    greatest: float


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    name: str
    """The protocol's."""
    folds: int
    independent: str
    """What intervals and tests count as independent."""
    rows_in_two_roles: int
    groups_in_two_roles: int | None
    """Both are counted afresh from splits.csv, so that they are evidence and no promise."""
    rows: Flow

    models: dict[str, Performance]
    best_model: str
    score_without_luck: float | None
    """Of choosing each fold's model on validation rows. None unless it is worse than the best."""
    rivals: list[Comparison]
    """Each other model against the reference, the greatest lead first."""
    recommended: Comparison | None
    """The first that beats both the reference and chance."""
    gap_to_random_folds: Gap | None
    ensemble_weights: dict[str, float]
    """Means over folds, the greatest first."""
    answers: dict[str, Any]
    """To the questions, by their names."""

    @property
    def best(self) -> Performance:
        return self.models[self.best_model]


def evaluation_of(results: Results, target: str, protocol: str) -> Evaluation:
    def table(name: str) -> pd.DataFrame:
        return results.table(name, target).loc[lambda rows: rows["protocol"] == protocol]

    sign, selection = results.metric_of(target).sign, table("selection").iloc[0]
    best, honest = selection["best_value"], selection["selected_value"]
    answers = {
        name: import_module(QUESTIONS[name].module).answer(rows, results, target)
        for name in asked(results.study)
        if len(rows := table(name))
    }
    compared = table("comparisons").sort_values(
        "difference", key=lambda difference: -sign * difference, kind="stable"
    )
    rivals = [comparison_of(row, results.statistics) for row in compared.to_dict("records")]
    learned = answers["chance"].learned if "chance" in answers else []
    better = (rival for rival in rivals if rival.verdict == "better" and rival.model in learned)
    weights = table("ensemble_weights").groupby("member")["weight"].mean()
    splits, gaps = table("splits"), table("gaps").set_index("model")
    folds = splits["fold"].nunique()
    if protocol_kind(results.protocols[protocol]).is_external:  # its test rows are another table's
        splits = splits[splits["role"] != "test"]
    tables = table("metrics"), gaps, table("coverage").set_index("model"), table("thresholds")
    return Evaluation(
        name=protocol,
        folds=folds,
        independent=results.units(protocol),
        rows_in_two_roles=_in_two_roles(splits, "row"),
        groups_in_two_roles=_in_two_roles(splits, "group") if splits["group"].count() else None,
        rows=flow_of(table("flow")),
        models={m: _performance(results, target, m, *tables) for m in results.study.models},
        best_model=selection["best_model"],
        score_without_luck=honest if _is_worse(honest, best, sign) else None,
        rivals=rivals,
        recommended=next(better, None),
        gap_to_random_folds=_gap(gaps["below_random"][gaps.index.map(results.learns)].dropna()),
        ensemble_weights=weights.sort_values(ascending=False, kind="stable").to_dict(),
        answers=answers,
    )


def flow_of(steps: pd.DataFrame) -> Flow:
    """From one table's rows of flow.csv."""
    found: dict[str, list[Reason]] = {READ: [], LEFT_OUT: [], MERGED: [], TESTED: []}
    for row in steps[steps["step"].isin(found)].to_dict("records"):
        found[row["step"]].append(of_row(Reason, row))
    read, tested = (sum(part.rows for part in found[step]) for step in (READ, TESTED))
    return Flow(read=read, left_out=found[LEFT_OUT], averaged=found[MERGED], tested=tested)


def _performance(
    results: Results,
    target: str,
    model: str,
    metrics: pd.DataFrame,
    gaps: pd.DataFrame,
    coverage: pd.DataFrame,
    thresholds: pd.DataFrame,
) -> Performance:
    metric, gap = results.metric_of(target), gaps.loc[model]
    rows = metrics[metrics["model"] == model].to_dict("records")
    scores = {row["metric"]: score_of(row) for row in rows}
    on_random = gap["test"] + metric.sign * gap["below_random"]
    is_worse = _is_worse(gap["test"], on_random, metric.sign)
    rates = thresholds[(thresholds["model"] == model) & results.learns(model)]
    return Performance(
        name=model,
        score=scores[metric.name],
        training=gap["training"],
        validation=gap["validation"],
        on_random_folds=on_random,
        worse_than_on_random_folds=gap["below_random"] if is_worse else None,
        scores=scores,
        coverage=coverage["coverage"][model],
        rates=rates_of(rates[rates["used"].eq(True)]),
        rates_at_youden=rates_of(rates[rates["used"].eq(False)]),
    )


def _is_worse(value: float, other: float, sign: float) -> bool:
    """By enough to show in the digits that scores are printed with."""
    return sign * (other - value) > 0 and score(value) != score(other)


def _gap(below_random: pd.Series) -> Gap | None:
    if len(below_random) < 2:
        return None
    is_better = bool(below_random.median() >= 0)
    sizes = below_random if is_better else -below_random
    return Gap(
        random_is_better=is_better, median=sizes.median(), least=sizes.min(), greatest=sizes.max()
    )


def _in_two_roles(splits: pd.DataFrame, unit: str) -> int:
    return int((splits.groupby(["fold", "inner", unit])["role"].nunique() > 1).sum())
