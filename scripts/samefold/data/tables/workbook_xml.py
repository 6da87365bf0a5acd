"""What the workbook parser does not tell: a sheet's extent, formulas, formats, ods's merges."""

import re
from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from itertools import product
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from samefold.data.files import CHUNK
from samefold.data.limits import check_size

Place = tuple[int, int]
"""Row and column, from 0."""
PERCENT = "%"

_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"([^>]*)(?<!/)>'
_FILLED_CELL = re.compile(_CELL)
_FORMULA = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>]*>(?:([^<]*)</(?:\w+:)?v>)?)?\s*</(?:\w+:)?c>"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LONGEST_CELL = 10_000
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_AROUND = re.compile(r'(?:"?\\?([<>≤≥]=?) ?"?)?[#0,.]+(?:\\? )?(?:"([^"]+)")?')
"""A number format that shows a limit's sign before the number, or a unit after it."""
_DIGITS = {
    "superscript": str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻"),
    "subscript": str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"),
}
_NUMBER = re.compile(r"[\s<>≤≥~=+−-]*\d[\d\s.,xX×*·⋅]*")


@dataclass(frozen=True)
class Sheet:
    uncalculated: set[Place] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    shown: dict[Place, str] = field(default_factory=dict)
    """The text of a number with a raised or lowered part, or `PERCENT`."""
    around: dict[Place, tuple[str, str]] = field(default_factory=dict)
    """The sign and the unit that a number's format shows."""


def inspect_archive(file: IO[bytes], source: str) -> dict[str, Sheet]:
    """Also refuses what would exhaust memory in the parser, which holds a sheet as a rectangle."""
    with ZipFile(file) as archive:
        check_size(source, bytes=sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            _require_true_size(archive, member)
        names = archive.namelist()
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        placeholders = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', book))
        scans = {name: _scan(archive.open(name), source, placeholders) for name in names}
        if "content.xml" in names:
            return _ods_sheets(archive.open("content.xml"), source)
        return _xlsx_sheets(archive, scans) if book else {}


def _require_true_size(archive: ZipFile, member: ZipInfo) -> None:
    """zipfile stops at the size that a member declares, where the parser would read on."""
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("it is not deflated")
    (longer := copy(member)).file_size += 1
    with archive.open(longer) as file:
        if sum(map(len, iter(lambda: file.read(CHUNK), b""))) != member.file_size:
            raise BadZipFile("a size is not true")


def _scan(member: IO[bytes], source: str, placeholders: bool) -> tuple[set[Place], bool]:
    """Check an xlsx sheet's extent. Returns the formulas without results, and whether any text
    may be raised or lowered.

    A program that cannot calculate stores none; or it stores 0, and asks for a calculation on
    loading. Then a column whose formulas all gave 0 was never calculated.
    """
    rows, columns, tail, scripts = 0, 0, b"", False
    results: dict[int, dict[int, bytes]] = defaultdict(dict)
    while chunk := member.read(CHUNK):
        chunk, tail = tail + chunk, chunk[-_LONGEST_CELL:]
        scripts = scripts or b"script" in chunk
        if cells := _FILLED_CELL.findall(chunk):
            rows = max(rows, *(int(cell[1]) for cell in cells))
            columns = max(columns, *map(_column_number, {cell[0] for cell in cells}))
            check_size(source, rows=rows, columns=columns, cells=rows * columns)
        for letters, row, attributes, result in _FORMULA.findall(chunk) if b"f>" in chunk else ():
            empty_text = b"''" if b't="str"' in attributes and not placeholders else b""
            results[_column_number(letters) - 1][int(row) - 1] = result or empty_text
    found = set()
    for column, by_row in results.items():
        zeros = placeholders and set(by_row.values()) <= {b"", b"0"}
        found |= {(row, column) for row, result in by_row.items() if zeros or not result}
    return found, scripts


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _xlsx_sheets(archive: ZipFile, scans: dict[str, tuple[set[Place], bool]]) -> dict[str, Sheet]:
    def parsed(name: str) -> Element:
        return ElementTree.fromstring(archive.read(name) if name in scans else "<absent/>")

    _, scripts = scans.get("xl/sharedStrings.xml", (None, False))
    items = parsed("xl/sharedStrings.xml").iterfind("{*}si") if scripts else ()
    strings = {str(number): text for number, item in enumerate(items) if (text := _rich(item))}
    styles = parsed("xl/styles.xml")
    custom = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = _BUILT_IN | {style.get("numFmtId", ""): style.get("formatCode", "") for style in custom}
    each = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    formats = {str(number): codes.get(style.get("numFmtId", ""), "") for number, style in each}
    percent = {style for style, code in formats.items() if "%" in _LITERAL.sub("", code)}
    around = {
        style: (found[1] or "", (found[2] or "").strip())
        for style, code in formats.items()
        if (found := _AROUND.fullmatch(code)) and found.lastindex
    }

    def shown(cell: Element) -> str | None:
        if cell.get("t") == "s":
            return strings.get(cell.findtext("{*}v", "")) if strings else None
        if cell.get("t") == "inlineStr":
            return _rich(cell)
        return PERCENT if cell.get("s") in percent else None

    links = parsed("xl/_rels/workbook.xml.rels")
    parts = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
    sheets = {}
    for element in parsed("xl/workbook.xml").iterfind(".//{*}sheet"):
        if (part := parts.get(_attribute(element, "id"), "")) not in scans:
            continue
        uncalculated, scripts = scans[part]
        sheet = sheets[element.attrib["name"]] = Sheet(uncalculated)
        is_plain = not (strings or percent or scripts or around)
        for cell in () if is_plain else _xlsx_cells(archive.open(part)):
            text, style = shown(cell), cell.get("s", "")
            if (text or style in around) and (
                at := re.fullmatch(r"([A-Z]+)(\d+)", cell.get("r", ""))
            ):
                place = int(at[2]) - 1, _column_number(at[1].encode()) - 1
                if text:
                    sheet.shown[place] = text
                else:
                    sheet.around[place] = around[style]
    return sheets


def _xlsx_cells(member: IO[bytes]) -> Iterable[Element]:
    for _, element in ElementTree.iterparse(member):
        if element.tag.endswith("}row"):
            yield from element
            element.clear()


def _rich(item: Element) -> str | None:
    def position(run: Element) -> str | None:
        return next((part.get("val") for part in run.iterfind(".//{*}vertAlign")), None)

    return _shown((run.findtext("{*}t", ""), position(run)) for run in item.iterfind(".//{*}r"))


def _ods_sheets(member: IO[bytes], source: str) -> dict[str, Sheet]:
    def count(element: Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    sheets, sheet, row, width = {}, Sheet(), 0, 0
    positions: dict[str, str] = {}
    for _, element in ElementTree.iterparse(member):
        if element.tag.endswith("}automatic-styles"):
            for style in element:  # a height is `super`, `sub`, or as in `33%` and `-33%`
                for height in (_attribute(part, "text-position") for part in style):
                    if height and not height.startswith("0%"):
                        position = "subscript" if height.startswith(("sub", "-")) else "superscript"
                        positions[_attribute(style, "name")] = position
        elif element.tag == f"{_TABLE}table":
            sheets[element.attrib[f"{_TABLE}name"]], sheet, row, width = sheet, Sheet(), 0, 0
        elif element.tag == f"{_TABLE}table-row":
            column, below = 0, row + count(element, "rows-repeated")
            for cell in element:
                place, column = (row, column), column + count(cell, "columns-repeated")
                if len(cell) or any(key.endswith("}value-type") for key in cell.attrib):
                    width = max(width, column)
                    check_size(source, rows=below, columns=width, cells=below * width)
                    if shown := _ods_shown(cell, positions):
                        places = product(range(row, below), range(place[1], column))
                        sheet.shown.update(dict.fromkeys(places, shown))
                elif f"{_TABLE}formula" in cell.attrib:
                    sheet.uncalculated.add(place)
                down, across = count(cell, "rows-spanned") - 1, count(cell, "columns-spanned") - 1
                if down or across:
                    sheet.merged.append((place, (row + down, place[1] + across)))
            row = below
            element.clear()
    return sheets


def _ods_shown(cell: Element, positions: dict[str, str]) -> str | None:
    if _attribute(cell, "value-type") == "percentage":
        return PERCENT
    if not positions or (line := cell.find("{*}p")) is None:
        return None
    runs: list[tuple[str, str | None]] = [(line.text or "", None)]
    for span in line:
        position = positions.get(_attribute(span, "style-name"))
        runs += [("".join(span.itertext()), position), (span.tail or "", None)]
    return _shown(runs)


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


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith(f"}}{name}")), "")
