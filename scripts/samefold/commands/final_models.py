"""A finished study's models for all rows: those it has saved, or else new ones, which it keeps."""

import hashlib
import json
import logging
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from samefold.config.study import recorded_study
from samefold.core.errors import SamefoldError
from samefold.core.storage import checksum, read_cache
from samefold.fitting.ensemble import build_ensemble
from samefold.fitting.model_file import read_manifest
from samefold.results.finished import Results
from samefold.settings import FINAL
from samefold.tuning.final_model import fit_on_all_rows
from samefold.workflow.device import settle_device
from samefold.workflow.identity import stamp, stamped
from samefold.workflow.plan import Plan
from samefold.workflow.recipes import FINAL_SETTINGS, Place

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinalModels:
    results: Results
    target: str

    def saved(self, model: str) -> Path:
        """A model's file, made first unless it is there and belongs to the study's last run."""
        files, identity = self.results.files, self._identity(model)
        path, own = files.final(self.target, model), Place(self._plan, self._wildcards(model))
        if path.is_file() and identity in (None, _basis(path)):
            return path
        if model in self._plan.trained:
            table, task = self._sources(path)
            log.info("Tuning and fitting %s on all rows. It will be kept as %s.", model, path)
            settings = {name: getattr(own, name) for name in FINAL_SETTINGS}
            store, code = files.root / own.store, own.code("fit_final_model")
            fitted = fit_on_all_rows(read_cache(table), read_cache(task), store, code, **settings)
            replace(fitted, basis=identity).save(path)
        else:
            members = {name: self.saved(name) for name in self._plan.ensembled}
            build_ensemble(members, path, own.deciding, own.metric, own.seed, identity)
        stamp(files, path, str(identity))
        return path

    @cached_property
    def _plan(self) -> Plan:
        study = recorded_study(self.results.config)
        return Plan(study, "cpu" if study.device == "cpu" else settle_device("auto"))

    @cached_property
    def _data(self) -> list[Path]:
        files = self.results.files
        return [files.rows(bool(self._plan.study.spectra)), files.task(self.target)]

    def _wildcards(self, model: str) -> dict[str, str]:
        return {"target": self.target, "model": model}

    def _sources(self, path: Path) -> list[Path]:
        files, recorded = self.results.files, self.results.provenance.get("identities")
        if not all(map(Path.is_file, self._data)):
            raise SamefoldError(
                f"{path} is missing or from an earlier config, and {files.work('')} has no data "
                f"to fit it on. Where the study ran, add `final_models: [{path.stem}]` to its "
                "config and run it again."
            )
        found = [stamped(files, file) for file in self._data]
        if found != (recorded[self.target]["data"] if recorded else [None, None]):
            raise SamefoldError(
                f"The study in {files.root} was changed, and has not run to its end since. "
                "Finish it (`samefold run CONFIG`), then predict."
            )
        return self._data

    def _identity(self, model: str) -> str | None:
        if recorded := self.results.provenance.get("identities"):
            return recorded[self.target]["final"][model]
        return self._version_1_basis(model) if all(map(Path.is_file, self._data)) else None

    def _version_1_basis(self, model: str) -> str:
        """What that version took a final model to be made from."""
        if model not in self._plan.trained:
            return json.dumps({m: self._version_1_basis(m) for m in self._plan.ensembled})
        config, entry = self.results.config, self.results.config["models"][model]
        precision = config["precision"] if entry["model"]["family"] == "network" else "auto"
        unit = self._wildcards(model) | {"protocol": FINAL, "fold": 0, "seed": config["seed"]}
        unit |= {"search": entry["search"], "custom": entry["custom"], "precision": precision}
        described = [entry["code"], *map(checksum, self._data), unit | {"device": "", "threads": 0}]
        described += [
            entry["tuning"],
            config["validation"],
            config["deciding"],
            *config["preprocess"],
        ]
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


def _basis(path: Path) -> str:
    basis = read_manifest(path)["basis"]
    if isinstance(basis, dict):  # an ensemble of version 1 lists its members'
        return json.dumps({name: basis[name] for name in sorted(basis) if name != "ensemble"})
    return basis
