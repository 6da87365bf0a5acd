"""The commit that this samefold comes from, and whether its source has been edited since.

A checkout asks git. A wheel or an sdist has the answer of the day it was built, with a digest of
its source. This needs only the standard library, since the build imports it.
"""

import hashlib
import json
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from samefold.core.location import LIBRARY, WORKFLOW

ORIGIN_FILE = "origin.json"
SOURCE = ("Snakefile", "envs", "rules", "scripts")
"""All that can change a result. A config is the user's, and is recorded in full."""


def origin(workflow: Path = WORKFLOW, library: Path = LIBRARY) -> dict[str, Any]:
    """`commit` and `edited`. Each is None if nothing tells."""
    if (workflow / ORIGIN_FILE).is_file():
        built = json.loads((workflow / ORIGIN_FILE).read_bytes())
        is_changed = built["source"] != source_digest(workflow, library)
        return {"commit": built["commit"], "edited": is_changed or built["edited"]}
    if (workflow / ".git").exists():  # not a repository further up, which is someone else's
        with suppress(OSError, subprocess.CalledProcessError):
            changes = _git(workflow, "status", "--porcelain", "--untracked-files", "--", *SOURCE)
            return {"commit": _git(workflow, "rev-parse", "HEAD"), "edited": bool(changes)}
    return {"commit": None, "edited": None}


def origin_text(workflow: Path = WORKFLOW, library: Path = LIBRARY) -> str:
    """What a copy of the source keeps in `ORIGIN_FILE`, beside its Snakefile."""
    return json.dumps(origin(workflow, library) | {"source": source_digest(workflow, library)})


def _git(checkout: Path, *words: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(checkout), *words]
    return subprocess.run(command, check=True, capture_output=True).stdout.decode().strip()


def source_digest(workflow: Path = WORKFLOW, library: Path = LIBRARY) -> str:
    """An installed wheel has the library twice: for the command, and for the jobs."""
    digest = hashlib.sha256()
    for root in (*(workflow / name for name in SOURCE), library):
        for file in source_files(root):
            name = file.relative_to(root).as_posix()
            digest.update(name.encode() + hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def source_files(root: Path) -> list[Path]:
    """Of one of `SOURCE`, without caches."""
    return [
        file
        for file in sorted([root, *root.rglob("*")])
        if file.is_file()
        and not any(
            part in ("__pycache__", "_workflow") or part.startswith(".")
            for part in file.relative_to(root).parts
        )
    ]
