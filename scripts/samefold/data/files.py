"""From a file to text: compression and encoding."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import chardet

from samefold.core.config_lines import config_line
from samefold.core.errors import SamefoldError
from samefold.data.limits import check_size

CHUNK = 2**22
_GZIP = b"\x1f\x8b"
_WEB_PAGE = re.compile(
    rb"(?is)(?:\xef\xbb\xbf)?\s*(?=<).*<(?:!doctype html|html|head|body|script)\b"
)
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac_roman", "cp1251", "cp1253", "gb18030", "cp932", "euc_kr"),
)
"""Those that are detected. With more, such as Big5, short Western tables lose `µm` and `°C`."""


class LayoutError(SamefoldError):
    """A fault that a reading option can settle. New rows have no config to put one in."""

    def __init__(self, fault: str, *options: tuple[str, object]) -> None:
        self.fault, self.options = fault, options
        lines = " or ".join(f"`{config_line(f'data.{key}', value)}`" for key, value in options)
        flags = " or ".join(dict.fromkeys(f"--{key.replace('_', '-')}" for key, _ in options))
        advice = f" A config can say so, as in {lines}; for samefold init, that is {flags}."
        super().__init__(fault + advice if options else fault)


def chunks(path: Path) -> Iterator[bytes]:
    """A file's content piece by piece, unpacked if it is gzipped, up to the limit of size."""
    try:
        check_size(path.name, bytes=path.stat().st_size)
        with path.open("rb") as stored:
            file = gzip.open(stored) if stored.peek().startswith(_GZIP) else stored  # noqa: SIM115
            while chunk := file.read(CHUNK):
                check_size(path.name, bytes=file.tell())
                yield chunk
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or f"its gzip data are damaged ({error})"
        raise SamefoldError(f"{path} cannot be read: {reason}.") from None


def read_bytes(path: Path) -> bytes:
    return b"".join(chunks(path))


def is_web_page(start: bytes) -> bool:
    return bool(_WEB_PAGE.match(start[:4096]))


def decode(content: bytes, source: str, encoding: str | None = None) -> tuple[str, str]:
    """The text, and its encoding."""
    options = {"max_bytes": len(content) + 1, "include_encodings": ENCODINGS, "compat_names": False}
    encoding = encoding or chardet.detect(content, **options)["encoding"]  # type: ignore[arg-type]
    if encoding is None:
        raise LayoutError(
            f"{source} is not text or a spreadsheet, or its encoding is a rare one. Save the table "
            "as CSV in UTF-8, xlsx or Parquet.",
            ("encoding", "cp1250"),
        )
    try:
        return content.decode(encoding), encoding
    except LookupError:
        raise SamefoldError(
            f"data.encoding: {encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise LayoutError(
            f"Line {line} of {source} is not {encoding} text, so it has another encoding. Save the "
            "file as UTF-8.",
            ("encoding", "cp1250"),
        ) from None
