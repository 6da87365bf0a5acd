"""Text and tables in Markdown and LaTeX. Whatever a user wrote shows as it was written."""

import re
from collections.abc import Iterable

import pandas as pd

from samefold.core.phrases import decimals

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
    "−": "$-$",
    "≥": r"$\geq$",
}


def markdown(text: object) -> str:
    """An underscore inside a word is no markup, and stays bare."""
    return re.sub(
        r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(text).split("\n"))
    )


def latex(text: object) -> str:
    return "".join(_LATEX.get(character, character) for character in str(text)).replace(
        "--", "-{}-"
    )


def shown(value: object, *beside: float) -> str:
    """A cell as a manuscript prints it, with the decimals that suit the numbers `beside` it too."""
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    return f"{value:z.{decimals([value, *beside])}f}".replace("-", "−")


def cells(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Row by row."""
    columns = (
        [shown(cell, *([own.abs().max()] if own.dtype.kind == "f" else [])) for cell in own]
        for _, own in table.items()
    )
    return list(zip(*columns, strict=True))


def between(low: float, high: float) -> str:
    return f"{shown(low, high)} to {shown(high, low)}"


def p_shown(p: float) -> str:
    return "<0.001" if p < 0.001 else shown(p, 1)


def markdown_table(table: pd.DataFrame) -> str:
    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown, texts))} |\n"

    rule = "|".join("--:" if dtype.kind in "fi" else ":--" for dtype in table.dtypes)
    return f"{line(table.columns)}|{rule}|\n{''.join(map(line, cells(table)))}"


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """It needs the booktabs package."""

    def line(texts: Iterable[str]) -> str:
        return " & ".join(map(latex, texts)) + r" \\"

    alignment = "".join("r" if dtype.kind in "fi" else "l" for dtype in table.dtypes)
    lines = [
        r"\begin{table}\centering\small",
        rf"\caption{{{latex(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}\toprule",
        line(table.columns) + r" \midrule",
        *map(line, cells(table)),
        r"\bottomrule\end{tabular}\end{table}",
    ]
    return "\n".join(lines) + "\n"
