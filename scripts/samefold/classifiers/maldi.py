"""The spectral transformer as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from torch import nn

from samefold.classifiers.network import NetworkClassifier
from samefold.core.errors import SamefoldError
from samefold.models.networks.spectral_transformer import build
from samefold.training.loss import balanced_weights


@dataclass(eq=False, repr=False)
class MaldiTransformerClassifier(NetworkClassifier):
    """A 1-D vision transformer for binned MALDI-TOF spectra, with MaldiDeepKit's parameters.

    It trains with AdamW under a warm-up and a cosine schedule, and stops on the validation loss.
    `patch_size` to `head_dim` are those of `SpectralTransformer1D`; it also has every option of
    `NetworkClassifier`. `input_dim`, if given, must be the width of X. `n_classes` is ignored in
    favour of y. The defaults do not rescale: for spectra that sum to 1, set `standardize`.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.random.default_rng(0).random((40, 100)), np.arange(40) % 2
    >>> small = MaldiTransformerClassifier(patch_size=25, depth=1, epochs=2, standardize=True)
    >>> small.fit(X, y, groups=np.arange(40) // 4).predict_proba(X).shape
    (40, 2)
    """

    input_dim: int | None = None
    n_classes: int = 2
    patch_size: int = 4
    embed_dim: int = 64
    depth: int = 6
    num_heads: int = 4
    mlp_ratio: int = 4
    dropout: float = 0.1
    attention_dropout: float = 0.0
    drop_path_rate: float = 0.1
    layerscale_init: float | None = 1e-4
    pool: str = "mean"
    head_dim: int = 128
    learning_rate: float = 3e-4
    weight_decay: float = 0.05
    _: KW_ONLY
    grad_clip_norm: float | None = 1.0
    warmup_epochs: int = 5
    batch_size: int = 32
    epochs: int = 100
    early_stopping_patience: int = 10
    val_fraction: float = 0.1

    _keeps_best_epoch_after_divergence: ClassVar[bool] = False

    @classmethod
    def from_spectrum(cls, bin_width: float, input_dim: int, **overrides: Any) -> Self:
        """A classifier for `input_dim` bins. The network does not depend on their width in Da."""
        return cls(input_dim=input_dim, **overrides)

    def _settings(self) -> dict[str, Any]:
        return self.get_params(deep=False) | {
            "optimizer": "AdamW",  # with no weight decay, this is Adam
            "schedule": "cosine",
            "stopping_metric": "val_loss",
            "lr": self.learning_rate,
            "max_epochs": self.epochs,
            "patience": self.early_stopping_patience,
            "validation_fraction": self.val_fraction,
        }

    def _build(self, n_features: int, n_classes: int) -> nn.Module:
        if self.input_dim not in (None, self.n_features_in_):
            raise SamefoldError(
                f"input_dim is {self.input_dim}, but X has {self.n_features_in_} bins."
            )
        return build(n_features, n_classes, self.get_params(deep=False))

    def _class_weights(self, y: np.ndarray) -> Any:
        """`balanced` counts the validation rows too, as documented."""
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            return tuple(balanced_weights(y, len(self.classes_)))
        return super()._class_weights(y)
