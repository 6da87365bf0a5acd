"""The record of a study: all that its text may say, with every verdict decided.

It is made from the tidy tables, and written as record.json. Templates read nothing else. How
models are labelled and how numbers are printed is no part of it.
"""

from dataclasses import dataclass, fields
from typing import Any

import msgspec
import pandas as pd

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.evaluation import Evaluation, Flow, evaluation_of, flow_of
from samefold.analysis.jackknife import FOR_DIFFERENCES, FOR_PROPER_SCORES, FOR_SCORES
from samefold.analysis.procedure import Procedure, procedure_of
from samefold.analysis.rates import TwoClasses, two_classes
from samefold.analysis.registry import asked
from samefold.analysis.results import Results
from samefold.analysis.scorer import LEAST_BLOCKS, MOST_LUCKY
from samefold.analysis.stored import StoredFinding, StoredRun, StoredTarget
from samefold.analysis.verdicts import of_row
from samefold.analysis.weighing import Weighing, weighing_of
from samefold.core.findings import GRAVE, LEAVES_ROWS_OUT
from samefold.targets.decision import Rule
from samefold.targets.regression import MOST_OVERSHOOT, IntervalRule


@dataclass(frozen=True, kw_only=True)
class DoubtedCells:
    column: str
    count: int
    held: list[str]
    taken_as: str
    """`gaps` or `measurements`."""


@dataclass(frozen=True, kw_only=True)
class Finding:
    """The audit's."""

    code: str | None
    kind: str
    columns: list[str]
    message: str
    remedy: str | None
    target: str | None
    protocol: str | None
    rows: int
    cells: list[DoubtedCells]
    accepted: bool
    is_grave: bool
    leaves_rows_out: bool


@dataclass(frozen=True, kw_only=True)
class Recall:
    of_class: str
    recall: float
    rows: int


@dataclass(frozen=True, kw_only=True)
class ClassErrors:
    recalls: list[Recall]
    """Of the chosen model, the lowest first."""
    decided_by: dict[str, list[str]]
    """The models that predicted a class in each way: at a `required` sensitivity, at `youden`'s
    threshold, after a `prior` correction, or the `most_probable`."""


@dataclass(frozen=True, kw_only=True)
class VarianceParts:
    share_between: float
    share_within: float
    r2_between: float
    r2_within: float


@dataclass(frozen=True, kw_only=True)
class NumberErrors:
    beats_mean: bool
    """Whether the chosen model's errors are smaller than those of the test rows' mean."""
    parts: VarianceParts | None
    clipped_models: list[str]
    """Those whose predictions were kept inside an end of the training range."""
    clipped_folds: int
    most_overshoot: float = MOST_OVERSHOOT


@dataclass(frozen=True, kw_only=True)
class TargetRecord(StoredTarget):
    name: str
    chosen_model: str
    """The one that the paper describes, explains and predicts with."""
    stopping_metric: str
    rows: Flow
    uses_all_rows: bool
    protocols: dict[str, Evaluation]
    weighing: Weighing
    errors: ClassErrors | NumberErrors
    two_classes: TwoClasses | None


@dataclass(frozen=True, kw_only=True)
class Record(StoredRun):
    targets: dict[str, TargetRecord]
    questions: list[str]
    findings: list[Finding]
    procedure: Procedure
    jackknife_blocks: int | None
    """If there were more groups than this, and they were left out in so many blocks."""
    variance_added_to_scores: float = FOR_SCORES
    variance_added_to_differences: float = FOR_DIFFERENCES
    variance_added_to_proper_scores: float = FOR_PROPER_SCORES
    most_groups_floored: int = MOST_LUCKY
    """Up to so many, a difference had at least the variance that independent rows would give."""

    def as_json(self) -> dict[str, Any]:
        """What is not known becomes null."""
        return msgspec.json.decode(msgspec.json.encode(self, enc_hook=lambda value: value.item()))


def record_of(results: Results) -> Record:
    results = Results(results.folder)  # without its style
    study, blocks = results.study, max(results.statistics.draws, LEAST_BLOCKS)
    return Record(
        **{field.name: getattr(study, field.name) for field in fields(StoredRun)},
        targets={name: _target(results, name) for name in study.targets},
        questions=asked(study),
        findings=[*map(_finding, study.findings)],
        procedure=procedure_of(results),
        jackknife_blocks=blocks if results.table("metrics")["groups"].max() > blocks else None,
    )


def _finding(stored: StoredFinding) -> Finding:
    return of_row(
        Finding,
        vars(stored),
        protocol=stored.details.get("protocol"),
        rows=len(stored.rows),
        cells=[DoubtedCells(**cells) for cells in stored.details.get("cells", ())],
        accepted=stored.accepted,
        is_grave=stored.kind in GRAVE,
        leaves_rows_out=stored.code in LEAVES_ROWS_OUT,
    )


def _target(results: Results, name: str) -> TargetRecord:
    stored, steps = results.study.targets[name], results.table("flow", name)
    protocols = {p: evaluation_of(results, name, p) for p in results.protocols}
    leading, of_two = protocols[results.headline], None
    chosen = leading.models[results.chosen(name)]
    for model in (chosen, *leading.models.values()):
        if model.rates and not of_two:
            of_two = two_classes(results, name, model.name, model.rates, model.scores)
    breakdown = results.table(ANALYSES[stored.kind].table, name)
    breakdown = breakdown.query("protocol == @leading.name and model == @chosen.name")
    errors = _class_errors if stored.classes else _number_errors
    return TargetRecord(
        **vars(stored),
        name=name,
        chosen_model=chosen.name,
        stopping_metric=results.stopping_metric(name).name,
        rows=flow_of(steps[steps["protocol"].isna()]),
        uses_all_rows=stored.rows_used == stored.rows_read,
        protocols=protocols,
        weighing=weighing_of(results, protocols),
        errors=errors(results, name, leading, breakdown),
        two_classes=of_two,
    )


def _class_errors(
    results: Results, target: str, leading: Evaluation, rows: pd.DataFrame
) -> ClassErrors:
    ranked = rows.dropna(subset="recall").sort_values("recall", kind="stable").to_dict("records")
    ways: dict[str, list[str]] = {}
    for model in leading.models:
        units = (u for u in results.study.units if (u.target, u.model) == (target, model))
        rule = max((Rule(**unit.rule) for unit in units), key=lambda rule: rule.prior_exponent)
        way = "prior" if rule.prior_exponent else "most_probable"
        if rule.positive is not None:
            way = "required" if rule.required else "youden"
        ways.setdefault(way, []).append(model)
    recalls = [of_row(Recall, row, of_class=row["class"]) for row in ranked]
    return ClassErrors(recalls=recalls, decided_by=ways)


def _number_errors(
    results: Results, target: str, leading: Evaluation, rows: pd.DataFrame
) -> NumberErrors:
    rules = ((u, IntervalRule(**u.rule)) for u in results.study.units if u.target == target)
    clipped = [unit for unit, rule in rules if (rule.clip_low, rule.clip_high) != (None, None)]
    return NumberErrors(
        beats_mean=leading.models[results.chosen(target)].scores["r2"].value > 0,
        parts=next((of_row(VarianceParts, r) for r in rows.dropna().to_dict("records")), None),
        clipped_models=list(dict.fromkeys(unit.model for unit in clipped)),
        clipped_folds=len({(unit.protocol, unit.fold) for unit in clipped}),
    )
