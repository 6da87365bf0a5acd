"""What two studies are compared by, from a results folder or an archive. None of its code runs."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import msgspec
import pandas as pd

from samefold.analysis.results import Results, saved_style
from samefold.core.csv_files import read_csv
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.storage import read_json
from samefold.core.zips import Zip
from samefold.workflow.stopped import require_not_stopped

CRATE = "ro-crate-metadata.json"
SUMMARY = "summary.json"
"""The `Facts` of an archive without data, in the place of provenance.json."""
WITHHELD = "(withheld)"
LOCATIONS = ("path", "root", "matrix", "weights", "url")
"""Keys that say where a file is. Only its content is compared."""
_SECTIONS = {
    "data": ("source", "reading", "selection"),
    "spectra": ("spectra", "preparation"),
    "tuning": ("tuning", "validation"),
    "decision": ("deciding",),
}
"""Of a config, with those of provenance.json that each was split into."""
_NO_RESULTS = "seconds$|^shap_version$|^source$"

Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True, kw_only=True)
class Facts:
    name: str
    simulated: bool
    settings: dict[str, Any]
    """With the keys of a config, and all defaults."""
    files: list[tuple[str, str]]
    """The name and checksum of each file of data, and of the spectra as a whole."""
    own_code: dict[str, str] | None
    """The checksum of each of the author's modules, if that is known."""
    sizes: dict[str, dict[str, int | None]]
    """Of each target's data."""
    software: dict[str, Any]
    packages: dict[str, str]
    units: dict[str, str] = field(default_factory=dict)
    withheld: dict[str, str] = field(default_factory=dict)
    """The `digest` of each table that an archive leaves out."""


def read_study(path: Path) -> tuple[Facts, Tables]:
    """`path` is a results folder, or an archive, which may have been unzipped."""
    if path.is_file():
        with Zip(path) as archive, TemporaryDirectory() as scratch:
            archive.extract(Path(scratch))
            return read_study(results_in(Path(scratch), path))
    folder = Folder(results_in(path, path) if (path / CRATE).is_file() else path)
    try:
        if (summary := folder.root / SUMMARY).is_file():
            facts = msgspec.convert(read_json(summary), Facts)
        else:
            facts = _facts(Results(folder.root))
            require_not_stopped(folder)
        files = sorted(folder.table("").parent.glob("[!.]*.csv"))
        tables = {file.stem: read_csv(file) for file in files}
        tables["metrics"][["target", "protocol", "model", "metric", "value", "ci_low", "ci_high"]]
    except SamefoldError:
        raise
    except (KeyError, ValueError, msgspec.ValidationError) as error:
        raise SamefoldError(f"The results in {path} are damaged or unfinished: {error}") from None
    return facts, {n: t.drop(columns=t.filter(regex=_NO_RESULTS)) for n, t in tables.items()}


def results_in(unpacked: Path, archive: Path) -> Path:
    found = [folder for folder in unpacked.glob("results/*") if (folder / "tables").is_dir()]
    if len(found) != 1 or not (unpacked / CRATE).is_file():
        raise SamefoldError(f"{archive} is no archive of a study, as `samefold archive` writes.")
    return found[0]


def digest(table: pd.DataFrame) -> str:
    return hashlib.sha256(table.to_csv(index=False, lineterminator="\n").encode()).hexdigest()


def _facts(results: Results) -> Facts:
    study, provenance, record = results.study, results.provenance, results.files.inputs
    inputs = read_json(record) if record.is_file() else {}
    files = [
        (PurePath(name).name, checksum)
        for name, checksum in study.checksums.items()
        if not name.startswith(f"results/{study.name}/tables/")
    ]
    spectra = inputs.get("spectra", {"": provenance.get("spectra_digest")})
    files += [(f"the spectra{p and ' of '}{p}", found) for p, found in spectra.items() if found]
    software = {key: value for key, value in vars(study.software).items() if key != "packages"}
    versions = {k: v for k, v in study.versions.items() if k != "platform"}
    software |= {"version": versions.pop("samefold", None), "python": versions.pop("python", None)}
    modules = {place: inputs["files"][file] for place, file in inputs.get("modules", {}).items()}
    settings = _as_config(provenance["config"]) | {"device": provenance["device"]}
    settings["statistics"] = settings["statistics"] | {"test": study.test}
    settings["targets"] = {
        name: settings["targets"][name] | {"metric": t.metric} for name, t in study.targets.items()
    }
    return Facts(
        name=study.name,
        simulated=study.simulated,
        settings=settings,
        files=files,
        own_code=modules if inputs else None,
        sizes={
            name: {"rows": t.rows_used, "groups": t.groups, "features": len(t.feature_columns)}
            for name, t in study.targets.items()
        },
        software=software | {"source": inputs.get("source")},
        packages=study.software.packages | versions,
        units=dict(saved_style(results.files).units),
    )


def _as_config(recorded: Mapping[str, Any]) -> dict[str, Any]:
    parts = {part for split in _SECTIONS.values() for part in split}
    config = {key: value for key, value in recorded.items() if key not in parts}
    for name, split in _SECTIONS.items():
        config[name] = {k: v for part in split for k, v in (recorded[part] or {}).items()}
    models, trials = recorded["models"], recorded["tuning"]["trials"]
    return config | {
        "spectra": recorded["spectra"] and config["spectra"],
        "models": sorted(models),
        "custom_models": {name: ran["custom"] for name, ran in models.items() if ran["custom"]},
        "search": {
            name: ran["search"]
            | ({"trials": n} if (n := ran["tuning"]["trials"]) != trials else {})
            for name, ran in models.items()
        },
    }
