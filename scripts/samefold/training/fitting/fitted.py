"""A fitted model with its preprocessing and its decision rule, or an ensemble of such."""

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.own_code import COPY, look_in
from samefold.core.trust import Trust, UntrustedError
from samefold.core.unpickling import RefusedError
from samefold.core.zips import Zip
from samefold.folds.preprocessing.matrices import Transformer
from samefold.models.registry import builtin_models, library_versions
from samefold.models.spec import Model
from samefold.targets.evidence import Evidence
from samefold.targets.kind import DecisionRule, TargetKind
from samefold.targets.kinds import kind_of
from samefold.targets.regression import NumberCoding
from samefold.training.fitting import format_1
from samefold.training.fitting.member import FAMILIES, Member
from samefold.training.fitting.model_file import (
    MEMBER,
    RUNNER_UP,
    packed,
    read_evidence,
    read_manifest,
    write_model,
)
from samefold.training.fitting.parts import as_files, from_files

ROUNDING = 1e-6
"""As a share of the target's range. A tree's prediction can pass a bound by so much."""


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Predicts from a table's own columns, or from binned spectra."""

    name: str
    kind: TargetKind
    rule: DecisionRule
    whole: Transformer
    """Fitted on all the rows that any member saw."""

    @property
    def preprocessors(self) -> list[Transformer]:
        """`whole`, and then the members'. Under a selection, each has chosen its own columns."""
        raise NotImplementedError

    @property
    def target(self) -> str:
        return self.kind.name

    @property
    def classes(self) -> list[str]:
        return self.kind.classes

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(n for pre in self.preprocessors for n in pre.source_columns))

    def unfamiliar(self, rows: Any) -> list[str]:
        """For each row, what training never saw the like of; "" if nothing."""
        return self.whole.unfamiliar(rows)

    def outputs(self, rows: Any, device: str = "cpu") -> np.ndarray:
        raise NotImplementedError

    def is_clipped(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """For each row, whether a limit changed the predicted number, or a part of it."""
        raise NotImplementedError

    def predict(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """Labels as the study's table spelled them, or numbers in its units."""
        return np.array(self.kind.spelled(self.rule.decide(self.outputs(rows, device))).tolist())

    def predict_proba(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """A column for each of `classes`."""
        if not self.classes:
            raise SamefoldError(f"{self.target} has no classes. Use predict or predict_interval.")
        return self.outputs(rows, device)

    def predict_set(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """Which of `classes` are in each row's conformal set; for a number, its interval's ends."""
        return self.rule.sets(self.outputs(rows, device))

    predict_interval = predict_set


@dataclass(frozen=True, kw_only=True)
class FittedModel(Predictor):
    """The mean of its members."""

    model: Model | None = None
    """None only if it was read from format 1."""
    members: list[tuple[Transformer, Member]]
    evidence: Evidence
    basis: str | None = None
    """For a final model, a digest of the data and the settings that it was made from."""
    runners_up: dict[int, "FittedModel"] = field(default_factory=dict)
    """The next best trials, by number. Only an ensemble uses them, so they are not loaded."""

    @property
    def preprocessors(self) -> list[Transformer]:
        return [self.whole, *(pre for pre, _ in self.members)]

    def outputs(self, rows: Any, device: str = "cpu") -> np.ndarray:
        each = [member.outputs(pre.transform(rows), device) for pre, member in self.members]
        return self.rule.calibrated(np.mean(each, axis=0))

    def is_clipped(self, rows: Any, device: str = "cpu") -> np.ndarray:
        # A rule has every limit that its members have.
        if self.classes or np.isinf(self.rule.calibrated(np.array([-np.inf, np.inf]))).all():
            return np.zeros(len(rows), dtype=bool)
        members = [(pre, _unlimited(member)) for pre, member in self.members]
        free = replace(self, members=members, rule=self.kind.rule({})).outputs(rows, device)
        moved = np.abs(free - self.outputs(rows, device))[:, 0]
        return moved > ROUNDING * np.ptp(self.evidence.training_y)

    def save(self, path: Path) -> None:
        write_model(path, self._archive())

    def _archive(self) -> bytes:
        if (model := self.model) is None:
            raise SamefoldError("A model of format 1 cannot be saved again. Copy its file.")
        manifest = {
            "model": self.name,
            "custom_class": model.import_path,
            "libraries": library_versions(model),
            "target": self.target,
            **self.kind.described(),
            "rule": vars(self.rule),
            "basis": self.basis,
            "runners_up": list(self.runners_up),
            "features": [pre.feature_names for pre, _ in self.members],
        }
        members = [
            {"preprocessing": pre, "coding": member.coding, **member.stored(model)}
            for pre, member in self.members
        ]
        parts = as_files({"preprocessing": self.whole, "members": members})
        others = {RUNNER_UP.format(n): other._archive() for n, other in self.runners_up.items()}
        return packed(manifest, self.evidence, parts | others)


def _unlimited(member: Member) -> Member:
    return replace(member, coding=replace(cast(NumberCoding, member.coding), low=None, high=None))


@dataclass(frozen=True, kw_only=True)
class Ensemble(Predictor):
    models: dict[str, FittedModel]
    weights: dict[str, float]

    @property
    def preprocessors(self) -> list[Transformer]:
        return [pre for model in self.models.values() for pre in model.preprocessors]

    def outputs(self, rows: Any, device: str = "cpu") -> np.ndarray:
        each = (self.weights[n] * m.outputs(rows, device) for n, m in self.models.items())
        return np.sum(list(each), axis=0)

    def is_clipped(self, rows: Any, device: str = "cpu") -> np.ndarray:
        return np.any([model.is_clipped(rows, device) for model in self.models.values()], axis=0)


def load_model(path: str | Path, trust: Trust = False) -> Predictor:
    """Open a model from a study's `models` or `final` folder.

    Nothing in the file is run. A model of a user's own class is a pickle, which can run any code,
    and opens only with `trust=True`. So does one that would download or read pretrained weights.
    """
    manifest = read_manifest(path)
    versions = f" It was saved with {saved}." if (saved := manifest.get("libraries")) else ""
    if trust is True:  # the study's results keep a copy of its own code
        studies = [at for at in Path(path).absolute().parents if (at / "provenance.json").is_file()]
        look_in(at / COPY for at in studies[:1] if (at / COPY).is_dir())
    try:
        with Zip(path) as archive:
            return (_ensemble if "weights" in manifest else _load_one)(archive, trust)
    except UntrustedError as error:
        raise SamefoldError(f"{path}: {error}") from None
    except RefusedError as error:
        raise SamefoldError(f"{path} is not as samefold wrote it: {error}.") from None
    except SamefoldError:
        raise
    except ModuleNotFoundError as error:
        raise SamefoldError(
            f"{path} needs the module {error.name}. Install it; or, if it is a file of the "
            f"study's, name its folder in PYTHONPATH. The study's results have it in {COPY}."
            + versions
        ) from None
    except Exception as error:  # each library fails in its own way
        raise SamefoldError(
            f"{path} is damaged, or cannot be read: {error!r}.{versions}"
        ) from error


def _ensemble(archive: Zip, trust: Trust) -> Ensemble:
    manifest = read_manifest(archive)
    models = {
        name: _load_one(archive.inner(MEMBER.format(name)), trust)
        for name, weight in manifest["weights"].items()
        if weight
    }
    whole = next(iter(models.values())).whole
    return Ensemble(**_described(manifest), whole=whole, models=models, weights=manifest["weights"])


def _described(manifest: dict[str, Any]) -> dict[str, Any]:
    """The fields that a model and an ensemble share."""
    kind = kind_of(manifest["target"], manifest)
    return {"name": manifest["model"], "kind": kind, "rule": kind.rule(manifest["rule"])}


def _load_one(archive: Zip, trust: Trust) -> FittedModel:
    manifest = read_manifest(archive)
    name, described = manifest["model"], _described(manifest)
    # A model of the config needs no more than its class. Format 1 did not name even that.
    model = Model(name=name, family="conventional", import_path=manifest.get("custom_class"))
    if not model.import_path and name in builtin_models():
        model = builtin_models()[name]
    elif not model.import_path and manifest["format_version"] > 1:
        raise SamefoldError(f"{archive} holds the model {name}, which this samefold lacks.")
    if manifest["format_version"] == 1:
        parts = format_1.parts(archive.read("model.pickle"), model, described["kind"], trust)
    else:
        stored, family = from_files(archive), import_module(FAMILIES[model.family])
        parts = {
            "model": model,
            "basis": manifest["basis"],
            "whole": stored["preprocessing"],
            "members": [
                (member["preprocessing"], family.restored(model, described["kind"], member, trust))
                for member in stored["members"]
            ],
            "evidence": read_evidence(archive),
        }
    for pre, member in parts["members"]:  # parts that do not fit each other fail here, not later
        member.outputs(np.zeros((1, len(pre.feature_names)), np.float32))
    return FittedModel(**described, **parts)
