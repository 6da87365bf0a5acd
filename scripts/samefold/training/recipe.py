"""The settings of one fit."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from samefold.errors import SamefoldError, suggestion
from samefold.evaluation.metrics import METRICS

OPTIMIZERS = ("Adam", "AdamW", "RMSprop", "SGD")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    optimizer: str
    lr: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int
    """Epochs without a better validation score before training stops."""
    class_weight: str | tuple[float, ...] | None = None
    """None, "balanced", or a weight for each class."""
    stopping_metric: str = "macro_f1"
    positive: int | None = None
    """The positive class, for a stopping metric that has one."""

    def __post_init__(self) -> None:
        choices: dict[str, Any] = {
            "optimizer": OPTIMIZERS,
            "class_weight": (None, "balanced"),
            "stopping_metric": tuple(METRICS),
        }
        for name, known in choices.items():
            value = getattr(self, name)
            if value not in known and not isinstance(value, tuple):
                raise SamefoldError(f"{name}: unknown value {value!r}. {suggestion(value, known)}")
        # Batch norm cannot learn from one row.
        for name, least in {"batch_size": 2, "max_epochs": 1, "patience": 0}.items():
            if (value := getattr(self, name)) < least:
                raise SamefoldError(f"{name}: expected {least} or more; got {value}.")

    @classmethod
    def from_params(cls, params: Mapping[str, Any], **others: Any) -> Self:
        """Pick the training settings out of a trial's parameters."""
        names = {field.name for field in fields(cls)}
        return cls(**{key: value for key, value in params.items() if key in names} | others)
