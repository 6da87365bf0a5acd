"""What takes seconds to work out as a run is planned, kept beside Snakemake's own files."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from samefold.core.location import WORKFLOW
from samefold.core.storage import checksum, read_json, write_json
from samefold.workflow.digests.fingerprint import fingerprint
from samefold.workflow.identity import digest

CACHE = Path(".snakemake/samefold/remembered")


def cached(key: object, make: Callable[[], Any]) -> Any:
    file = CACHE / f"{digest(key)}.json"
    with suppress(OSError, ValueError):
        return read_json(file)["value"]
    value = make()
    with suppress(OSError):
        write_json(file, {"value": value})
    return value


@cache
def cached_fingerprint(*modules: str, metrics: tuple[str, ...] | None = None) -> str:
    key = [_source(), modules, metrics]
    return cached(key, lambda: fingerprint(*modules, metrics=metrics))


@cache
def _source() -> str:
    """With dates, so that an edit that is made during a run and taken back leaves nothing wrong."""
    root = WORKFLOW / "scripts"
    files = sorted(f for f in root.rglob("*") if f.is_file() and f.parent.name != "__pycache__")
    return digest([(str(f.relative_to(root)), checksum(f), f.stat().st_mtime_ns) for f in files])
