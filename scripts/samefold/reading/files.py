"""From a file to text: compression and encoding."""

import codecs
import gzip
import re
import zlib
from pathlib import Path

from samefold.core.errors import SamefoldError
from samefold.reading.limits import check_size

CHUNK = 2**24

_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_LATIN = ["cp1251", "gb18030", "cp932", "cp949", "big5", "cp1253", "cp1255", "cp1256"]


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


def decode(content: bytes, source: str, encoding: str | None = None) -> tuple[str, str | None]:
    """The text, and the encoding if that had to be guessed."""
    certain = encoding or next((e for mark, e in _MARKS.items() if content.startswith(mark)), None)
    guess = None if certain else _guess(content, source)
    try:
        return content.decode(certain or guess or "utf-8"), guess
    except LookupError:
        raise SamefoldError(
            f"data.encoding: {encoding!r} is unknown. Try utf-8, cp1252 or utf-16."
        ) from None
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise SamefoldError(
            f"Line {line} of {source} is not {certain or guess} text. Save the file as UTF-8, or "
            "name its encoding in data.encoding."
        ) from None


def _guess(content: bytes, source: str) -> str | None:
    """None for UTF-8, which other encodings hardly ever imitate."""
    start = content[:4096]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 4 and min(even, odd) < len(start) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    if len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50 or start[:5] == b"%PDF-":
        raise SamefoldError(
            f"{source} is not text or a spreadsheet. Save the table as CSV, xlsx or Parquet."
        )
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        pass
    else:
        return None
    runs = re.findall(rb"[\x80-\xff]+", content)
    # Western text has an accent or a unit sign here and there, which is too little for statistics.
    if sum(len(run) for run in runs if len(run) > 2) < sum(map(len, runs)) / 3:
        return _western(content)
    from charset_normalizer import from_bytes

    words = b" ".join(re.findall(rb"[^\s,;]*[\x80-\xff][^\s,;]*", content[: 2**20]))
    best = from_bytes(words, cp_isolation=_NOT_LATIN).best()
    return best.encoding if best else _western(content)


def _western(content: bytes) -> str:
    # Where a Mac has accented letters, Windows has punctuation or nothing at all.
    mac = re.search(rb"[\x81\x8d\x8f\x90\x9d]|[a-zA-Z][\x82-\x89\x8b\x8e\x9b\x9f][a-z]", content)
    return "mac_roman" if mac else "cp1252"
