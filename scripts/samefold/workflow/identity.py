"""What a stored file was made from.

A job's identity is a digest of its recipe (its code, its settings and the user's files that it
reads) and of the identities of the files that it takes from other jobs. So it covers everything
upstream. Each output gets a stamp, inside the results folder, with that identity and with a digest
of the content that samefold wrote.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from samefold.core.folder import Folder
from samefold.core.storage import checksum, write_text

END_BYTES = 2**16
NO_IDENTITY = "-"
"""Of a file that no finished job has vouched for."""


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]


def identity(recipe: str, sources: Iterable[str | None]) -> str:
    return digest([recipe, *sources])


def final_identities(
    folder: Folder, data: list[Path], recipes: dict[str, str], ensembled: list[str]
) -> dict[str, object]:
    """Of a target's `data`, and of each model if it were fitted on all rows."""
    sources = [stamped(folder, file) for file in data]
    final = {model: identity(recipe, sources) for model, recipe in recipes.items()}
    if "ensemble" in recipes:
        final["ensemble"] = identity(recipes["ensemble"], [final[model] for model in ensembled])
    return {"data": sources, "final": final}


def read_stamp(folder: Folder, file: Path) -> tuple[str, str]:
    """The identity and the content. The second is empty if there is no stamp."""
    try:
        identity, content = folder.stamp(file).read_text().rsplit(maxsplit=1)
    except (OSError, ValueError):
        return NO_IDENTITY, ""
    return identity, content


def write_stamp(folder: Folder, file: Path, identity: str, content: str) -> None:
    write_text(folder.stamp(file), f"{identity} {content}\n")


def stamp(folder: Folder, file: Path, identity: str) -> None:
    """Vouch for a file that has just been written, and so has its content on record."""
    write_stamp(folder, file, identity, read_stamp(folder, file)[1] or content_of(file))


def stamped(folder: Folder, file: Path) -> str | None:
    """A file's identity. None if it has no stamp, or is a result that has been edited."""
    identity, content = read_stamp(folder, file)
    if identity == NO_IDENTITY or not file.exists():
        return None
    return identity if folder.is_for_readers(file) or content == content_of(file) else None


def content_of(file: Path) -> str:
    """Dates would not survive a copy. Archives can be large, and end with their own checksums."""
    if file.is_dir():
        return "unchecked"
    if file.suffix not in (".zip", ".pickle") or (size := file.stat().st_size) < 2 * END_BYTES:
        return checksum(file)
    with file.open("rb") as opened:
        start = opened.read(END_BYTES)
        opened.seek(size - END_BYTES)
        return f"{size}:{hashlib.sha256(start + opened.read()).hexdigest()}"
