"""Fetching a table by its address."""

import hashlib
import logging
import string
from http.client import HTTPException
from pathlib import Path
from urllib.parse import quote
from urllib.request import urlopen

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic
from samefold.data.files import is_web_page

log = logging.getLogger(__name__)

TIMEOUT_SECONDS = 60


def download(url: str, sha256: str | None, path: Path) -> None:
    """Save `url` at `path`. Nothing is left there unless it came whole and its checksum matches."""
    address = quote(url, safe=string.punctuation)  # spaces and accents, as a browser sends them
    try:
        with urlopen(address, timeout=TIMEOUT_SECONDS) as response:
            content = response.read()
        if not content.strip() or response.status in (202, 204):
            raise HTTPException(f"the server sent no file (status {response.status})")
        if is_web_page(content):
            raise HTTPException("it gives a web page, perhaps to sign in, and not the file")
    except (OSError, HTTPException, ValueError) as error:
        missing = getattr(error, "expected", None)
        reason = f"the connection closed {missing} bytes early" if missing else error
        raise SamefoldError(
            f"data.url: {url} could not be downloaded: {reason}. "
            "Save the file by hand and name it in data.path."
        ) from None
    require_checksum(url, found := hashlib.sha256(content).hexdigest(), sha256)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
    if sha256 is None:
        log.warning("data.sha256 is not set, so the download is unchecked. It has %s.", found)


def require_checksum(source: str, found: str, expected: str | None) -> None:
    if expected is not None and found != expected.lower():
        raise SamefoldError(
            f"data.sha256: {source} has the checksum {found}, not {expected}. "
            "If this is the file you mean, update or remove data.sha256."
        )
