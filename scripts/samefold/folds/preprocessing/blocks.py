"""Which rule of the config serves which column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from samefold.core.errors import SamefoldError, quoted
from samefold.core.settings import Block
from samefold.data.selectors import selected
from samefold.data.table import Table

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
        named = set(selected(table, rule.columns, f"{key}.columns"))
        plans = [_plan(table, name, rule, key) for name in features if name in named]
        tunes_numbers = any(getattr(rule, o) != getattr(Block(), o) for o in _NUMERIC_OPTIONS)
        if tunes_numbers and plans and all(plan.categorical for plan in plans):
            raise SamefoldError(
                f"{key}: impute, transform and scale act on numbers, but "
                f"{quoted(plan.name for plan in plans)} of {table.source} would be categories."
            )
        taken = {plan.name: plan for plan in plans} | taken
    return [taken.get(name) or _plan(table, name, Block(), "preprocess") for name in features]


def without(plans: Sequence[ColumnPlan], hidden: Collection[str]) -> list[ColumnPlan]:
    """A hidden column is no feature, and does not fill another's gaps either."""

    def blind(rule: Block) -> Block:
        by_hidden = isinstance(rule.impute, dict) and rule.impute["median_by"] in hidden
        return replace(rule, impute="median") if by_hidden else rule

    return [replace(plan, rule=blind(plan.rule)) for plan in plans if plan.name not in hidden]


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
