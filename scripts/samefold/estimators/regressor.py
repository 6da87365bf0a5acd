"""The tabular networks as a scikit-learn regressor."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from samefold.core.errors import DivergedError
from samefold.estimators.inputs import validation_mask
from samefold.estimators.network import as_seed, raw_outputs
from samefold.estimators.tabular import TabularSettings
from samefold.targets.kind import TargetKind
from samefold.targets.regression import Numbers
from samefold.training import loop
from samefold.training.device import torch_device
from samefold.training.recipe import Recipe
from samefold.training.scaling import InputScaling


@dataclass(eq=False, repr=False)
class TabularNetRegressor(TabularSettings, RegressorMixin, BaseEstimator):
    """A tabular network for a number, trained until its validation score stops improving.

    It learns the target standardised on its training rows, and predicts in the target's own units.
    Its parameters are those of `TabularNetClassifier`, with
    `standardize`, `device` and `random_state`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True)
    >>> TabularNetRegressor("ResNet", max_epochs=5, standardize=True).fit(X, y).predict(X).shape
    (442,)
    """

    _kind: ClassVar[type[TargetKind]] = Numbers

    _: KW_ONLY
    stopping_metric: str = Numbers.default_metric
    standardize: bool = False
    device: str | torch.device = "auto"
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Any, y: Any, *, groups: Any = None, validation_rows: Any = None) -> Self:
        """Train on `X` and `y`, less the validation rows.

        Those are `validation_rows` (indices or a mask) if given, and otherwise a draw that is
        balanced over the target's quantiles, of whole `groups` if given.
        """
        settings, kind = self._settings(), Numbers(name="y")
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=3, y_numeric=True)
        check_consistent_length(y := y.astype(float), groups)
        self.seed_ = as_seed(self.random_state)
        fraction = self.validation_fraction
        held = validation_mask(kind.strata(y), groups, validation_rows, fraction, self.seed_)
        coding = kind.coding(y[~held])
        scaling = InputScaling.fit("standardize" if self.standardize else "none", X[~held])
        fit = loop.train(
            partial(self._build, X.shape[1], kind.width),
            Recipe.from_params(settings, loss=coding.criterion),
            (X[~held], coding.for_network(y[~held])),
            (X[held], coding.for_network(y[held])),
            n_classes=kind.width,
            device=torch_device(self.device),
            seed=self.seed_,
            scale=scaling,
        )
        if fit.best_epoch is None:
            raise DivergedError("Training diverged in its first epoch. Lower lr, or scale X.")
        self.network_, self.coding_, self.scaling_ = fit.network.cpu(), coding, scaling
        self.history_, self.best_epoch_, self.diverged_ = fit.history, fit.best_epoch, fit.diverged
        self.validation_rows_ = np.flatnonzero(held)
        return self

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "network_")
        X = validate_data(self, X, dtype=np.float32, reset=False)
        raw = raw_outputs(self.network_, self.scaling_, X, self.device)
        return self.coding_.from_network(raw)[:, 0]
