"""What the classifiers of binned spectra share, under MaldiDeepKit's names."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import nn

from samefold.core.errors import SamefoldError
from samefold.estimators.network import NetworkClassifier
from samefold.training.loss import balanced_weights


@dataclass(eq=False, repr=False)
class BaseSpectralClassifier(NetworkClassifier):
    """It trains with AdamW under a cosine schedule, and stops on the validation loss.

    It has every option of `NetworkClassifier`. `input_dim`, if given, must be the width of X.
    `n_classes` is ignored in favour of y. For a network of your own, write `_build_model`.

    Examples
    --------
    >>> class Linear(BaseSpectralClassifier):
    ...     def _build_model(self):
    ...         return nn.Linear(self.input_dim_, self.n_classes_)
    >>> Linear(epochs=2).fit(np.eye(20), np.arange(20) % 2).model_
    Linear(in_features=20, out_features=2, bias=True)
    """

    input_dim: int | None = None
    n_classes: int = 2
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    _: KW_ONLY
    batch_size: int = 32
    epochs: int = 100
    early_stopping_patience: int = 10
    val_fraction: float = 0.1

    _keeps_best_epoch_after_divergence: ClassVar[bool] = False

    @classmethod
    def from_spectrum(cls, bin_width: float, input_dim: int, **overrides: Any) -> Self:
        """A classifier for `input_dim` bins of `bin_width` Da, with any kernel scaled to those."""
        if not bin_width > 0:
            raise SamefoldError(f"bin_width: expected more than 0; got {bin_width}.")
        return cls(input_dim=input_dim, **cls._for_bin_width(bin_width) | overrides)

    @property
    def model_(self) -> nn.Module:
        return self.network_

    @property
    def input_dim_(self) -> int:
        return self.n_features_in_

    @property
    def n_classes_(self) -> int:
        return len(self.classes_)

    @property
    def feature_mean_(self) -> np.ndarray | None:
        return self.scaling_.centre if self._transform_name().endswith("standardize") else None

    @property
    def feature_std_(self) -> np.ndarray | None:
        return None if self.feature_mean_ is None else self.scaling_.spread

    @property
    def input_transform_state_(self) -> dict[str, Any]:
        mode, fitted = self._transform_name(), (self.scaling_.centre, self.scaling_.spread)
        names = {"standardize": ("mean", "std"), "robust": ("median", "iqr")}
        return dict(
            zip(names.get(mode.removeprefix("log1p+"), ()), fitted, strict=False), mode=mode
        )

    # MaldiDeepKit's estimators of uncertainty wrap a fitted classifier, and use these two.

    @property
    def _device_(self) -> torch.device:
        return next(self.network_.parameters()).device

    def _preprocess_input(self, X: Any) -> np.ndarray:
        return self.scaling_(torch.tensor(np.ascontiguousarray(self._new_rows(X)))).numpy()

    @staticmethod
    def _for_bin_width(bin_width: float) -> dict[str, Any]:
        return {}

    def _build_model(self) -> nn.Module:
        raise NotImplementedError

    def _build(self, n_features: int, n_classes: int) -> nn.Module:
        if self.input_dim not in (None, self.n_features_in_):
            raise SamefoldError(
                f"input_dim is {self.input_dim}, but X has {self.n_features_in_} bins."
            )
        return self._build_model()

    def _settings(self) -> dict[str, Any]:
        # Not `get_params`, which lacks those that a subclass's own `__init__` does not name.
        return vars(self) | {
            "optimizer": "AdamW",  # with no weight decay, this is Adam
            "schedule": "cosine",
            "stopping_metric": "val_loss",
            "lr": self.learning_rate,
            "max_epochs": self.epochs,
            "patience": self.early_stopping_patience,
            "validation_fraction": self.val_fraction,
        }

    def _class_weights(self, y: np.ndarray) -> Any:
        """`balanced` counts the validation rows too, as documented."""
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return tuple(balanced_weights(y, len(self.classes_)))
        return super()._class_weights(y)
