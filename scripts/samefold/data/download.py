"""Fetching a table by its address."""

import logging
import shutil
import string
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic, checksum
from samefold.data.files import is_web_page

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60


def download(url: str, sha256: str | None, path: Path) -> None:
    """Save `url` at `path`. Nothing is left there unless it came whole and its checksum matches."""
    address = quote(url, safe=string.punctuation)  # spaces and accents, as a browser sends them
    with atomic(path) as scratch:
        try:
            with urlopen(address, timeout=TIMEOUT_SECONDS) as response, scratch.open("wb") as file:
                if not (start := response.read(4096)).strip() or response.status in (202, 204):
                    raise HTTPException(f"the server sent no file (status {response.status})")
                if is_web_page(start):
                    raise HTTPException("it gives a web page, perhaps to sign in, and not the file")
                file.write(start)
                shutil.copyfileobj(response, file)
                if response.length:
                    raise HTTPException(f"the connection closed {response.length} bytes early")
        except (OSError, HTTPException, ValueError) as error:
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
