"""Encoding a column of categories."""

from collections import Counter

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.data.labels import label_key
from samefold.preprocessing.blocks import ColumnPlan


def category_keys(cells: pd.Series) -> list[str]:
    """One spelling per category, and "" for a gap."""
    codes, distinct = pd.factorize(cells)
    keys = [label_key(cell) for cell in distinct]
    texts = [key if isinstance(key, str) else f"{key.normalize():f}" for key in keys] + [""]
    return [texts[code] for code in codes]


class CategoricalColumn:
    """The categories of the training rows, numbered from 1. A gap is a category of its own.

    Code 0 is for every category that training did not see, and encodes as all zeros.
    """

    def __init__(self, plan: ColumnPlan, training: pd.DataFrame) -> None:
        self.name = plan.name
        rule = plan.rule
        self.encoding = "one_hot" if rule.encode == "auto" else rule.encode
        counts = Counter(category_keys(training[plan.name]))
        self.seen = {"", *counts}
        if rule.order is not None:
            seen = category_keys(pd.Series(rule.order, dtype=object))
            if unlisted := sorted(counts.keys() - {"", *seen}):
                raise SamefoldError(f"{plan.key}.order: add {unlisted} of {plan.name!r} to it.")
        else:
            seen = sorted(counts, key=lambda key: (isinstance(label_key(key), str), label_key(key)))
            if self.encoding == "one_hot":
                commonest = set(sorted(seen, key=lambda key: -counts[key])[: rule.max_categories])
                seen = [key for key in seen if key in commonest]
        self.codes = {key: code for code, key in enumerate(seen, start=1)}
        needed = len(self.codes).bit_length()
        self.bits = rule.bits or needed
        if self.encoding == "binary" and self.bits < needed:
            raise SamefoldError(
                f"{plan.key}.bits: the {len(self.codes)} categories of {plan.name!r} need "
                f"{needed} bits; got {self.bits}."
            )

    @property
    def feature_names(self) -> list[str]:
        if self.encoding == "one_hot":
            return [f"{self.name} = {key or '(blank)'}" for key in self.codes]
        if self.encoding == "binary":
            return [f"{self.name} bit {bit}" for bit in range(self.bits)]
        return [self.name]

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        codes = np.array([self.codes.get(key, 0) for key in category_keys(rows[self.name])], int)
        if self.encoding == "one_hot":
            return codes[:, None] == np.arange(1, len(self.codes) + 1)
        if self.encoding == "binary":
            return (codes[:, None] >> np.arange(self.bits)) & 1
        return codes[:, None] / len(self.codes)

    def unfamiliar(self, rows: pd.DataFrame) -> list[str]:
        cells = zip(rows[self.name], category_keys(rows[self.name]), strict=True)
        new = (None if key in self.seen else str(cell) for cell, key in cells)
        return [f"{self.name!r} was never {cell!r} in training" if cell else "" for cell in new]
