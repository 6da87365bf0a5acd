"""Something about the data or the splits that the user should know, and that goes on record."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from samefold.core.codes import (
    GRAVE as GRAVE,
    KINDS as KINDS,
    LEAVES_ROWS_OUT as LEAVES_ROWS_OUT,
    STOPS,
    Code,
)
from samefold.core.config_lines import (
    BY_COLUMN,
    added_up,
    combined as combined,
    config_line,
    setting_of,
)
from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import matching_columns

MOST_WORDINGS = 5
"""Of findings with one code, so many are spelled out."""
MOST_CONFIRMED = 20
"""A line that only confirms a guess is not worth printing for more columns than this."""
_ADDED_UP = {"", "data.ignore", "data.types", "data.replace", *(f"data.{k}" for k in BY_COLUMN)}


@dataclass(frozen=True)
class Finding:
    code: Code
    kind: str = field(init=False)
    columns: list[str]
    """The offending columns, spelled as in the file."""
    message: str
    rows: list[int] = field(default_factory=list)
    remedy: str | None = None
    """The config line that resolves the finding, or overrides the guess."""
    target: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    alternatives: list[str] = field(default_factory=list)
    """Further config lines, of which any one resolves it."""
    accepted: bool = False
    """Whether the config's `accept` lets the study go on in spite of it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", self.code.partition(".")[0])

    @property
    def setting(self) -> tuple[str, Any]:
        """The remedy's key and value."""
        return setting_of(self.remedy or ": null")

    @property
    def stops(self) -> bool:
        return self.code in STOPS and not self.accepted

    @property
    def subjects(self) -> list[str]:
        """What `accept` has to name."""
        return self.columns or [self.code.partition(".")[2]]

    @property
    def offered(self) -> list[str]:
        """The remedy and its alternatives."""
        return [self.remedy, *self.alternatives] if self.remedy else self.alternatives

    def offering(self, lines: Sequence[str]) -> "Finding":
        return replace(self, remedy=next(iter(lines), None), alternatives=list(lines[1:]))

    @property
    def ways_out(self) -> list[str]:
        """Config lines. The last of a finding that stops the run accepts it as it is."""
        accept = [config_line(f"accept.{self.kind}", self.subjects)] if self.stops else []
        return self.offered + accept

    def __str__(self) -> str:
        return f"{self.message} Config: {self.remedy}" if self.remedy else self.message


def with_accepted(findings: Iterable[Finding], accept: Mapping[str, list[str]]) -> list[Finding]:
    """`accept` has the names that the config lists, by the kind of finding."""
    return [
        replace(finding, accepted=True)
        if finding.stops
        and all(matching_columns(name, accept.get(finding.kind, [])) for name in finding.subjects)
        else finding
        for finding in findings
    ]


def described(finding: Finding, with_target: bool = False, only_remedy: bool = False) -> str:
    """For a terminal, with each way out on a line of its own."""
    about = f" ({finding.target})" if finding.target and with_target else ""
    text = f"{finding.kind}{about}{', accepted' if finding.accepted else ''}: {finding.message}"
    text = textwrap.fill(text, 100, subsequent_indent="    ", break_on_hyphens=False)
    return "\n    > ".join([text, *finding.ways_out[: 1 if only_remedy else None]])


def require_settled(findings: Iterable[Finding]) -> None:
    """Raise if any of them stops a run."""
    if waiting := said_once(finding for finding in findings if finding.stops):
        told = ("\n    > ".join([finding.message, *finding.ways_out]) for finding in waiting)
        each = "for each finding " if len(waiting) > 1 else ""
        raise SamefoldError(
            "\n".join(told) + "\nThat would make the scores wrong. To go on, add one line after > "
            f"{each}to the end of the config. The last takes the data as they are, and the answer "
            "and the Methods will say so."
        )


def said_once(findings: Iterable[Finding]) -> list[Finding]:
    """Findings that say the same of several columns become one, with one remedy for all."""
    alike: dict[object, dict[str, list[Finding]]] = {}
    for number, finding in enumerate(findings):
        key = finding.setting[0]
        of_a_column = len(finding.columns) == 1 and key in _ADDED_UP
        wordings = alike.setdefault(
            (finding.code, finding.target, key, finding.accepted) if of_a_column else number, {}
        )
        wording = finding.message.replace(repr(finding.columns[0]), "") if of_a_column else ""
        if wording not in wordings and len(wordings) == MOST_WORDINGS:
            wording = list(wordings)[-1]
        wordings.setdefault(wording, []).append(finding)
    return [_as_one(same) for wordings in alike.values() for same in wordings.values()]


def _as_one(findings: list[Finding]) -> Finding:
    first, columns = findings[0], list(dict.fromkeys(f.columns[0] for f in findings if f.columns))
    if len(findings) == 1:
        return first
    confirms = first.kind == "reading" and len(columns) > MOST_CONFIRMED
    remedies = added_up([[finding.remedy] if finding.remedy else [] for finding in findings])
    cells = [each for finding in findings for each in finding.details.get("cells", ())]
    likewise = f" Likewise for {quoted(columns[1:], 5)}." if len(columns) > 1 else ""
    return replace(
        first,
        columns=columns,
        message=first.message + likewise,
        rows=sorted({row for finding in findings for row in finding.rows}),
        remedy=remedies[0] if remedies and not confirms else None,
        details={"cells": cells} if cells else {},
        alternatives=added_up([finding.alternatives for finding in findings]),
    )


def taken_as(column: str, meaning: str, held: Sequence[str], count: int) -> dict[str, Any]:
    """A finding's details: so many cells `held` these, and are `gaps` or `measurements` so far."""
    held = [*held[:MOST_WORDINGS], "others"] if len(held) > MOST_WORDINGS else held
    return {"cells": [{"column": column, "count": count, "held": list(held), "taken_as": meaning}]}


def units_of(details: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """From findings' `details`: the unit of each column whose cells spell it out."""
    return {name: unit for detail in details for name, unit in detail.get("units", {}).items()}
