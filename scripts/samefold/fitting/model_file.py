"""The zip archive that holds a fitted model.

`manifest.json` says what it is and `inner.npz` has its inner predictions. Then come the files of
its parts or, for an ensemble, an archive of this kind for each member. Format 1 had one
`model.pickle` in place of the parts.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic
from samefold.targets.evidence import Evidence

MODEL_FORMAT = 2

Archive = str | Path | IO[bytes]


def write_model(
    path: Path,
    manifest: Mapping[str, Any],
    evidence: Evidence,
    *,
    parts: Mapping[str, bytes] | None = None,
    members: Mapping[str, Path] | None = None,
) -> None:
    arrays, stamped = io.BytesIO(), {"format_version": MODEL_FORMAT, **manifest}
    np.savez(arrays, **vars(evidence))
    contents = {
        "manifest.json": json.dumps(stamped, indent=1, ensure_ascii=False).encode(),
        "inner.npz": arrays.getvalue(),
        **(parts or {}),
    }
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in contents.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        for name, member in (members or {}).items():
            archive.writestr(zipfile.ZipInfo(f"members/{name}.zip"), member.read_bytes())


def read_part(path: Archive, name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(name)
    except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise SamefoldError(f"{path} is not a saved samefold model: {error}") from None


def read_manifest(path: Archive) -> dict[str, Any]:
    manifest = json.loads(read_part(path, "manifest.json"))
    if (version := manifest["format_version"]) > MODEL_FORMAT:
        raise SamefoldError(
            f"{path} has format {version}; this samefold reads up to {MODEL_FORMAT}."
        )
    return manifest


def read_evidence(path: Archive) -> Evidence:
    with np.load(io.BytesIO(read_part(path, "inner.npz"))) as arrays:
        return Evidence(**arrays)
