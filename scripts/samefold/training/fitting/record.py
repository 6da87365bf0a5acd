"""What a unit did: one model on one outer fold."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

import msgspec

from samefold.core.software import software
from samefold.core.storage import write_json


def runner_up(model: str, trial: int) -> str:
    """Its name among an ensemble's candidates. The best trial has the model's own."""
    return f"{model}#{trial}"


def model_of(candidate: str) -> str:
    return candidate.partition("#")[0]


@dataclass(frozen=True)
class Tested:
    rows: list[int]
    y: list[int | float]
    outputs: list[list[float]]
    repeat: int = 0
    runners_up: dict[str, list[list[float]]] = field(default_factory=dict)
    """Their outputs, by their names as candidates."""


@dataclass(frozen=True, kw_only=True)
class UnitRecord:
    target: str
    protocol: str
    model: str
    fold: int
    seed: int
    device: str
    device_name: str
    fitted_on: Literal["inner training rows", "all training rows", "inner predictions"]
    rule: dict[str, Any]
    training_score: float
    validation_score: float
    seconds: float
    software: dict[str, str] = field(default_factory=software)
    test: Tested = Tested([], [], [])

    params: dict[str, Any] = field(default_factory=dict)
    trials: list[dict[str, Any]] = field(default_factory=list)
    best_trial: int | None = None
    pruning: str | None = None
    training_rows: list[int] = field(default_factory=list)
    """Like `features` and `fit_seeds`, of each member."""
    features: list[int] = field(default_factory=list)
    fit_seeds: list[int] = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    diverged: bool = False
    precision: str | None = None
    threads: int = 1

    weights: dict[str, float] = field(default_factory=dict)
    """Of the ensemble's candidates, which together took `members_seconds`."""
    members_seconds: float = 0.0

    @property
    def place(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("target", "protocol", "model", "fold")}

    @property
    def tuning_seconds(self) -> float:
        return round(sum(trial["seconds"] for trial in self.trials), 3)

    def save(self, path: Path) -> None:
        write_json(path, vars(self) | {"test": vars(self.test)})

    @classmethod
    def load(cls, path: Path) -> Self:
        return msgspec.json.decode(path.read_bytes(), type=cls)
