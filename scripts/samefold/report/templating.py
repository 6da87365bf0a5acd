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
from jinja2.runtime import Context
from markupsafe import Markup, escape

from samefold.core import phrases, printing
from samefold.core.printing import opening, with_unit
from samefold.report import markup, references

REF = re.compile(r"<ref ([^>]+)>|</ref>")
"""Around what an author's text has a reference for: see manuscript/drafting.py."""


def text(template: str, /, **values: Any) -> str:
    """A template as one paragraph of plain text."""
    return plain(ENVIRONMENT.get_template(template).render(values))


def macros(template: str, /, **values: Any) -> Any:
    """A template's macros, as attributes. `plain` makes text of what one returns."""
    return ENVIRONMENT.get_template(template).make_module(values)


def plain(rendered: str) -> str:
    return html.unescape(_unbroken(REF.sub("", rendered)))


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


def _clipped(name: str, words: int) -> str:
    """A user's name for something, where a long one would take all the room."""
    parts = name.split()
    return " ".join(parts[:words]) + "…" if parts[words:] else name


@jinja2.pass_context
def _shown(context: Context, value: float, metric: str | None = None) -> str:
    """With the unit and the decimals of a metric: the target's own, unless another is named."""
    return context["scale"](metric)(value)


@jinja2.pass_context
def _between(context: Context, low: float, high: float, metric: str | None = None) -> str:
    return context["scale"](metric).showing(low, high, 1).between(low, high)


@jinja2.pass_context
def _with_interval(context: Context, score: Any, level: str = "", percent: bool = False) -> str:
    if percent:
        return markup.as_percent(score, level)
    scale = context["scale"](score.metric).showing(score.ci_low, score.ci_high, 1)
    return scale.estimate(score.value, score.ci_low, score.ci_high, level)


@jinja2.pass_context
def _change(context: Context, value: float, low: float, high: float, metric: str | None) -> str:
    """`0.3 MPa, 95% interval −0.1 to 0.7 MPa`. A difference can be more precise than a score."""
    scale = context["scale"](metric).showing(low, high)
    ends = "" if pd.isna(low) else f", {context['level']} interval {scale.between(low, high)}"
    return scale(value) + ends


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
ENVIRONMENT.globals |= {"cite": references.cite, "cited_in": references.cited_in}
ENVIRONMENT.tests["known"] = lambda value: not pd.isna(value)
ENVIRONMENT.filters |= {
    "any": any,
    "as_tuple": tuple,
    "joined": joined,
    "labelled": lambda items, say, last="and": joined(map(say, items), last),
    "plural": _plural,
    "clipped": _clipped,
    "counted": phrases.counted,
    "plain": plain,
    "unbroken": lambda said: Markup(_unbroken(escape(said))),
    "capitalised": lambda said: Markup(opening(_unbroken(escape(said)))),
    "thousands": "{:,.0f}".format,
    "number": format,
    "ln": math.log,
    "percent": _percent,
    "span": phrases.span,
    "significant": printing.significant,
    "duration": printing.duration,
    "shown": _shown,
    "between": _between,
    "with_interval": _with_interval,
    "change": _change,
    "p_shown": markup.p_shown,
    "with_unit": with_unit,
    "apart": markup.apart,
    "typeset": printing.typeset,
    "cells": markup.cells,
    "cited": _cited,
}
