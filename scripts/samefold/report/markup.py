"""Text and tables in Markdown and LaTeX. Whatever a user wrote shows as it was written."""

import re
from collections.abc import Iterable

import pandas as pd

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


def shown(value: object) -> str:
    """A cell as a manuscript prints it."""
    if pd.isna(value):
        return "–"
    return f"{value:.3f}".replace("-", "−") if isinstance(value, float) else str(value)


def between(low: float, high: float) -> str:
    return f"{shown(low)} to {shown(high)}"


def p_shown(p: float) -> str:
    return "<0.001" if p < 0.001 else shown(p)


def markdown_table(table: pd.DataFrame) -> str:
    def line(cells: Iterable[object]) -> str:
        return f"| {' | '.join(markdown(shown(cell)) for cell in cells)} |\n"

    rule = "|".join("--:" if dtype.kind in "fi" else ":--" for dtype in table.dtypes)
    return f"{line(table.columns)}|{rule}|\n{''.join(map(line, table.itertuples(index=False)))}"


def latex_table(table: pd.DataFrame, caption: str) -> str:
    """It needs the booktabs package."""

    def line(cells: Iterable[object]) -> str:
        texts = (latex(shown(cell)).replace("−", "$-$") for cell in cells)
        return " & ".join(texts) + r" \\"

    alignment = "".join("r" if dtype.kind in "fi" else "l" for dtype in table.dtypes)
    lines = [
        r"\begin{table}\centering\small",
        rf"\caption{{{latex(caption)}}}",
        rf"\begin{{tabular}}{{{alignment}}}\toprule",
        line(table.columns) + r" \midrule",
        *map(line, table.itertuples(index=False)),
        r"\bottomrule\end{tabular}\end{table}",
    ]
    return "\n".join(lines) + "\n"
