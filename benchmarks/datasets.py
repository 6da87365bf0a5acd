"""The real datasets that the benchmarks use, as study configs that name no models.

The files are not ours to redistribute. They are looked for under `$SAMEFOLD_SHARED/data`.
"""

import json
import os
import sys
import tarfile
from pathlib import Path
from typing import Any

import yaml

from samefold.core.settings import Reading
from samefold.data.spectra.collection import with_spectra
from samefold.data.table import Table
from samefold.data.tables.table_file import load_table
from samefold.folds.protocols import make_splits
from samefold.folds.splits import Splits
from samefold.targets.task import Task, define_task
from samefold.workflow.config.study import load_study

ROOT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("SAMEFOLD_SHARED", ROOT.parent / "shared")).resolve()

_FROZEN = {"kind": "given", "path": f"{SHARED}/data/mlate/mlate_v2_folds.csv"}
_GROUPED = {"grouped": {"kind": "grouped"}}
_CTG_NOT_FEATURES = "Date SegFile b e LBE A B C D E AD DE LD FS SUSP CLASS"

CONFIGS: dict[str, dict[str, Any]] = {
    "mlate": {
        "data": {
            "path": "mlate/mlate_v2.xlsx",
            "group": {"column": "DOI", "merge": ["10.1007/s10856-019-6258-*"]},
            "ignore": ["Reference", "Scaffold Quality (P*C)"],
        },
        "targets": {
            "printability": {"column": "Printability", "ordinal": True},
            "cell_response": {"column": "Cell Response", "ordinal": True},
        },
        "protocols": {
            "random": _FROZEN | {"column": "{target}_random"},
            "grouped": _FROZEN | {"column": "{target}_grouped", "grouped": True},
        },
    },
    "ctg": {
        "data": {
            "path": "ctg/CTG.xls",
            "sheet": "Raw Data",
            "group": "FileName",
            "ignore": _CTG_NOT_FEATURES.split(),
        },
        "targets": {"state": {"column": "NSP"}},
        "protocols": _GROUPED,
    },
    "anuran_calls": {
        "data": {
            "path": "anuran_calls/Frogs_MFCCs.csv",
            "group": "RecordID",
            "ignore": ["Family", "Genus"],
        },
        "targets": {"species": {"column": "Species"}},
        "protocols": _GROUPED,
    },
    "qsar_biodeg": {
        "data": {"path": "qsar_biodeg/biodeg.csv"},
        "targets": {"class": {"column": "experimental class"}},
        "protocols": {"random": {"kind": "random"}},
    },
    "micromass": {
        "data": {"path": "micromass/pure_spectra_metadata.csv", "group": "Strain"},
        "spectra": {"matrix": f"{SHARED}/data/micromass/pure_spectra_matrix.csv"},
        "targets": {"species": {"column": "Species"}},
        "protocols": _GROUPED,
    },
}


def _named(columns: list[str]) -> list[str]:
    """The listing has pandas' names for empty columns, which samefold does not read."""
    return [name for name in columns if not name.startswith("Unnamed: ")]


def _suite() -> dict[str, dict[str, Any]]:
    """Fifteen small scientific tables, in three folds of whole groups where they have any."""
    listing = SHARED / "data/suite/suite.json"
    tables = json.loads(listing.read_text(encoding="utf-8")) if listing.is_file() else []
    return {
        entry["name"]: {
            "data": {"path": f"suite/{entry['file']}", "ignore": _named(entry.get("ignore", []))}
            | ({"group": entry["group"]} if entry.get("group") else {}),
            "targets": {"value": {"column": entry["target"], "kind": entry["kind"]}},
            "protocols": {
                "tested": {"kind": "grouped" if entry.get("group") else "random", "folds": 3}
            },
        }
        for entry in tables
    }


SUITE = _suite()


def config_of(name: str, **changes: Any) -> dict[str, Any]:
    config = (CONFIGS | SUITE)[name]
    if not (path := SHARED / "data" / config["data"]["path"]).is_file():
        sys.exit(f"Skipped: there is no {path}. Set SAMEFOLD_SHARED; see benchmarks/README.md.")
    return {"name": name, **config, "data": config["data"] | {"path": str(path)}, **changes}


def spectra_config(name: str, folder: Path, folds: int) -> dict[str, Any]:
    """An example of config/examples without its models. Its spectra are unpacked into `folder`."""
    example = yaml.safe_load((ROOT / f"config/examples/{name}.yaml").read_text(encoding="utf-8"))
    data, spectra = example["data"], example["spectra"]
    if not (path := SHARED / "data" / data["path"]).is_file():
        sys.exit(f"Skipped: there is no {path}. Set SAMEFOLD_SHARED; see benchmarks/README.md.")
    if "matrix" in spectra:
        spectra["matrix"] = str(SHARED / "data" / spectra["matrix"])
    else:
        spectra["root"] = str(root := folder.resolve() / name)
        if not root.is_dir():
            with tarfile.open(path.with_name("spectra.tar.gz")) as archive:
                archive.extractall(root / "spectra", filter="data")
    return {
        "name": name,
        "data": data | {"path": str(path)},
        "spectra": spectra,
        "targets": example["targets"],
        "protocols": {"grouped": {"kind": "grouped", "folds": folds}},
    }


def tasks_of(config: dict[str, Any]) -> list[tuple[Table, Task, Splits]]:
    """Every (target, protocol), with the splits that the workflow would make."""
    study = load_study(config)
    table = load_table(Path(str(study.source.path)), study.reading)
    if study.spectra:
        table = with_spectra(table, study.spectra, study.preparation)
    found = []
    for target in study.targets.values():
        task = define_task(table, target, study.selection)
        for protocol in study.protocols.values():
            given = load_table(Path(protocol.path), Reading()) if protocol.path else None
            splits = make_splits(table, task, protocol, study.validation, study.seed, given)
            found.append((table, task, splits))
    return found
