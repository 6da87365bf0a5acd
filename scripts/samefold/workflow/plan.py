"""What the rules ask about a study: its files, its models and their code."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from samefold.analysis.upgrade import upgraded_settings
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.folder import Folder
from samefold.core.settings import (
    Explain,
    Protocol,
    Scoring,
    Spectra,
    Target,
    Variant,
)
from samefold.core.storage import checksum
from samefold.data.download import require_checksum
from samefold.folds.drawn import Random
from samefold.folds.kind import ProtocolKind
from samefold.folds.protocols import headline, protocol_kind
from samefold.models.checkpoints import weights_file
from samefold.models.registry import require_installed
from samefold.models.spec import ENSEMBLE
from samefold.report.figures.catalogue import figures_of
from samefold.training.fitting.member import FAMILIES
from samefold.training.recipe import WATCHED
from samefold.workflow.config.figures import style_file
from samefold.workflow.config.models import Entry
from samefold.workflow.config.study import Study
from samefold.workflow.config.targets import applies
from samefold.workflow.data_files import several_files
from samefold.workflow.digests.fingerprint import fingerprint
from samefold.workflow.digests.own_code import OwnCode, own_code
from samefold.workflow.identity import digest

PROBED_FOLDS = 4
OWN_METRICS = "samefold.targets.metrics.own"


@dataclass(frozen=True)
class Plan:
    study: Study
    device: str
    """Where networks train."""
    conda: bool = False
    root: Path | None = None
    """The results folder, if it has been moved."""
    fingerprint: Callable[..., str] = fingerprint

    @cached_property
    def networks(self) -> list[str]:
        """With pretrained ones: all that can use a GPU."""
        return [name for name, entry in self.study.models.items() if entry.model.takes_gpu]

    @cached_property
    def trained(self) -> list[str]:
        """Every model but the ensemble."""
        return [name for name, e in self.study.models.items() if e.model.family != "ensemble"]

    @cached_property
    def ensembled(self) -> list[str]:
        return sorted(name for name, entry in self.study.models.items() if entry.joins_ensemble)

    @property
    def checks(self) -> list[str]:
        """The models that do not learn."""
        return [name for name, entry in self.study.models.items() if not entry.model.learns]

    @property
    def headline(self) -> str:
        return headline(self.study.protocols.values())

    @property
    def random(self) -> str | None:
        """The first protocol that splits at random."""
        return next((p.name for p in self.study.protocols.values() if p.kind == Random.key), None)

    @property
    def scoring(self) -> Scoring:
        metrics = {name: str(target.metric) for name, target in self.study.targets.items()}
        study, deciding = self.study, self.study.deciding
        fitted = [
            name
            for name, target in study.targets.items()
            if deciding.prior_correction
            or (target.positive is not None and (deciding.required or deciding.youden))
        ]
        return Scoring(
            metrics=metrics, statistics=study.statistics, seed=study.seed, with_thresholds=fitted
        )

    @property
    def preloads(self) -> bool:
        """Forking without a new start is safe on Linux alone."""
        return self.study.preload and sys.platform == "linux" and not self.conda

    @cached_property
    def variants(self) -> dict[str, Variant]:
        """Of the ablations and the learning curve, by their keys."""
        return {variant.key: variant for variant, _ in self._refitted()}

    @cached_property
    def variant_models(self) -> dict[str, list[str]]:
        return {variant.key: models for variant, models in self._refitted()}

    def _refitted(self) -> list[tuple[Variant, list[str]]]:
        questions = filter(None, [self.study.ablations, self.study.learning_curve])
        return [(variant, q.models or []) for q in questions for variant in q.variants()]

    def protocol(self, key: str) -> Protocol:
        """A protocol by its name, or that of a variant."""
        return self.study.protocols[self.variants[key].protocol if key in self.variants else key]

    def kind(self, key: str) -> ProtocolKind:
        return protocol_kind(self.protocol(key))

    @cached_property
    def explain(self) -> Explain | None:
        """Installing shap changes these settings, so the next run adds Shapley values."""
        settings = self.study.explain
        return settings and replace(settings, has_shap=self.conda or find_spec("shap") is not None)

    @property
    def explanations(self) -> list[str]:
        """The tables that `explain` adds, besides that of importance."""
        drawn = [name for name in ("effects", "shapley", "peaks") if name in self.figures.values()]
        return [*drawn, "directions"] if drawn else []

    def explained(self, chosen: Callable[[], str]) -> dict[str, list[str]]:
        """The models under each protocol. `chosen` is asked only if the config names none."""
        if not (settings := self.study.explain):
            return {}
        return dict.fromkeys(settings.protocols or [], settings.models or [chosen()])

    def shuffled(self, chosen: Callable[[], str]) -> dict[str, list[str]]:
        """The same, for importance. Explained columns need it, whatever `importance` names."""
        if not (importance := self.study.importance):
            return {}
        asked = dict.fromkeys(importance.protocols or [], importance.models or [])
        needed = self.explained(chosen) if self.study.input_kind.has_columns else {}
        return {p: [*dict.fromkeys(asked.get(p, []) + needed.get(p, []))] for p in asked | needed}

    def _config(self) -> dict[str, Any]:
        return asdict(replace(self.study, explain=self.explain))

    @cached_property
    def figures(self) -> dict[str, str]:
        """{file name: figure}"""
        return figures_of(self._config(), self.study.style)

    def figures_of(self, target: str) -> list[str]:
        return list(figures_of(self._config(), self.study.style, target))

    @property
    def manuscript_text(self) -> Path | None:
        text = self.study.manuscript.text
        how = " To begin one, run without this key, and then use `samefold draft`."
        return self._readable(Path(text), "manuscript.text", how) if text else None

    @property
    def has_author(self) -> bool:
        return bool(self.study.manuscript.text or self.study.manuscript.main)

    def _check_manuscript(self) -> None:
        """Whether a reference exists, only the results can tell."""
        from samefold.report.exhibits import require_known
        from samefold.report.manuscript.language import Text

        stored = upgraded_settings(self._config())
        require_known(self.study.manuscript.main or [], stored, self.study.style)
        if text := self.manuscript_text:
            Text.read(text).check()

    @cached_property
    def folder(self) -> Folder:
        return Folder(self.root or Path("results", self.study.name))

    @property
    def simulated(self) -> bool:
        return self.study.source.simulate is not None

    @cached_property
    def _several(self) -> dict[str, Path] | None:
        return several_files(self.study.source.path)

    @property
    def file_names(self) -> list[str] | None:
        """Of the data files, if they are to be joined."""
        return list(self._several) if self._several else None

    @property
    def data_files(self) -> list[Path]:
        return list(self._several.values()) if self._several else [self.data_file]

    @property
    def made_data(self) -> list[Path]:
        """The study's file, if a job downloads or simulates it."""
        return [] if self.study.source.path else [self.data_file]

    @property
    def data_file(self) -> Path:
        """The study's file, or the first of them."""
        source = self.study.source
        if source.path:
            return self.data_files[0] if self._several else Path(str(source.path)).expanduser()
        if source.url:
            suffixes = PurePosixPath(unquote(urlsplit(source.url).path)).suffixes[-2:]
            return self.folder.data(f"download{''.join(s for s in suffixes if s[1:].isalnum())}")
        return self.folder.data(f"simulated_{self.study.input_kind.simulated}.csv")

    @property
    def simulated_spectra(self) -> Path | None:
        return self.folder.data("simulated_spectra") if self.simulated else None

    @property
    def spectra(self) -> Spectra | None:
        if self.study.spectra and self.simulated:
            return replace(self.study.spectra, root=str(self.simulated_spectra))
        return self.study.spectra

    def _require_roots(self) -> None:
        keys = {p.root: f"protocols.{p.name}.root" for p in self.study.protocols.values() if p.root}
        if self.spectra and not (self.spectra.matrix or self.simulated):
            keys[self.spectra.root] = "spectra.root"
        for root, key in keys.items():
            if not Path(root).expanduser().is_dir():
                raise SamefoldError(f"{key}: there is no folder {root} in {Path.cwd()}.")

    @property
    def table(self) -> Path:
        """The study's rows, with all that its models predict from."""
        return self.folder.rows(spectra=not self.study.input_kind.has_columns)

    def other_file(self, protocol: str) -> Path:
        """A protocol's fold file, or its external table."""
        return Path(str(self.study.protocols[protocol].path)).expanduser()

    def other_table(self, protocol: str) -> list[Path]:
        """That file as it was read, with any spectra; nothing if the protocol has none."""
        stage = "external" if self.spectra and self.kind(protocol).is_external else "given"
        file = self.folder.work(f"{stage}/{protocol}.pickle")
        return [file] if self.protocol(protocol).path else []

    def read_like(self, protocol: str) -> Path | list[Path]:
        """The study's table for an external set, and nothing for a file of folds."""
        return self.folder.rows(spectra=False) if self.kind(protocol).is_external else []

    def tested(self, protocol: str) -> Path:
        """The table that a protocol's test rows are in."""
        if self.kind(protocol).is_external:
            return self.other_table(self.protocol(protocol).name)[0]
        return self.table

    def runs(self, model: str) -> list[tuple[str, str]]:
        """The protocols and variants that a model runs under, each with its protocol's name."""
        varied = [
            key
            for key, models in self.variant_models.items()
            if model in models or (model in self.ensembled and ENSEMBLE.name in models)
        ]
        return [(key, self.protocol(key).name) for key in [*self.study.protocols, *varied]]

    def matrix(self, protocol: str | None = None) -> list[Path]:
        """The file of the study's binned spectra, or of an external set's, if there is one."""
        settings = self.study.protocols[protocol] if protocol else self.spectra
        return [Path(settings.matrix).expanduser()] if settings and settings.matrix else []

    @cached_property
    def checksum(self) -> Callable[[Path], str]:
        """It reads a file once."""
        return cache(checksum)

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of the user's files."""
        files = {"data.path": self.data_files if self.study.source.path else []}
        files["spectra.matrix"] = self.matrix()
        for name, protocol in self.study.protocols.items():
            files[f"protocols.{name}.path"] = [self.other_file(name)] if protocol.path else []
            files[f"protocols.{name}.matrix"] = self.matrix(name)
        return {
            str(file): self.checksum(self._readable(file, key))
            for key in files
            for file in files[key]
        }

    @cached_property
    def own_code(self) -> dict[str, OwnCode]:
        """Behind each function and class that the config names, by its key there."""
        models, metrics = self.study.models.items(), self.study.metrics.items()
        named = {f"custom_models.{name}.class": entry.model.import_path for name, entry in models}
        named |= {f"metrics.{name}": metric.function for name, metric in metrics}
        return {key: own_code(key, path, self.study.folders) for key, path in named.items() if path}

    @property
    def code_files(self) -> dict[str, Path]:
        """The study's own Python files, by the path that each would have beside its config."""
        found = ((code.root, file) for code in self.own_code.values() for file in code.files)
        return {file.relative_to(str(root)).as_posix(): file for root, file in found}

    @property
    def own_files(self) -> dict[str, Path]:
        """Those, and its style file by the name that the config gives."""
        style = self.study.style.style_file
        return self.code_files | ({style: style_file(style, self.study.folders)} if style else {})

    def own_libraries(self, keys: Iterable[str]) -> set[str]:
        return {name for key in keys for name in self.own_code.get(key, OwnCode()).libraries}

    def own_metrics(self, names: Iterable[str]) -> dict[str, list[Any]]:
        """Of those that are the user's, all that their values and their order depend on."""
        return {
            name: [own.function, own.better, own.probabilities, code.digest]
            for name in names
            if (own := self.study.metrics.get(name)) and (code := self.own_code[f"metrics.{name}"])
        }

    @cached_property
    def outside_code(self) -> dict[str, str]:
        """For a model with its weights on disk or with a user's own class, a digest of those."""
        found = {}
        for name, entry in self.study.models.items():
            model, given = entry.model, entry.model.defaults
            if model.import_path:
                found[name] = self.own_code[f"custom_models.{name}.class"].digest
            elif given.get("weights") and model.takes_gpu:
                found[name] = checksum(weights_file(name, given["weights"], given["checkpoint"]))
        return found

    def check(self) -> None:
        """Refuse, before any job starts, what the config alone cannot show to be wrong."""
        if self.study.source.sha256 and len(self.data_files) > 1:
            raise SamefoldError("data.sha256: this checks one file, and data.path names several.")
        if found := self.checksums.get(str(self.data_file)):
            require_checksum(str(self.data_file), found, self.study.source.sha256)
        self._require_roots()
        if self.has_author:
            self._check_manuscript()
        _ = self.own_code, self.outside_code, self.figures
        if not self.conda:
            for code in self.own_code.values():
                code.found()
            for entry in self.study.models.values():
                require_installed(entry.model)

    def trials(self, model: str) -> int:
        entry = self.study.models[model]
        return entry.tuning.trials if any(form.space for form in entry.forms) else 0

    def fits(self, model: str) -> int:
        """Per unit, if no trial is pruned."""
        return max(1, self.trials(model)) * self.study.validation.inner_folds

    @property
    def probed(self) -> list[tuple[int, str, str]]:
        """The folds that `check` tries, by number, target and protocol."""
        places = zip(range(PROBED_FOLDS), cycle(self.study.targets), cycle(self.study.protocols))
        return list(places)

    def uses_gpu(self, model: str) -> bool:
        return model in self.networks and self.device == "cuda"

    def environment(self, model: str, script: str = "") -> str:
        if script == "explain_model" and "shapley" in self.explanations:
            return "all-models"  # the only one with shap, which brings a compiler
        spec = self.study.models[model].model
        of_family = {"network": f"torch-{self.device}", "ensemble": "all-models"}
        return of_family.get(spec.family, spec.environment.format(device=self.device))

    def code(self, script: str, model: str, target: str | None = None) -> str:
        """The fingerprint of a script that runs a model, with the metrics that steer it."""
        spec, metrics = self.study.models[model].model, None
        if target:
            metrics = self.metrics(self.study.models[model], self.study.targets[target])
        family = FAMILIES.get(spec.family, "")
        own = self.own_metrics(metrics or ())
        modules = [family, spec.module, *[OWN_METRICS] * bool(own)]
        code = self.fingerprint(script, *modules, metrics=metrics) + (digest(own) if own else "")
        return code + self.outside_code.get(model, "")

    def metrics(self, entry: Entry, target: Target) -> tuple[str, ...]:
        """A network also has one in its history, and may stop on another."""
        metrics, stopping = [target.metric], entry.tuning.stopping_metric
        if entry.model.family == "network":
            metrics += [WATCHED[target.kind], stopping if applies(stopping, target) else None]
        return tuple(filter(None, metrics))

    def outline(self) -> dict[str, Any]:
        """What `samefold status` counts."""
        return {
            "metrics": {name: target.metric for name, target in self.study.targets.items()},
            "own_metrics": {name: asdict(own) for name, own in self.study.metrics.items()},
            "trials": {model: self.trials(model) for model in self.study.models},
            "runs": {model: self.runs(model) for model in self.study.models},
        }

    def description(self) -> dict[str, Any]:
        """The launcher's part of provenance.json."""
        config = self._config()
        del config["style"], config["manuscript"], config["jobs_per_gpu"], config["preload"]
        del config["folders"]
        for entry in config["models"].values():
            for form in (entry["model"], *entry["other_forms"].values()):
                del form["footprint"]
        return {
            "name": self.study.name,
            "simulated": self.simulated,
            "seed": self.study.seed,
            "device": self.device if self.networks else "cpu",
            "versions": {"snakemake": version("snakemake")},
            "checksums": self.checksums,
            "config": config,
        }

    def _readable(self, path: Path, key: str, how: str = "") -> Path:
        if not path.is_file():
            beside = [file.name for file in path.parent.glob("*") if file.is_file()]
            hint = f" {suggestion(path.name, sorted(beside))}" if beside else ""
            raise SamefoldError(
                f"{key}: there is no file {path}. Relative paths start at {Path.cwd()}.{hint}{how}"
            )
        if Folder(self.folder.root.resolve()).writes(path.resolve()):
            raise SamefoldError(
                f"{key}: this study writes {path}, and would overwrite it. Name a copy of it."
            )
        return path
