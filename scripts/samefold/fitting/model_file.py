"""The zip archive that holds a fitted model.

`manifest.json` says what it is and `inner.npz` has its inner predictions; neither runs code when
read. Then comes `model.pickle` or, for an ensemble, an archive of this kind for each member.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic
from samefold.targets.evidence import Evidence

MODEL_FORMAT = 1


def write_model(
    path: Path,
    manifest: Mapping[str, Any],
    evidence: Evidence,
    *,
    pickled: bytes | None = None,
    members: Mapping[str, Path] | None = None,
) -> None:
    arrays, stamped = io.BytesIO(), {"format_version": MODEL_FORMAT, **manifest}
    np.savez(arrays, **vars(evidence))
    contents = {
        "manifest.json": json.dumps(stamped, indent=1, ensure_ascii=False).encode(),
        "inner.npz": arrays.getvalue(),
        "model.pickle": pickled,
    }
    with atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for name, content in contents.items():
            if content:
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
        for name, member in (members or {}).items():
            archive.writestr(zipfile.ZipInfo(f"members/{name}.zip"), member.read_bytes())


def read_part(path: str | Path | IO[bytes], name: str) -> bytes:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.read(name)
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise SamefoldError(f"{path} is not a saved samefold model: {error}") from None


def read_manifest(path: str | Path) -> dict[str, Any]:
    manifest = json.loads(read_part(path, "manifest.json"))
    if (version := manifest["format_version"]) > MODEL_FORMAT:
        raise SamefoldError(
            f"{path} has format {version}; this samefold reads up to {MODEL_FORMAT}."
        )
    return manifest


def read_evidence(path: str | Path) -> Evidence:
    with np.load(io.BytesIO(read_part(path, "inner.npz"))) as arrays:
        return Evidence(**arrays)
