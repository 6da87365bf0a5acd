"""What a search may see of a fold. It holds no test row."""

from collections.abc import Sequence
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


class DeferredMatrices(Matrices):
    """Makes its features whenever they are asked for, so that a fold's splits share one array."""

    rows: np.ndarray
    parts: tuple[np.ndarray, np.ndarray]
    """Which of `rows` train, and which validate."""
    fitted: Transformer

    def __init__(
        self, rows: np.ndarray, y: np.ndarray, parts: Sequence[np.ndarray], fitted: Transformer
    ) -> None:
        vars(self).update(rows=rows, parts=parts, fitted=fitted, y=y[parts[0]], y_val=y[parts[1]])

    @property
    def X(self) -> np.ndarray:
        return self.fitted.transform(self.rows[self.parts[0]])

    @property
    def X_val(self) -> np.ndarray:
        return self.fitted.transform(self.rows[self.parts[1]])


@dataclass(frozen=True, kw_only=True)
class FoldData:
    kind: TargetKind
    inner: list[Matrices]
    whole: Matrices
    """All training rows, with no validation rows."""
