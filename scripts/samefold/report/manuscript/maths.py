"""Simple TeX maths as ordinary text with sub- and superscripts, for Word."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from samefold.report.manuscript.document import AS_TEXT, Span

_NAMES = "times cdot pm mp le leq ge geq ne neq approx sim infty sum prod int partial in to circ"
_SIGNS = dict(zip(_NAMES.split(), "×·±∓≤≤≥≥≠≠≈~∞∑∏∫∂∈→°", strict=True))
_SIGNS |= {"ldots": "…", "dots": "…", "rightarrow": "→", "varepsilon": "ε", "lambda": "λ"}
_SIGNS |= {"Lambda": "Λ", "left": "", "right": "", "!": "", "\\": " ", "quad": "\u2003"}
_SIGNS |= dict.fromkeys(",;: ", " ") | {n: n for n in ("log", "ln", "exp", "min", "max")}
_SIGNS |= {written[1:].removesuffix("{}"): sign for sign, written in AS_TEXT.items()}
_ACCENTS = {"hat": "\u0302", "bar": "\u0304", "overline": "\u0304", "tilde": "\u0303"}
_UPRIGHT = ("text", "textrm", "mathrm", "operatorname")


def as_text(maths: Span) -> Iterator[Span]:
    """A command that is not known here stays as it was typed."""
    tokens = re.findall(r"\\[a-zA-Z]+|\\?.", " ".join(maths.text.split()))[::-1]
    while tokens:
        yield from _atom(tokens, replace(maths, styles=maths.styles - {"math"}))


def _atom(tokens: list[str], like: Span, upright: bool = False) -> list[Span]:
    """Takes one sign, group or command from the end of `tokens`."""

    def argument(*styles: str, upright: bool = upright) -> list[Span]:
        while tokens[-1:] == [" "]:
            tokens.pop()
        return _atom(tokens, replace(like, styles=like.styles | {*styles}), upright)

    def said(text: str) -> list[Span]:
        return [replace(like, text=text)]

    def bracketed(spans: list[Span]) -> list[Span]:
        is_one = "".join(span.text for span in spans).isalnum()
        return spans if is_one else [*said("("), *spans, *said(")")]

    token = tokens.pop() if tokens else ""
    if token == "{":
        spans = []
        while tokens and tokens[-1] != "}":
            spans += _atom(tokens, like, upright)
        del tokens[-1:]
        return spans
    if token in ("^", "_"):
        return argument("sup" if token == "^" else "sub")
    if token.isalpha() and not upright:
        return [replace(like, text=token, styles=like.styles | {"em"})]
    if not token.startswith("\\"):
        return said(token if upright else token.replace("-", "−"))
    if (name := token[1:]) == "frac":
        return [*bracketed(argument()), *said("/"), *bracketed(argument())]
    if name == "sqrt":
        return [*said("√"), *bracketed(argument())]
    if name in _ACCENTS:
        return [replace(span, text=span.text + _ACCENTS[name]) for span in argument()]
    if name in (*_UPRIGHT, "mathbf"):
        return argument(*["strong"] * (name == "mathbf"), upright=True)
    with suppress(KeyError):
        case = "CAPITAL" if name.istitle() else "SMALL"
        return said(
            _SIGNS[name] if name in _SIGNS else unicodedata.lookup(f"GREEK {case} LETTER {name}")
        )
    return [*said(f"{token}{{"), *argument(), *said("}")] if tokens[-1:] == ["{"] else said(token)
