"""A fitted model with its preprocessing and its decision rule, or an ensemble of such."""

import io
import pickle
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from samefold.fitting.member import Member
from samefold.fitting.model_file import read_manifest, read_part, write_model
from samefold.preprocessing.matrices import Transformer
from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Predictor:
    """Predicts from a table's own columns, or from binned spectra."""

    name: str
    target: str
    classes: list[str]
    rule: Rule
    whole: Transformer
    """Fitted on all the rows that any member saw."""

    @property
    def columns(self) -> list[str]:
        return self.whole.source_columns

    def unfamiliar(self, rows: Any) -> list[str]:
        """For each row, what training never saw the like of; "" if nothing."""
        return self.whole.unfamiliar(rows)

    def predict_proba(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """A column for each of `classes`."""
        raise NotImplementedError

    def predict(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """Labels as the study's table spelled them."""
        return np.array(self.classes)[self.rule.decide(self.predict_proba(rows, device))]

    def predict_set(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """For each row and each of `classes`, whether it is in the conformal set."""
        return self.rule.sets(self.predict_proba(rows, device))


@dataclass(frozen=True, kw_only=True)
class FittedModel(Predictor):
    """The mean of its members, one per inner split."""

    positive: int | None
    members: list[tuple[Transformer, Member]]
    evidence: Evidence
    basis: str | None = None
    """For a final model, a digest of the data and the settings that it was made from."""

    def predict_proba(self, rows: Any, device: str = "cpu") -> np.ndarray:
        each = [member.predict_proba(pre.transform(rows), device) for pre, member in self.members]
        return self.rule.calibrated(np.mean(each, axis=0))

    def save(self, path: Path) -> None:
        manifest = {
            "model": self.name,
            "target": self.target,
            "classes": self.classes,
            "positive": self.positive,
            "rule": asdict(self.rule),
            "basis": self.basis,
            "features": [pre.feature_names for pre, _ in self.members],
        }
        write_model(path, manifest, self.evidence, pickled=pickle.dumps(self, protocol=5))


@dataclass(frozen=True, kw_only=True)
class Ensemble(Predictor):
    models: dict[str, FittedModel]
    weights: dict[str, float]

    def predict_proba(self, rows: Any, device: str = "cpu") -> np.ndarray:
        each = (self.weights[n] * m.predict_proba(rows, device) for n, m in self.models.items())
        return np.sum(list(each), axis=0)


def load_model(path: str | Path) -> Predictor:
    """Open a model from a study's `models` or `final` folder. This unpickles it: trust the file."""
    manifest = read_manifest(path)
    if "weights" not in manifest:
        return pickle.loads(read_part(path, "model.pickle"))
    models = {
        name: pickle.loads(
            read_part(io.BytesIO(read_part(path, f"members/{name}.zip")), "model.pickle")
        )
        for name, weight in manifest["weights"].items()
        if weight
    }
    return Ensemble(
        name=manifest["model"],
        target=manifest["target"],
        classes=manifest["classes"],
        rule=Rule(**manifest["rule"]),
        whole=next(iter(models.values())).whole,
        models=models,
        weights=manifest["weights"],
    )
