"""Text, tables and figures as a Word document."""

import datetime as dt
import io
import re
import zipfile
from collections.abc import Iterable
from copy import deepcopy
from pathlib import Path

import docx
import pandas as pd
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from samefold.analysis.results import Results
from samefold.core.storage import atomic
from samefold.report.columns import ROOM, Piece, pieces
from samefold.report.exhibits import Exhibit, Pictured, Printed
from samefold.report.markup import Heading, Part

FONT, TABLE_POINTS = "Times New Roman", 8.5
TEXT_MM, TALLEST_MM = 170, 215
DIGIT_MM = TEXT_MM / ROOM
SHORT_ROWS = 25
"""A table with no more rows stays on one page."""
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def write_word(path: Path, parts: Iterable[Part | Exhibit], results: Results) -> None:
    """Text stays text, and the same parts give the same bytes."""
    document = _blank()
    for part in parts:
        match part:
            case Heading():
                document.add_heading(_plain(part.text), part.level)
            case Printed():
                _caption(document, part, above=True)
                _table(document, part.table)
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
                _table(document, part)
            case _:
                document.add_paragraph(_plain(str(part)))
    document.save(saved := io.BytesIO())
    with (
        zipfile.ZipFile(saved) as dated,
        atomic(path) as scratch,
        zipfile.ZipFile(scratch, "w") as to,
    ):
        for name in dated.namelist():
            to.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)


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


def _table(document: Document, table: pd.DataFrame) -> None:
    for place, piece in enumerate(pieces(table)):
        if place:
            document.add_paragraph("Continued.", "Caption").paragraph_format.keep_with_next = True
        _piece(document, piece)


def _piece(document: Document, piece: Piece) -> None:
    grid = document.add_table(2, len(piece.header), "Light Shading")
    grid.autofit, style = False, document.styles["Table text"].style_id
    for c, (column, width) in enumerate(zip(grid.columns, piece.widths, strict=True)):
        column.width = Mm(width * DIGIT_MM)
        for number, cell in enumerate(column.cells):
            cell.width, paragraph = column.width, cell.paragraphs[0]
            paragraph._p.style = style  # by its name, each cell would search all styles
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT if piece.numeric[c] else None
            paragraph.paragraph_format.keep_with_next = not number or len(piece.rows) <= SHORT_ROWS
            paragraph.add_run(" " if number else _plain(piece.header[c])).bold = not number
    # python-docx has no call for a look without bands, or for a header row that repeats.
    header, blank = (row._tr for row in grid.rows)
    look = grid._tbl.tblPr.find(qn("w:tblLook"))
    look.attrib.update({qn("w:firstColumn"): "0", qn("w:noHBand"): "1", qn("w:val"): "0620"})
    header.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
    blank.get_or_add_trPr().append(OxmlElement("w:cantSplit"))
    for texts in piece.rows:  # copying a row takes a tenth of the time of making one
        blank.addprevious(row := deepcopy(blank))
        for element, text in zip(row.iter(qn("w:t")), texts, strict=True):
            element.text = _plain(text)
    grid._tbl.remove(blank)
