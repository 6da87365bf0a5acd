"""What a model predicts from: a table's columns, or the spectra that its rows name.

`Table.input_kind` is one of the two, and `Study.input_kind` is its class. A later package that does
a step in a way for each (preprocessing, the audit, reading new data, wording) picks it by `key`, so
that training depends on no code of the others.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.names import find_columns
from samefold.core.phrases import counted


class InputKind(ABC):
    key: ClassVar[str]
    """`columns` or `spectra`."""
    has_columns: ClassVar[bool]
    """Whether the features have names, by which rules, ablations and importance address them."""
    simulated: ClassVar[str]
    """What the table of a simulated study holds, which names its file."""
    tables: ClassVar[tuple[str, ...]] = ()
    """Those that a study writes about such inputs."""

    usable: np.ndarray
    """False for a row of the table that has nothing to predict from."""
    mz: np.ndarray | None = None
    """The mass of each feature, if it has one."""
    records: pd.DataFrame | None = None
    """By row: what is known of how its inputs were measured, if they came in files."""
    isolates: np.ndarray | None = None
    """A number per row, equal for replicates that were averaged. Each of them holds their mean."""
    isolate_column: str | None = None

    @abstractmethod
    def of(self, rows: np.ndarray) -> pd.DataFrame | np.ndarray:
        """What a preprocessor takes for these rows."""

    @abstractmethod
    def features(self, spare: list[str]) -> list[str]:
        """Which of the columns that have no other role are features."""

    @abstractmethod
    def size(self, features: Sequence[str]) -> str:
        """How many there are, for a message."""

    @abstractmethod
    def twins(self, features: Sequence[str]) -> np.ndarray:
        """A number per row, equal for rows that a model cannot tell apart."""

    @abstractmethod
    def twins_with(self, other: Self, features: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The same over two tables: a label for each of these rows, and for each of `other`."""

    @abstractmethod
    def identifies_samples(self, rows: np.ndarray, features: Sequence[str]) -> bool:
        """Whether twins must be one sample, since they hold a measurement that few rows share."""

    @abstractmethod
    def require_like(self, trained: Any, source: str) -> None:
        """Refuse these inputs for a model. `trained` is its inputs, or its fitted preprocessor."""


@dataclass(frozen=True)
class Columns(InputKind):
    key = "columns"
    has_columns = True
    simulated = "scaffolds"

    values: pd.DataFrame
    source: str
    usable: np.ndarray

    def of(self, rows: np.ndarray) -> pd.DataFrame:
        return self.values.iloc[rows]

    def features(self, spare: list[str]) -> list[str]:
        if not spare:
            raise SamefoldError(f"data.ignore: no column of {self.source} is left as a feature.")
        return spare

    def size(self, features: Sequence[str]) -> str:
        return counted(len(features), "feature column")

    def twins(self, features: Sequence[str]) -> np.ndarray:
        numbers = self.values[list(features)].select_dtypes("number")
        words = [pd.factorize(self.values[name])[0] for name in features if name not in numbers]
        return pd.factorize(digests(np.column_stack([numbers.to_numpy(dtype=float), *words])))[0]

    def twins_with(self, other: Self, features: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        headers = find_columns(list(features), list(other.values), other.source)
        theirs = other.values[list(headers.values())].set_axis(list(headers), axis=1)
        both = pd.concat([self.values[list(features)], theirs])
        hashes = pd.util.hash_pandas_object(both, index=False).to_numpy()
        return hashes[: len(self.values)], hashes[len(self.values) :]

    def identifies_samples(self, rows: np.ndarray, features: Sequence[str]) -> bool:
        numbers = self.of(rows)[list(features)].select_dtypes("number")
        return numbers.shape[1] > 1 and bool((numbers.nunique() > len(numbers) / 2).any())

    def require_like(self, trained: Any, source: str) -> None:
        """Columns are matched by name when they are read."""


def digests(matrix: np.ndarray) -> np.ndarray:
    """Of each row's bytes."""
    return np.array([hashlib.sha256(row.tobytes()).hexdigest() for row in matrix])
