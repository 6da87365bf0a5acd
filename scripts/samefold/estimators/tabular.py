"""The tabular networks as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from torch import nn

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Tuning, Validation
from samefold.estimators.network import NetworkClassifier
from samefold.models.registry import builder, configured, networks
from samefold.targets.classification import Classes
from samefold.targets.kind import TargetKind


@dataclass(eq=False, repr=False)
class TabularSettings:
    """What the tabular classifier and regressor share."""

    _kind: ClassVar[type[TargetKind]] = Classes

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
    schedule: str | None = None
    patience: int = Tuning.patience
    stopping_metric: str = Tuning.metric
    validation_fraction: float = Validation.validation_fraction

    def _settings(self: Any) -> dict[str, Any]:
        if self.architecture not in networks():
            hint = suggestion(self.architecture, networks())
            raise SamefoldError(f"architecture: unknown value {self.architecture!r}. {hint}")
        given = {
            key: value for key, value in self.get_params(deep=False).items() if value is not None
        }
        return {**configured(self.architecture, {}, kind=self._kind).defaults, **given}

    def _build(self, n_features: int, n_classes: int) -> nn.Module:
        return builder(networks()[self.architecture])(n_features, n_classes, self._settings())


@dataclass(eq=False, repr=False)
class TabularNetClassifier(TabularSettings, NetworkClassifier):
    """A tabular network, trained until its validation score stops improving.

    Fill the features' gaps first, and scale them or set `standardize`. A network setting left at
    None takes the architecture's default. It also has every option of `NetworkClassifier`.

    Parameters
    ----------
    architecture : "MLP", "ResNet", "1D_CNN", "FT_Transformer", "TabNet_Lite" or "NODE_Lite"
    n_layers, hidden_dim, dropout : the network's depth, width and dropout rate
    activation : "relu", "tanh", "GELU", "SELU", "ELU" or "SiLU"
    optimizer : "Adam", "AdamW", "RMSprop" or "SGD"
    lr, weight_decay, batch_size, max_epochs : the optimiser's settings and the cap on epochs
    schedule : "constant" or "cosine"
    patience : epochs without a better validation score before training stops
    stopping_metric : a metric of the panel, or "val_loss"
    validation_fraction : share of rows set aside, unless `fit` is given validation rows

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> TabularNetClassifier("ResNet", max_epochs=5).fit(X, y).predict_proba(X).shape
    (150, 3)
    """
