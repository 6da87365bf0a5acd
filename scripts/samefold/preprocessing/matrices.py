"""What a search may see of a fold. It holds no test row."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from samefold.targets.kind import TargetKind


class Transformer(Protocol):
    """Fitted preprocessing, of a table's rows or of binned spectra."""

    @property
    def feature_names(self) -> list[str]: ...

    @property
    def source_columns(self) -> list[str]: ...

    def unfamiliar(self, rows: Any) -> list[str]: ...

    def transform(self, rows: Any) -> np.ndarray: ...


@dataclass(frozen=True)
class Matrices:
    """One split's features and targets, preprocessed as fitted on `X`."""

    X: np.ndarray
    y: np.ndarray
    X_val: np.ndarray
    y_val: np.ndarray


@dataclass(frozen=True, kw_only=True)
class FoldData:
    kind: TargetKind
    inner: list[Matrices]
    whole: Matrices
    """All training rows, with no validation rows."""
