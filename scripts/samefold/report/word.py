"""Text, tables and figures as a Word document."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any

import docx
import pandas as pd
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.table import Table

from samefold.analysis.results import Results
from samefold.core.storage import atomic
from samefold.report.columns import ROOM, Piece, pieces, shares
from samefold.report.exhibits import Exhibit, Pictured, Printed
from samefold.report.manuscript.document import Grid, Listed, Paragraph, Span
from samefold.report.manuscript.maths import as_text
from samefold.report.markup import Heading

FONT, TABLE_POINTS = "Times New Roman", 8.5
TEXT_MM, TALLEST_MM = 170, 215
DIGIT_MM = TEXT_MM / ROOM
SHORT_ROWS = 25
"""A table with no more rows stays on one page."""
_SIDES = {side: getattr(WD_ALIGN_PARAGRAPH, side.upper()) for side in ("left", "center", "right")}
_FONTS = {
    "em": ("italic", True),
    "strong": ("bold", True),
    "sub": ("subscript", True),
    "sup": ("superscript", True),
    "code": ("name", "Courier New"),
}
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write_word(path: Path, parts: Iterable[object], results: Results) -> None:
    """Text stays text, and the same parts give the same bytes."""
    document = _blank()
    _add(document, parts, results)
    document.save(saved := io.BytesIO())
    with (
        zipfile.ZipFile(saved) as dated,
        atomic(path) as scratch,
        zipfile.ZipFile(scratch, "w") as to,
    ):
        for name in dated.namelist():
            to.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)


def _add(document: Document, parts: Iterable[object], results: Results, depth: int = 0) -> None:
    for part in parts:
        match part:
            case Heading():
                document.add_heading(_plain(part.text), part.level)
            case Paragraph():
                usual = f"List Continue{_deeper(depth)}" if depth else "Normal"
                styles = {
                    "heading": f"Heading {part.level}",
                    "quote": "Quote",
                    "code": "No Spacing",
                }
                paragraph = document.add_paragraph(style=styles.get(part.kind, usual))
                if part.kind == "equation":
                    paragraph.alignment = _SIDES["center"]
                _runs(paragraph, part.spans)
            case Listed():
                _list(document, part, results, depth + 1)
            case Grid():
                _grid(document, part)
            case Printed():
                _caption(document, part, above=True)
                _table(document, part.pieces)
                document.add_paragraph(_plain(part.note), "Table note")
            case Pictured():
                paragraph = document.add_paragraph()
                paragraph.paragraph_format.keep_with_next = True
                picture = paragraph.add_run().add_picture(
                    str(results.files.preview(part.stem)), Mm(min(TEXT_MM, results.style.width_mm))
                )
                if (excess := picture.height / Mm(TALLEST_MM)) > 1:
                    picture.width, picture.height = Mm(picture.width.mm / excess), Mm(TALLEST_MM)
                _caption(document, part, above=False)
            case pd.DataFrame():
                _table(document, pieces(part))
            case _:
                document.add_paragraph(_plain(str(part)))


def _runs(paragraph: Any, spans: Iterable[Span]) -> None:
    for whole in spans:
        for span in as_text(whole) if "math" in whole.styles else [whole]:
            run = paragraph.add_run("\n" if "break" in span.styles else _plain(span.text))
            for style in span.styles & _FONTS.keys():
                setattr(run.font, *_FONTS[style])
            if span.link:  # python-docx reads links, and has no call to write one
                address = paragraph.part.relate_to(
                    _plain(span.link), RELATIONSHIP_TYPE.HYPERLINK, True
                )
                paragraph._p.append(link := OxmlElement("w:hyperlink", {qn("r:id"): address}))
                link.append(run._r)
                run.underline = True


def _deeper(depth: int) -> str:
    return f" {min(depth, 3)}" if depth > 1 else ""


def _list(document: Document, listed: Listed, results: Results, depth: int) -> None:
    style = document.styles[
        f"List {'Bullet' if listed.start is None else 'Number'}{_deeper(depth)}"
    ]
    numbering = document.part.numbering_part.element
    shared = numbering.num_having_numId(style.element.pPr.numPr.numId.val)
    count = numbering.add_num(shared.abstractNumId.val)  # or it would go on from the last list
    count.add_lvlOverride(0).add_startOverride(listed.start or 1)
    for item in listed.items:
        paragraph = document.add_paragraph(style=style.name)
        paragraph._p.get_or_add_pPr().get_or_add_numPr().get_or_add_numId().val = count.numId
        if has_text := bool(item) and isinstance(item[0], Paragraph):
            _runs(paragraph, item[0].spans)
        _add(document, item[has_text:], results, depth)


def _grid(document: Document, grid: Grid) -> None:
    table = _ruled(document, len(grid.rows), len(grid.sides))
    widths = [Mm(share * TEXT_MM) for share in shares(grid.texts)]
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    style = document.styles["Table text"].style_id
    for number, (row, cells) in enumerate(zip(table.rows, grid.rows, strict=True)):
        for cell, spans, side, width in zip(row.cells, cells, grid.sides, widths, strict=True):
            cell.width, paragraph = width, cell.paragraphs[0]
            paragraph._p.style, paragraph.alignment = style, _SIDES[side]
            _runs(paragraph, spans)
            for run in paragraph.runs:
                run.bold = run.bold or not number
    document.add_paragraph(style="Table note")


def _ruled(document: Document, rows: int, columns: int) -> Table:
    """python-docx has no call for a look without bands, or for a header row that repeats."""
    table = document.add_table(rows, columns, "Light Shading")
    table.autofit, look = False, table._tbl.tblPr.find(qn("w:tblLook"))
    look.attrib.update({qn("w:firstColumn"): "0", qn("w:noHBand"): "1", qn("w:val"): "0620"})
    table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    return table


def _plain(text: str) -> str:
    return _NOT_XML.sub(" ", text)


def _blank() -> Document:
    """A4, in black and one font, with styles through which an author can change all at once."""
    document = docx.Document()
    about, page, styles = document.core_properties, document.sections[0], document.styles
    about.author = about.comments = ""
    about.created = about.modified = dt.datetime(2000, 1, 1)
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(20)
    for name in ("Table text", "Table note"):
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    sizes = {  # of the font, and of the space before and after
        "Normal": (11, 0, 8),
        "Heading 1": (14, 18, 6),
        "Heading 2": (12, 12, 4),
        **{f"Heading {level}": (11, 10, 2) for level in range(3, 7)},
        "Caption": (10, 8, 4),
        "Table text": (TABLE_POINTS, 1, 1),
        "Table note": (TABLE_POINTS, 3, 10),
    }
    for name, (size, before, after) in sizes.items():
        font, spacing = styles[name].font, styles[name].paragraph_format
        font.name = FONT
        styles[name].element.rPr.rFonts.attrib.clear()  # a theme's font would win
        font.name, font.size, font.bold = FONT, Pt(size), name.startswith("Heading")
        font.color.rgb = RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.15 if name == "Normal" else 1
    return document


def _caption(document: Document, exhibit: Exhibit, above: bool) -> None:
    paragraph = document.add_paragraph(style="Caption")
    paragraph.add_run(f"{exhibit.name}. ").bold = True
    paragraph.add_run(_plain(exhibit.caption))
    paragraph.paragraph_format.keep_with_next = above


def _table(document: Document, table: list[Piece]) -> None:
    for place, piece in enumerate(table):
        if place:
            document.add_paragraph("Continued.", "Caption").paragraph_format.keep_with_next = True
        _piece(document, piece)


def _piece(document: Document, piece: Piece) -> None:
    grid, style = _ruled(document, 2, len(piece.header)), document.styles["Table text"].style_id
    for c, (column, width) in enumerate(zip(grid.columns, piece.widths, strict=True)):
        column.width = Mm(width * DIGIT_MM)
        for number, cell in enumerate(column.cells):
            cell.width, paragraph = column.width, cell.paragraphs[0]
            paragraph._p.style = style  # by its name, each cell would search all styles
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if piece.numeric[c] else None
            paragraph.paragraph_format.keep_with_next = not number or len(piece.rows) <= SHORT_ROWS
            paragraph.add_run(" " if number else _plain(piece.header[c])).bold = not number
    blank = grid.rows[1]._tr
    blank.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    for texts in piece.rows:  # copying a row takes a tenth of the time of making one
        blank.addprevious(row := deepcopy(blank))
        for element, text in zip(row.iter(qn("w:t")), texts, strict=True):
            element.text = _plain(text)
    grid._tbl.remove(blank)
