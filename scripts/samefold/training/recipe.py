"""The settings of one fit. They pick the pieces of the training loop."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from samefold.core.errors import SamefoldError, suggestion
from samefold.models.schedule import SCHEDULES
from samefold.targets.metrics.panel import METRICS

OPTIMIZERS = ("Adam", "AdamW", "RMSprop", "SGD")
WATCHED = {"classification": "macro_f1", "regression": "r2"}
"""For each kind of target, the metric that a history has beside the losses."""

_CHOICES: dict[str, tuple[Any, ...]] = {
    "optimizer": OPTIMIZERS,
    "schedule": tuple(SCHEDULES),
    "precision": (None, "auto", "float32", "bfloat16"),
    "loss": ("cross_entropy", "focal", "squared_error"),
    "class_weight": (None, "balanced"),
}
_BOUNDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    **dict.fromkeys(("batch_size", "max_epochs"), (lambda v: v >= 1, "1 or more")),
    **dict.fromkeys(("grad_clip_norm", "sam_rho"), (lambda v: v > 0, "more than 0")),
    **dict.fromkeys(
        ("lr", "weight_decay", "patience", "warmup_epochs", "focal_gamma", "swa_start_epoch"),
        (lambda v: v >= 0, "0 or more"),
    ),
    **dict.fromkeys(("mixup_alpha", "cutmix_alpha"), (lambda v: v >= 0, "0 or more")),
    "label_smoothing": (lambda v: 0 <= v < 1, "0 or more and under 1"),
    **dict.fromkeys(("ema_decay", "beta2"), (lambda v: 0 < v < 1, "between 0 and 1")),
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """With only the first six given, this is how the six tabular networks were published."""

    optimizer: str
    lr: float
    weight_decay: float
    batch_size: int
    max_epochs: int
    patience: int
    """Epochs without a better validation score before training stops."""

    stopping_metric: str = "macro_f1"
    """A metric of the panel, or `val_loss` for the training criterion on the validation rows."""
    positive: int | None = None
    """The positive class, for a stopping metric that has one."""
    last_epoch: int | None = None
    """Train until this epoch of the schedule and keep it, whatever the validation score."""

    class_weight: str | tuple[float, ...] | None = None
    """None, "balanced", or a weight for each class."""
    loss: str = "cross_entropy"
    focal_gamma: float = 2.0
    label_smoothing: float = 0.0

    schedule: str = "constant"
    warmup_epochs: int = 0
    beta2: float = 0.999
    grad_clip_norm: float | None = None
    precision: str | None = None
    """`auto` takes bfloat16 where the device has it and the network is large enough to gain.
    `float32` and `bfloat16` overrule `use_amp`; None leaves it to decide."""
    use_amp: bool = False
    """16 bits whatever the network's size, where the device has them."""
    use_sam: bool = False
    sam_rho: float = 0.05

    augment: Callable[[Any], Any] | None = None
    mixup_alpha: float = 0.0
    cutmix_alpha: float = 0.0

    swa_start_epoch: int | None = None
    ema_decay: float | None = None

    def __post_init__(self) -> None:
        metrics = (*(name for name, metric in METRICS.items() if metric.sign), "val_loss")
        for name, known in (_CHOICES | {"stopping_metric": metrics}).items():
            value = getattr(self, name)
            if value not in known and not isinstance(value, tuple):
                raise SamefoldError(f"{name}: unknown value {value!r}. {suggestion(value, known)}")
        for name, (allowed, expected) in _BOUNDS.items():
            if (value := getattr(self, name)) is not None and not allowed(value):
                raise SamefoldError(f"{name}: expected {expected}; got {value}.")

    @classmethod
    def from_params(cls, params: Mapping[str, Any], **others: Any) -> Self:
        """Pick the training settings out of a trial's parameters."""
        names = {field.name for field in fields(cls)}
        return cls(**{key: value for key, value in params.items() if key in names} | others)

    def rate(self, epoch: int) -> float:
        """The learning rate throughout an epoch."""
        if epoch < self.warmup_epochs:
            return self.lr * (epoch + 1) / self.warmup_epochs
        return SCHEDULES[self.schedule].rate(self.lr, epoch, self.warmup_epochs, self.max_epochs)
