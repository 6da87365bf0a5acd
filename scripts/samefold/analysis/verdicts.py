"""Scores and comparisons as the record holds them. A number that is not known is NaN."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self, TypeVar

import pandas as pd

from samefold.analysis.comparisons import BETTER, EQUIVALENT, UNDECIDED, WORSE, relation
from samefold.analysis.scorer import PROPER, few_groups
from samefold.core.settings import Statistics
from samefold.targets.metrics.panel import METRICS

T = TypeVar("T")
Row = Mapping[str, Any]
Verdict = Literal["better", "equivalent", "worse", "undecided"]
_VERDICTS: dict[str, Verdict] = {
    BETTER: "better",
    EQUIVALENT: "equivalent",
    WORSE: "worse",
    UNDECIDED: "undecided",
}


@dataclass(frozen=True, kw_only=True)
class Score:
    metric: str
    value: float
    ci_low: float
    ci_high: float
    note: str
    groups: float
    is_rough: bool
    """Whether its interval rests on few groups."""


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """A score minus the reference's, on the same test rows."""

    model: str
    verdict: Verdict
    metric: str
    """The target's, or the proper score that the test rests on."""
    difference: float
    ci_low: float
    ci_high: float
    lead: float
    """The difference, turned so that more is better."""
    p_value: float
    p_adjusted: float
    detectable: float | None
    """The difference that these data would find four times in five."""
    groups_needed: float | None
    """To show a difference as small as the margin."""
    note: str
    stated: str
    """The verdict as its table words it. Where there was no test, it may say why."""


@dataclass(frozen=True, kw_only=True)
class Gap:
    """One protocol's score minus another's, each of the model chosen without the test rows."""

    verdict: Verdict
    difference: float
    ci_low: float
    ci_high: float
    p_adjusted: float

    def __neg__(self) -> Self:
        turned: dict[Verdict, Verdict] = {"better": "worse", "worse": "better"}
        return replace(
            self,
            verdict=turned.get(self.verdict, self.verdict),
            difference=-self.difference,
            ci_low=-self.ci_high,
            ci_high=-self.ci_low,
        )


def of_row(part: type[T], row: Row, **decided: Any) -> T:
    """A part of the record, whose other fields are the row's cells of the same names."""
    cells = {f.name: row[f.name] for f in fields(part) if f.name in row}  # type: ignore[arg-type]
    if "note" in cells and pd.isna(cells["note"]):
        cells["note"] = ""
    return part(**cells | decided)


def score_of(row: Row) -> Score:
    is_rough = bool(pd.notna(row["ci_low"]) and few_groups(row["groups"]))
    return of_row(Score, row, is_rough=is_rough)


def comparison_of(row: Row, statistics: Statistics) -> Comparison:
    return of_row(
        Comparison,
        row,
        verdict=_verdict(row, statistics),
        lead=METRICS[row["metric"]].sign * row["difference"],
        detectable=row["detectable"] if row["detectable"] > 0 else None,
        groups_needed=row["groups_needed"] if row["groups_needed"] > 0 else None,
        stated=row["verdict"],
    )


def gap_of(row: Row, statistics: Statistics) -> Gap | None:
    """From a row of selection.csv. None where there was no test."""
    if pd.isna(p := row["gap_p_adjusted"]):
        return None
    found = {"difference": row["gap"], "ci_low": row["gap_low"], "ci_high": row["gap_high"]}
    tested = found | {"metric": row["metric"], "p_value": p, "p_adjusted": p}
    return of_row(Gap, tested, verdict=_verdict(tested, replace(statistics, margin=None)))


def _verdict(row: Row, statistics: Statistics) -> Verdict:
    if row["metric"] == PROPER.name:  # a margin is in the unit of the target's own metric
        statistics = replace(statistics, margin=None)
    return _VERDICTS[relation(row, statistics)]


def beat_chance(rows: pd.DataFrame) -> pd.Series:
    """For rows of chance.csv."""
    return rows["verdict"] == f"{BETTER} chance"


def differs(rows: pd.DataFrame, statistics: Statistics) -> pd.Series:
    """For rows of comparisons.csv or ablations.csv: whether the verdict is better or worse."""
    found = [_verdict(row, statistics) in ("better", "worse") for row in rows.to_dict("records")]
    return pd.Series(found, rows.index, bool)
