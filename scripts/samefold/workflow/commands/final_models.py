"""A finished study's models for all rows: those it has saved, or else new ones, which it keeps."""

import hashlib
import json
import logging
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from samefold.analysis.finished import Results
from samefold.core.errors import SamefoldError
from samefold.core.settings import FINAL
from samefold.core.storage import checksum, read_cache
from samefold.data.spectra.collection import with_spectra
from samefold.data.table import Table
from samefold.targets.task import Task, define_task
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.fitting.model_file import read_manifest
from samefold.training.tuning.final_model import fit_on_all_rows
from samefold.workflow.config.study import recorded_study
from samefold.workflow.data_files import read_rows
from samefold.workflow.device import settle_device
from samefold.workflow.identity import stamp, stamped
from samefold.workflow.job_settings import Place
from samefold.workflow.ownership import is_edited, telling
from samefold.workflow.plan import Plan
from samefold.workflow.stopped import require_not_stopped

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinalModels:
    results: Results
    target: str

    def saved(self, model: str) -> Path:
        """A model's file, made first unless it is there and belongs to the study's last run."""
        files, identity = self.results.files, self._identity(model)
        require_not_stopped(files)
        path, place = files.final(self.target, model), Place(self._plan, self._wildcards(model))
        if path.is_file() and not is_edited(files, path) and _is_made_from(path, identity):
            return path
        if model in self._plan.trained:
            table, task = self._sources
            log.info("Tuning and fitting %s on all rows. It will be kept as %s.", model, path)
            settings = {
                name: getattr(place, name)
                for name in ("unit", "tuning", "protocol", "validation", "deciding", "preprocess")
            }
            store, code = (
                files.root / place.store,
                self._plan.code("fit_final_model", model, self.target),
            )
            fitted = fit_on_all_rows(table, task, store, code, **settings)
            with telling(files):
                replace(fitted, basis=identity).save(path)
        else:
            members = {name: self.saved(name) for name in self._plan.ensembled}
            with telling(files):
                build_ensemble(members, path, place.deciding, place.metric, place.seed, identity)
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

    @cached_property
    def _sources(self) -> tuple[Table, Task]:
        """The study's rows, from the cache or else from its data files."""
        files, recorded = self.results.files, self.results.provenance.get("identities")
        if all(file.is_file() and not is_edited(files, file) for file in self._data):
            found = [stamped(files, file) for file in self._data]
            if found != (recorded[self.target]["data"] if recorded else [None, None]):
                raise SamefoldError(
                    f"The study in {files.root} was changed, and has not run to its end since. "
                    "Finish it (`samefold run CONFIG`), then predict."
                )
            return read_cache(self._data[0]), read_cache(self._data[1])
        root = files.root.resolve()
        for start in dict.fromkeys([root.parent.parent, Path.cwd()]):
            with chdir(start), suppress(SamefoldError, OSError):
                if sources := self._read_again(replace(self._plan, root=root)):
                    return sources
        study = self._plan.study
        data = f"{study.source.path or files.data('')}{' and its spectra' * bool(study.spectra)}"
        raise SamefoldError(
            f"This model has yet to be fitted on all rows, and the study's data, {data}, are not "
            f"in {root.parent.parent} as they were when it ran. Put them there, or run the study "
            "again (`samefold run CONFIG`)."
        )

    def _read_again(self, plan: Plan) -> tuple[Table, Task] | None:
        """None unless they are the data that the study had."""
        place, record = Place(plan, {"target": self.target}), self.results.provenance
        if not {*map(checksum, [*place.data, *plan.matrix()])} <= {*record["checksums"].values()}:
            return None
        if "spectra_digest" in record and record["spectra_digest"] != place.spectra_digest:
            return None
        table = read_rows(place.data, place.reading, True, plan.file_names, place.keep)
        if place.spectra:
            table = with_spectra(table, place.spectra, self.results.preparation)
        task, then = define_task(table, place.target, place.selection), record["targets"]
        return (table, task) if len(task.rows) == then[self.target]["rows_used"] else None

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


def _is_made_from(path: Path, identity: str | None) -> bool:
    """Any model passes if the identity cannot be told."""
    try:
        basis = read_manifest(path)["basis"]
    except SamefoldError:
        return False
    if isinstance(basis, dict):  # an ensemble of version 1 lists its members'
        basis = json.dumps({name: basis[name] for name in sorted(basis) if name != "ensemble"})
    return identity in (None, basis)
