"""The settings that differ from job to job. A rule names these functions among its `params`.

Each leaves out what cannot reach its job's result, and so must not rerun it.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.settings import (
    FINAL,
    Deciding,
    Protocol,
    Reading,
    Spectra,
    Target,
    Tuning,
    Unit,
)
from samefold.folds.protocols import headline
from samefold.workflow.config.targets import applies
from samefold.workflow.data_files import read_rows
from samefold.workflow.digests.installed import software
from samefold.workflow.digests.libraries import modules_of, of_models
from samefold.workflow.digests.remembered import cached
from samefold.workflow.digests.spectra import Cells, cells_of, spectra_digest
from samefold.workflow.plan import OWN_METRICS, Plan
from samefold.workflow.recipe import Script, recipe

Wildcards = Mapping[str, Any]


@dataclass(frozen=True)
class JobSettings:
    plan: Plan
    _digests: dict[str | None, str] = field(default_factory=dict)

    def _target(self, wildcards: Wildcards) -> Target:
        return self.plan.study.targets[wildcards["target"]]

    def target(self, wildcards: Wildcards) -> Target:
        return replace(self._target(wildcards), metric=None)

    def metric(self, wildcards: Wildcards) -> str:
        return str(self._target(wildcards).metric)

    def protocol(self, wildcards: Wildcards) -> Protocol:
        """A final model is made as those of the protocol that the report leads with."""
        protocols = self.plan.study.protocols.values()
        return self.plan.protocol(wildcards.get("protocol") or headline(protocols))

    def unit(self, wildcards: Wildcards) -> Unit:
        study, model = self.plan.study, wildcards["model"]
        entry = study.models[model]
        return Unit(
            target=wildcards["target"],
            protocol=wildcards.get("protocol", FINAL),
            fold=int(wildcards.get("fold", 0)),
            model=model,
            seed=study.seed,
            search=entry.search,
            custom=entry.custom,
            device="cuda" if self.plan.uses_gpu(model) else "cpu",
            threads=study.threads,
            precision=study.precision if entry.model.family == "network" else Unit.precision,
        )

    def tuning(self, wildcards: Wildcards) -> Tuning:
        entry, target = self.plan.study.models[wildcards["model"]], self._target(wildcards)
        tuning = replace(entry.tuning, metric=self.metric(wildcards))
        if entry.model.family == "network":
            is_usable = applies(tuning.stopping_metric, target)
            return tuning if is_usable else replace(tuning, stopping_metric=None)
        if not (tuning.trials and entry.other_forms.get(target.kind, entry.model).space):
            return Tuning(trials=0, metric=tuning.metric)
        return replace(tuning, patience=Tuning.patience, stopping_metric=None)

    def deciding(self, wildcards: Wildcards) -> Deciding:
        """A threshold is set only for a target that names its positive class."""
        deciding, positive = self.plan.study.deciding, self._target(wildcards).positive
        return deciding.without_threshold() if positive is None else deciding

    def store(self, wildcards: Wildcards) -> str:
        """Where the unit's finished trials are, from the results folder."""
        folder = self.plan.folder
        return str(folder.searches(**self.unit(wildcards).place).relative_to(folder.root))

    def probed(self, wildcards: Wildcards) -> list[tuple[Unit, Tuning]]:
        folds = [
            {"model": wildcards["model"], "target": target, "protocol": protocol, "fold": number}
            for number, target, protocol in self.plan.probed
        ]
        return [(self.unit(fold), self.tuning(fold)) for fold in folds]

    def own_metrics(self, wildcards: Wildcards) -> list[Any]:
        """For a job that computes them all."""
        metrics = self.plan.study.metrics
        code = self.plan.fingerprint(OWN_METRICS) if metrics else ""
        return [metrics, self.plan.own_metrics(metrics), code]

    def figure(self, wildcards: Wildcards) -> dict[str, str]:
        name = wildcards["figure"]
        return {"key": self.plan.figures[name], "name": name, "target": wildcards["target"]}

    def description(self, wildcards: Wildcards) -> dict[str, Any]:
        plan = self.plan
        modules = {name for model in plan.study.models for name in modules_of(plan, model)}
        modules |= plan.own_libraries(plan.own_code)
        return plan.description() | {
            "spectra_digest": self.spectra_digest(wildcards),
            "software": software(tuple(sorted(modules))),
            "libraries": of_models(plan),
        }

    # The jobs that read files: the study's, or with the wildcard `protocol` that protocol's.

    def data(self, wildcards: Wildcards) -> list[Path]:
        protocol = wildcards.get("protocol")
        return [self.plan.other_file(protocol)] if protocol else self.plan.data_files

    def reading(self, wildcards: Wildcards) -> Reading:
        """Folds that are a column of the data file are read as the data are."""
        reading = self.plan.study.reading
        if self._is_external(wildcards):
            return reading.for_other_files()
        return reading if self.data(wildcards) == self.plan.data_files else Reading()

    def keep(self, wildcards: Wildcards) -> dict[str, Any]:
        """It holds for another site's rows too, but not for a file of folds."""
        holds = not wildcards.get("protocol") or self._is_external(wildcards)
        return self.plan.study.selection.keep if holds else {}

    def _is_external(self, wildcards: Wildcards) -> bool:
        return bool(wildcards.get("protocol")) and self.plan.kind(wildcards["protocol"]).is_external

    def spectra(self, wildcards: Wildcards) -> Spectra | None:
        """Another site's spectra are under its own root or else the same, or in its own matrix."""
        if (spectra := self.plan.spectra) is None or not wildcards.get("protocol"):
            return spectra
        site = self.protocol(wildcards)
        root = site.root or spectra.root
        return replace(spectra, root=root, matrix=site.matrix, leave_out=site.leave_out)

    def spectra_digest(self, wildcards: Wildcards) -> str | None:
        """Of the files that the job's table names, unless a job simulates them."""
        spectra = self.spectra(wildcards)
        if not spectra or spectra.matrix or Path(spectra.root) == self.plan.simulated_spectra:
            return None
        if (protocol := wildcards.get("protocol")) not in self._digests:
            cells = self.cells(wildcards, str(spectra.column))
            self._digests[protocol] = spectra_digest(Path(spectra.root).expanduser(), cells)
        return self._digests[protocol]

    def cells(self, wildcards: Wildcards, column: str) -> Cells | None:
        """None for a table that a job downloads. What is wrong with one is for its job to say."""
        if (data := self.data(wildcards)) == self.plan.made_data:
            return None
        strict = not wildcards.get("protocol")
        how: dict[str, Any] = {
            "data": data,
            "reading": self.reading(wildcards),
            "strict": strict,
            "file_names": self.plan.file_names if strict else None,
            "keep": self.keep(wildcards),
        }
        key = [recipe(self.plan, Script("read_data.py"), {}, how), column]
        with suppress(SamefoldError):
            return cached(key, lambda: cells_of(read_rows(**how), column))
        return []
