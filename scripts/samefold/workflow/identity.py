"""What a stored file was made from.

A job's identity is a digest of its recipe (its code, its settings and the user's files that it
reads) and of the identities of the files that it takes from other jobs. So it covers everything
upstream. Each output gets a stamp with that identity, inside the results folder.
"""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from samefold.core.folder import Folder
from samefold.core.storage import checksum, write_text

END_BYTES = 2**16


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


def stamp(folder: Folder, file: Path, identity: str) -> None:
    write_text(folder.stamp(file), f"{identity} {_content(folder, file)}\n")


def stamped(folder: Folder, file: Path) -> str | None:
    """A file's identity. None if it has no stamp, or is no longer the file that was stamped."""
    try:
        identity, content = folder.stamp(file).read_text().split()
        return identity if content == _content(folder, file) else None
    except (OSError, ValueError):
        return None


def _content(folder: Folder, file: Path) -> str:
    """Dates would not survive a copy. Archives can be large, and end with their own checksums."""
    if file.is_dir() or file in folder.drafts.values():
        return "unchecked"
    if file.suffix not in (".zip", ".pickle") or (size := file.stat().st_size) < 2 * END_BYTES:
        return checksum(file)
    with file.open("rb") as opened:
        start = opened.read(END_BYTES)
        opened.seek(size - END_BYTES)
        return f"{size}:{hashlib.sha256(start + opened.read()).hexdigest()}"
