"""A fitted model with its preprocessing, and the file that holds it."""

import json
import pickle
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from samefold.errors import SamefoldError
from samefold.estimators.member import Member
from samefold.preprocessing.matrices import Transformer
from samefold.storage import atomic

MODEL_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class FittedModel:
    """Predicts from a table's own columns, or from binned spectra, by averaging its members."""

    name: str
    target: str
    classes: list[str]
    members: list[tuple[Transformer, Member]]
    whole: Transformer
    """Fitted on all the rows that any member saw."""
    basis: str | None = None
    """For a final model, a digest of the data and the settings that it was made from."""

    @property
    def columns(self) -> list[str]:
        return self.whole.source_columns

    def unfamiliar(self, rows: Any) -> list[str]:
        """For each row, what training never saw the like of; "" if nothing."""
        return self.whole.unfamiliar(rows)

    def predict_proba(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """A column for each of `classes`."""
        each = [member.predict_proba(pre.transform(rows), device) for pre, member in self.members]
        return np.mean(each, axis=0)

    def predict(self, rows: Any, device: str = "cpu") -> np.ndarray:
        """Labels as the study's table spelled them."""
        return np.array(self.classes)[self.predict_proba(rows, device).argmax(axis=1)]

    def save(self, path: Path) -> None:
        """Write a zip archive of `manifest.json` and `model.pickle`."""
        manifest = {
            "format_version": MODEL_FORMAT,
            "model": self.name,
            "target": self.target,
            "classes": self.classes,
            "basis": self.basis,
            "features": [pre.feature_names for pre, _ in self.members],
        }
        contents = {
            "manifest.json": json.dumps(manifest, indent=1, ensure_ascii=False).encode(),
            "model.pickle": pickle.dumps(self, protocol=5),
        }
        with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, content in contents.items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def read_manifest(path: str | Path) -> dict[str, Any]:
    """What a saved model is. Reading this runs no code."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("manifest.json"))
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise SamefoldError(f"{path} is not a saved samefold model: {error}") from None
    if (version := manifest["format_version"]) > MODEL_FORMAT:
        raise SamefoldError(
            f"{path} has format {version}; this samefold reads up to {MODEL_FORMAT}."
        )
    return manifest


def load_model(path: str | Path) -> FittedModel:
    """Open a model from a study's `models` or `final` folder. This unpickles it: trust the file."""
    read_manifest(path)
    with zipfile.ZipFile(path) as archive:
        return pickle.loads(archive.read("model.pickle"))
