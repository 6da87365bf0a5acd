"""What the rules ask about a study: its files, and each job's settings and code."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from samefold.config.study import Study
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.storage import checksum
from samefold.fitting.member import FAMILIES
from samefold.models.checkpoints import weights_file
from samefold.models.registry import require_installed
from samefold.reading.download import require_checksum
from samefold.reading.spectra.locator import spectrum_files
from samefold.settings import FINAL, Reading, Spectra, Tuning, Unit
from samefold.workflow.fingerprint import fingerprint


def settings(**values: Any) -> str:
    """A script's `--settings`. Snakemake reruns a job when they change."""
    return json.dumps(values, default=asdict, ensure_ascii=False)


@dataclass(frozen=True)
class Plan:
    study: Study
    device: str
    """Where networks train."""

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
    def folder(self) -> str:
        return f"results/{self.study.name}"

    @property
    def simulated(self) -> bool:
        return self.study.source.simulate is not None

    @property
    def data_file(self) -> str:
        source = self.study.source
        if source.path:
            return str(Path(source.path).expanduser())
        if source.url:
            suffixes = PurePosixPath(unquote(urlsplit(source.url).path)).suffixes[-2:]
            return f"{self.folder}/data/download{''.join(s for s in suffixes if s[1:].isalnum())}"
        return f"{self.folder}/data/simulated_{'labels' if self.study.spectra else 'scaffolds'}.csv"

    @property
    def spectra(self) -> Spectra | None:
        if self.study.spectra and self.simulated:
            return replace(self.study.spectra, root=f"{self.folder}/data/simulated_spectra")
        return self.study.spectra

    @cached_property
    def spectra_digest(self) -> str | None:
        """Changes with the spectra. Files can be gigabytes, so it takes their sizes and dates."""
        if self.spectra is None or self.simulated:
            return None
        if self.spectra.matrix:
            return self.checksums[str(Path(self.spectra.matrix).expanduser())]
        root, digest = Path(self.spectra.root).expanduser(), hashlib.sha256()
        if not root.is_dir():
            raise SamefoldError(f"spectra.root: there is no folder {root} in {Path.cwd()}.")
        for file in filter(Path.exists, spectrum_files(root)):
            about = file.stat()
            digest.update(repr((str(file), about.st_size, about.st_mtime_ns)).encode())
        return digest.hexdigest()

    @property
    def wide_models(self) -> dict[str, dict[str, Any]]:
        """The searches of the models whose memory grows quickly with the number of features."""
        return {name: e.search for name, e in self.study.models.items() if e.model.footprint}

    def fold_files(self, protocol: str) -> list[str]:
        path = self.study.protocols[protocol].path
        return [str(Path(path).expanduser())] if path else []

    def fold_reading(self, protocol: str) -> Reading:
        """Folds that are a column of the data file are read as the data are."""
        if self.study.protocols[protocol].kind == "external":
            return self.study.reading.for_other_files()
        return self.study.reading if self.fold_files(protocol) == [self.data_file] else Reading()

    def external_spectra(self, protocol: str) -> Spectra | None:
        """Where another site's spectra are: under the same root, or in a matrix of its own."""
        own = self.study.protocols[protocol]
        if self.spectra is None or own.kind != "external":
            return None
        return replace(self.spectra, matrix=own.matrix)

    @cached_property
    def checksums(self) -> dict[str, str]:
        """Of the user's files. As parameters, they rerun jobs on new content, not a new date."""
        files = {f"protocols.{p}.path": f for p in self.study.protocols for f in self.fold_files(p)}
        if self.study.source.path:
            files["data.path"] = self.data_file
        if self.spectra and self.spectra.matrix:
            files["spectra.matrix"] = str(Path(self.spectra.matrix).expanduser())
        for name, protocol in self.study.protocols.items():
            if protocol.matrix:
                files[f"protocols.{name}.matrix"] = str(Path(protocol.matrix).expanduser())
        return {file: checksum(_existing(Path(file), key)) for key, file in files.items()}

    @cached_property
    def weights(self) -> dict[str, str]:
        """For each pretrained model with weights on disk, their checksum."""
        given = {name: entry.model.defaults for name, entry in self.study.models.items()}
        return {
            name: checksum(weights_file(name, own["weights"], own["checkpoint"]))[:16]
            for name, own in given.items()
            if name in self.networks and own.get("weights")
        }

    def check(self, *, conda: bool) -> None:
        """Refuse, before any job starts, what the config alone cannot show to be wrong."""
        if found := self.checksums.get(self.data_file):
            require_checksum(self.data_file, found, self.study.source.sha256)
        _ = self.spectra_digest, self.weights
        if not conda:
            for entry in self.study.models.values():
                require_installed(entry.model)

    def known_folds(self, protocol: str) -> range | None:
        """The fold numbers, unless they depend on the data."""
        own = self.study.protocols[protocol]
        if own.kind in ("leave_one_out", "given"):
            return None
        return range(1 if own.test_fraction or own.kind == "external" else own.folds)

    def trials(self, model: str) -> int:
        entry = self.study.models[model]
        return entry.tuning.trials if entry.model.space else 0

    def fits(self, model: str) -> int:
        """Per unit, if no trial is pruned."""
        return max(1, self.trials(model)) * self.study.validation.inner_folds

    def effort(self, model: str) -> float:
        """A guess at a unit's seconds, by which the longest jobs start first."""
        return self.fits(model) * self.study.models[model].model.fit_seconds

    def uses_gpu(self, model: str) -> bool:
        return model in self.networks and self.device == "cuda"

    def environment(self, model: str) -> str:
        own = self.study.models[model].model
        of_family = {"network": f"torch-{self.device}", "ensemble": "all-models"}
        return of_family.get(own.family, own.environment.format(device=self.device))

    def model_code(self, script: str, model: str) -> str:
        own = self.study.models[model].model
        code = fingerprint(script, FAMILIES.get(own.family, ""), own.module)
        return code + self.weights.get(model, "")

    def final_code(self, model: str) -> str:
        return self.model_code("samefold.tuning.final_model", model)

    def unit(self, target: str, protocol: str, fold: str | int, model: str) -> Unit:
        entry = self.study.models[model]
        return Unit(
            target=target,
            protocol=protocol,
            fold=int(fold),
            model=model,
            seed=self.study.seed,
            search=entry.search,
            custom=entry.custom,
            device="cuda" if self.uses_gpu(model) else "cpu",
            threads=self.study.threads,
            precision=self.study.precision if entry.model.family == "network" else Unit.precision,
        )

    def final_settings(self, target: str, model: str) -> str:
        unit, study = self.unit(target, FINAL, 0, model), self.study
        tuning = study.models[model].tuning
        return settings(
            unit=unit,
            tuning=tuning,
            validation=study.validation,
            deciding=study.deciding,
            rules=study.preprocess,
        )

    def unit_settings(
        self, target: str, protocol: str, fold: str | int, model: str, **more: Any
    ) -> str:
        # A setting that cannot reach this model must not rerun it.
        unit, tuning = self.unit(target, protocol, fold, model), self.study.models[model].tuning
        if self.study.models[model].model.family != "network":
            tuning = replace(tuning, patience=Tuning.patience, stopping_metric=None)
            if self.trials(model) == 0:
                tuning = Tuning(trials=0, metric=tuning.metric)
        return settings(unit=unit, tuning=tuning, **more)

    @property
    def random_protocol(self) -> str | None:
        return next((name for name, p in self.study.protocols.items() if p.kind == "random"), None)

    def description(self) -> dict[str, Any]:
        """The launcher's part of provenance.json."""
        config = asdict(self.study)
        del config["style"], config["jobs_per_gpu"], config["preload"]
        for name, entry in config["models"].items():
            entry["code"] = self.final_code(name)
            del entry["model"]["footprint"]
        return {
            "name": self.study.name,
            "simulated": self.simulated,
            "seed": self.study.seed,
            "device": self.device if self.networks else "cpu",
            "versions": {"snakemake": version("snakemake")},
            "checksums": self.checksums,
            "config": config,
        }


def _existing(path: Path, key: str) -> Path:
    if path.is_file():
        return path
    beside = [file.name for file in path.parent.glob("*") if file.is_file()]
    hint = f" {suggestion(path.name, sorted(beside))}" if beside else ""
    raise SamefoldError(
        f"{key}: there is no file {path}. Relative paths start at {Path.cwd()}.{hint}"
    )
