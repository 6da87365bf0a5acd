"""The plain text of templates/."""

import json
import re
import shlex
import textwrap
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from samefold.core.errors import listed
from samefold.core.phrases import counted, joined, places_for
from samefold.core.printing import score, written
from samefold.report.markup import markdown
from samefold.targets.metrics.panel import METRICS


def _with_interval(row: pd.Series) -> str:
    numbers = row[["value", "ci_low", "ci_high"]].astype(float).tolist()
    value, low, high = (score(number, numbers) for number in numbers)
    if pd.isna(row["value"]):
        return "undefined"
    return value if pd.isna(row["ci_low"]) else f"{value} ({low} to {high})"


def _signed(change: float) -> str:
    return ("+" if change > 0 else "") + written(change, places_for(change, digits=2))


def _metric(name: str, unit: str | None) -> str:
    if name not in METRICS:
        return name
    return METRICS[name].label + f" ({unit})" * bool(unit and METRICS[name].in_units)


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
    extensions=["jinja2.ext.do"],
)
_ENVIRONMENT.tests["known"] = pd.notna
_ENVIRONMENT.filters |= {
    "counted": counted,
    "joined": joined,
    "listed": listed,
    "markdown": markdown,
    "metric": _metric,
    "quoted": shlex.quote,
    "setting": partial(json.dumps, ensure_ascii=False),
    "signed": _signed,
    "with_interval": _with_interval,
}


def rendered(template: str, /, **values: Any) -> str:
    return _ENVIRONMENT.get_template(template).render(values)


def for_a_terminal(text: str) -> str:
    """Wrapped, and without any control codes that a received study holds."""
    wrap = partial(textwrap.fill, width=100, break_on_hyphens=False, break_long_words=False)
    lines = (re.sub(r"[\x00-\x1f\x7f-\x9f]", "?", line) for line in text.splitlines())
    return "\n".join(wrap(line, subsequent_indent="    " * line.startswith(" ")) for line in lines)
