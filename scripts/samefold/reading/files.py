"""From a file to text: compression and encoding."""

import gzip
import zlib
from pathlib import Path

import chardet

from samefold.core.errors import SamefoldError
from samefold.reading.limits import check_size

CHUNK = 2**24
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac_roman", "cp1251", "cp1253", "gb18030", "cp932", "euc_kr"),
)
"""Those that are detected. With more, such as Big5, short Western tables lose `µm` and `°C`."""


def read_bytes(path: Path) -> bytes:
    """A file's content, unpacked if it is gzipped."""
    try:
        check_size(path.name, bytes=path.stat().st_size)
        content = path.read_bytes()
        if not content.startswith(b"\x1f\x8b"):
            return content
        with gzip.open(path) as file:  # measure first, keeping nothing
            while file.read(CHUNK):
                check_size(path.name, bytes=file.tell())
        return gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"its gzip data are damaged ({error})"
        raise SamefoldError(f"{path} cannot be read: {reason}.") from None


def decode(content: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding."""
    options = {"max_bytes": len(content) + 1, "include_encodings": ENCODINGS, "compat_names": False}
    encoding = encoding or chardet.detect(content, **options)["encoding"]  # type: ignore[arg-type]
    if encoding is None:
        raise SamefoldError(
            f"{source} is not text or a spreadsheet. Save the table as CSV, xlsx or Parquet; or, "
            "if it is text, name its encoding in data.encoding."
        )
    try:
        return content.decode(encoding), encoding
    except LookupError:
        raise SamefoldError(
            f"data.encoding: {encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SamefoldError(
            f"Line {line} of {source} is not {encoding} text. Save the file as UTF-8, or name its "
            "encoding in data.encoding."
        ) from None
