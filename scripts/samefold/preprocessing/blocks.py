"""Which rule of the config serves which column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from samefold.core.errors import SamefoldError, quoted
from samefold.data.table import Table
from samefold.settings import Block

_NUMERIC_OPTIONS = ("impute", "transform", "scale")


@dataclass(frozen=True, kw_only=True)
class ColumnPlan:
    name: str
    rule: Block
    categorical: bool
    key: str
    """The rule's place in the config, for messages."""


def plan_columns(table: Table, features: Sequence[str], rules: Sequence[Block]) -> list[ColumnPlan]:
    """A plan per feature, in the table's order. The first rule that selects a column takes it."""
    taken: dict[str, ColumnPlan] = {}
    for number, rule in enumerate(rules):
        key = f"preprocess[{number}]"
        if isinstance(rule.impute, dict):
            rule = replace(rule, impute={"median_by": _feature(table, features, rule.impute, key)})
        selected = set(_selected(table, rule.columns, f"{key}.columns"))
        plans = [_plan(table, name, rule, key) for name in features if name in selected]
        tunes_numbers = any(getattr(rule, o) != getattr(Block(), o) for o in _NUMERIC_OPTIONS)
        if tunes_numbers and plans and all(plan.categorical for plan in plans):
            raise SamefoldError(
                f"{key}: impute, transform and scale act on numbers, but "
                f"{quoted(plan.name for plan in plans)} of {table.source} would be categories."
            )
        taken = {plan.name: plan for plan in plans} | taken
    return [taken.get(name) or _plan(table, name, Block(), "preprocess") for name in features]


def _plan(table: Table, name: str, rule: Block, key: str) -> ColumnPlan:
    categorical = rule.encode != "auto" or table.kind(name) == "text"
    return ColumnPlan(name=name, rule=rule, categorical=categorical, key=key)


def _feature(table: Table, features: Sequence[str], impute: dict[str, str], key: str) -> str:
    column = table.column(impute["median_by"], f"{key}.impute.median_by")
    if column not in features:
        raise SamefoldError(
            f"{key}.impute.median_by: {column!r} is not a feature. Filling gaps by a target, "
            "group or ignored column would let it into the model; name a feature."
        )
    return column


def _selected(table: Table, selector: Any, key: str) -> list[str]:
    headers = list(table.values)
    match selector:
        case None:
            return headers
        case list():
            return [name for item in selector for name in _selected(table, item, key)]
        case {"from": start, "to": end}:
            first, last = (headers.index(table.column(name, key)) for name in (start, end))
            if first > last:
                raise SamefoldError(f"{key}: {start!r} comes after {end!r}. Swap `from` and `to`.")
            return headers[first : last + 1]
        case {"pattern": pattern}:
            if found := [name for name in headers if re.search(pattern, name, re.IGNORECASE)]:
                return found
            raise SamefoldError(
                f"{key}: {pattern} matches no column of {table.source}: {quoted(headers)}."
            )
    return [table.column(selector, key)]
