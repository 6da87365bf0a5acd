"""Something about the data or the splits that the user should know, and that goes on record."""

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Literal, get_args

from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import matching_columns

Code = Literal[
    "unreadable.stray_text",
    "unreadable.limits",
    "unreadable.categories",
    "unreadable.decimal_mark",
    "unreadable.date_order",
    "unreadable.units",
    "unreadable.spellings",
    "unreadable.recoded",
    "unreadable.swapped_dates",
    "unreadable.superscripts",
    "unreadable.gap_code",
    "unreadable.percent",
    "unreadable.names",
    "leak.column",
    "leak.mass_range",
    "leak.external",
    "leak.one_class",
    "leak.suspected",
    "identifier.column",
    "group_spelling.merged",
    "group_spelling.dragged",
    "duplicates.twins",
    "duplicates.group_mates",
    "duplicates.left_out",
    "duplicates.external_groups",
    "duplicates.external_twins",
    "duplicates.same_names",
    "duplicates.unchecked",
    "confounded.groups",
    "confounded.batch",
    "drift.masses",
    "drift.spectra",
    "drift.stage",
    "drift.not_masses",
    "quality.noisy",
    "quality.outlying",
    "quality.left_out",
    "rare_class.few_rows",
    "skewed.target",
    "split.impossible",
    "split.lacks_class",
    "split.untested",
    "split.identical",
    "split.left_out",
    "split.one_time",
    "split.validated_on_groups",
    "split.validated_on_rows",
    "label_spelling.merged",
    "label_spelling.kept_apart",
    "missing.blank_left_out",
    "missing.external_left_out",
    "missing.spectra_left_out",
    "missing.blank_group",
    "missing.column",
    "missing.gap_code",
    "missing.mostly_gaps",
    "missing.short_lines",
    "missing.formulas",
    "constant.column",
    "constant.huge_values",
    "selection.rows_left_out",
    "selection.classes_left_out",
    "selection.classes_merged",
    "selection.mixed_left_out",
    "selection.replicates_averaged",
    "reading.encoding",
    "reading.separator",
    "reading.sheet",
    "reading.merged_cells",
    "reading.header",
    "reading.repeated_header",
    "reading.under_header",
    "reading.comments",
    "reading.stray_quotes",
    "reading.value_labels",
    "reading.footer",
    "reading.renamed",
    "reading.gap_words",
    "reading.na_category",
    "reading.decimal_mark",
    "reading.unit",
    "reading.clock",
    "reading.date_order",
    "reading.day_numbers",
    "reading.numbers_as_text",
    "reading.stray_text",
    "reading.joined",
    "reading.positive",
    "reading.peak_lists",
    "reading.preprocessed",
    "reading.ready_bins",
    "reading.cut_short",
    "reading.several_spectra",
    "reading.short_range",
    "reading.superscripts",
    "reading.percent",
    "reading.leading_zeros",
    "reading.not_bins",
    "reading.absent_peaks",
    "reading.common_range",
    "reading.patients",
]
"""What a finding is about, for programs. Its kind is the part before the dot; gravest first."""
BY_COLUMN = ("missing", "stray_text", "decimal", "day_first")
"""The keys of `data` that take one value for all columns, or a value for each."""
KINDS = tuple(dict.fromkeys(code.partition(".")[0] for code in get_args(Code)))
GRAVE = ("unreadable", "leak", "identifier", "group_spelling", "confounded", "drift")
"""The kinds that may bear on the scores."""
STOPS = frozenset(
    {code for code in get_args(Code) if code.startswith("unreadable.")}
    | {"leak.column", "leak.mass_range"}
)
"""These would make the scores wrong, so nothing trains until each is put right or accepted."""
LEAVES_ROWS_OUT: frozenset[Code] = frozenset(
    {
        "selection.rows_left_out",
        "duplicates.left_out",
        "missing.blank_left_out",
        "missing.external_left_out",
        "missing.spectra_left_out",
        "quality.left_out",
        "selection.mixed_left_out",
        "selection.replicates_averaged",
        "reading.repeated_header",
        "reading.footer",
    }
)

MOST_WORDINGS = 5
"""Of findings with one code, so many are spelled out."""
MOST_CONFIRMED = 20
"""A line that only confirms a guess is not worth printing for more columns than this."""
_ADDED_UP = {"", "data.ignore", "data.types", "data.replace", *(f"data.{k}" for k in BY_COLUMN)}

# Version 1 stored no codes. Its wording is fixed, and tells those that a report asks for.
_VERSION_1: dict[str, Code] = {
    "Left out for repeating an earlier row": "duplicates.left_out",
    "Left out for a blank": "missing.blank_left_out",
    "spectra cannot be used, and are left out": "missing.spectra_left_out",
    ", which is left out.": "reading.repeated_header",
    "A footer or totals on line": "reading.footer",
    "spectra are lists of peaks": "reading.peak_lists",
}


def units_of(details: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """From findings' `details`: the unit of each column whose cells spell it out."""
    return {name: unit for own in details for name, unit in own.get("units", {}).items()}


def config_line(key: str, value: object) -> str:
    """A line that can be added, as it is, to the end of a config."""
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def _setting(line: str) -> tuple[str, Any]:
    key, _, value = line.partition(": ")
    return key, json.loads(value)


def combined(old: Any, new: Any) -> Any:
    """The value of a key that two such lines set: lists and mappings are added to."""
    if isinstance(new, list) and old is not None:
        old = old if isinstance(old, list) else [old]
        return [*old, *(item for item in new if item not in old)]
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: combined(old.get(key), value) for key, value in new.items()}
    return new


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
        return _setting(self.remedy or ": null")

    @property
    def stops(self) -> bool:
        return self.code in STOPS and not self.accepted

    @property
    def subjects(self) -> list[str]:
        """What `accept` has to name."""
        return self.columns or [self.code.partition(".")[2]]

    @property
    def ways_out(self) -> list[str]:
        """Config lines. The last of a finding that stops the run accepts it as it is."""
        lines = [*filter(None, [self.remedy]), *self.alternatives]
        return lines + [config_line(f"accept.{self.kind}", self.subjects)] * self.stops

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
    text = f"{finding.kind}{about}{', accepted' * finding.accepted}: {finding.message}"
    text = textwrap.fill(text, 100, subsequent_indent="    ", break_on_hyphens=False)
    return "\n    > ".join([text, *finding.ways_out[: 1 if only_remedy else None]])


def require_settled(findings: Iterable[Finding]) -> None:
    """Raise if any of them stops a run."""
    if waiting := said_once(finding for finding in findings if finding.stops):
        told = ("\n    > ".join([finding.message, *finding.ways_out]) for finding in waiting)
        raise SamefoldError(
            "\n".join(told) + "\nThat would make the scores wrong. To go on, add one line after > "
            f"{'for each finding ' * (len(waiting) > 1)}to the end of the config. The last takes "
            "the data as they are, and the answer and the Methods will say so."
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
    remedies = _added_up([[finding.remedy] if finding.remedy else [] for finding in findings])
    return replace(
        first,
        columns=columns,
        message=first.message + f" Likewise for {quoted(columns[1:], 5)}." * (len(columns) > 1),
        rows=sorted({row for finding in findings for row in finding.rows}),
        remedy=remedies[0] if remedies and not confirms else None,
        details={},
        alternatives=_added_up([finding.alternatives for finding in findings]),
    )


def _added_up(lines: list[list[str]]) -> list[str]:
    """One line for each key that every finding has a line for."""
    settings = [dict(map(_setting, of_one)) for of_one in lines]
    return [
        config_line(key, reduce(combined, (setting[key] for setting in settings)))
        for key in settings[0]
        if all(key in setting for setting in settings)
    ]


def with_code(stored: dict[str, Any]) -> dict[str, Any]:
    """A finding from the audit.json of any release. The code is None if it cannot be told."""
    codes = (code for words, code in _VERSION_1.items() if words in stored["message"])
    return {"code": next(codes, None)} | stored
