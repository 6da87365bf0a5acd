"""What the network classifiers share: the options, the order of a fit, and prediction."""

import copy
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from samefold.core.errors import DivergedError, SamefoldError, quoted
from samefold.estimators import archive, calibration, inputs
from samefold.estimators.metrics_log import MetricsLog
from samefold.targets.decision import fit_temperature
from samefold.training import loop
from samefold.training.augment import SpectrumAugment
from samefold.training.device import torch_device
from samefold.training.inference import finite_logits
from samefold.training.recipe import Recipe
from samefold.training.run import Start
from samefold.training.scaling import InputScaling

RETRY_SEED_STEP = 1_000_003


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """The base of `TabularNetClassifier` and `BaseSpectralClassifier`.

    docs/predicting.md explains each option and each fitted attribute.
    """

    label_smoothing: float = 0.0
    loss: str = "cross_entropy"
    focal_gamma: float = 2.0
    class_weight: Any = None
    grad_clip_norm: float | None = None
    warmup_epochs: int = 0
    use_amp: bool = False
    use_sam: bool = False
    sam_rho: float = 0.05
    swa_start_epoch: int | None = None
    ema_decay: float | None = None
    standardize: bool = False
    input_transform: str | None = None
    warping: Any = None
    augment: Callable[[torch.Tensor], torch.Tensor] | None = None
    mixup_alpha: float = 0.0
    cutmix_alpha: float = 0.0
    calibrate_temperature: bool = False
    tune_threshold: bool = False
    threshold_metric: str = "balanced_accuracy"
    min_val_auroc_for_threshold_tune: float = 0.6
    retry_on_val_auroc_below: float | None = None
    max_retries: int = 2
    metrics_log_path: str | Path | None = None
    track_train_metrics: bool = False
    verbose: bool = False
    device: str | torch.device = "auto"
    random_state: int | np.random.RandomState | None = 0

    _keeps_best_epoch_after_divergence: ClassVar[bool] = True

    def _build(self, n_features: int, n_classes: int) -> torch.nn.Module:
        raise NotImplementedError

    def _settings(self) -> dict[str, Any]:
        """The fields of a `Recipe`, and `validation_fraction`."""
        raise NotImplementedError

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        groups: Any = None,
        validation_rows: Any = None,
        warm_start: bool = False,
        **weighting: Any,
    ) -> Self:
        """Train on `X` and `y`, less the validation rows.

        Those are `validation_rows` (indices or a mask) if given, and otherwise a stratified draw,
        of whole `groups` if given. With `warm_start`, a fitted model goes on from its weights and
        keeps its classes, warping and input transform.

        `sample_weight` weights each row in the training and validation loss. It is not declared,
        since scikit-learn would take a weight of 2 to be exactly a repeated row, and with
        minibatches and a drawn validation set it is so only on average.
        """
        settings, X = self._settings(), inputs.matrix_of(X)
        calibration.check_threshold_metric(self.threshold_metric)
        warm = warm_start and self.__sklearn_is_fitted__()
        if not warm:
            if self.__sklearn_is_fitted__():
                delattr(self, "network_")  # a fit that fails must not leave half of two models
            self.mz_ = inputs.numeric_header(X)
        self._check_axis(X)
        X, y = validate_data(self, X, y, dtype=np.float32, ensure_min_samples=3, reset=not warm)
        check_consistent_length(y, groups)
        y = self._encoded(y, warm)
        self.seed_ = as_seed(self.random_state)
        held = inputs.validation_mask(
            y, groups, validation_rows, settings["validation_fraction"], self.seed_
        )
        weights, train = inputs.row_weights(y, **weighting), ~held
        if weights is not None:
            train, held = train & (weights > 0), held & (weights > 0)
        self.validation_rows_ = np.flatnonzero(held)

        if not warm:
            self.warper_ = None if self.warping is None else clone(self.warping, safe=False)
            if self.warper_ is not None:
                self.warper_.fit(pd.DataFrame(X[train]))
        X = self._warped(X)
        if not warm:
            self.scaling_ = InputScaling.fit(self._transform_name(), X[train])

        if isinstance(self.augment, SpectrumAugment):
            settings["augment"] = replace(self.augment)  # so a seed of its own starts again
        binary = len(self.classes_) == 2
        recipe = Recipe.from_params(
            settings, class_weight=self._class_weights(y), positive=1 if binary else None
        )
        start = Start(
            build=partial(self._build, X.shape[1], len(self.classes_)),
            recipe=recipe,
            training=(X[train], y[train]),
            validation=(X[held], y[held]),
            n_classes=len(self.classes_),
            seed=self.seed_,
            scale=self.scaling_,
            row_weights=None if weights is None else (weights[train], weights[held]),
        )
        fit, log = self._best_attempt(start, warm)
        self.network_, self.weights_source_ = fit.network.cpu(), fit.weights_source
        self.history_, self.best_epoch_, self.diverged_ = fit.history, fit.best_epoch, fit.diverged

        logits = self._logits(X[held])
        log.finish(logits, y[held], fit.weights_source)
        self.temperature_ = self.threshold_ = None
        if self.calibrate_temperature:
            self.temperature_ = fit_temperature(lambda t: softmax(logits / t, axis=1), y[held])
        if self.tune_threshold and binary:
            self.threshold_ = calibration.fit_threshold(
                self._probabilities(logits),
                y[held],
                self.threshold_metric,
                self.min_val_auroc_for_threshold_tune,
            )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._probabilities(self._logits(self._new_rows(X)))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class; or, with a tuned threshold, the second class at or above it."""
        proba = self.predict_proba(X)
        best = proba.argmax(axis=1) if self.threshold_ is None else proba[:, 1] >= self.threshold_
        return self.classes_[best.astype(int)]

    def save(self, path: str | Path) -> Path:
        """Write one `.npz` file of arrays and JSON, adding that suffix if needed. Returns it."""
        check_is_fitted(self)
        return archive.save(self, Path(path))

    @classmethod
    def load(cls, path: str | Path, device: str | None = None, allow_pickle: bool = False) -> Self:
        """Open what `save` wrote. No code runs, unless `allow_pickle` lets any warper in."""
        return archive.load(cls, Path(path), device, allow_pickle)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _encoded(self, y: np.ndarray, warm: bool) -> np.ndarray:
        check_classification_targets(y)
        if not warm:
            self.classes_ = np.unique(y)
        if len(self.classes_) < 2:
            raise SamefoldError(
                f"y has only one class, {self.classes_[0]}; a classifier needs two."
            )
        if unknown := set(y.tolist()) - set(self.classes_.tolist()):
            raise SamefoldError(
                f"warm_start: the model has no class {quoted(unknown)}. Fit it anew."
            )
        return np.searchsorted(self.classes_, y)

    def _class_weights(self, y: np.ndarray) -> Any:
        if self.class_weight is None or isinstance(self.class_weight, str):
            return self.class_weight
        weights = self.class_weight
        if isinstance(weights, dict):
            weights = compute_class_weight(weights, classes=self.classes_, y=self.classes_[y])
        if np.shape(weights) != self.classes_.shape or min(weights) < 0:
            raise SamefoldError(
                f"class_weight: expected a weight, 0 or more, for each of {len(self.classes_)} "
                f"classes; got {weights}."
            )
        return tuple(map(float, weights))

    def _best_attempt(self, start: Start, warm: bool) -> tuple[loop.Fit, MetricsLog]:
        """Train, and again from a new seed while a binary task's validation AUROC is too low."""
        limit = self.retry_on_val_auroc_below if len(self.classes_) == 2 else None
        attempts, (X_val, y_val) = [], start.validation
        for number in range(1 if limit is None else 1 + self.max_retries):
            self.n_attempts_ = number + 1
            build = partial(copy.deepcopy, self.network_) if warm and number == 0 else start.build
            seed = start.seed + RETRY_SEED_STEP * number
            fit, log = self._attempt(replace(start, build=build, seed=seed))
            if limit is None:
                return fit, log
            auroc = calibration.auroc(self._logits(X_val, fit.network), y_val)
            if not auroc < limit:  # or undefined
                return fit, log
            attempts.append((auroc, fit, log))
        auroc, fit, log = max(attempts, key=lambda attempt: attempt[0])
        message = (
            f"No attempt reached a validation AUROC of {limit}; the best, {auroc:.3f}, was kept."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return fit, log

    def _attempt(self, start: Start) -> tuple[loop.Fit, MetricsLog]:
        rows = {"train": start.training, "val": start.validation}
        tracked = rows if self.track_train_metrics else {}
        log = MetricsLog(self.metrics_log_path, self.verbose, tracked, self.scaling_)
        if self.metrics_log_path or self.verbose:
            start = replace(start, observe=log.observe)
        fit = next(loop.train_many([start], torch_device(self.device)))
        if fit.diverged and (fit.best_epoch is None or not self._keeps_best_epoch_after_divergence):
            when = f"epoch {len(fit.history)}" if fit.history else "its first epoch"
            raise DivergedError(
                f"Training diverged in {when}. Lower the learning rate, or scale X."
            )
        if fit.diverged:
            message = f"Training diverged; the weights of epoch {fit.best_epoch} were kept."
            warnings.warn(message, ConvergenceWarning, stacklevel=4)
        return fit, log

    def _check_axis(self, X: Any) -> None:
        mz = inputs.numeric_header(X)
        if mz is not None and self.mz_ is not None and not np.array_equal(mz, self.mz_):
            raise SamefoldError(
                f"X has {len(mz)} bins from {mz[0]:g} to {mz[-1]:g}; the model was fitted on "
                f"{len(self.mz_)} from {self.mz_[0]:g} to {self.mz_[-1]:g}. Bin them alike."
            )

    def _new_rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        self._check_axis(X := inputs.matrix_of(X))
        return self._warped(validate_data(self, X, dtype=np.float32, reset=False))

    def _warped(self, X: np.ndarray) -> np.ndarray:
        if self.warper_ is None:
            return X
        return np.asarray(self.warper_.transform(pd.DataFrame(X)), np.float32)

    def _transform_name(self) -> str:
        return self.input_transform or ("standardize" if self.standardize else "none")

    def _logits(self, X: np.ndarray, network: torch.nn.Module | None = None) -> np.ndarray:
        network = self.network_ if network is None else network
        return raw_outputs(network, self.scaling_, X, self.device)

    def _probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits / (self.temperature_ or 1.0), axis=1)


def raw_outputs(
    network: torch.nn.Module, scaling: InputScaling, X: np.ndarray, on: Any
) -> np.ndarray:
    device = torch_device(on)
    # In float32 a row's result would depend, in its last digits, on the rows beside it.
    dtype = torch.float64 if device.type == "cpu" else torch.float32
    rows = scaling(torch.tensor(np.ascontiguousarray(X)))
    return finite_logits(copy.deepcopy(network).to(device, dtype), rows).cpu().double().numpy()


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
