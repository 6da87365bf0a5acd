"""A finished study with all that it was given, none of which has changed since."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError, listed
from samefold.core.origin import source_digest
from samefold.core.storage import checksum, read_json
from samefold.workflow.config.study import load_study
from samefold.workflow.given import spectra_digests
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.liveness import is_alive
from samefold.workflow.ownership import is_edited
from samefold.workflow.plan import Plan
from samefold.workflow.stopped import require_not_stopped

AGAIN = "run the study again (`samefold run CONFIG`)"


def require_finished(results: Results) -> dict[str, Any]:
    """Returns the record of what its last run was given."""
    folder = results.files
    if is_alive(folder.root):
        raise SamefoldError(f"The study in {folder.root} is running. Archive it when it has ended.")
    require_not_stopped(folder)
    if not results.study.software.packages:
        raise SamefoldError(
            f"{folder.root} is from an earlier samefold, which recorded neither its source nor its "
            f"packages, so nobody could reproduce it from an archive. First {AGAIN}. To see what "
            "that changes, copy the folder beforehand, and then use `samefold diff`."
        )
    if not folder.inputs.is_file() or not folder.report.is_file():
        raise SamefoldError(
            f"The last run in {folder.root} did not reach the study's end. Finish it first "
            "(`samefold run CONFIG`)."
        )
    files = [
        *folder.root.glob("*.json"),
        *folder.root.glob("tables/*"),
        *folder.root.glob("data/*"),
    ]
    if edited := [file for file in files if is_edited(folder, file)]:
        raise SamefoldError(
            f"{listed(edited, 3)}: changed since the study wrote it. First {AGAIN}."
        )
    if "config" not in (given := read_json(folder.inputs)):
        raise SamefoldError(f"{folder.root} is from an archive. Deposit that, or first {AGAIN}.")
    return given


def project_of(results: Results, given: dict[str, Any]) -> Path:
    """The folder that the study's paths start at. Its results may have been moved out of it."""
    starts = [results.folder.parent.parent, Path.cwd()]
    return max(starts, key=lambda start: sum((start / name).is_file() for name in given["files"]))


def unchanged(results: Results, given: dict[str, Any]) -> JobSettings:
    """Call it in the project's folder. A download becomes a file like any other."""
    files = {Path(name): found for name, found in given["files"].items()}
    _refuse([file for file in files if not file.is_file()], f"gone from {Path.cwd()}")
    _refuse([file for file in files if checksum(file) != files[file]])
    if source_digest() != given["source"]:
        raise SamefoldError(
            "samefold itself has changed since the study ran. Archive it with the samefold that "
            f"ran it, or {AGAIN}."
        )
    study = load_study(yaml.safe_load(given["config"]), *map(Path, given["config_files"]))
    settings = JobSettings(plan := Plan(study, "cpu", root=results.folder))
    _refuse([name for name in plan.checksums if Path(name) not in files], "new to data.path")
    _refuse(["The spectra"] * (spectra_digests(settings) != given["spectra"]))
    if plan.simulated or study.source.path:
        return settings
    source = replace(study.source, path=str(plan.data_file))
    return JobSettings(replace(plan, study=replace(study, source=source)))


def _refuse(files: list[Any], fault: str = "changed") -> None:
    if files:
        raise SamefoldError(
            f"{listed(files, 3)}: {fault} since the study ran. An archive holds what gave the "
            f"results, so restore that, or {AGAIN}."
        )
