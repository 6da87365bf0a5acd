"""The record's part on one target under one protocol: each model's scores, and the verdicts."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import pandas as pd

from samefold.analysis.coverage import Coverage, coverage_of
from samefold.analysis.flow import LEFT_OUT, MERGED, READ, TESTED
from samefold.analysis.rates import Rates, rates_of
from samefold.analysis.registry import QUESTIONS, asked
from samefold.analysis.results import Results
from samefold.analysis.verdicts import (
    Comparison,
    Gap,
    Score,
    comparison_of,
    gap_of,
    of_row,
    score_of,
)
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
    """By the target's metric, as the next two are."""
    training: float
    validation: float
    behind_at_most: float
    """How far it may trail the true best, by the metric that the models were tested on."""
    scores: dict[str, Score]
    coverage: Coverage
    rates: Rates | None
    rates_at_youden: Rates | None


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
    groups_seen: bool
    """Whether models were tested on groups that they had trained on."""
    rows: Flow

    models: dict[str, Performance]
    best_model: str
    """The one that scored highest, which is partly luck."""
    learned: bool | None
    """Whether any model was shown to beat chance. None where that was not tested."""
    could_be_best: list[str] | None
    """The least far behind first. None where that was not tested."""
    ruled_out: list[str]
    tested_on: str
    """The metric by which models were told apart."""
    chosen: Score
    """Of choosing each fold's model on validation rows: the score to quote."""
    gap: Gap | None
    """Of that score to the same under the headline protocol."""
    rivals: list[Comparison]
    """Each other model against the reference, the greatest lead first."""
    ensemble_weights: dict[str, float]
    """Means over folds, the greatest first."""
    answers: dict[str, Any]
    """To the questions, by their names."""

    @property
    def best(self) -> Performance:
        return self.models[self.best_model]

    @property
    def has_scores(self) -> bool:
        return not pd.isna(self.best.score.value)


def evaluation_of(results: Results, target: str, protocol: str) -> Evaluation:
    def table(name: str) -> pd.DataFrame:
        return results.table(name, target).loc[lambda rows: rows["protocol"] == protocol]

    (selection,) = table("selection").to_dict("records")
    standings = table("best").sort_values("behind_at_most", kind="stable").set_index("model")
    stays = standings["could_be_best"].astype(bool)
    answers = {
        name: import_module(QUESTIONS[name].module).answer(rows, results, target)
        for name in asked(results.study)
        if len(rows := table(name))
    }
    compared = table("comparisons")
    if results.study.adjustment == "holm":  # its count was for the difference that was seen
        compared = compared.assign(groups_needed=0)
    rivals = [comparison_of(row, results.statistics) for row in compared.to_dict("records")]
    chance = answers.get("chance")
    weights = table("ensemble_weights").groupby("member")["weight"].mean()
    splits, gaps = table("splits"), table("gaps").set_index("model")
    gaps["behind_at_most"] = standings["behind_at_most"].astype(float)
    folds = splits["fold"].nunique()
    if protocol_kind(results.protocols[protocol]).is_external:  # its test rows are another table's
        splits = splits[splits["role"] != "test"]
    tables = table("metrics"), gaps, table("thresholds")
    shared = _in_two_roles(splits, "group") if splits["group"].count() else None
    return Evaluation(
        name=protocol,
        folds=folds,
        independent=results.units(protocol),
        rows_in_two_roles=_in_two_roles(splits, "row"),
        groups_in_two_roles=shared,
        groups_seen=chance.groups_seen if chance else bool(shared),
        rows=flow_of(table("flow")),
        models={m: _performance(results, target, m, *tables) for m in results.study.models},
        best_model=selection["best_model"],
        learned=bool(chance.learned) if chance else None,
        could_be_best=stays.index[stays].tolist() if len(stays) else None,
        ruled_out=stays.index[~stays].tolist(),
        tested_on=next(iter(standings["tested_on"]), results.metric_of(target).name),
        chosen=score_of(selection | {"value": selection["selected_value"]}),
        gap=gap_of(selection, results.statistics),
        rivals=sorted(rivals, key=lambda rival: (pd.isna(rival.lead), -rival.lead)),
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
    thresholds: pd.DataFrame,
) -> Performance:
    metric, gap = results.metric_of(target), gaps.loc[model]
    rows = metrics[metrics["model"] == model].to_dict("records")
    scores = {row["metric"]: score_of(row) for row in rows}
    rates = thresholds[(thresholds["model"] == model) & results.learns(model)]
    return Performance(
        name=model,
        score=scores[metric.name],
        training=gap["training"],
        validation=gap["validation"],
        behind_at_most=gap["behind_at_most"],
        scores=scores,
        coverage=coverage_of(results, target, gap["protocol"], model),
        rates=rates_of(rates[rates["used"].eq(True)]),
        rates_at_youden=rates_of(rates[rates["used"].eq(False)]),
    )


def _in_two_roles(splits: pd.DataFrame, unit: str) -> int:
    return int((splits.groupby(["fold", "inner", unit])["role"].nunique() > 1).sum())
