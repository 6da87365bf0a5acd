"""What the workbook parser does not tell: a sheet's extent, formulas, formats, ods's merges."""

import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import IO
from xml.etree import ElementTree

from samefold.data.files import CHUNK
from samefold.data.limits import check_size
from samefold.data.tables.workbook_formats import OdsFormats, XlsxFormats

Place = tuple[int, int]
"""Row and column, from 0."""

_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"([^>]*)(?<!/)>'
_FILLED_CELL = re.compile(_CELL)
_FORMULA = re.compile(
    _CELL + rb"\s*<(?:\w+:)?f\b(?:[^>]*/>|[^<]*</(?:\w+:)?f>)\s*"
    rb"(?:<(?:\w+:)?v\b[^>]*>(?:([^<]*)</(?:\w+:)?v>)?)?\s*</(?:\w+:)?c>"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LONGEST_CELL = 10_000


@dataclass(frozen=True)
class Sheet:
    uncalculated: set[Place] = field(default_factory=set)
    merged: list[tuple[Place, Place]] = field(default_factory=list)
    shown: dict[Place, str] = field(default_factory=dict)
    """The text of a number with a raised or lowered part, or `PERCENT`."""


def inspect_archive(file: IO[bytes], source: str) -> dict[str, Sheet]:
    """Also refuses what would exhaust memory in the parser, which holds a sheet as a rectangle."""
    with zipfile.ZipFile(file) as archive:
        check_size(source, bytes=sum(member.file_size for member in archive.infolist()))
        names = archive.namelist()
        book = archive.read("xl/workbook.xml") if "xl/workbook.xml" in names else b""
        placeholders = bool(re.search(rb'fullCalcOnLoad="(?:1|true)"', book))
        uncalculated = {}
        for name in names:
            # Reading a member to its end also proves that its declared size is true.
            with archive.open(name) as member:
                uncalculated[name] = _scan(member, source, placeholders)
        if "content.xml" in names:
            with archive.open("content.xml") as member:
                return _ods_sheets(member, source)
        if not book:
            return {}
        formats = XlsxFormats(archive)
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        members = {
            link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links
        }
        return {
            sheet.attrib["name"]: Sheet(
                uncalculated[part],
                shown={_place(*at): text for at, text in formats.shown(part).items()},
            )
            for sheet in ElementTree.fromstring(book).iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and (part := members.get(link, "")) in names
        }


def _place(letters: str, row: str) -> Place:
    return int(row) - 1, _column_number(letters.encode()) - 1


def _scan(member: IO[bytes], source: str, placeholders: bool) -> set[Place]:
    """Check an xlsx sheet's extent, and find the formulas without results.

    A program that cannot calculate stores none; or it stores 0, and asks for a calculation on
    loading. Then a column whose formulas all gave 0 was never calculated.
    """
    rows, columns, tail = 0, 0, b""
    results: dict[int, dict[int, bytes]] = defaultdict(dict)
    while chunk := member.read(CHUNK):
        chunk, tail = tail + chunk, chunk[-_LONGEST_CELL:]
        if cells := _FILLED_CELL.findall(chunk):
            rows = max(rows, *(int(cell[1]) for cell in cells))
            columns = max(columns, *map(_column_number, {cell[0] for cell in cells}))
            check_size(source, rows=rows, columns=columns, cells=rows * columns)
        for letters, row, attributes, result in _FORMULA.findall(chunk) if b"f>" in chunk else ():
            empty_text = b"''" if b't="str"' in attributes and not placeholders else b""
            results[_column_number(letters) - 1][int(row) - 1] = result or empty_text
    found = set()
    for column, own in results.items():
        zeros = placeholders and set(own.values()) <= {b"", b"0"}
        found |= {(row, column) for row, result in own.items() if zeros or not result}
    return found


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _ods_sheets(member: IO[bytes], source: str) -> dict[str, Sheet]:
    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_TABLE}number-{what}", 1))

    sheets, sheet, row, width = {}, Sheet(), 0, 0
    formats = OdsFormats()
    for _, element in ElementTree.iterparse(member):
        if element.tag.endswith("}automatic-styles"):
            formats.learn(element)
        elif element.tag == f"{_TABLE}table":
            sheets[element.attrib[f"{_TABLE}name"]], sheet, row, width = sheet, Sheet(), 0, 0
        elif element.tag == f"{_TABLE}table-row":
            column, below = 0, row + count(element, "rows-repeated")
            for cell in element:
                place, column = (row, column), column + count(cell, "columns-repeated")
                if len(cell) or any(key.endswith("}value-type") for key in cell.attrib):
                    width = max(width, column)
                    check_size(source, rows=below, columns=width, cells=below * width)
                    if shown := formats.shown(cell):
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
