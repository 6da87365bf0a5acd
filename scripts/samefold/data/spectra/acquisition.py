"""When, where and on what a spectrum was measured, as far as comments and paths tell."""

import re
from pathlib import PurePath

_COMMENT = re.compile(r"^[ \t]*#+[ \t]*(.*?)\s*$", re.M)
_FIELD = re.compile(r"\$?([A-Za-z][\w .-]{2,39}?)\s*[:=\t]\s*(.+)")
_NAMES = {
    "date": re.compile(r"date|acquired|measured|timestamp", re.I),
    "plate": re.compile(r"plate|target[\W_]*(id|serial)", re.I),
    "instrument": re.compile(r"instrument|machine|device|spectrometer", re.I),
    "site": re.compile(r"\b(site|hospital|lab|laboratory|cent(re|er))\b", re.I),
}
_DATE = re.compile(r"(?<![\w-])[12]\d{3}-[01]\d-[0-3]\d(?!\d)")
_BRUKER_TAIL = re.compile(r"(?:^|/)(?:\d+_[A-Z]\d+/)?\d+/\d+S(?:Lin|Ref)$")
_DRIAMS_INSTRUMENT = re.compile(r"_(MALDI\d+)\.")


def from_comments(preamble: str) -> dict[str, str]:
    """Lines such as `# plate: 7`, and the path of the raw file, with which DRIAMS's files begin."""
    found: dict[str, str] = {}
    for comment in _COMMENT.findall(preamble):
        pair = _FIELD.fullmatch(comment)
        if pair and (key := next((k for k in _NAMES if _NAMES[k].search(pair[1])), None)):
            found[key] = pair[2].strip('<>" ')
        elif len(re.findall(r"[/\\]", comment)) > 1:
            found.setdefault("original_folder", folder_of(comment))
        if date := _DATE.search(comment):
            found.setdefault("date", date[0])
    return found


def from_path(path: PurePath) -> dict[str, str]:
    """`path` starts at the root of the spectra."""
    instrument = _DRIAMS_INSTRUMENT.search(path.name)
    return {"folder": folder_of(str(path))} | ({"instrument": instrument[1]} if instrument else {})


def folder_of(file: str) -> str:
    """Without the levels that a Bruker instrument makes for each spot and shot."""
    return _BRUKER_TAIL.sub("", file.replace("\\", "/").rpartition("/")[0])
