"""Tables as LaTeX that needs only booktabs, and that carry the numbers which the draft cites."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

from samefold.report.columns import GAP, LONGEST_WORD, Piece, width_of
from samefold.report.exhibits import Printed
from samefold.report.manuscript.document import AS_TEXT
from samefold.report.markup import INDENT

DIGIT_POINTS, PAGE_LINES = 4.25, 53
"""In type of 8 points, on the article class's page."""
MOST_WAITING = 8
"""LaTeX stops if too many tables wait for a place."""

_ESCAPED = {
    **AS_TEXT,
    **{character: f"{{{character}}}" for character in "[]*"},
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\u00a0": "~",
    INDENT: r"\hspace*{1em}",
    **{c: f"$\\{name}$" for c, name in {"≥": "geq", "≤": "leq", "≈": "approx", "≠": "neq"}.items()},
    **{c: f"$\\{name}$" for c, name in {"∞": "infty", "√": "surd", "∆": "Delta"}.items()},
    **{"−": "$-$", "\u2032": "$'$", "\u2033": "$''$", "⋅": r"$\cdot$", "⁺": "$^+$", "⁻": "$^-$"},
    **{c: f"$^{digit}$" for digit, c in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")},
    **{c: f"$_{digit}$" for digit, c in enumerate("₀₁₂₃₄₅₆₇₈₉")},
}
_LIKE_LATIN = {
    **{name: name[0] for name in ("Alpha", "Beta", "Epsilon", "Zeta", "Iota", "Kappa", "Mu", "Nu")},
    **{"Eta": "H", "Omicron": "O", "Rho": "P", "Tau": "T", "Chi": "X", "omicron": "o"},
}
"""The Greek letters that TeX has no name for."""
# Compiled by itself, the file supplies a preamble. \@nodocument is \relax inside a document.
_START = r"""% Needs \usepackage{booktabs}. \input this file, or compile it as it is.
% A sign that pdflatex lacks shows as its code. For those, use xelatex and a font that has them.
\def\samefoldstart{}\def\samefoldend{}
\expandafter\ifx\csname @nodocument\endcsname\relax\else
\def\samefoldstart{\documentclass{article}\usepackage[T1]{fontenc}
\usepackage{lmodern,booktabs}\begin{document}}
\def\samefoldend{\end{document}}
\fi
\samefoldstart
"""
_CODE = r"""\def\samefoldcode#1#2{\ifcsname u8:\detokenize{#1}\endcsname\else
\expandafter\def\csname u8:\detokenize{#1}\endcsname{{[}U+#2{]}}\fi}
"""


def latex(text: object) -> str:
    escaped = "".join(map(_character, unicodedata.normalize("NFC", str(text))))
    return re.sub(r"([-!?`',])(?=[-`',])", r"\1{}", escaped)  # no ligatures, as of -- or ?`


@cache
def _character(character: str) -> str:
    if character in _ESCAPED:
        return _ESCAPED[character]
    if character.isspace() or unicodedata.category(character) in ("Cc", "Cf"):
        return " "
    bare = unicodedata.name(unicodedata.normalize("NFD", character)[0], "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (?:FINAL )?([A-Z]+)", bare):
        name = greek[2].lower().replace("lamda", "lambda")
        name = name.title() if greek[1] == "CAPITAL" else name
        return _LIKE_LATIN.get(name, f"$\\{name}$")
    return character


def latex_tables(tables: Sequence[Printed]) -> str:
    pages = spaced_out([page for table in tables for page in floats(table)])
    return "\n".join([_START + codes("".join(pages)), *pages, "\\samefoldend\n"])


def spaced_out(pages: list[str]) -> list[str]:
    waiting = range(MOST_WAITING, len(pages), MOST_WAITING)
    return ["\\clearpage\n" * (place in waiting) + page for place, page in enumerate(pages)]


def codes(text: str) -> str:
    """Definitions by which each of its signs that pdflatex lacks shows as its code."""
    others = sorted({character for character in text if character > "\xff"})
    return _CODE + "".join(f"\\samefoldcode{{{sign}}}{{{ord(sign):04X}}}\n" for sign in others)


def floats(printed: Printed, page_lines: int = PAGE_LINES) -> Iterator[str]:
    """One for each page that the table takes. It reaches into narrow pages' margins alike."""
    around = 5 + len(printed.caption) / 50 + len(printed.note) / 80
    pages = [(p, rows) for p in printed.pieces for rows in _paged(p, page_lines - around)]
    for place, (piece, rows) in enumerate(pages):
        columns = "".join(
            f"p{{{DIGIT_POINTS * (width - GAP) + 0.6:.1f}pt}}" for width in piece.widths
        )
        lines = [
            r"\begin{table}[!htbp]\centering\sloppy\fontsize{8}{9.5}\selectfont",
            rf"\renewcommand{{\thetable}}{{{printed.number}}}\setlength{{\tabcolsep}}{{5pt}}",
            r"\caption[]{Continued.}"
            if place
            else rf"\caption{{{breakable(printed.caption)}}}\label{{tab:{printed.number}}}",
            rf"\smallskip\makebox[0pt]{{\begin{{tabular}}{{@{{}}{columns}@{{}}}}\toprule",
            _line(piece, piece.header) + r" \midrule",
            *(_line(piece, row) for row in rows),
            r"\bottomrule\end{tabular}}",
        ]
        if printed.note and place == len(pages) - 1:
            lines.append(rf"\par\smallskip\raggedright {breakable(printed.note)}")
        yield "\n".join([*lines, r"\end{table}"]) + "\n"


def _paged(piece: Piece, most: float) -> Iterator[list[list[str]]]:
    def height(row: list[str]) -> int:
        ratios = (width_of(cell) / (w - GAP) for cell, w in zip(row, piece.widths, strict=True))
        return max(1 if ratio <= 1.001 else int(1.25 * ratio) + 1 for ratio in ratios)

    page, used = list[list[str]](), height(piece.header)
    for row in piece.rows:
        if page and used + height(row) > most:
            yield page
            page, used = [], height(piece.header)
        page.append(row)
        used += height(row)
    yield page


def _line(piece: Piece, row: list[str]) -> str:
    sides = (r"\raggedleft" if numeric else r"\raggedright" for numeric in piece.numeric)
    texts = (f"{side} {breakable(cell)}" for side, cell in zip(sides, row, strict=True))
    return " & ".join(texts) + r" \tabularnewline"


def breakable(text: str) -> str:
    """A word too long for a column may break anywhere, and rather after a mark."""

    def word(letters: str) -> str:
        if width_of(letters) <= LONGEST_WORD:
            return latex(letters)
        marks = (r"\penalty0 " if c in "_/-,)" else r"\penalty500 " for c in letters)
        return "".join(latex(c) + mark for c, mark in zip(letters, marks, strict=True)) + "{}"

    return " ".join(map(word, unicodedata.normalize("NFC", text).split(" ")))
