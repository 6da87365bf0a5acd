"""From an xlsx, xls or ods workbook to the cells of one sheet."""

import datetime as dt
import io
import re
import zipfile
import zlib
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from samefold.core.errors import SamefoldError, quoted, suggestion
from samefold.core.findings import Finding, config_line
from samefold.data.names import folded
from samefold.reading.files import CHUNK
from samefold.reading.limits import check_size
from samefold.reading.tables.grid import Cell, Grid, filled, tidy
from samefold.settings import Reading

PLAUSIBLE_SHARE = 0.2
"""A sheet with less than this share of the largest one's table cells is taken for notes."""

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>')
_BARE_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")


def workbook_grid(content: bytes, source: str, reading: Reading) -> Grid:
    try:
        findings = _inspect_archive(content, source) if content.startswith(b"PK") else []
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if reading.sheet is not None:
            grid = _sheet_grid(book, _named_sheet(book, reading.sheet, source), source)
        else:
            grid = _only_table(book, source)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SamefoldError(
            f"{source} cannot be opened as a workbook: {error}. If it is damaged, protected by a "
            "password or an archive of other files, save the table again as a plain xlsx or CSV."
        ) from None
    grid.findings.extend(findings)
    return grid


def _inspect_archive(content: bytes, source: str) -> list[Finding]:
    """Refuse what would exhaust memory in the parser, which holds a sheet as one rectangle."""
    findings = []
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_size(source, bytes=sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Reading a member to its end also proves that its declared size is true.
            with archive.open(member) as file:
                if _inspect_member(file, source):
                    message = (
                        f"{source} has formulas whose results were never stored, and they read as "
                        "gaps. Open it in a spreadsheet program and save it."
                    )
                    findings = [Finding("missing.formulas", [], message)]
    return findings


def _inspect_member(file: IO[bytes], source: str) -> bool:
    """Check a sheet's extent. Returns whether it has formulas without results."""
    rows, columns, bare, tail = 0, 0, False, b""
    while chunk := file.read(CHUNK):
        chunk, tail = tail + chunk, chunk[-200:]
        if cells := _FILLED_CELL.findall(chunk):
            rows = max(rows, *(int(row) for _, row in cells))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_size(source, rows=rows, columns=columns, cells=rows * columns)
        bare = bare or bool(_BARE_FORMULA.search(chunk))
    return bare


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _named_sheet(book: CalamineWorkbook, wanted: str | int, source: str) -> str:
    names = book.sheet_names
    for name in names:
        if folded(name) == folded(wanted):
            return name
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise SamefoldError(
        f"data.sheet: {source} has no sheet {wanted!r}. {suggestion(wanted, names)}"
    )


def _only_table(book: CalamineWorkbook, source: str) -> Grid:
    grids = {
        sheet.name: _sheet_grid(book, sheet.name, source)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    }
    grids = {name: grid for name, grid in grids.items() if grid.rows}
    if len(grids) <= 1:
        return next(iter(grids.values()), Grid(source, [], []))
    sizes = {name: sum(n for n in map(filled, grid.rows) if n > 1) for name, grid in grids.items()}
    plausible = [name for name in grids if sizes[name] >= PLAUSIBLE_SHARE * max(sizes.values())]
    remedy = config_line("data.sheet", plausible[0])
    if len(plausible) > 1:
        raise SamefoldError(
            f"{source} has tables on the sheets {quoted(plausible, 30)}. "
            f"Name one, as in `{remedy}`, or with --sheet for samefold init."
        )
    grid = grids.pop(plausible[0])
    message = f"Sheet {plausible[0]!r} of {source} was read, and not {quoted(grids)}."
    grid.findings.append(Finding("reading.sheet", [], message, remedy=remedy))
    return grid


def _sheet_grid(book: CalamineWorkbook, name: str, source: str) -> Grid:
    sheet = book.get_sheet_by_name(name)
    if sheet.end is not None:
        height, width = (last + 1 for last in sheet.end)
        check_size(source, rows=height, columns=width, cells=height * width)
    rows = [list(map(_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    lines = [line for line, row in enumerate(rows, start=1) if filled(row)]
    merged = [
        (first, last)
        for first, last in sheet.merged_cell_ranges or []
        if first[0] < len(rows) and first[1] < len(rows[0])
    ]
    for (top, left), (bottom, right) in merged:
        value = rows[top][left]
        # Text merged across columns alone is a title or a heading, and stays one cell.
        across = right + 1 if bottom > top or not isinstance(value, str) else left + 1
        for row in rows[top : bottom + 1]:
            row[left:across] = [value] * len(row[left:across])
    findings = []
    if merged:
        message = f"{len(merged)} merged ranges in {source}: each row got the range's value."
        findings.append(Finding("reading.merged_cells", [], message))
    return Grid(source, [rows[line - 1] for line in lines], lines, findings=findings)


def _cell(value: Any) -> Cell:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return float(value)
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    return str(value)  # booleans; dates and times in ISO form
