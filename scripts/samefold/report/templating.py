"""The one Jinja environment, over templates/.

Every value is escaped as HTML is, so that nothing a user wrote can pass for markup; `text` undoes
that at the end. A template may break its lines anywhere: a break becomes one space, or nothing
before a stop, comma, colon or closing bracket that ends a word.
"""

import html
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from samefold.core import phrases, printing
from samefold.report import markup


def text(template: str, /, **values: Any) -> str:
    """A template as one paragraph of plain text."""
    return plain(ENVIRONMENT.get_template(template).render(values))


def macros(template: str, /, **values: Any) -> Any:
    """A template's macros, as attributes. `plain` makes text of what one returns."""
    return ENVIRONMENT.get_template(template).make_module(values)


def plain(rendered: str) -> str:
    return html.unescape(_unbroken(rendered))


def _unbroken(rendered: object) -> str:
    closed = re.sub(r"\s*\n\s*(?=[.,;:)]+(\s|$))", "", str(rendered).strip())
    return re.sub(r"\s*\n\s*", " ", closed)


def joined(items: Iterable[object], last: str = "and") -> Markup:
    """`a, b and c`, without the items that are empty."""
    *most, end = [said for item in items if (said := _unbroken(escape(item)))] or [""]
    return Markup(f"{', '.join(most)} {last} {end}" if most else end)


def _plural(counted: Any, one: str = "", several: str = "s") -> str:
    """For a number or a list: `row{{ n | plural }}`, `{{ models | plural("is", "are") }}`."""
    return one if (len(counted) if hasattr(counted, "__len__") else counted) == 1 else several


def _percent(share: float, places: int | None = None) -> str:
    """With so many decimal places, or else with those that it has."""
    return f"{100 * share:g}%" if places is None else f"{share:.{places}%}"


def _cited(said: Markup, *exhibits: list[str], first: bool = False) -> Markup:
    """With their names at the end of its last sentence, in any brackets that end there.

    A sentence ends its line.
    """
    ends = list(re.finditer(r"(\))?\s*\.[ \t]*$", said, re.MULTILINE))
    if not ends or not (names := ", ".join(name for found in exhibits for name in found)):
        return said
    end = ends[0 if first else -1]
    return said[: end.start()] + (f"; {names})." if end[1] else f" ({names}).") + said[end.end() :]


ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    extensions=["jinja2.ext.do"],
)
ENVIRONMENT.tests["known"] = lambda value: not pd.isna(value)
ENVIRONMENT.filters |= {
    "any": any,
    "joined": joined,
    "labelled": lambda items, say: joined(map(say, items)),
    "plural": _plural,
    "counted": phrases.counted,
    "plain": plain,
    "unbroken": lambda said: Markup(_unbroken(escape(said))),
    "capitalised": lambda said: Markup(phrases.capitalised(_unbroken(escape(said)))),
    "thousands": "{:,.0f}".format,
    "number": format,
    "ln": math.log,
    "percent": _percent,
    "span": phrases.span,
    "significant": printing.significant,
    "duration": printing.duration,
    "shown": markup.shown,
    "between": markup.between,
    "p_shown": markup.p_shown,
    "with_interval": markup.with_interval,
    "apart": markup.apart,
    "like": markup.like,
    "typeset": printing.typeset,
    "cells": markup.cells,
    "cited": _cited,
}
