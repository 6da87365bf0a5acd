"""An estimator's own input transform."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor

from samefold.core.errors import SamefoldError, suggestion

TRANSFORMS = ("none", "standardize", "log1p", "log1p+standardize", "robust")


@dataclass(frozen=True)
class InputScaling:
    """Per bin: optionally log(1 + x) of what is not negative, then (x - centre) / spread."""

    log: bool
    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, name: str, X: np.ndarray) -> Self:
        if name not in TRANSFORMS:
            raise SamefoldError(
                f"input_transform: unknown value {name!r}. {suggestion(name, TRANSFORMS)}"
            )
        if log := name.startswith("log1p"):
            X = np.log1p(X.clip(min=0))
        centre, spread = np.zeros(X.shape[1]), np.ones(X.shape[1])
        if name.endswith("standardize"):
            centre, spread = X.mean(axis=0, dtype=float), X.std(axis=0, dtype=float)
        elif name == "robust":
            lower, centre, upper = np.quantile(X, [0.25, 0.5, 0.75], axis=0)
            spread = upper - lower
        # Dividing by a tiny floor would turn a new value in an empty bin into millions.
        return cls(log, centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1.0))

    def __call__(self, X: Tensor) -> Tensor:
        if self.log:
            X = X.clamp(min=0).log1p()
        return (X - X.new_tensor(self.centre)) / X.new_tensor(self.spread)
