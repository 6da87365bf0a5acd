"""What a study stored of itself in provenance.json and audit.json, with types."""

from dataclasses import dataclass, field
from typing import Any, Literal

from samefold.core.settings import (
    Ablations,
    Block,
    Deciding,
    Explain,
    Importance,
    LearningCurve,
    Name,
    OwnMetric,
    Preparation,
    Protocol,
    Selection,
    Spectra,
    Statistics,
    Target,
    Tuning,
    Validation,
)
from samefold.folds.protocols import headline


@dataclass(frozen=True, kw_only=True)
class StoredFinding:
    code: str | None
    """None for a finding of version 1 that no report asks for."""
    kind: str
    columns: list[str]
    message: str
    rows: list[int]
    remedy: str | None
    target: str | None
    details: dict[str, Any]
    accepted: bool = False


@dataclass(frozen=True, kw_only=True)
class StoredTarget:
    settings: Target
    column: str
    kind: str
    metric: str
    rows_read: int
    rows_used: int
    groups: int | None
    feature_columns: dict[str, str]
    """The kind of each."""
    classes: list[str] = field(default_factory=list)
    class_rows: list[int] = field(default_factory=list)
    ordinal: bool = False
    positive: str | None = None
    quantiles: list[float] = field(default_factory=list)
    """A number's least, median and greatest value."""
    log: bool = False
    bounds: list[float | None] = field(default_factory=lambda: [None, None])


@dataclass(frozen=True, kw_only=True)
class StoredForm:
    """A model's settings and search space for one kind of target."""

    defaults: dict[str, Any]
    space: dict[str, dict[str, Any]]
    starts: list[dict[str, Any]]
    called: str
    """What the model is for that kind, if its name no longer says so."""


@dataclass(frozen=True, kw_only=True)
class StoredModel:
    family: Literal["network", "conventional", "ensemble"]
    learns: bool
    tuning: Tuning
    forms: dict[str, StoredForm]
    """For each kind of target that the study has."""
    import_path: str | None = None
    """Of a user's own class."""


@dataclass(frozen=True, kw_only=True)
class StoredUnit:
    """One model on one outer fold."""

    target: str
    protocol: str
    model: str
    fold: int
    device_name: str
    fitted_on: str
    rule: dict[str, Any]
    params: dict[str, Any] = field(default_factory=dict)
    best_trial: int | None = None
    pruning: str | None = None
    training_rows: list[int] = field(default_factory=list)
    """Like `features`, of each member."""
    features: list[int] = field(default_factory=list)
    diverged: bool = False
    precision: str | None = None
    weights: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class StoredSettings:
    """Its names go into paths and commands, and so are held to the config's rule."""

    name: Name
    seed: int
    spectra: Spectra | None
    preparation: Preparation
    selection: Selection
    kinds: dict[Name, str]
    """Of each target."""
    protocols: dict[Name, Protocol]
    validation: Validation
    tuning: Tuning
    deciding: Deciding
    models: dict[Name, StoredModel]
    preprocess: list[Block]
    statistics: Statistics
    importance: Importance | None = None
    explain: Explain | None = None
    ablations: Ablations | None = None
    learning_curve: LearningCurve | None = None
    subgroups: list[str] = field(default_factory=list)
    metrics: dict[str, OwnMetric] = field(default_factory=dict)
    """The user's own."""
    chosen_model: str | None = None
    """If it was not left to the validation scores."""

    # How the release that ran the study worked.
    test: Literal["jackknife", "corrected_t"]
    intervals: Literal["jackknife", "bootstrap"]
    adjustment: Literal["sidak", "holm"] = "sidak"
    """Of differences. Under Holm's, their intervals were not adjusted, and no test said which
    models could be best."""
    led_by: str | None = None
    """The headline protocol, if it was chosen by another rule than today's."""
    checks_can_be_chosen: bool = False
    """Whether `predict` could take a model that does not learn."""
    clipped_to_training_range: bool
    """Features and predicted numbers alike."""
    tables_lacking: list[str] = field(default_factory=list)
    """Of those that not every study has. They read as tables without rows."""

    @property
    def headline(self) -> str:
        return self.led_by or headline(self.protocols.values())

    @property
    def group_columns(self) -> list[str]:
        return self.selection.group.columns if self.selection.group else []


@dataclass(frozen=True, kw_only=True)
class StoredSoftware:
    """What launched the run. None stands for what is not known."""

    version: str | None = None
    commit: str | None = None
    edited: bool | None = None
    """Whether samefold's source differed from that commit's."""
    python: str | None = None
    system: str | None = None
    packages: dict[str, str] = field(default_factory=dict)
    """All that samefold needs, by their normalised names on PyPI."""


@dataclass(frozen=True, kw_only=True)
class StoredRun(StoredSettings):
    simulated: bool
    source: str
    """The data file's name."""
    versions: dict[str, str]
    """Of the libraries that the models ran with, which under conda are not the launcher's."""
    software: StoredSoftware = StoredSoftware()
    checksums: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class StoredStudy(StoredRun):
    targets: dict[str, StoredTarget]
    units: list[StoredUnit]
    findings: list[StoredFinding]
