"""An archive as an RO-Crate: a zip that lists its own files, with their checksums."""

import json
import mimetypes
from datetime import date
from pathlib import Path
from urllib.parse import unquote

from rocrate.rocrate import ROCrate

from samefold.core.errors import SamefoldError, listed
from samefold.core.storage import atomic, checksum
from samefold.core.zips import Zip
from samefold.workflow.deposit.facts import CRATE

SOFTWARE, LOCK, DEPOSITED = "software", "requirements.txt", "deposited"
TORCH_INDEX = "https://download.pytorch.org/whl/"
"""With a build's name, such as `cpu`, after it. PyPI has only one build for each system."""
RESERVED = {CRATE, SOFTWARE, LOCK, DEPOSITED, "README.md", "results", ".venv", ".snakemake"}


def write_crate(folder: Path, output: Path, config: str, name: str, description: str) -> None:
    crate = ROCrate()
    crate.name, crate.description = name, description
    crate.datePublished = date.today().isoformat()
    crate.license = "As stated where it is deposited. samefold, in software/, has the MIT licence."
    for place, file in _files(folder).items():
        about = {
            "name": file.name,
            "sha256": checksum(file),
            "contentSize": str(file.stat().st_size),
        }
        if (kind := mimetypes.guess_type(place))[0] and not kind[1]:
            about["encodingFormat"] = kind[0]
        entity = crate.add_file(file, place, properties=about)
        if place == config:
            crate.mainEntity = entity
    with atomic(output) as scratch:
        crate.write_zip(scratch)


def unpack(archive: Path, folder: Path) -> str:
    """Check every file against the crate's list, and return the name of the config."""
    with Zip(archive) as zipped:
        try:
            graph = {entity["@id"]: entity for entity in json.loads(zipped.read(CRATE))["@graph"]}
            stated = {unquote(key): one["sha256"] for key, one in graph.items() if "sha256" in one}
            config = unquote(graph["./"]["mainEntity"]["@id"])
        except (ValueError, KeyError, TypeError):
            raise SamefoldError(
                f"{archive} is no archive of a study, as `samefold archive` writes."
            ) from None
        zipped.extract(folder)
    found = {place: checksum(file) for place, file in _files(folder).items() if place != CRATE}
    faults = {
        "the checksum differs for": [p for p in stated if found.get(p, stated[p]) != stated[p]],
        "it lacks": [place for place in stated if place not in found],
        "it has gained": [place for place in found if place not in stated],
    }
    if said := [f"{fault} {listed(places, 3)}" for fault, places in faults.items() if places]:
        raise SamefoldError(
            f"{archive} is not as it was made, so nothing was run: {'; '.join(said)}. "
            "Download it again."
        )
    return config


def _files(folder: Path) -> dict[str, Path]:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file for file in files}
