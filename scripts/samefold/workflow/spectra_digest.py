"""A digest of a folder of spectra, by their content, so that a copy has the same one."""

from contextlib import suppress
from pathlib import Path

from samefold.core.errors import SamefoldError
from samefold.core.storage import checksum, read_json, write_json
from samefold.reading.spectra.locator import spectrum_files
from samefold.workflow.identity import digest

CACHE = Path(".snakemake/samefold")


def spectra_digest(root: Path, key: str) -> str:
    """The files can be gigabytes, so they are read again only when one has been touched."""
    if not root.is_dir():
        raise SamefoldError(f"{key}: there is no folder {root} in {Path.cwd()}.")
    files = {str(f.relative_to(root)): f for f in spectrum_files(root) if f.exists()}
    states = ((name, file.stat()) for name, file in files.items())
    listing = digest(
        [(name, own.st_size, own.st_mtime_ns, own.st_ctime_ns) for name, own in states]
    )
    cached = CACHE / f"spectra_{listing}.json"
    with suppress(OSError, ValueError):
        return read_json(cached)["digest"]
    content = digest([(name, checksum(file)) for name, file in files.items()])
    write_json(cached, {"digest": content})
    return content
