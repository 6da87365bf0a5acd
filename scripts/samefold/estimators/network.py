"""The tabular networks as a scikit-learn classifier."""

import copy
import warnings
from dataclasses import KW_ONLY, dataclass
from functools import partial
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from samefold.errors import DivergedError, SamefoldError, suggestion
from samefold.estimators.validation import validation_mask
from samefold.models.registry import builder, networks
from samefold.settings import Tuning, Validation
from samefold.training import loop
from samefold.training.inference import probabilities_of, torch_device
from samefold.training.recipe import Recipe


@dataclass(eq=False, repr=False)
class TabularNetClassifier(ClassifierMixin, BaseEstimator):
    """A tabular network, trained until its validation score stops improving.

    It does no preprocessing: scale the features and fill their gaps first. A network setting
    left at None takes the architecture's default.

    Parameters
    ----------
    architecture : "MLP", "ResNet", "1D_CNN", "FT_Transformer", "TabNet_Lite" or "NODE_Lite"
    n_layers, hidden_dim, dropout : the network's depth, width and dropout rate
    activation : "relu", "tanh", "GELU", "SELU", "ELU" or "SiLU"
    optimizer : "Adam", "AdamW", "RMSprop" or "SGD"
    lr, weight_decay, batch_size, max_epochs : the optimiser's settings and the cap on epochs
    class_weight : None, "balanced" for inverse class frequencies, or {label: weight}
    patience : epochs without a better validation score before training stops
    stopping_metric : the metric of the panel that chooses the epoch
    validation_fraction : share of rows set aside, unless `fit` is given validation rows
    device : "auto", "cpu", "cuda" or a numbered GPU
    random_state : seeds the validation split, the weights, the batches and dropout

    Attributes
    ----------
    classes_, n_features_in_, feature_names_in_ : as in scikit-learn
    network_ : the torch module at its best epoch, on the CPU
    history_ : per epoch, a dict of `epoch`, `train_loss`, `val_loss` and `val_macro_f1`
    best_epoch_, diverged_, seed_ : the epoch kept, whether a later one diverged, the seed used
    validation_rows_ : the indices of the rows that were set aside

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> TabularNetClassifier("ResNet", max_epochs=5).fit(X, y).predict_proba(X).shape
    (150, 3)
    """

    architecture: str = "MLP"
    _: KW_ONLY
    n_layers: int | None = None
    hidden_dim: int | None = None
    dropout: float | None = None
    activation: str | None = None
    optimizer: str | None = None
    lr: float | None = None
    weight_decay: float | None = None
    batch_size: int | None = None
    max_epochs: int | None = None
    class_weight: str | dict[Any, float] | None = None
    patience: int = Tuning.patience
    stopping_metric: str = Tuning.metric
    validation_fraction: float = Validation.validation_fraction
    device: str = "auto"
    random_state: int | np.random.RandomState | None = 0

    def fit(self, X: Any, y: Any, *, groups: Any = None, validation_rows: Any = None) -> Self:
        """Train on `X` and `y`, less the validation rows.

        Those are `validation_rows` (indices or a mask) if given. Otherwise they are a stratified
        draw, of whole `groups` if given.
        """
        if self.architecture not in networks():
            hint = suggestion(self.architecture, networks())
            raise SamefoldError(f"architecture: unknown value {self.architecture!r}. {hint}")
        model = networks()[self.architecture]
        given = {key: value for key, value in self.get_params().items() if value is not None}
        params = {**model.defaults, **given}

        X, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=3)
        check_classification_targets(y)
        check_consistent_length(y, groups)
        classes, y = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise SamefoldError(f"y has only one class, {classes[0]}; a classifier needs two.")
        if isinstance(self.class_weight, dict):
            weights = compute_class_weight(self.class_weight, classes=classes, y=classes[y])
            params["class_weight"] = tuple(weights)
        seed = self._seed()
        held = validation_mask(y, groups, validation_rows, self.validation_fraction, seed)
        fit = loop.train(
            partial(builder(model), X.shape[1], len(classes), params),
            Recipe.from_params(params, positive=1 if len(classes) == 2 else None),
            (X[~held], y[~held]),
            (X[held], y[held]),
            n_classes=len(classes),
            device=torch_device(self.device),
            seed=seed,
        )
        if fit.best_epoch is None:
            raise DivergedError("Training diverged in its first epoch. Lower lr, or scale X.")
        if fit.diverged:
            message = f"Training diverged; the weights of epoch {fit.best_epoch} were kept."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.classes_, self.network_, self.history_ = classes, fit.network.cpu(), fit.history
        self.best_epoch_, self.diverged_, self.seed_ = fit.best_epoch, fit.diverged, seed
        self.validation_rows_ = np.flatnonzero(held)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "network_")
        X = validate_data(self, X, dtype=np.float32, reset=False)
        # In float32 a row's result would depend, in its last digits, on the rows beside it.
        network = copy.deepcopy(self.network_).double().to(torch_device(self.device))
        return probabilities_of(network, X)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))
