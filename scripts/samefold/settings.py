"""The sections of a study's config, with every default. config/README.md explains them."""

import dataclasses
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Label = str | int | float | bool
"""A cell's value as YAML hands it over."""

FINAL = "all rows"
"""The protocol of a final model's unit. No protocol of a config can have this name."""


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where the table comes from. A `path` wins over a `url`."""

    path: str | None = None
    url: str | None = None
    sha256: str | None = None
    simulate: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Overrides for what the reader would otherwise work out."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header_line: int | None = None
    first_line: int | None = None
    last_line: int | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    missing: list[Label] | dict[str, list[Label]] | None = None
    types: dict[str, str] = field(default_factory=dict)
    replace: dict[str, Label | None] = field(default_factory=dict)
    stray_text: Literal["refuse", "missing", "number"] = "refuse"

    def for_other_files(self) -> "Reading":
        """What holds for any file of the study: the meaning of cells, not the layout."""
        layout = ("sheet", "encoding", "separator", "header_line", "first_line", "last_line")
        return dataclasses.replace(self, **dict.fromkeys(layout))  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Spectra:
    """Where each row's spectrum is: a file under `root` named in `column`, or a row of `matrix`."""

    root: str = "."
    column: str | None = None
    matrix: str | None = None
    unusable: Literal["refuse", "drop"] = "refuse"


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """From a raw spectrum to its bins. Widths are in Da, so they hold for any instrument."""

    transform: Literal["sqrt", "log1p", "none"] = "sqrt"
    smoothing_da: float = 15
    baseline_da: float = 160
    normalise: bool = True
    min_mz: float = 2000
    max_mz: float = 20000
    bin_width: float = 3


@dataclass(frozen=True, kw_only=True)
class Group:
    """Which rows belong together."""

    column: str
    pattern: str | None = None
    merge: list[Label | list[Label]] = field(default_factory=list)
    blank: Literal["refuse", "drop"] = "refuse"


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What all targets share: the groups, and the columns and rows that are left out."""

    group: Group | None = None
    ignore: list[str] = field(default_factory=list)
    """Every column that is no feature, the targets' included."""
    drop_duplicates: bool = False


@dataclass(frozen=True, kw_only=True)
class Target:
    """A column to predict."""

    name: str
    column: str
    ordinal: bool | list[Label] = False
    drop_classes: list[Label] = field(default_factory=list)
    positive: Label | None = None


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A way to choose test rows."""

    name: str
    kind: Literal["random", "grouped", "leave_one_out", "given", "external"]
    folds: int = 5
    test_fraction: float | None = None
    stratify: str | None = None
    column: str | None = None
    min_test_rows: int = 1
    path: str | None = None
    grouped: bool = False
    matrix: str | None = None

    @property
    def keeps_groups_apart(self) -> bool:
        return self.kind in ("grouped", "leave_one_out") or self.grouped


def headline(protocols: Iterable[Protocol]) -> str:
    """The protocol that the report leads with: the first to keep groups apart, else the first."""
    return min(protocols, key=lambda protocol: not protocol.keeps_groups_apart).name


@dataclass(frozen=True, kw_only=True)
class Validation:
    """How an outer fold's training rows are split again, for tuning and stopping."""

    inner_folds: int = 1
    validation_fraction: float = 0.15
    fewer_inner_folds: bool = False
    """Make as many of `inner_folds` as the groups allow, and none that trains on one class."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The budget and the goal of a search."""

    trials: int = 30
    metric: str = "macro_f1"
    stopping_metric: str | None = None
    patience: int = 25
    pruning: bool | Literal["halving", "median"] = True
    start_from_defaults: bool = True
    time_limit: float | None = None
    """Seconds per search."""


@dataclass(frozen=True, kw_only=True)
class Deciding:
    """What is fitted on a model's inner predictions."""

    temperature: bool = False
    prior_correction: bool = False
    coverage: float = 0.9


@dataclass(frozen=True, kw_only=True)
class Block:
    """How to preprocess a block of columns. The defaults serve columns that no rule names."""

    columns: Any = None
    impute: str | float | dict[str, str] = "median"
    flag_missing: bool | Literal["auto"] = "auto"
    transform: Literal["none", "log1p"] = "none"
    clip: bool = True
    scale: Literal["standard", "minmax", "robust", "quantile", "none"] = "standard"
    encode: Literal["auto", "one_hot", "binary", "ordinal"] = "auto"
    max_categories: int = 64
    bits: int | None = None
    order: list[Label] | None = None


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """Intervals and comparisons."""

    draws: int = 2000
    confidence: float = 0.95
    reference: str | None = None


@dataclass(frozen=True, kw_only=True)
class Importance:
    """Permutation importance."""

    models: list[str] | None = None
    repeats: int = 5
    regions: int = 60


@dataclass(frozen=True, kw_only=True)
class Style:
    """How figures look."""

    width_mm: float = 180
    font: str = "DejaVu Sans"
    font_size: float = 7
    dpi: int = 300
    formats: list[str] = field(default_factory=lambda: ["pdf", "svg", "png"])
    names: dict[str, str] = field(default_factory=dict)
    model_names: dict[str, str] = field(default_factory=dict)
    model_order: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Unit:
    """One model on one outer fold: what a tuning job and a training job work on."""

    target: str
    protocol: str
    fold: int
    model: str
    seed: int
    search: dict[str, Any] = field(default_factory=dict)
    custom: dict[str, Any] | None = None
    device: str = "cpu"
    threads: int = 1
    precision: str = "auto"

    @property
    def place(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("target", "protocol", "model", "fold")}

    @property
    def title(self) -> str:
        if self.protocol == FINAL:
            return f"{self.model} on {self.target}, {FINAL}"
        return f"{self.model} on {self.target}, {self.protocol} fold {self.fold}"
