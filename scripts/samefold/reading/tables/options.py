"""What the config says about each column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from samefold.core.names import find_column, matching_columns
from samefold.reading.tables.grid import Grid
from samefold.settings import OTHER_COLUMNS, Reading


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


def column_options(
    columns: Mapping[str, object], reading: Reading, grid: Grid, strict: bool
) -> dict[str, Options]:
    """Unless `strict`, keys for columns that the file lacks are passed over."""
    everywhere = {old: new for old, new in reading.replace.items() if not isinstance(new, Mapping)}
    given: dict[str, Any] = {
        key: getattr(reading, key)
        for key in ("types", "missing", "stray_text", "decimal", "day_first")
    }
    given["replace"] = {OTHER_COLUMNS: everywhere} | {
        name: everywhere | dict(own)
        for name, own in reading.replace.items()
        if isinstance(own, Mapping)
    }
    shared: dict[str, Any] = {"semicolons": grid.separator == ";"}
    own: dict[str, dict[str, Any]] = {name: {"stored_as_text": True} for name in grid.text_columns}
    for key, value in given.items():
        for name, setting in (
            value if isinstance(value, Mapping) else {OTHER_COLUMNS: value}
        ).items():
            if name == OTHER_COLUMNS:
                shared[key] = setting
            elif strict or name in columns or matching_columns(name, columns):
                column = find_column(name, columns, key=f"data.{key}", source=grid.source)
                own.setdefault(column, {})[key] = setting
    common = Options(**shared)
    return {name: replace(common, **own[name]) if name in own else common for name in columns}
