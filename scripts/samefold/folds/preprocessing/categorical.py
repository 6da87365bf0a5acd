"""Encoding a column of categories."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.data.labels import label_key, label_order
from samefold.folds.preprocessing.blocks import ColumnPlan


def category_keys(cells: pd.Series) -> list[str]:
    """One spelling per category, and "" for a gap."""
    codes, distinct = pd.factorize(cells)
    keys = [label_key(cell) for cell in distinct]
    texts = [key if isinstance(key, str) else f"{key.normalize():f}" for key in keys] + [""]
    return [texts[code] for code in codes]


@dataclass(frozen=True, kw_only=True)
class CategoricalColumn:
    """The categories of the training rows, numbered from 1. A gap is a category of its own.

    Code 0 is for every category that training did not see, and encodes as all zeros.
    """

    name: str
    encoding: str
    seen: list[str]
    """Also those that are too rare for a code."""
    codes: dict[str, int]
    bits: int

    @classmethod
    def fit(cls, plan: ColumnPlan, training: pd.DataFrame) -> Self:
        rule = plan.rule
        encoding = "one_hot" if rule.encode == "auto" else rule.encode
        counts = Counter(category_keys(training[plan.name]))
        if rule.order is not None:
            coded = category_keys(pd.Series(rule.order, dtype=object))
            if unlisted := sorted(counts.keys() - {"", *coded}):
                raise SamefoldError(f"{plan.key}.order: add {unlisted} of {plan.name!r} to it.")
        else:
            coded = sorted(counts, key=label_order)
            if encoding == "one_hot":
                commonest = set(sorted(coded, key=lambda key: -counts[key])[: rule.max_categories])
                coded = [key for key in coded if key in commonest]
        codes = {key: code for code, key in enumerate(coded, start=1)}
        needed = len(codes).bit_length()
        bits = rule.bits or needed
        if encoding == "binary" and bits < needed:
            raise SamefoldError(
                f"{plan.key}.bits: the {len(codes)} categories of {plan.name!r} need "
                f"{needed} bits; got {bits}."
            )
        seen = sorted({"", *counts})
        return cls(name=plan.name, encoding=encoding, seen=seen, codes=codes, bits=bits)

    @property
    def names(self) -> list[str]:
        return [self.name]

    @property
    def widths(self) -> list[int]:
        return [len(self.feature_names)]

    @property
    def feature_names(self) -> list[str]:
        if self.encoding == "one_hot":
            return [f"{self.name} = {key or '(blank)'}" for key in self.codes]
        if self.encoding == "binary":
            return [f"{self.name} bit {bit}" for bit in range(self.bits)]
        return [self.name]

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        codes = np.array([self.codes.get(key, 0) for key in self._keys(rows)], int)
        if self.encoding == "one_hot":
            return codes[:, None] == np.arange(1, len(self.codes) + 1)
        if self.encoding == "binary":
            return (codes[:, None] >> np.arange(self.bits)) & 1
        return codes[:, None] / len(self.codes)

    def outside(self, rows: pd.DataFrame, margin: float) -> Iterator[tuple[int, str, str]]:
        """The row, the column and the reason, of each new category. Only numbers have a margin."""
        cells, seen = rows[self.name], set(self.seen)
        for row, key in enumerate(self._keys(rows)):
            if key not in seen:
                cell = str(cells.iloc[row])
                yield row, self.name, f"{self.name!r} was never {cell!r} in training"

    def _keys(self, rows: pd.DataFrame) -> list[str]:
        """A new category is the one seen in training that differs from it in case alone, if any."""
        seen, kin = set(self.seen), Counter(map(str.casefold, self.seen))
        by_letters = {key.casefold(): key for key in seen if kin[key.casefold()] == 1}
        keys = category_keys(rows[self.name])
        return [key if key in seen else by_letters.get(key.casefold(), key) for key in keys]
