"""What a job is given besides its files: its settings and its code."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.location import WORKFLOW
from samefold.core.settings import (
    FINAL,
    Block,
    Deciding,
    Explain,
    Importance,
    Protocol,
    Reading,
    Scoring,
    Target,
    Tuning,
    Unit,
    Variant,
    headline,
)
from samefold.data.table import Table
from samefold.report.figures.catalogue import DRAWN_BY
from samefold.workflow.config.targets import applies
from samefold.workflow.data_files import read_rows
from samefold.workflow.estimate import Workload
from samefold.workflow.fingerprint import fingerprint
from samefold.workflow.identity import digest
from samefold.workflow.plan import Plan
from samefold.workflow.spectra_digest import Cells, cached, cells_of, spectra_digest

READ_SETTINGS = ("reading", "strict", "file_names", "keep")
FINAL_SETTINGS = ("unit", "tuning", "protocol", "validation", "deciding", "preprocess")
FINAL_ENSEMBLE_SETTINGS = ("deciding", "metric", "seed")
_LOCATIONS = ("path", "root", "matrix")
"""Settings that say where a file is. Its content counts, so that a study can be moved."""


@dataclass(frozen=True)
class Place:
    """A study, seen from one job. A rule names the attributes that its script is given.

    They are those of `Study`, and the ones below, which depend on the job's wildcards.
    """

    plan: Plan
    wildcards: Mapping[str, Any]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.plan.study, name)

    def settings(self, names: Iterable[str]) -> dict[str, Any]:
        return json.loads(json.dumps({name: getattr(self, name) for name in names}, default=asdict))

    def code(self, script: str) -> str:
        if "model" in self.wildcards:
            return self.plan.code(script, self.wildcards["model"])
        drawn_by = DRAWN_BY[self.figure["key"]] if "figure" in self.wildcards else ""
        return fingerprint(script, drawn_by.split(":")[0])

    def recipe(self, script: str, names: Iterable[str], files: Iterable[str] = ()) -> str:
        """A digest of all that a job depends on, except what other jobs make."""
        model, environment = self.wildcards.get("model"), ""
        if self.plan.conda:
            name = self.plan.environment(model, script) if model else "base"
            file = WORKFLOW / f"envs/{name}.yaml"
            environment = "".join(
                line.split("#")[0].strip() for line in file.read_text().splitlines()
            )
        settings = [described(getattr(self, name)) for name in names]
        read = [(Path(file).name, self.plan.checksums[file]) for file in files]
        return digest([self.code(script), environment, settings, read])

    @property
    def target(self) -> Target:
        """Without its metric, which has no say in its rows or folds."""
        return replace(self._target, metric=None)

    @property
    def _target(self) -> Target:
        return self.targets[self.wildcards.get("target") or next(iter(self.targets))]

    @property
    def protocol(self) -> Protocol:
        """A final model is made as those of the protocol that the report leads with."""
        return self.plan.protocol(
            self.wildcards.get("protocol") or headline(self.protocols.values())
        )

    @property
    def variant(self) -> Variant:
        return self.plan.variants[self.wildcards["protocol"]]

    @property
    def fold(self) -> int:
        return int(self.wildcards.get("fold", 0))

    @property
    def unit(self) -> Unit:
        study, model = self.plan.study, self.wildcards["model"]
        entry = study.models[model]
        return Unit(
            target=self._target.name,
            protocol=self.wildcards.get("protocol", FINAL),
            fold=self.fold,
            model=model,
            seed=study.seed,
            search=entry.search,
            custom=entry.custom,
            device="cuda" if self.plan.uses_gpu(model) else "cpu",
            threads=study.threads,
            precision=study.precision if entry.model.family == "network" else Unit.precision,
        )

    @property
    def tuning(self) -> Tuning:
        """Without the settings that cannot reach this model, and so must not rerun it."""
        entry, target = self.models[self.wildcards["model"]], self._target
        own = replace(entry.tuning, metric=self.metric)
        if entry.model.family == "network":
            return (
                own if applies(own.stopping_metric, target) else replace(own, stopping_metric=None)
            )
        if not (own.trials and entry.other_forms.get(target.kind, entry.model).space):
            return Tuning(trials=0, metric=own.metric)
        return replace(own, patience=Tuning.patience, stopping_metric=None)

    @property
    def deciding(self) -> Deciding:
        """A threshold is set only for a target that names its positive class."""
        own = self.plan.study.deciding
        return own.without_threshold() if self._target.positive is None else own

    @property
    def store(self) -> str:
        """Where the unit's finished trials are, from the results folder."""
        return str(self.plan.folder.searches(**self.unit.place).relative_to(self.plan.folder.root))

    @property
    def metric(self) -> str:
        return str(self._target.metric)

    @property
    def scoring(self) -> Scoring:
        metrics = {name: str(own.metric) for name, own in self.targets.items()}
        return Scoring(metrics=metrics, statistics=self.statistics, seed=self.seed)

    @property
    def checks(self) -> list[str]:
        """The models that do not learn."""
        return [name for name, own in self.models.items() if not own.model.learns]

    @property
    def defaults(self) -> Block:
        """For the columns that no rule of `preprocess` names."""
        return Block()

    @property
    def shuffling(self) -> Importance:
        return replace(self.importance, models=None, protocols=None)

    @property
    def explaining(self) -> Explain | None:
        return self.plan.explain and replace(self.plan.explain, models=None, protocols=None)

    @property
    def subject(self) -> dict[str, str]:
        """What a job on all folds of a model is about."""
        return {key: self.wildcards[key] for key in ("target", "protocol", "model")}

    @property
    def confidence(self) -> float:
        return self.statistics.confidence

    @property
    def data(self) -> list[Path]:
        """The study's files, or a protocol's."""
        return self.plan.data_files if self.strict else [self.plan.other_file(self.protocol.name)]

    @property
    def matrix(self) -> list[Path]:
        return self.plan.matrix(self.wildcards.get("protocol"))

    def rows(self) -> Table:
        """Those files, as the rule `read_data` reads them."""
        return read_rows(self.data, **{name: getattr(self, name) for name in READ_SETTINGS})

    @property
    def reading(self) -> Reading:
        """Of the job's file. Folds that are a column of the data file are read as the data are."""
        reading, protocol = self.plan.study.reading, self.wildcards.get("protocol")
        if protocol and self.protocol.kind == "external":
            return reading.for_other_files()
        is_data = not protocol or [self.plan.other_file(protocol)] == self.plan.data_files
        return reading if is_data else Reading()

    @property
    def file_names(self) -> list[str] | None:
        return self.plan.file_names if self.strict else None

    @property
    def keep(self) -> dict[str, Any]:
        """It holds for another site's rows too, but not for a file of folds."""
        return self.selection.keep if self.strict or self.protocol.kind == "external" else {}

    @property
    def strict(self) -> bool:
        """Whether the file must have every column that the reading keys name."""
        return "protocol" not in self.wildcards

    @property
    def spectra(self) -> Any:
        """Another site's spectra are under its own root or else the same, or in its own matrix."""
        if (own := self.plan.spectra) is None or self.strict:
            return own
        site = self.protocol
        return replace(
            own, root=site.root or own.root, matrix=site.matrix, leave_out=site.leave_out
        )

    @property
    def spectra_digest(self) -> str | None:
        """Of the files that the job's table names, unless a job simulates them."""
        spectra, known = self.spectra, self.plan.spectra_digests
        if not spectra or spectra.matrix or Path(spectra.root) == self.plan.simulated_spectra:
            return None
        if (protocol := self.wildcards.get("protocol")) not in known:
            known[protocol] = spectra_digest(Path(spectra.root).expanduser(), self._cells())
        return known[protocol]

    def _cells(self) -> Cells | None:
        """None for a table that a job downloads. What is wrong with one is for its job to say."""
        if self.data == self.plan.made_data:
            return None
        column, files = self.spectra.column, list(map(str, self.data))
        key = [self.recipe("read_data", READ_SETTINGS, files), column]
        with suppress(SamefoldError):
            return cached(key, lambda: cells_of(self.rows(), column))
        return []

    @property
    def simulation(self) -> Any:
        return self.source.simulate

    @property
    def simulated(self) -> bool:
        return self.plan.simulated

    @property
    def random(self) -> str | None:
        return next((name for name, own in self.protocols.items() if own.kind == "random"), None)

    @property
    def searches(self) -> dict[str, Any]:
        """Of the models whose memory is checked."""
        return {name: own.search for name, own in self.models.items() if own.model.footprint}

    @property
    def ensembled(self) -> list[str]:
        return self.plan.ensembled

    @property
    def probed(self) -> list[tuple[Unit, Tuning]]:
        places = [
            Place(self.plan, {**self.wildcards, "target": t, "protocol": p, "fold": number})
            for number, t, p in self.plan.probed
        ]
        return [(place.unit, place.tuning) for place in places]

    @property
    def workload(self) -> Workload:
        plan, shares = self.plan, {key: own.share for key, own in self.plan.variants.items()}
        finals = {
            name
            for m in self.final_models
            for name in ([m] if m in plan.trained else plan.ensembled)
        }
        return Workload(
            runs={m: [(p, shares.get(key, 1)) for key, p in plan.runs(m)] for m in self.models},
            preprocessed=[plan.protocol(key).name for key in [*self.protocols, *plan.variants]],
            final_models=sorted(finals),
            targets=len(self.targets),
            figures=sum(len(plan.figures_of(target)) for target in self.targets),
            uncounted=[key for key in ("importance", "explain") if getattr(self, key)],
        )

    @property
    def figure(self) -> dict[str, str]:
        name = self.wildcards["figure"]
        return {"key": self.plan.figures[name], "name": name, "target": self.wildcards["target"]}

    @property
    def description(self) -> dict[str, Any]:
        return self.plan.description() | {"spectra_digest": self.spectra_digest}

    @property
    def final_recipes(self) -> dict[str, dict[str, str]]:
        """By target and model. `samefold predict` tells by them whether a saved one is current."""

        def recipe(target: str, model: str) -> str:
            own = Place(self.plan, {"target": target, "model": model})
            if model in self.plan.trained:
                return own.recipe("fit_final_model", [*FINAL_SETTINGS, "store", "defaults"])
            return own.recipe("build_final_ensemble", FINAL_ENSEMBLE_SETTINGS)

        return {t: {model: recipe(t, model) for model in self.models} for t in self.targets}


def described(setting: Any) -> str:
    def fields(section: Any) -> dict[str, Any]:
        return {key: bool(v) if key in _LOCATIONS else v for key, v in vars(section).items()}

    return json.dumps(setting, default=fields)
