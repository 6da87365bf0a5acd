"""What a study's parts are called in print, and in what unit. No fit depends on this file."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import TYPE_CHECKING, TypeAlias

from samefold.analysis.stored import StoredStudy
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.names import matching_columns
from samefold.core.printing import opening, with_unit
from samefold.core.settings import Protocol, Style
from samefold.data.labels import names_label

if TYPE_CHECKING:
    from samefold.analysis.record import Record

Described: TypeAlias = "StoredStudy | Record"
MODELS = {
    "majority": "the majority baseline",
    "mean baseline": "the mean baseline",
    "logistic_regression": "logistic regression",
    "knn": "nearest neighbours",
    "svm": "the support vector machine",
    "bagged_trees": "bagged trees",
    "random_forest": "random forest",
    "extra_trees": "extra trees",
    "hist_gradient_boosting": "histogram gradient boosting",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
    "1D_CNN": "1D CNN",
    "FT_Transformer": "FT-Transformer",
    "NODE_Lite": "NODE-Lite",
    "TabNet_Lite": "TabNet-Lite",
    "ensemble": "the ensemble",
}
"""As they stand in the middle of a sentence. Any other model is printed as it is named."""

Subject = tuple[str, str]
"""A kind of thing, and its name in the config or the data. A class's kind is `class of TARGET`."""


@dataclass(frozen=True, kw_only=True)
class Subjects:
    """All that a key of `labels` can mean."""

    classes: Mapping[str, Sequence[str]]
    """Of each target."""
    protocols: Collection[str]
    columns: Collection[str]
    models: Collection[str]

    def meant_by(self, key: str) -> list[Subject]:
        """The first kind of thing that has this name. `1` is that class of every target that has
        it, and `disease.1` that of one target."""
        named = {"target": self.classes, "protocol": self.protocols, "column": self.columns}
        for kind in (kind for kind, names in named.items() if key in names):
            return [(kind, key)]
        classes = [
            (f"class of {target}", name)
            for target, names in self.classes.items()
            for name in names
            if names_label(key, name) or names_label(key.removeprefix(f"{target}."), name)
        ]
        if classes or key in self.models:
            return classes or [("model", key)]
        return [("column", column) for column in matching_columns(key, self.columns)]

    def labelled(self, labels: Mapping[str, str]) -> dict[Subject, str]:
        """The longer key wins, so `disease.1` does over `1`."""
        return {it: labels[key] for key in sorted(labels, key=len) for it in self.meant_by(key)}

    def check(self, labels: Mapping[str, str], passed: Collection[str] = ()) -> None:
        """A run has `passed` some keys. It knew the columns that its results do not name."""
        for key in (key for key in labels if key not in passed and not self.meant_by(key)):
            classes = [name for names in self.classes.values() for name in names]
            known = dict.fromkeys([*self.classes, *self.protocols, *classes, *self.columns])
            raise SamefoldError(
                f"labels: the study has no target, protocol, column, class or model {key!r}. "
                + suggestion(key, [*known, *self.models])
            )
        seen: dict[Subject, str] = {}
        for (kind, name), label in self.labelled(labels).items():
            if (other := seen.setdefault((kind, label), name)) != name:
                raise SamefoldError(
                    f"labels: {other!r} and {name!r} are both called {label!r}, so a reader could "
                    "not tell them apart. Change one."
                )


def subjects_of(study: Described) -> Subjects:
    columns = [*study.selection.ignore, *study.group_columns, study.selection.id, *study.subgroups]
    columns += [name for p in study.protocols.values() for name in (p.column, p.stratify)]
    for target in study.targets.values():
        columns += [target.column, *target.feature_columns]
    return Subjects(
        classes={name: target.classes for name, target in study.targets.items()},
        protocols=study.protocols,
        columns=dict.fromkeys(filter(None, columns)),
        models=study.models,
    )


@dataclass(frozen=True)
class Names:
    """A user's own words are printed as they were typed. Ours are as in mid-sentence."""

    study: Described
    style: Style
    about: str | None = None
    """The target that is spoken of, unless a method is given another."""

    def target(self, target: str | None = None) -> str:
        """`Strength`, also if its header is `Strength (MPa)` and its unit is known."""
        name = self._targets[target := target or str(self.about)]
        unit = re.escape(self.unit(target))
        return re.sub(rf"(?<=\S)\s*(\({unit}\)|\[{unit}\]|, {unit})$", "", name)

    def unit(self, target: str | None = None) -> str:
        return self.style.units.get(target or str(self.about), "")

    def measured(self, target: str | None = None) -> str:
        """`Strength (MPa)`, for an axis or a heading."""
        name, unit = self._targets[target or str(self.about)], self.unit(target)
        has_it = re.search(rf"[\s_,/(\[]{re.escape(unit)}($|[)\],])", name)
        return f"{name} ({unit})" if unit and not has_it else name

    def in_unit(self, text: str) -> str:
        """`Observed − predicted (MPa)`"""
        return f"{text} ({self.unit()})" if self.unit() else text

    def protocol(self, protocol: str) -> str:
        """It can follow `under`."""
        return self._protocols.get(protocol, protocol)

    def protocol_heading(self, protocol: str) -> str:
        return self._labels.get(("protocol", protocol)) or opening(self.protocol(protocol))

    def column(self, column: str) -> str:
        """Or several that were shuffled together, as in `a + b`."""
        if column in self._subjects.columns:
            return self._labels.get(("column", column), self._spelled_otherwise(column))
        return " + ".join(self._labels.get(("column", one), one) for one in column.split(" + "))

    def of_class(self, name: str, target: str | None = None) -> str:
        return self._labels.get((f"class of {target or self.about}", name), name)

    def band(self, name: str) -> str:
        """A class, or a range of a number's values."""
        label = self.of_class(name)
        return with_unit(name, self.unit()) if label == name else label

    def class_named(self, name: str) -> str:
        """A bare number or letter would not read as a class."""
        label = self.of_class(name)
        return label if label[:1].isalpha() and (label != name or label[3:]) else f"class {label}"

    def class_heading(self, name: str) -> str:
        return label if (label := self.of_class(name)) != name else f"Class {name}"

    def model(self, model: str) -> str:
        """What it is for the target, or for all of them if they are of one kind."""
        kinds = {self.study.kinds[self.about]} if self.about else {*self.study.kinds.values()}
        return self._given(model) or self.usual(model, kinds.pop() if len(kinds) == 1 else None)

    def model_heading(self, model: str) -> str:
        """For a table's row, a legend or a panel."""
        name = self.model(model)
        if self._given(model) or (name == model and model not in MODELS):
            return name
        return opening(name.removeprefix("the "))

    def usual(self, model: str, kind: str | None) -> str:
        """Whatever the user calls it."""
        name = (kind and self.study.models[model].forms[kind].called) or model
        return MODELS.get(name, name)

    def in_finding(self, message: str) -> str:
        """A finding was worded by a job, which knew only the keys. A paper names no patient."""
        named = r"(shares [\d,]+ groups? of) (['\"])(.+?)\2 \(['\"].*\)(?= with )"
        message = re.sub(named, lambda m: f"{m[1]} {self.column(m[3])}", message)
        under = rf"(\b[Uu]nder )({'|'.join(map(re.escape, self.study.protocols))})(?=[,.;](\s|$))"
        message = re.sub(under, lambda m: m[1] + self.protocol(m[2]), message)
        rows_of = rf"((?:rows?|fold \d+) of )({'|'.join(map(re.escape, self.study.targets))})"
        return re.sub(rf"{rows_of}(?![\w+-]|\.\w)", lambda m: m[1] + self.target(m[2]), message)

    def in_reason(self, reason: str) -> str:
        """Why rows were left out, as in `no value of w_c`."""
        return re.sub(r"(?<= of | by | in ).+", lambda column: self.column(column[0]), reason)

    def _given(self, model: str) -> str | None:
        return self.style.model_names.get(model) or self._labels.get(("model", model))

    def _spelled_otherwise(self, column: str) -> str:
        """A config may write `site` for the header `Site`."""
        labelled = [name for kind, name in self._labels if kind == "column"]
        is_header = any(column in target.feature_columns for target in self.study.targets.values())
        alike = [] if is_header else matching_columns(column, labelled)
        return self._labels["column", alike[0]] if alike else column

    @cached_property
    def _subjects(self) -> Subjects:
        return subjects_of(self.study)

    @cached_property
    def _labels(self) -> dict[Subject, str]:
        """The column of just one target goes by that target's label."""
        labels = self._subjects.labelled(self.style.labels)
        columns = {key: target.column for key, target in self.study.targets.items()}
        for key, column in columns.items():
            if ("target", key) in labels and [*columns.values()].count(column) == 1:
                labels.setdefault(("column", column), labels["target", key])
        return labels

    @cached_property
    def _targets(self) -> dict[str, str]:
        targets = self.study.targets
        names = {key: self.column(target.column) for key, target in targets.items()}
        details = [lambda k: f"in {len(c)} classes" if (c := targets[k].classes) else ""]
        return self._told_apart("target", names, details)

    @cached_property
    def _protocols(self) -> dict[str, str]:
        protocols = self.study.protocols
        names = {key: self._plain_words(protocol) for key, protocol in protocols.items()}
        details = [
            lambda key: f"on {PurePath(path).name}" if (path := protocols[key].path) else "",
            lambda key: f"by {self.column(by)}" if (by := protocols[key].column) else "",
            lambda key: f"in {protocols[key].folds} folds",
        ]
        return self._told_apart("protocol", names, details)

    def _plain_words(self, protocol: Protocol) -> str:
        if protocol.kind in ("random", "grouped"):
            return f"{protocol.kind} {'holdout' if protocol.test_fraction else 'cross-validation'}"
        if protocol.kind == "leave_one_out":
            return f"cross-validation by {self.column(str(protocol.column))}"
        return "predefined splits" if protocol.kind == "given" else f"{protocol.kind} validation"

    def _told_apart(
        self, kind: str, defaults: dict[str, str], details: Iterable[Callable[[str], str]]
    ) -> dict[str, str]:
        """Those of one name get the first detail in which they differ, or at last their keys."""
        names = {key: self._labels.get((kind, key), name) for key, name in defaults.items()}
        for name in (name for name, count in Counter(names.values()).items() if count > 1):
            keys = [key for key in names if names[key] == name]
            found = ([*map(detail, keys)] for detail in details)
            spaced = [f"“{key.replace('_', ' ')}”" for key in keys]
            each = next((d for d in found if len({*d}) == len(keys)), spaced)
            names |= {
                key: f"{name} {detail}".strip() for key, detail in zip(keys, each, strict=True)
            }
        return names
