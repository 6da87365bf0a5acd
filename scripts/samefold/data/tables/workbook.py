"""From an xlsx, xls or ods workbook to the cells of one sheet."""

import zipfile
import zlib
from collections import Counter
from typing import IO
from xml.etree.ElementTree import ParseError

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from samefold.core.errors import SamefoldError, listed, quoted, suggestion
from samefold.core.names import folded
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.limits import check_size
from samefold.data.tables.grid import Grid, Percent, as_text, filled, to_cell
from samefold.data.tables.workbook_xml import PERCENT, Sheet, inspect_archive

PLAUSIBLE_SHARE = 0.2
"""A sheet with less than this share of the largest one's table cells is taken for notes."""
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, KeyError, ParseError)


def workbook_grid(file: IO[bytes], source: str, reading: Reading) -> Grid:
    try:
        extras = inspect_archive(file, source) if file.read(2) == b"PK" else {}
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)

        def sheet_grid(name: str) -> Grid:
            return _sheet_grid(book.get_sheet_by_name(name), extras.get(name, Sheet()), source)

        if reading.sheet is not None:
            return sheet_grid(_named_sheet(book, reading.sheet, source))
        shown = (
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        )
        return _only_table({name: sheet_grid(name) for name in shown}, source)
    except (CalamineError, *_BAD_ARCHIVE) as error:
        raise SamefoldError(
            f"{source} cannot be opened as a workbook: {error}. If it is damaged, protected by a "
            "password or an archive of other files, save the table again as a plain xlsx or CSV."
        ) from None


def _named_sheet(book: CalamineWorkbook, wanted: str | int, source: str) -> str:
    names = book.sheet_names
    for name in names:
        if folded(name) == folded(wanted):
            return name
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    fault = f"{source} has no sheet {wanted!r}. {suggestion(wanted, names)}"
    raise LayoutError(fault, ("sheet", names[0] if names else 1))


def _only_table(grids: dict[str, Grid], source: str) -> Grid:
    grids = {name: grid for name, grid in grids.items() if grid.rows}
    if len(grids) <= 1:
        return next(iter(grids.values()), Grid(source, [], []))
    sizes = {name: sum(n for n in map(filled, grid.rows) if n > 1) for name, grid in grids.items()}
    plausible = [name for name in grids if sizes[name] >= PLAUSIBLE_SHARE * max(sizes.values())]
    if len(plausible) > 1:
        fault = f"{source} has tables on the sheets {quoted(plausible, 30)}, and one must be named."
        raise LayoutError(fault, ("sheet", plausible[0]))
    grid = grids.pop(plausible[0])
    message = f"Sheet {plausible[0]!r} of {source} was read, and not {quoted(grids)}."
    grid.note("reading.sheet", message, sheet=plausible[0])
    return grid


def _sheet_grid(sheet: CalamineSheet, extra: Sheet, source: str) -> Grid:
    if sheet.end is not None:
        height, width = (last + 1 for last in sheet.end)
        check_size(source, rows=height, columns=width, cells=height * width)
    rows = [list(map(to_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (down, column), shown in (extra.shown | dict.fromkeys(extra.uncalculated, "")).items():
        if down < len(rows) and column < len(rows[down]):
            if shown != PERCENT:
                rows[down][column] = to_cell(shown)
            elif isinstance(stored := rows[down][column], float):
                rows[down][column] = Percent(stored)
    # One unit throughout a column changes nothing. A second one does, and so does a limit's sign.
    units = Counter(
        column for column, _ in {(c, u) for (_, c), (_, u) in extra.around.items() if u}
    )
    for (down, column), (sign, unit) in extra.around.items():
        is_mixed = units[column] > 1
        is_inside = down < len(rows) and column < len(rows[down])
        if (sign or is_mixed) and is_inside and isinstance(stored := rows[down][column], float):
            rows[down][column] = f"{sign}{as_text(stored)} {unit if is_mixed else ''}".strip()
    lines = [line for line, row in enumerate(rows, start=1) if filled(row)]
    has_percent = PERCENT in extra.shown.values()
    grid = Grid(source, [rows[line - 1] for line in lines], lines, has_percent=has_percent)
    if places := sorted(extra.uncalculated):
        message = (
            f"{source} has {len(places)} formulas that were never calculated, on line "
            f"{listed(dict.fromkeys(row + 1 for row, _ in places), 3)}. They were read as gaps. "
            "Open it in a spreadsheet program, recalculate it and save it."
        )
        grid.note("missing.formulas", message)
    merged = [
        (first, last)
        for first, last in sheet.merged_cell_ranges or extra.merged
        if first[0] < len(rows) and first[1] < len(rows[0])
    ]
    for (top, left), (bottom, right) in merged:
        value = rows[top][left]
        # Text merged across columns alone is a title or a heading, and stays one cell.
        across = right + 1 if bottom > top or not isinstance(value, str) else left + 1
        for row in rows[top : bottom + 1]:
            row[left:across] = [value] * len(row[left:across])
    if merged:
        message = f"{len(merged)} merged ranges in {source}: each row got the range's value."
        grid.note("reading.merged_cells", message)
    return grid
