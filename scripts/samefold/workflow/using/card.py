"""What a final model's file says of itself, so that it needs nothing else. It holds no row."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError
from samefold.core.zips import Zip
from samefold.data.table import Table
from samefold.folds.familiarity import Familiarity, drawn_splits
from samefold.folds.protocols import protocol_kind
from samefold.targets.task import Task
from samefold.training.fitting.model_file import to_hand_on, write_model
from samefold.workflow.using.intake import Intake

TEXT, ARRAYS = "card.json", "card.npz"
LEAST_HELD_OUT = 50
"""If a study tested fewer of its own rows, they are too few to rank a new one among."""


@dataclass(frozen=True, kw_only=True)
class Seen:
    """A column of the training rows."""

    low: float | str | None = None
    high: float | str | None = None
    """Numbers, or dates."""
    categories: list[str] = field(default_factory=list)
    mostly_zero: bool = False

    @classmethod
    def of(cls, values: pd.Series) -> Self:
        if (known := values.dropna()).empty or values.dtype.kind not in "iufM":
            return cls(categories=sorted(map(str, known.unique()), key=str.casefold))
        if values.dtype.kind == "M":
            return cls(low=str(known.min().date()), high=str(known.max().date()))
        low, high, zeros = float(known.min()), float(known.max()), float((values == 0).mean())
        return cls(low=low, high=high, mostly_zero=zeros > 0.5)


@dataclass(frozen=True, kw_only=True)
class Training:
    """What is kept of the training rows."""

    columns: dict[str, Seen]
    familiarity: Familiarity

    @classmethod
    def of(cls, results: Results, table: Table, task: Task) -> Self:
        """The held-out rows are the test rows of the protocol that the report leads with."""
        features, headline = Intake.of(results, task.name).needed, results.headline
        kind = protocol_kind(results.protocols[headline])
        roles = results.table("splits", task.name).query("protocol == @headline")
        splits = []
        for _, fold in roles.groupby("fold"):
            rows, tested = fold["row"].to_numpy(), (fold["role"] == "test").to_numpy()
            splits.append((np.unique(rows[~tested]), rows[tested]))
        if kind.is_external or sum(len(test) for _, test in splits) < LEAST_HELD_OUT:
            splits = drawn_splits(task, task.rows, kind.keeps_groups_apart, results.study.seed)
        return cls(
            columns={name: Seen.of(table.values[name].iloc[task.rows]) for name in features},
            familiarity=Familiarity.fit(table, features, task.rows, splits),
        )


@dataclass(frozen=True, kw_only=True)
class Tested:
    """The score, under one protocol, of models that were made as this one was."""

    protocol: str
    new_groups: bool
    value: float | None
    ci_low: float | None
    ci_high: float | None


@dataclass(frozen=True, kw_only=True)
class About:
    """With names as they are printed."""

    study: str
    simulated: bool
    model: str
    target: str
    unit: str
    columns: dict[str, str]
    classes: dict[str, str]
    rows: int
    groups: int | None
    grouped_by: list[str]
    metric: str
    metric_has_unit: bool
    lower_is_better: bool
    confidence: float
    coverage: float
    tested: list[Tested]
    """The protocol that the report leads with is first."""

    @classmethod
    def of(cls, results: Results, target: str, model: str) -> Self:
        study, names, metric = results.study, results.of(target).names, results.metric_of(target)
        stored, scores = study.targets[target], results.scores(target).query("model == @model")
        rows = sorted(scores.to_dict("records"), key=lambda row: row["protocol"] != study.headline)
        tested = [
            Tested(
                protocol=names.protocol(row["protocol"]),
                new_groups=protocol_kind(study.protocols[row["protocol"]]).keeps_groups_apart,
                **{k: None if pd.isna(row[k]) else row[k] for k in ("value", "ci_low", "ci_high")},
            )
            for row in rows
        ]
        return cls(
            study=study.name,
            simulated=study.simulated,
            model=names.model(model),
            target=names.target(target),
            unit=names.unit(target),
            columns={name: names.column(name) for name in stored.feature_columns},
            classes={name: names.of_class(name, target) for name in stored.classes},
            rows=stored.rows_used,
            groups=stored.groups,
            grouped_by=[*map(names.column, study.group_columns)],
            metric=metric.label,
            metric_has_unit=metric.in_units,
            lower_is_better=metric.sign < 0,
            confidence=study.statistics.confidence,
            coverage=study.deciding.coverage,
            tested=tested,
        )


@dataclass(frozen=True, kw_only=True)
class Card:
    """These classes' fields are the format: a new one needs a default, and none may be renamed."""

    intake: Intake
    about: About | None = None
    training: Training | None = None

    @classmethod
    def of(cls, results: Results, target: str, model: str, training: Training | None) -> Self:
        private = [*results.study.group_columns, results.study.selection.id or ""]
        intake = Intake.of(results, target).to_hand_on(private)
        return cls(intake=intake, about=About.of(results, target, model), training=training)

    @classmethod
    def read(cls, model: Path) -> Self | None:
        """None for a fold's model, or a final one of an earlier release."""
        with Zip(model) as archive:
            if TEXT not in archive.names:
                return None
            text, arrays = archive.read(TEXT), archive.inner(ARRAYS).arrays()
        try:
            return msgspec.json.decode(text, type=cls, dec_hook=lambda _, name: arrays[name])
        except (msgspec.DecodeError, KeyError) as error:
            raise SamefoldError(f"{model} is damaged. In its {TEXT}: {error}") from None

    def pack(self, fitted: Path, output: Path) -> None:
        """Write a model with this card, and without what it knows of single rows."""
        arrays: dict[str, Any] = {}

        def set_aside(array: np.ndarray) -> str:
            arrays[name := str(len(arrays))] = array
            return name

        text = msgspec.json.format(msgspec.json.encode(self, enc_hook=set_aside), indent=1)
        np.savez(packed := io.BytesIO(), **arrays)
        write_model(output, to_hand_on(fitted, {TEXT: text, ARRAYS: packed.getvalue()}))
