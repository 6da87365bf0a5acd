"""What a model predicts from, a table's columns or spectra, and how rows swap parts of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from samefold.analysis.explaining.correlated import correlated_sets
from samefold.core.settings import Importance
from samefold.training.fitting.fitted import Predictor

WIDE = 200
"""A table with more columns may be screened."""


class Swap(NamedTuple):
    """Rows that take one part of their cells, some columns or bins, from their donors."""

    rows: np.ndarray
    donors: np.ndarray
    part: np.ndarray


class Inputs(Protocol):
    @property
    def width(self) -> int:
        """The cells of a row."""

    def predicted(self, model: Predictor, swaps: Sequence[Swap]) -> np.ndarray:
        """The outputs for the rows of all these swaps, from one call to the model."""

    def features(self, settings: Importance) -> tuple[list[str], list[np.ndarray]]:
        """The names of what has an importance, and the cells of each."""

    def needs_screening(self, settings: Importance) -> bool: ...

    def correlated(self, names: list[str], settings: Importance) -> list[np.ndarray]:
        """The places among these features of each set that is shuffled together."""


@dataclass(frozen=True)
class Columns:
    frame: pd.DataFrame
    """It starts with the `names`. Any other column is one by which their gaps are filled."""
    names: list[str]
    """Those that some fold's model uses."""
    categorical: frozenset[str]

    @property
    def width(self) -> int:
        return self.frame.shape[1]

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
class Bins:
    """Spectra. Their features are regions of equal width."""

    matrix: np.ndarray
    mz: np.ndarray | None

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def predicted(self, model: Predictor, swaps: Sequence[Swap]) -> np.ndarray:
        spectra = self.matrix[np.concatenate([swap.rows for swap in swaps])]
        for block, swap in zip(by_swap(spectra, swaps), swaps, strict=True):
            block[:, swap.part] = self.matrix[np.ix_(swap.donors, swap.part)]
        return model.outputs(spectra)

    def features(self, settings: Importance) -> tuple[list[str], list[np.ndarray]]:
        regions = np.array_split(np.arange(self.width), min(settings.regions, self.width))
        unit, places = ("bins", np.arange(self.width)) if self.mz is None else ("m/z", self.mz)
        return [f"{unit} {places[r[0]]:.0f}–{places[r[-1]]:.0f}" for r in regions], regions

    def needs_screening(self, settings: Importance) -> bool:
        return False

    def correlated(self, names: list[str], settings: Importance) -> list[np.ndarray]:
        return []


def by_swap(rows: np.ndarray, swaps: Sequence[Swap]) -> list[np.ndarray]:
    """Views of the rows of all swaps, one for each."""
    return np.split(rows, np.cumsum([len(swap.rows) for swap in swaps])[:-1])
