"""The zip archive that holds a fitted model.

`manifest.json` says what it is and `inner.npz` has its inner predictions. Then come the files of
its parts, and an archive of this kind for each runner-up or, in an ensemble, for each member.
A final model has a card too, which workflow/using/card.py describes.
Format 2 had a pickle for each of scikit-learn's estimators, and format 1 one for all the parts.
"""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic
from samefold.core.zips import Zip
from samefold.targets.evidence import Evidence

MODEL_FORMAT = 3
MEMBER, RUNNER_UP = "members/{}.zip", "runners_up/{}.zip"

Archive = str | Path | IO[bytes] | Zip


def packed(manifest: Mapping[str, Any], evidence: Evidence, parts: Mapping[str, bytes]) -> bytes:
    arrays, stamped = io.BytesIO(), {"format_version": MODEL_FORMAT, **manifest}
    np.savez(arrays, **vars(evidence))
    described = json.dumps(stamped, indent=1, ensure_ascii=False).encode()
    return _zipped({"manifest.json": described, "inner.npz": arrays.getvalue(), **parts})


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in contents.items():
            how = zipfile.ZIP_STORED if name.endswith(".zip") else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, how, 4)
    return file.getvalue()


def write_model(path: Path, archive: bytes) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(archive)


def runners_up(path: Path) -> dict[int, bytes]:
    """The archives of a model's next best trials, by their numbers."""
    trials = read_manifest(path).get("runners_up", [])
    return {number: read_part(path, RUNNER_UP.format(number)) for number in trials}


def alone(model: Path | io.BytesIO) -> bytes:
    """A model's archive without its runners-up."""
    manifest = read_manifest(model)
    if not (others := [RUNNER_UP.format(number) for number in manifest.pop("runners_up", [])]):
        return model.read_bytes() if isinstance(model, Path) else model.getvalue()
    with Zip(model) as archive:
        parts = {name: archive.read(name) for name in archive.names if name not in others}
    return _zipped(parts | {"manifest.json": json.dumps(manifest, indent=1).encode()})


def to_hand_on(model: Archive, more: Mapping[str, bytes] = {}) -> bytes:
    """With `more` parts, and without its runners-up. Of its inner predictions, and so of any single
    row, only the range of the target is left."""
    with opened(model) as archive:
        manifest, evidence = read_manifest(archive), read_evidence(archive)
        others = map(RUNNER_UP.format, manifest.pop("runners_up", []))
        left_out = {"manifest.json", "inner.npz", *others}
        members = set(map(MEMBER.format, manifest.get("weights", {})))
        parts = {
            name: to_hand_on(archive.inner(name)) if name in members else archive.read(name)
            for name in archive.names
            if name not in left_out
        }
    none = {name: array[:0] for name, array in vars(evidence).items()}
    ends = np.array([evidence.training_y.min(), evidence.training_y.max()])
    return packed(manifest, Evidence(**none | {"training_y": ends}), parts | dict(more))


@contextmanager
def opened(path: Archive) -> Iterator[Zip]:
    if isinstance(path, Zip):
        yield path
    else:
        with Zip(path) as archive:
            yield archive


def read_part(path: Archive, name: str) -> bytes:
    with opened(path) as archive:
        return archive.read(name)


def read_manifest(path: Archive) -> dict[str, Any]:
    try:
        manifest = json.loads(read_part(path, "manifest.json"))
        newer = (version := manifest["format_version"]) > MODEL_FORMAT
    except (SamefoldError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise SamefoldError(f"{path} is not a saved samefold model: {error}") from None
    if newer:
        raise SamefoldError(
            f"{path} has format {version}; this samefold reads up to {MODEL_FORMAT}."
        )
    return manifest


def read_evidence(path: Archive) -> Evidence:
    with opened(path) as archive:
        return Evidence(**archive.inner("inner.npz").arrays())
