"""A goals file, and how well a prediction meets what it asks of a target."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace
from scipy.special import log_ndtr

from samefold.core.errors import SamefoldError, suggestion
from samefold.data.form import Form
from samefold.data.labels import find_label
from samefold.data.table import Table
from samefold.data.tables.number_text import split_unit, value_of
from samefold.data.tables.values import UnclearCellError, cell_value
from samefold.targets.task import Task
from samefold.workflow.config.config_file import read_as_text

SECTIONS = {"goals": dict, "vary": dict, "fixed": dict, "sums": list}
EXAMPLES = {
    "goals": "{strength: max}",
    "vary": "{Cement: [200, 500]}",
    "fixed": "{Age: 28}",
    "sums": "[{columns: [Cement, Sand], between: [900, 1100]}]",
}
OPEN = ("", "null", "~")
SIGNS = {"max": 1, "min": -1}
SPREADS_IN_INTERVAL = 3.3
"""As for 90% of a normal distribution. It only weighs one goal against another."""


def read_goals(path: Path) -> dict[str, Any]:
    """Every value is text, since only its column tells what `027` or `no` means."""
    typed = read_as_text(path, "file", f"`goals: {EXAMPLES['goals']}` or the like")
    given = {key: value for key, value in typed.items() if value not in OPEN}
    for key, value in given.items():
        if key not in SECTIONS:
            raise SamefoldError(f"{path}: {key} is no key of it. {suggestion(key, SECTIONS)}")
        if not isinstance(value, SECTIONS[key]):
            raise SamefoldError(f"{path}: write {key} as in `{key}: {EXAMPLES[key]}`.")
    if not given.get("goals"):
        raise SamefoldError(f"{path} has no goal. Add one, as in `goals: {EXAMPLES['goals']}`.")
    return {key: given.get(key, kind()) for key, kind in SECTIONS.items()}


def value_in(table: Table, column: str, typed: Any, key: str) -> Any:
    """A value of the file, read as the study read that column's cells."""
    form = replace(table.forms.get(column) or Form(kind="number"), codes=[], stray_text="refuse")
    found = None
    if isinstance(typed, str):
        is_number = form.kind == "number"
        if is_number and split_unit(typed)[1] not in ("", "%", form.unit):
            raise SamefoldError(f"{key}: write {typed!r} without a unit, as {column!r} has it.")
        plain = value_of(typed) if is_number and "," not in typed else None
        try:
            found = cell_value(plain if isinstance(plain, float) else typed, form, column)
        except UnclearCellError as fault:
            reason = str(fault).removesuffix(", or leave it blank")
            raise SamefoldError(f"{key}: {typed!r} {reason}.") from None
    if found is None:
        raise SamefoldError(f"{key}: expected one value of {column!r}; got {typed!r}.")
    return found


def ends_of(given: Any, key: str) -> list[Any]:
    """Of `[low, high]`, `{min: low, max: high}` or a single value. None for an open end."""
    if isinstance(given, Mapping) and given and given.keys() <= SIGNS.keys():
        given = [given.get("min", ""), given.get("max", "")]
    if isinstance(given, str):
        given = [given, given]
    if not isinstance(given, list) or [*map(type, given)] != [str, str]:
        raise SamefoldError(f"{key}: expected a range, as in [1, 5] or {{min: 1}}; got {given}.")
    return [None if end in OPEN else end for end in given]


def range_in(
    table: Table, column: str, given: Any, key: str, widest: tuple[Any, Any] = (-np.inf, np.inf)
) -> tuple[Any, Any]:
    """An open end is that of `widest`."""
    low, high = (
        default if end is None else value_in(table, column, end, key)
        for end, default in zip(ends_of(given, key), widest, strict=True)
    )
    if low > high:
        raise SamefoldError(f"{key}: nothing is at least {_shown(low)} and at most {_shown(high)}.")
    return low, high


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else f"{value:%Y-%m-%d}"


@dataclass(frozen=True)
class NumberGoal:
    sign: int
    """1 for as much as possible, -1 for as little, and 0 for anything from `low` to `high`."""
    low: float
    high: float
    """With a sign, the least and the greatest that were measured."""

    def weigh(self, judged: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The logarithm of each prediction's desirability, and whether it meets the goal."""
        value, below, above = judged[["y_pred", "y_low", "y_high"]].to_numpy(float).T
        if self.sign:
            along = (value - (self.low if self.sign > 0 else self.high)) / (self.high - self.low)
            softened = np.logaddexp(0, (10 * self.sign * along).clip(min=-50)) / 10
            return np.log(softened), np.ones(len(value), dtype=bool)
        spread = ((above - below) / SPREADS_IN_INTERVAL).clip(1e-12, 1e100)
        inside = log_ndtr((value - self.low) / spread) + log_ndtr((self.high - value) / spread)
        if self.low == self.high:
            return inside, (below <= self.low) & (self.high <= above)
        return inside, (self.low <= value) & (value <= self.high)

    def doubt(self, judged: pd.DataFrame) -> np.ndarray:
        return (judged["y_high"] - judged["y_low"]).to_numpy(float).clip(max=1e100)

    def columns(self, target: str, judged: pd.DataFrame) -> dict[str, pd.Series]:
        names = {target: "y_pred", f"{target}_low": "y_low", f"{target}_high": "y_high"}
        return {name: judged[column] for name, column in names.items()}


@dataclass(frozen=True)
class ClassGoal:
    worth: dict[str, float]
    """Of each class, from 0 to 1."""

    def weigh(self, judged: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        expected = sum(judged[f"p_{name}"] * worth for name, worth in self.worth.items())
        return np.log(np.asarray(expected) + 1e-6), judged["y_pred"].map(self.worth).to_numpy() > 0

    def doubt(self, judged: pd.DataFrame) -> np.ndarray:
        return 1 - (judged[[f"p_{name}" for name in self.worth]].to_numpy() ** 2).sum(axis=1)

    def columns(self, target: str, judged: pd.DataFrame) -> dict[str, pd.Series]:
        held = judged[[f"in_set_{name}" for name in self.worth]].to_numpy(bool)
        sets = ["; ".join(np.array([*self.worth], dtype=object)[row]) for row in held]
        each = {f"{target}_p_{name}": judged[f"p_{name}"] for name in self.worth}
        return {target: judged["y_pred"], **each, f"{target}_set": pd.Series(sets, judged.index)}


Goal = NumberGoal | ClassGoal


def goal_of(given: Any, table: Table, task: Task) -> Goal:
    key, classes = f"goals.{task.name}", task.classes
    sign = SIGNS.get(given, 0) if isinstance(given, str) and given not in classes else 0
    if not classes:
        if sign:
            return NumberGoal(sign, task.y[task.rows].min(), task.y[task.rows].max())
        if isinstance(given, str) and not any(map(str.isdigit, given)):
            raise SamefoldError(f"{key}: expected max, min or a range; got {given!r}.")
        return NumberGoal(0, *range_in(table, task.column, given, key))

    def place(label: Any) -> int:
        return classes.index(find_label(str(label), classes, key, "class"))

    if not sign and not isinstance(given, Mapping):
        wanted = [*map(place, given if isinstance(given, list) and given else [given])]
        return ClassGoal({name: float(number in wanted) for number, name in enumerate(classes)})
    if "ordered classes" not in task.kind.traits:
        raise SamefoldError(
            f"{key}: its classes have no order, so name those you want. {suggestion('', classes)}"
        )
    if sign:
        return ClassGoal(dict(zip(classes, np.linspace(0, 1, len(classes))[::sign], strict=True)))
    least, most = ends_of(given, key)
    low, high = place(least or classes[0]), place(most or classes[-1])
    if low > high:
        raise SamefoldError(
            f"{key}: no class is at least {classes[low]} and at most {classes[high]}."
        )
    return ClassGoal({name: float(low <= number <= high) for number, name in enumerate(classes)})
