"""What the config says about each column."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from samefold.core.config_lines import BY_COLUMN
from samefold.core.names import find_column, matching_columns
from samefold.core.settings import OTHER_COLUMNS, Reading
from samefold.data.tables.grid import Grid


@dataclass(frozen=True, kw_only=True)
class Options:
    """The config's keys for one column, and what the rest of the file suggests."""

    types: str | None = None
    missing: Sequence[Any] | None = None
    replace: Mapping[Any, Any] = field(default_factory=dict)
    stray_text: str = "refuse"
    decimal: str | None = None
    day_first: bool | None = None
    semicolons: bool = False
    stored_as_text: bool = False
    has_percent: bool = False
    gap_codes: bool = True
    accepted: bool = False


def column_options(
    columns: Collection[str], reading: Reading, grid: Grid, strict: bool, codes: bool
) -> dict[str, Options]:
    """Unless `strict`, keys for columns that the file lacks are passed over."""
    everywhere = {old: new for old, new in reading.replace.items() if not isinstance(new, Mapping)}
    given: dict[str, Any] = {key: getattr(reading, key) for key in ("types", *BY_COLUMN)}
    given["replace"] = {OTHER_COLUMNS: everywhere} | {
        name: everywhere | dict(changes)
        for name, changes in reading.replace.items()
        if isinstance(changes, Mapping)
    }
    shared: dict[str, Any] = {"semicolons": grid.separator == ";", "has_percent": grid.has_percent}
    single: dict[str, dict[str, Any]] = {n: {"stored_as_text": True} for n in grid.text_columns}
    for name in (name for said in reading.accepted for name in matching_columns(said, columns)):
        single.setdefault(name, {})["accepted"] = True
    for key, value in given.items():
        by_column = value if isinstance(value, Mapping) else {OTHER_COLUMNS: value}
        for name, setting in by_column.items():
            if name == OTHER_COLUMNS:
                shared[key] = setting
            elif strict or name in columns or matching_columns(name, columns):
                column = find_column(name, columns, key=f"data.{key}", source=grid.source)
                single.setdefault(column, {})[key] = setting
    common = Options(gap_codes=codes, **shared)
    return {name: replace(common, **single[name]) if name in single else common for name in columns}
