"""What a suggested row must obey: the goals file's `vary`, `fixed` and `sums`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp

from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import find_column
from samefold.core.phrases import joined
from samefold.data.labels import find_label, spellings
from samefold.data.table import Table
from samefold.folds.preprocessing.categorical import category_keys
from samefold.workflow.using.goals import EXAMPLES, range_in, value_in

EXACT = 1e-9
"""As a share of a limit: what rounding may leave between a value and it."""


@dataclass(frozen=True)
class Limit:
    """On one column, or on the sum of several."""

    key: str
    """Its place in the file."""
    columns: list[str]
    low: float = -np.inf
    high: float = np.inf
    choices: list[Any] | None = None

    @property
    def span(self) -> str:
        ends = {"from": self.low, "up to": self.high}
        return " ".join(f"{word} {end:g}" for word, end in ends.items() if np.isfinite(end))

    def missed_by(self, rows: pd.DataFrame) -> np.ndarray:
        """0 for a row that obeys it. A gap obeys nothing."""
        if self.choices is not None:
            allowed = category_keys(pd.Series(self.choices, dtype=object))
            keys = [key.casefold() for key in category_keys(rows[self.columns[0]])]
            return 1.0 - np.isin(keys, [key.casefold() for key in allowed])
        total = rows[self.columns].to_numpy(float).sum(axis=1)
        beyond = np.maximum(self.low - total, total - self.high) / (np.abs(total) + EXACT)
        return np.nan_to_num(np.where(beyond <= EXACT, 0, 1 + np.tanh(beyond)), nan=2)


@dataclass(frozen=True)
class Limits:
    of_column: dict[str, Limit]
    sums: list[Limit]

    @classmethod
    def of(cls, given: Mapping[str, Any], table: Table, real: pd.DataFrame) -> Self:
        """`real` has the features of the training rows."""

        def feature(name: Any, key: str) -> str:
            return find_column(name, list(real), key=key, source="the model")

        of_column: dict[str, Limit] = {}
        for section in ("vary", "fixed"):
            for name, typed in given[section].items():
                limit = _limit(table, real[feature(name, section)], typed, f"{section}.{name}")
                if (other := of_column.setdefault(limit.columns[0], limit)) is not limit:
                    raise SamefoldError(f"{other.key} and {limit.key} limit one column. Keep one.")
        sums = []
        for number, entry in enumerate(given["sums"]):
            key, keys = f"sums[{number}]", {"columns", "between"}
            if not (
                isinstance(entry, dict)
                and entry.keys() == keys
                and isinstance(entry["columns"], list)
                and entry["columns"]
            ):
                raise SamefoldError(f"{key}: write it as in `sums: {EXAMPLES['sums']}`.")
            columns = list(dict.fromkeys(feature(name, key) for name in entry["columns"]))
            if words := [name for name in columns if table.kind(name) != "number"]:
                raise SamefoldError(f"{key}: {quoted(words)} holds no numbers to add up.")
            sums.append(Limit(key, columns, *range_in(table, columns[0], entry["between"], key)))
        return cls(of_column, sums)

    @property
    def every(self) -> list[Limit]:
        return [*self.of_column.values(), *self.sums]

    def missed_by(self, rows: pd.DataFrame) -> np.ndarray:
        return sum((limit.missed_by(rows) for limit in self.every), np.zeros(len(rows)))

    def on_the_edge(self, rows: pd.DataFrame) -> np.ndarray:
        """Whether a row's decimals add up to an end of a range, which a computer may overshoot."""
        found = np.zeros(len(rows), dtype=bool)
        for limit in (limit for limit in self.sums if limit.low < limit.high):
            parts = rows[limit.columns].to_numpy(float)
            at_end = np.isclose(parts.sum(axis=1, keepdims=True), [limit.low, limit.high], EXACT, 0)
            found |= at_end.any(axis=1) & (parts % 1 != 0).any(axis=1) & ((parts != 0).sum(1) > 1)
        return found

    def ends(self, real: pd.Series) -> tuple[float, float]:
        """Of a column of numbers. Where the file sets none, it has that of the training rows."""
        limit = self.of_column.get(str(real.name), Limit("", []))
        if limit.choices:
            return min(limit.choices), max(limit.choices)
        low = limit.low if limit.low > -np.inf else min(real.min(), limit.high)
        return low, limit.high if limit.high < np.inf else max(real.max(), low)

    def require_possible(self, real: pd.DataFrame) -> None:
        """Name the fewest sums that no row within the columns' ends can have together."""
        names = list(dict.fromkeys(name for limit in self.sums for name in limit.columns))
        ends = {name: np.nan_to_num(self.ends(real[name])) for name in names}

        def possible(sums: list[Limit]) -> bool:
            members = np.array([np.isin(names, limit.columns) for limit in sums], dtype=float)
            totals = LinearConstraint(members, [s.low for s in sums], [s.high for s in sums])
            bounds = Bounds(*np.transpose([*ends.values()]))
            return milp(np.zeros(len(names)), constraints=totals, bounds=bounds).success

        if not (sums := self.sums) or possible(sums):
            return
        for limit in self.sums:
            if (rest := [s for s in sums if s is not limit]) and not possible(rest):
                sums = rest
        columns = dict.fromkeys(name for limit in sums for name in limit.columns)
        within = [
            f"{name!r} {'is' if low == high else f'runs from {low:g} to'} {high:g} "
            f"({self.of_column[name].key if name in self.of_column else 'in training'})"
            for name in columns
            for low, high in [ends[name]]
        ]
        asked = joined(f"{s.key} ({' + '.join(s.columns)} {s.span})" for s in sums)
        raise SamefoldError(f"Nothing can meet {asked}, while {joined(within)}.")


def _limit(table: Table, real: pd.Series, typed: Any, key: str) -> Limit:
    """Two numbers or dates are a range, unless they stand under `choices`."""
    column = str(real.name)
    kind, is_range = table.kind(column), not isinstance(typed, list) or len(typed) == 2
    if key.startswith("fixed") or isinstance(typed, str):
        typed = [typed]
    elif isinstance(typed, dict) and typed.keys() == {"choices"}:
        typed = typed["choices"]
    elif is_range and kind == "number":
        return Limit(key, [column], *range_in(table, column, typed, key))
    elif is_range and kind == "date":
        first, last = range_in(table, column, typed, key, (real.min(), real.max()))
        days = {*pd.date_range(first, last), *real[real.between(first, last)]}
        return Limit(key, [column], choices=sorted(days))
    if not isinstance(typed, list) or not typed:
        raise SamefoldError(f"{key}: expected a list of the values that {column!r} may take.")
    choices = [value_in(table, column, one, key) for one in typed]
    if kind == "text":
        seen = list(spellings(real.dropna()))
        choices = [find_label(one, seen, key, "value") for one in choices]
    return Limit(key, [column], choices=choices)
