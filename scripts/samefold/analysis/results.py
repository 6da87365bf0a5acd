"""A results folder, as figures and the report see it: its tables and records, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
import pandas as pd

from samefold.analysis.chosen import best_on_validation
from samefold.analysis.naming import Names
from samefold.analysis.stored import StoredForm, StoredStudy
from samefold.analysis.upgrade import LATER_TABLES, upgraded_study, upgraded_table
from samefold.core.csv_files import read_csv
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.names import matching_columns
from samefold.core.settings import Protocol, Statistics, Style
from samefold.core.storage import RESULTS_FORMAT, read_json
from samefold.folds.protocols import protocol_kind
from samefold.targets.kind import TargetKind
from samefold.targets.kinds import kind_of
from samefold.targets.metrics.own import describe
from samefold.targets.metrics.panel import METRICS, Metric


@dataclass(frozen=True)
class Results:
    folder: Path
    style: Style = field(default_factory=Style)
    only: tuple[str, ...] = ()
    """If any, the models to which it and its tables are narrowed."""
    about: str | None = None
    """The target that `names` speaks of."""

    @property
    def files(self) -> Folder:
        return Folder(self.folder)

    @cached_property
    def study(self) -> StoredStudy:
        """Its settings, targets, models, units and findings, whichever release stored them."""
        tables = [file.stem for file in self.files.table("").parent.glob("*.csv")]
        audit = read_json(self._file(self.files.audit))
        with _as_written(self.files.provenance):
            study = upgraded_study(self.provenance, audit, tables)
        describe(study.metrics)
        return study

    @cached_property
    def provenance(self) -> dict[str, Any]:
        """As it was stored, for fitting the study's models again. All else reads `study`."""
        record = read_json(self._file(self.files.provenance))
        if record["format_version"] > RESULTS_FORMAT:
            raise SamefoldError(f"{self.folder} was written by a newer samefold. Upgrade this one.")
        return record

    @property
    def targets(self) -> list[str]:
        return list(self.study.targets)

    @property
    def protocols(self) -> dict[str, Protocol]:
        return self.study.protocols

    @property
    def headline(self) -> str:
        return self.study.headline

    def metric_of(self, target: str) -> Metric:
        return METRICS[self.study.targets[target].metric]

    def stopping_metric(self, target: str) -> Metric:
        """What selects a network's epoch."""
        name = self.study.tuning.stopping_metric
        applies = name and METRICS[name].is_for(target, self.kind(target).traits)
        return METRICS[name] if name and applies else self.metric_of(target)

    @property
    def statistics(self) -> Statistics:
        return self.study.statistics

    def has_folds(self, target: str, protocol: str = "") -> bool:
        """Whether this protocol, or else any, has more than one test set."""
        folds = self.table("fold_composition", target).groupby("protocol")["fold"].nunique()
        return bool((folds[protocol] if protocol else folds.max()) > 1)

    def units(self, protocol: str) -> str:
        """What a protocol's intervals and tests count as independent."""
        settings = self.protocols[protocol]
        if self.study.selection.group:
            return "groups"
        return f"values of {settings.column}" if protocol_kind(settings).column_is_group else "rows"

    @property
    def level(self) -> str:
        return f"{100 * self.study.statistics.confidence:g}%"

    @property
    def models(self) -> list[str]:
        """In the order that the style asks for, then in the study's."""
        every = list(self.only or self.study.models)
        return list(dict.fromkeys([*(m for m in self.style.model_order if m in every), *every]))

    @property
    def networks(self) -> list[str]:
        return [m for m in self.models if self.study.models[m].family == "network"]

    def learns(self, model: str) -> bool:
        return self.study.models[model].learns

    def best(self, target: str) -> str:
        """The model with the best test score under the headline protocol."""
        return self.table("selection", target).set_index("protocol")["best_model"][self.headline]

    def chosen(self, target: str) -> str:
        """The model that the paper describes, explains and predicts with."""
        study, gaps = self.study, self.showing([]).table("gaps", target)
        checks = [m for m in study.models if not (self.learns(m) or study.checks_can_be_chosen)]
        sign = self.metric_of(target).sign
        return study.chosen_model or best_on_validation(gaps, self.headline, sign, checks)

    @cached_property
    def names(self) -> Names:
        return Names(self.study, self.style, self.about)

    def label(self, model: str) -> str:
        return self.names.model_heading(model)

    def title(self, target: str) -> str:
        return self.names.target(target) + " (simulated data)" * self.study.simulated

    def kind(self, target: str) -> TargetKind:
        return kind_of(target, vars(self.study.targets[target]))

    def form(self, model: str, target: str) -> StoredForm:
        """A model's settings and space, as they were for this target."""
        return self.study.models[model].forms[self.study.targets[target].kind]

    def of(self, target: str) -> Self:
        """With the models and the classes named as they are for this target."""
        labelled = replace(self, about=target)
        vars(labelled)["study"] = self.study
        return labelled

    def showing(self, models: list[str]) -> Self:
        narrowed = replace(self, only=tuple(models))
        vars(narrowed)["study"] = self.study
        return narrowed

    def held_out(self, target: str, protocol: str) -> list[str]:
        """The feature column that a protocol splits by, and that its models therefore lack."""
        settings, features = self.protocols[protocol], self.study.targets[target].feature_columns
        splits_by = protocol_kind(settings).holds_column_out
        return matching_columns(settings.column, features) if splits_by else []

    def table(self, name: str, target: str | None = None) -> pd.DataFrame:
        """A table, or its rows for one target."""
        if name in LATER_TABLES and not self.has(name):
            return pd.DataFrame(columns=LATER_TABLES[name].split())
        table = upgraded_table(name, read_csv(self._file(self.files.table(name))))
        if self.only and "model" in table:
            table = table[table["model"].isin(self.only)]
        return table if target is None else table[table["target"] == target]

    def leading(self, name: str, target: str) -> pd.DataFrame:
        """Its rows under the headline protocol, or else under the first that it has."""
        rows = self.table(name, target)
        protocol = min(rows["protocol"], key=self.headline.__ne__, default=None)
        return rows[rows["protocol"] == protocol]

    def has(self, table: str) -> bool:
        return self.files.table(table).is_file()

    def scores(self, target: str) -> pd.DataFrame:
        """The study's metric for each (protocol, model)."""
        metrics = self.table("metrics", target)
        return metrics[metrics["metric"] == self.metric_of(target).name]

    def _file(self, path: Path) -> Path:
        if not path.is_file():
            raise SamefoldError(
                f"There is no {path}. Name the folder of a finished study, such as results/<name>."
            )
        return path


def saved_style(folder: Folder) -> Style:
    """The one that the figures were last drawn in."""
    if not folder.style.is_file():
        return Style()
    with _as_written(folder.style):  # another format than the config allows could run LaTeX
        return msgspec.convert(read_json(folder.style)["style"], Style)


@contextmanager
def _as_written(file: Path) -> Iterator[None]:
    try:
        yield
    except (msgspec.ValidationError, KeyError) as error:
        raise SamefoldError(f"{file} is not as samefold wrote it: {error}.") from None
