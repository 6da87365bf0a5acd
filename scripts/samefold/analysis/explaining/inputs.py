"""What a model predicts from, a table's columns or spectra, and how rows swap parts of it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from samefold.analysis.explaining.correlated import correlated_sets
from samefold.core.names import find_columns
from samefold.core.settings import Importance
from samefold.data.table import Table
from samefold.folds.preprocessing.categorical import CategoricalColumn
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.training.fitting.fitted import Predictor

WIDE = 200
"""A table with more columns may be screened."""


class Swap(NamedTuple):
    """Rows that take one part of their cells, some columns or bins, from their donors."""

    rows: np.ndarray
    donors: np.ndarray
    part: np.ndarray


Models = Iterable[Predictor]


@dataclass(frozen=True)
class Inputs(ABC):
    width: int
    """The cells of a row."""

    @classmethod
    @abstractmethod
    def of(cls, table: Table, rows: np.ndarray, features: Sequence[str], models: Models) -> Self:
        """Of these rows, as the folds' models take them."""

    @abstractmethod
    def predicted(self, model: Predictor, swaps: Sequence[Swap]) -> np.ndarray:
        """The outputs for the rows of all these swaps, from one call to the model."""

    @abstractmethod
    def features(self, settings: Importance) -> tuple[list[str], list[np.ndarray]]:
        """The names of what has an importance, and the cells of each."""

    def needs_screening(self, settings: Importance) -> bool:
        return False

    def correlated(self, names: list[str], settings: Importance) -> list[np.ndarray]:
        """The places among these features of each set that is shuffled together."""
        return []


@dataclass(frozen=True)
class ColumnInputs(Inputs):
    frame: pd.DataFrame
    """It starts with the `names`. Any other column is one by which their gaps are filled."""
    names: list[str]
    """Those that some fold's model uses, as they were spelled in training."""
    categorical: frozenset[str]

    @classmethod
    def of(cls, table: Table, rows: np.ndarray, features: Sequence[str], models: Models) -> Self:
        used, categorical, filled_by = set(), set(), set()
        for model in models:
            used.update(model.columns)
            fitted = (pre for pre in model.preprocessors if isinstance(pre, Preprocessor))
            for column in (column for pre in fitted for column in pre.columns):
                if isinstance(column, CategoricalColumn):
                    categorical.add(column.name)
                elif column.filling.by:
                    filled_by.add(column.filling.by)
        names, frame = [name for name in features if name in used], table.values.iloc[rows]
        headers = find_columns([*names, *sorted(filled_by - used)], list(frame), table.source)
        frame = frame[list(headers.values())].set_axis(list(headers), axis=1)
        return cls(len(headers), frame, names, frozenset(categorical))

    def predicted(self, model: Predictor, swaps: Sequence[Swap]) -> np.ndarray:
        blocks = [np.tile(swap.rows, (self.width, 1)) for swap in swaps]
        for sources, swap in zip(blocks, swaps, strict=True):
            sources[swap.part] = swap.donors
        columns = zip(self.frame.items(), np.hstack(blocks), strict=True)
        frame = pd.DataFrame({name: cells.array.take(rows) for (name, cells), rows in columns})
        # Where columns are mostly one value, most swaps change nothing.
        hashes = pd.util.hash_pandas_object(frame, index=False)
        _, first, same = np.unique(hashes, return_index=True, return_inverse=True)
        return model.outputs(frame.iloc[first])[same]

    def features(self, settings: Importance) -> tuple[list[str], list[np.ndarray]]:
        return self.names, list(np.arange(len(self.names))[:, None])

    def needs_screening(self, settings: Importance) -> bool:
        return settings.screen and len(self.names) > WIDE

    def correlated(self, names: list[str], settings: Importance) -> list[np.ndarray]:
        return correlated_sets(self.frame[names], self.categorical, settings.correlation)


@dataclass(frozen=True)
class SpectrumInputs(Inputs):
    """Their features are regions of equal width."""

    matrix: np.ndarray
    mz: np.ndarray | None

    @classmethod
    def of(cls, table: Table, rows: np.ndarray, features: Sequence[str], models: Models) -> Self:
        matrix = np.asarray(table.inputs(rows))
        return cls(matrix.shape[1], matrix, table.input_kind.mz)

    def predicted(self, model: Predictor, swaps: Sequence[Swap]) -> np.ndarray:
        spectra = self.matrix[np.concatenate([swap.rows for swap in swaps])]
        for block, swap in zip(by_swap(spectra, swaps), swaps, strict=True):
            block[:, swap.part] = self.matrix[np.ix_(swap.donors, swap.part)]
        return model.outputs(spectra)

    def features(self, settings: Importance) -> tuple[list[str], list[np.ndarray]]:
        regions = np.array_split(np.arange(self.width), min(settings.regions, self.width))
        unit, places = ("bins", np.arange(self.width)) if self.mz is None else ("m/z", self.mz)
        return [f"{unit} {places[r[0]]:.0f}–{places[r[-1]]:.0f}" for r in regions], regions


INPUTS: dict[str, type[Inputs]] = {"columns": ColumnInputs, "spectra": SpectrumInputs}
"""By the key of a table's `InputKind`."""


def by_swap(rows: np.ndarray, swaps: Sequence[Swap]) -> list[np.ndarray]:
    """Views of the rows of all swaps, one for each."""
    return np.split(rows, np.cumsum([len(swap.rows) for swap in swaps])[:-1])
