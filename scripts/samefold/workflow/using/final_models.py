"""A finished study's models for all rows: those it has saved, or else new ones, which it keeps.

The workflow's rules fit a new one, under the config that the study recorded. They run in a scratch
folder, from which only the model is taken: so no table changes, whichever release made it.
"""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from samefold.analysis.results import Results, saved_style
from samefold.analysis.upgrade_for_predict import StoredSources, upgraded_basis, upgraded_sources
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.location import WORKFLOW
from samefold.core.own_code import COPY
from samefold.core.phrases import joined
from samefold.core.storage import atomic, checksum, read_cache, write_json
from samefold.data.table import Table
from samefold.models.spec import ENSEMBLE
from samefold.targets.task import Task
from samefold.training.fitting.fitted import load_model
from samefold.training.fitting.model_file import read_manifest
from samefold.workflow.config.study import recorded_study
from samefold.workflow.identity import stamp, stamped
from samefold.workflow.job import notes_of
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.liveness import is_alive
from samefold.workflow.ownership import is_edited, telling
from samefold.workflow.plan import Plan
from samefold.workflow.received import screened, unlink_logs
from samefold.workflow.stopped import require_not_stopped
from samefold.workflow.using.card import About, Card, Training
from samefold.workflow.using.prediction import InUse, chosen

log = logging.getLogger(__name__)

UNKNOWN = "unknown"
"""The identity of a file whose study recorded none."""


def finished_study(folder: Path) -> Results:
    """With the labels that it was last drawn with."""
    if not folder.is_dir():
        fault = f"{folder} is a file" if folder.exists() else f"There is no {folder}"
        raise SamefoldError(
            f"{fault}. Name the folder of a finished study, such as results/<name>."
        )
    files = Folder(folder)
    if not files.provenance.is_file():
        require_not_running(files)
    return Results(folder, saved_style(files))


@dataclass(frozen=True)
class FinalModels:
    results: Results
    target: str
    trust: bool = False

    @cached_property
    def sources(self) -> StoredSources:
        return upgraded_sources(self.results, self.target)

    def named(self, model: str | None) -> str:
        """That of a command's `--model`, or else the study's chosen one."""
        model = model or self.results.chosen(self.target)
        return chosen("model", model, list(self.results.study.models), self.results.folder)

    def in_use(self, model: str) -> InUse:
        path = self.saved(model)
        card = Card.read(path)
        if not card:  # of an earlier release
            known = Training.of(self.results, *self.rows) if self._has_cache else None
            card = Card.of(self.results, self.target, model, known)
        return InUse(load_model(path, self.trust), card)

    def saved(self, model: str) -> Path:
        """A model's file in final/, made first unless it belongs to the study's last run."""
        folder, path = self.results.files, self.results.files.final(self.target, model)
        require_not_stopped(folder)
        if not self.is_current(model):
            if not self._is_current(model, fitted := folder.fitted(self.target, model)):
                require_not_running(folder)
                with _scratch(folder, self.results.study.name) as scratch:
                    self._make(model, scratch)
            self._pack(model, fitted, Training.of(self.results, *self.rows))
        elif (card := Card.read(path)) and card.about != About.of(self.results, self.target, model):
            with suppress(OSError):  # other labels or scores, in a folder that may be read-only
                self._pack(model, path, card.training)
        return path

    @cached_property
    def rows(self) -> tuple[Table, Task]:
        """The study's own."""
        folder, (table, task) = self.results.files, self.sources.files
        if self._has_cache:
            return read_cache(table), read_cache(task)
        with _scratch(folder, self.results.study.name) as scratch:
            table, task = self._provide_rows(scratch)
            return read_cache(table), read_cache(task)

    def is_current(self, model: str) -> bool:
        return self._is_current(model, self.results.files.final(self.target, model))

    def _is_current(self, model: str, path: Path) -> bool:
        """Any model is, if the identity cannot be told."""
        if not path.is_file() or is_edited(folder := self.results.files, path):
            return False
        try:
            basis = upgraded_basis(read_manifest(path)["basis"])
        except SamefoldError:
            return False
        return self.sources.final.get(model) in (None, basis, stamped(folder, path))

    @property
    def _has_cache(self) -> bool:
        folder, stored = self.results.files, self.sources.files
        if not all(file.is_file() and not is_edited(folder, file) for file in stored):
            return False
        if [stamped(folder, file) for file in stored] != self.sources.data:
            raise SamefoldError(
                f"The study in {folder.root} was changed, and has not run to its end since. "
                "Finish it (`samefold run CONFIG`), then predict."
            )
        return True

    @cached_property
    def _plan(self) -> Plan:
        return Plan(recorded_study(self.sources.config), "cpu", root=self.results.folder.resolve())

    def _config(self, fitting: list[str]) -> dict[str, Any]:
        config = screened(self.sources.config, fitting, self.trust)
        code = [str((self.results.folder / COPY).resolve())]  # the study's own, as it ran
        return config | {"folders": code if self.trust else []}

    def _pack(self, model: str, fitted: Path, training: Training | None) -> None:
        folder, path = self.results.files, self.results.files.final(self.target, model)
        with telling(folder):
            Card.of(self.results, self.target, model, training).pack(fitted, path)
        stamp(folder, path, self.sources.final.get(model, UNKNOWN))

    def _make(self, model: str, scratch: Folder) -> None:
        folder = self.results.files
        members = self._plan.ensembled if model == ENSEMBLE.name else [model]
        kept = {member: folder.fitted(self.target, member) for member in members}
        if missing := [member for member in members if not self._is_current(member, kept[member])]:
            screened(self.sources.config, missing, self.trust)
            self._provide_rows(scratch)
            log.info("Tuning and fitting %s on all rows.", joined(missing))
            self._fit("fit_final_model", missing, scratch)
        if model == ENSEMBLE.name:
            for member, path in kept.items():
                stamp(
                    scratch, _lend(path, folder, scratch), self.sources.final.get(member, UNKNOWN)
                )
            self._fit("build_final_ensemble", [model], scratch)
        log.info("The model is kept as %s.", folder.final(self.target, model))

    def _fit(self, rule: str, models: list[str], scratch: Folder) -> None:
        """Those that are finished are kept, whatever becomes of the others."""
        folder, made = self.results.files, {m: scratch.fitted(self.target, m) for m in models}
        fitted = [model for model in models if model != ENSEMBLE.name]
        try:
            self._run([rule], list(made.values()), self._config(fitted), scratch)
        finally:
            for model in (model for model in models if made[model].is_file()):
                with telling(folder), atomic(path := folder.fitted(self.target, model)) as file:
                    made[model].replace(file)
                stamp(folder, path, self.sources.final.get(model, UNKNOWN))

    def _provide_rows(self, scratch: Folder) -> list[Path]:
        """The study's table and task, from its cache or else from its data files."""
        folder, stored = self.results.files, self.sources.files
        files = [scratch.root / file.relative_to(folder.root) for file in stored]
        if self._has_cache:
            for file in stored:
                _lend(file, folder, scratch)
        else:
            rules = ["read_data", "prepare_spectra", "define_task"]
            self._run(rules, files, self._config([]) | self._located(self._plan), scratch)
            if len(read_cache(files[1]).rows) != self.results.study.targets[self.target].rows_used:
                raise _data_changed(self._plan)
        for file, identity in zip(files, self.sources.data, strict=True):
            stamp(scratch, file, identity or UNKNOWN)
        return files

    def _located(self, plan: Plan) -> dict[str, Any]:
        """The sections of the config that name the data, with the full paths of the study's own."""
        checksums, digest = {*self.results.study.checksums.values()}, self.sources.spectra_digest
        for start in dict.fromkeys([plan.folder.root.parent.parent, Path.cwd()]):
            with chdir(start), suppress(SamefoldError, OSError):
                there = replace(plan)  # which has yet to look for any file
                same = {*map(checksum, [*there.data_files, *there.matrix()])} <= checksums
                if same and (not digest or digest == JobSettings(there).spectra_digest({})):
                    files = list(map(_in_full, there.data_files))
                    source = {"path": files if there.file_names else files[0]}
                    if not (spectra := there.spectra):
                        return {"source": source}
                    places = {"root": _in_full(spectra.root), "matrix": _in_full(spectra.matrix)}
                    return {"source": source, "spectra": vars(spectra) | places}
        raise _data_changed(plan)

    def _run(
        self, rules: list[str], files: list[Path], config: dict[str, Any], scratch: Folder
    ) -> None:
        """Have Snakemake make `files` on this machine, by these rules alone."""
        project, logged, started = scratch.root.parent.parent, scratch.log("predict"), time.time()
        write_json(project / "config.json", {"recorded": _for_this_machine(config)})
        command = [sys.executable, "-m", "snakemake", *(str(f.relative_to(project)) for f in files)]
        command += ["--snakefile", f"{WORKFLOW}/rules/predict.smk", "--configfile", "config.json"]
        command += ["--cores", "all", "--scheduler", "greedy", "--allowed-rules", *rules]
        environment = {k: v for k, v in os.environ.items() if k != "SNAKEMAKE_PROFILE"}
        if paths := environment.get("PYTHONPATH"):  # where a user's own classes may be
            full = (str(Path(path).absolute()) for path in paths.split(os.pathsep))
            environment["PYTHONPATH"] = os.pathsep.join(full)
        with logged.open("a") as out:
            done = subprocess.run(command, cwd=project, env=environment, stdout=out, stderr=out)
        logs = sorted(logged.parent.resolve().rglob("*.log"))
        for warning in (note for file in logs for note in notes_of(file, "WARNING", started)):
            log.warning("Warning: %s", warning)
        if done.returncode:
            errors = [(e, file) for file in logs for e in notes_of(file, "ERROR", started)]
            error, file = errors[0] if errors else ("the fit ended early.", logged.resolve())
            raise SamefoldError(f"{error.removeprefix('Error: ')}\n  Log: {file}")


def require_not_running(folder: Folder) -> None:
    if is_alive(folder.root.resolve()):
        raise SamefoldError(f"The study in {folder.root} is running. Predict when it has ended.")


@contextmanager
def _scratch(folder: Folder, name: str) -> Iterator[Folder]:
    """A results folder in a project of its own, which shares the study's trials and logs."""
    try:
        project = TemporaryDirectory(prefix=".partial-", dir=folder.root.resolve())
    except OSError as error:
        raise SamefoldError(
            f"This model has yet to be fitted on all rows, and cannot be kept in {folder.root}: "
            f"{error.strerror}. Predict from a copy of that folder."
        ) from None
    with project:
        unlink_logs(folder)
        scratch = Folder(Path(project.name, "results", name))
        for shared in (folder.root / "searches", folder.root / "logs"):
            shared.mkdir(exist_ok=True)
            _lend(shared, folder, scratch)
        yield scratch


def _lend(path: Path, folder: Folder, scratch: Folder) -> Path:
    link = scratch.root / path.relative_to(folder.root)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(path.resolve())
    return link


def _for_this_machine(config: dict[str, Any]) -> dict[str, Any]:
    """With a GPU only if there is one, and with the full paths of pretrained weights."""
    models = dict(config["models"])
    for name, entry in models.items():
        if "checkpoint" in entry["model"]["defaults"] and (path := entry["search"].get("weights")):
            models[name] = entry | {"search": entry["search"] | {"weights": _in_full(path)}}
    return config | {"models": models, "device": "cpu" if config["device"] == "cpu" else "auto"}


def _in_full(path: str | Path | None) -> str | None:
    return None if path is None else str(Path(path).expanduser().absolute())


def _data_changed(plan: Plan) -> SamefoldError:
    data = plan.study.source.path or plan.folder.data("")
    return SamefoldError(
        f"This needs the study's own rows, and its data, {data}"
        f"{' and its spectra' if plan.spectra else ''}, are not in "
        f"{plan.folder.root.parent.parent} as they were when it ran. Put them there, or run the "
        "study again (`samefold run CONFIG`)."
    )
