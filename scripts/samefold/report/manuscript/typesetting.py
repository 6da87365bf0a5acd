"""A paper or its supplement as a LaTeX document that pdflatex compiles as it is."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise
from urllib.parse import quote

import pandas as pd

from samefold.analysis.results import Results
from samefold.report.columns import shares
from samefold.report.exhibits import Exhibit, Pictured, Printed
from samefold.report.latex import breakable, codes, floats, latex, spaced_out
from samefold.report.manuscript.document import Grid, Listed, Paragraph, Span
from samefold.report.markup import Heading, cells

_START = r"""% Compile this in its folder. A sign that pdflatex lacks shows as its code.
\documentclass[11pt,a4paper]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,amsmath,amssymb,array,booktabs,graphicx,longtable}
\usepackage[margin=20mm]{geometry}
\usepackage[hidelinks,bookmarks=false]{hyperref}
\setcounter{secnumdepth}{0}\setlength{\parindent}{0pt}\setlength{\parskip}{6pt}\sloppy
\makeatletter\setlength{\@fptop}{0pt}\makeatother
"""
_SECTIONS = ["section", "subsection", "subsubsection", "paragraph", "paragraph", "paragraph"]
_STYLES = {
    "code": "texttt",
    "em": "emph",
    "strong": "textbf",
    "sub": "textsubscript",
    "sup": "textsuperscript",
}
_SIDES = {"left": r"\raggedright", "center": r"\centering", "right": r"\raggedleft"}
PAGE_LINES = 68
"""Of a table, under a heading."""
DEEPEST = 4
"""Of lists in lists."""


def latex_document(parts: Iterable[object], results: Results) -> str:
    body = "\n\n".join(_blocks(parts, results))
    return f"{_START}{codes(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


def _blocks(parts: Iterable[object], results: Results, depth: int = 0) -> Iterator[str]:
    """Tables or figures under a heading of theirs begin a page, so that none floats above it."""
    runs: list[list[object]] = [[*run] for _, run in groupby(parts, _sort)]
    runs.append([None])
    for run, following in pairwise(runs):
        blocks = [block.strip() for part in run for block in _block(part, results, depth)]
        if (_sort(run[0]), _sort(following[0])) == (Heading, Exhibit):
            yield r"\clearpage"
        yield from spaced_out(blocks) if _sort(run[0]) is Exhibit else blocks


def _sort(part: object) -> type:
    return Exhibit if isinstance(part, Exhibit) else type(part)


def _block(part: object, results: Results, depth: int) -> Iterator[str]:
    match part:
        case Heading():
            yield rf"\{_SECTIONS[part.level - 1]}{{{latex(part.text)}}}"
        case Paragraph(kind="heading"):
            label = rf"\label{{{part.anchor}}}" if part.anchor else ""
            yield rf"\{_SECTIONS[part.level - 1]}{{{_inline(part.spans)}}}{label}"
        case Paragraph(kind="equation"):
            yield rf"\[{_maths(part.spans[0].text)}\]"
        case Paragraph(kind="quote"):
            yield rf"\begin{{quote}}{_inline(part.spans)}\end{{quote}}"
        case Paragraph():
            yield _inline(part.spans)
        case Listed():
            items = ["\n\n".join(_blocks(item, results, depth + 1)) for item in part.items]
            if depth >= DEEPEST:
                yield from items
                return
            name, start = "itemize", ""
            if part.start is not None:
                name, start = (
                    "enumerate",
                    rf"\setcounter{{\csname @enumctr\endcsname}}{{{part.start - 1}}}",
                )
            begin = rf"\begin{{{name}}}" + start * (part.start != 1)
            yield "\n".join([begin, *(rf"\item {item}" for item in items), rf"\end{{{name}}}"])
        case Grid():
            yield _grid(part)
        case pd.DataFrame():
            rows = [[[Span(str(cell))] for cell in row] for row in (part.columns, *cells(part))]
            yield _grid(Grid(rows, ["right" if d.kind in "fi" else "left" for d in part.dtypes]))
        case Printed():
            yield from floats(part, PAGE_LINES)
        case Pictured():
            yield _figure(part, results)


def _inline(spans: Iterable[Span], escaped: Callable[[str], str] = latex) -> str:
    def one(span: Span) -> str:
        if "break" in span.styles:
            return r"\leavevmode\newline "
        text = f"${_maths(span.text)}$" if "math" in span.styles else escaped(span.text)
        for style in sorted(span.styles & _STYLES.keys()):
            text = rf"\{_STYLES[style]}{{{text}}}"
        if span.link:
            address = re.sub("[%#&]", r"\\\g<0>", quote(span.link, safe="%/:?#@&=+,;!*()"))
            return rf"\href{{{address}}}{{{text}}}"
        return text

    return "".join(map(one, spans))


def _maths(tex: str) -> str:
    """It is the author's own TeX, but for a percent sign and signs beyond ASCII."""
    tex = re.sub(r"(?<!\\)%", r"\\%", tex)
    return re.sub(r"[^\x00-\x7f]", lambda sign: rf"\text{{{latex(sign[0])}}}", tex)


def _grid(grid: Grid) -> str:
    columns = "".join(
        rf">{{{_SIDES[side]}\arraybackslash}}p{{\dimexpr{share:.3f}\linewidth-2\tabcolsep}}"
        for side, share in zip(grid.sides, shares(grid.texts), strict=True)
    )
    header, *rows = (" & ".join(_inline(c, breakable) for c in row) + r" \\" for row in grid.rows)
    start = rf"{{\footnotesize\begin{{longtable}}{{{columns}}}\toprule"
    return "\n".join([start, header + r" \midrule\endhead", *rows, r"\bottomrule\end{longtable}}"])


def _figure(figure: Pictured, results: Results) -> str:
    size = rf"width={min(170, results.style.width_mm):g}mm,height=0.75\textheight,keepaspectratio"
    return "\n".join(
        [
            rf"\begin{{figure}}[!htbp]\centering\renewcommand{{\thefigure}}{{{figure.number}}}",
            rf"\includegraphics[{size}]{{{figure.picture(results, 'pdf', 'png')}}}",
            rf"\caption{{\small {breakable(figure.caption)}}}\label{{fig:{figure.number}}}",
            r"\end{figure}",
        ]
    )
