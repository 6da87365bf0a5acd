"""Formats that change what a cell means: percentages, and raised or lowered characters."""

import re
import zipfile
from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from samefold.data.files import CHUNK

PERCENT = "%"

_BUILT_IN_PERCENT = {"9", "10"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_DIGITS = {
    "superscript": str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}
_NUMBER = re.compile(r"[\s<>≤≥~=+−-]*\d[\d\s.,xX×*·⋅]*")


def _shown(runs: Iterable[tuple[str, str | None]]) -> str | None:
    """From a cell's pieces and their positions: `10⁴`, `12.5^a` or `²12`. None for `CO2`."""
    pieces, level, before, moved = [], "", "", False
    for text, position in runs:
        if position in _DIGITS and text.strip() and (not level or _NUMBER.fullmatch(level)):
            raised_word = position == "superscript" and text.isalpha()
            text, moved = f"^{text}" if raised_word else text.translate(_DIGITS[position]), True
            before = level
        else:
            level += text
        pieces.append(text)
    return "".join(pieces) if moved and _NUMBER.fullmatch(before or level) else None


class XlsxFormats:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.strings: dict[str | None, str] = {}
        if self._has_positions(name := "xl/sharedStrings.xml"):
            items = ElementTree.fromstring(archive.read(name)).iterfind("{*}si")
            self.strings = {str(n): text for n, item in enumerate(items) if (text := _rich(item))}
        self.percent: set[str] = set()
        if (name := "xl/styles.xml") in archive.namelist():
            styles = ElementTree.fromstring(archive.read(name))
            formats = _BUILT_IN_PERCENT | {
                style.get("numFmtId")
                for style in styles.iterfind("{*}numFmts/{*}numFmt")
                if "%" in _LITERAL.sub("", style.get("formatCode", ""))
            }
            each = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
            self.percent = {str(n) for n, style in each if style.get("numFmtId") in formats}

    def shown(self, sheet: str) -> dict[tuple[str, ...], str]:
        """By each such cell's column letters and row."""
        found: dict[tuple[str, ...], str] = {}
        if not (self.strings or self.percent or self._has_positions(sheet)):
            return found
        with self.archive.open(sheet) as member:
            for _, row in ElementTree.iterparse(member):
                if row.tag.endswith("}row"):
                    for cell in row:
                        text = self._of(cell)
                        if text and (at := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))):
                            found[at.groups()] = text
                    row.clear()
        return found

    def _of(self, cell: Element) -> str | None:
        if cell.get("t") == "s":
            return self.strings.get(cell.findtext("{*}v")) if self.strings else None
        if cell.get("t") == "inlineStr":
            return _rich(cell)
        return PERCENT if cell.get("s") in self.percent else None

    def _has_positions(self, name: str) -> bool:
        if name not in self.archive.namelist():
            return False
        with self.archive.open(name) as member:
            return any(b"script" in chunk for chunk in iter(lambda: member.read(CHUNK), b""))


def _rich(item: Element) -> str | None:
    return _shown(
        (
            run.findtext("{*}t", ""),
            next((p.get("val") for p in run.iterfind(".//{*}vertAlign")), None),
        )
        for run in item.iterfind(".//{*}r")
    )


class OdsFormats:
    def __init__(self) -> None:
        self.positions: dict[str, str] = {}

    def learn(self, styles: Element) -> None:
        """A position is `super`, `sub`, or a height such as `33%` or `-33%`."""
        for style in styles:
            for height in (_attribute(part, "text-position") for part in style):
                if height and not height.startswith("0%"):
                    lowered = height.startswith(("sub", "-"))
                    self.positions[_attribute(style, "name")] = (
                        "subscript" if lowered else "superscript"
                    )

    def shown(self, cell: Element) -> str | None:
        if _attribute(cell, "value-type") == "percentage":
            return PERCENT
        if not self.positions or (line := cell.find("{*}p")) is None:
            return None
        runs: list[tuple[str, str | None]] = [(line.text or "", None)]
        for span in line:
            position = self.positions.get(_attribute(span, "style-name"))
            runs += [("".join(span.itertext()), position), (span.tail or "", None)]
        return _shown(runs)


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
