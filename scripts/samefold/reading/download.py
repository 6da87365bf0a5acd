"""Fetching a table by its address."""

import logging
import shutil
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic, checksum

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60


def download(url: str, sha256: str | None, path: Path) -> None:
    """Save `url` at `path`. Nothing is left there unless it came whole and its checksum matches."""
    with atomic(path) as scratch:
        try:
            with urlopen(url, timeout=TIMEOUT_SECONDS) as response, scratch.open("wb") as file:
                shutil.copyfileobj(response, file)
                if response.length:
                    raise HTTPException(f"the connection closed {response.length} bytes early")
        except (OSError, HTTPException) as error:
            raise SamefoldError(
                f"data.url: {url} could not be downloaded: {error}. "
                "Save the file by hand and name it in data.path."
            ) from None
        found = checksum(scratch)
        require_checksum(url, found, sha256)
    if sha256 is None:
        log.warning("data.sha256 is not set, so the download is unchecked. It has %s.", found)


def require_checksum(source: str, found: str, expected: str | None) -> None:
    if expected is not None and found != expected.lower():
        raise SamefoldError(
            f"data.sha256: {source} has the checksum {found}, not {expected}. "
            "If this is the file you mean, update or remove data.sha256."
        )
