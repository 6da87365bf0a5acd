"""The settings that the library's steps take: each key with its type, its limits and its default.

workflow/config/schema.py joins them into a config, and a test checks config/README.md against that.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Literal, TypedDict

from msgspec import Meta

from samefold.core.seeds import derive_seed

Label = str | int | float | bool
"""A cell's value as YAML hands it over."""
Mark = Literal[".", ","]
Strays = Literal["refuse", "missing", "number"]
OTHER_COLUMNS = "*"
"""Where a key has a value for each column, this stands for those that it does not name."""

Text = Annotated[str, Meta(min_length=1)]
Regex = Annotated[str, Meta(extra_json_schema={"format": "regex"})]
Name = Annotated[
    str,
    Meta(
        pattern=r"^\w[\w.+-]{0,79}$",
        description="It goes into file names, so use letters, digits and _ . + - only, 80 at most.",
    ),
]
Derived = Meta(extra_json_schema={"readOnly": True})
"""Marks a field that is no key of a config."""
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(gt=0, lt=1)]
Filled = Meta(min_length=1)
Distinct = Meta(min_length=1, extra_json_schema={"uniqueItems": True})
Names = Annotated[list[Text], Distinct]
Url = Annotated[str, Meta(pattern="^https?://", description="Give an http or https address.")]
Sha256 = Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$", description="Give 64 hex digits.")]
Separator = Annotated[
    str, Meta(pattern='^([^"\r\n]|tab|space)$', description="Give one character, tab or space.")
]


class Simulation(TypedDict, total=False):
    rows: Positive
    groups: Positive
    seed: Count
    measured: bool


Columns = TypedDict("Columns", {"from": Text, "to": Text, "pattern": Regex}, total=False)
Selector = (
    str
    | Annotated[
        Columns,
        Meta(
            extra_json_schema={
                "minProperties": 1,
                "dependentRequired": {"from": ["to"], "to": ["from"]},
            }
        ),
    ]
)


MedianBy = Annotated[
    dict[str, str],
    Meta(
        extra_json_schema={
            "properties": {"median_by": {"type": "string"}},
            "required": ["median_by"],
            "additionalProperties": False,
        }
    ),
]


class Ends(TypedDict, total=False):
    min: str | int | float
    max: str | int | float


Limits = Annotated[Ends, Meta(extra_json_schema={"minProperties": 1})]


FILE_COLUMN = "source_file"
"""Of a table that was joined from several files: the one that each row came from."""
FINAL = "all rows"
"""The protocol of a final model's unit. No protocol of a config can have this name."""
VARIANT_MARK = "@"


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where the table comes from. A `path` wins over a `url`."""

    path: Text | Annotated[list[Text], Distinct] | None = None
    url: Url | None = None
    sha256: Sha256 | None = None
    simulate: Simulation | None = None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Overrides for what the reader would otherwise work out."""

    sheet: str | int | None = None
    encoding: Text | None = None
    separator: Separator | None = None
    transposed: bool = False
    header_line: Count | Annotated[list[Positive], Distinct] | None = None
    first_line: Positive | None = None
    last_line: Positive | None = None
    decimal: Mark | dict[str, Mark] | None = None
    day_first: bool | dict[str, bool] | None = None
    missing: list[Label] | dict[str, list[Label]] | None = None
    types: dict[str, Literal["number", "date", "text"]] = field(default_factory=dict)
    replace: dict[str, Label | dict[str, Label | None] | None] = field(default_factory=dict)
    stray_text: Strays | dict[str, Strays] = "refuse"
    accepted: Annotated[list[str], Derived] = field(default_factory=list)
    """The columns of `accept.unreadable`."""

    def for_other_files(self) -> "Reading":
        """What holds for any file of the study: the meaning of cells, not the layout."""
        layout = ("sheet", "encoding", "separator", "header_line", "first_line", "last_line")
        return dataclasses.replace(self, **dict.fromkeys(layout))  # type: ignore[arg-type]


@dataclass(frozen=True, kw_only=True)
class Spectra:
    """Where each row's spectrum is: a file under `root` named in `column`, or a row of `matrix`."""

    root: Text = "."
    column: Text | None = None
    matrix: Text | None = None
    unusable: Literal["refuse", "drop"] = "refuse"
    min_snr: Annotated[float, Meta(gt=0)] | None = None
    leave_out: list[str | int] = field(default_factory=list)
    replicates: Text | None = None
    not_bins: Annotated[list[str], Derived] = field(default_factory=list)
    """Under `matrix`: the targets, the group, the id and the ignored columns."""


@dataclass(frozen=True, kw_only=True)
class Preparation:
    """From a raw spectrum to its bins. Widths are in Da, so they hold for any instrument."""

    stage: Literal["auto", "raw", "preprocessed"] = "auto"
    crop: Annotated[list[float], Meta(min_length=2, max_length=2)] | None = None
    transform: Literal["sqrt", "log1p", "none"] = "sqrt"
    smoothing_da: Annotated[float, Meta(ge=0)] = 15
    baseline_da: Annotated[float, Meta(ge=0)] = 160
    normalise: bool = True
    min_mz: Annotated[float, Meta(ge=0)] = 2000
    max_mz: Annotated[float, Meta(gt=0)] = 20000
    bin_width: Annotated[float, Meta(gt=0)] = 3
    scaling: Literal["weighted", "plain"] = "weighted"
    align: bool = False


@dataclass(frozen=True, kw_only=True)
class Group:
    """Which rows belong together."""

    column: Text | Names
    pattern: Regex | None = None
    merge: list[Label | Annotated[list[Label], Filled]] = field(default_factory=list)
    blank: Literal["refuse", "drop", "alone"] = "refuse"

    @property
    def columns(self) -> list[str]:
        """A group is a combination of their values."""
        return [self.column] if isinstance(self.column, str) else self.column


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What all targets share: the groups, and the columns and rows that are left out."""

    group: Group | None = None
    ignore: list[Text] = field(default_factory=list)
    """Every column that is no feature, the targets' included."""
    drop_duplicates: bool = False
    keep: dict[str, Label | Annotated[list[Label], Filled] | Limits] = field(default_factory=dict)
    id: Text | None = None
    file_is_feature: bool = False


@dataclass(frozen=True, kw_only=True)
class Target:
    """A column to predict."""

    name: Annotated[str, Derived]
    column: Text
    kind: Literal["classification", "regression"] = "classification"
    transform: Literal["none", "log"] = "none"
    bounds: Annotated[list[float | None], Meta(min_length=2, max_length=2)] | None = None
    cut: Annotated[list[float], Distinct] | None = None
    metric: str | None = None
    ordinal: bool | list[Label] = False
    merge: dict[Text, Annotated[list[Label], Filled]] = field(default_factory=dict)
    drop_classes: list[Label] = field(default_factory=list)
    mixed: Literal["refuse", "drop", "resistant", "keep"] = "refuse"
    positive: Label | None = None


@dataclass(frozen=True, kw_only=True)
class OwnMetric:
    """A user's function f(y_true, y_pred, sample_weight)."""

    function: Text
    label: Text | None = None
    better: Literal["higher", "lower"] | None = None
    probabilities: bool = False
    targets: Names | None = None
    bounds: Annotated[list[float | None], Meta(min_length=2, max_length=2)] | None = None


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """A way to choose test rows."""

    name: Annotated[str, Derived]
    kind: Literal["random", "grouped", "leave_one_out", "temporal", "given", "external"]
    folds: Annotated[int, Meta(ge=2)] = 5
    test_fraction: Fraction | None = None
    repeats: Positive = 1
    stratify: Text | None = None
    column: Text | None = None
    test_from: str | int | float | None = None
    min_test_rows: Positive = 1
    path: Text | None = None
    grouped: bool | None = False
    """None for given folds of grouped data: validation keeps groups apart if the folds do."""
    shared: Literal["leave_out", "distinct", "accept"] = "leave_out"
    root: Text | None = None
    matrix: Text | None = None
    leave_out: list[str | int] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Validation:
    """How an outer fold's training rows are split again, for tuning and stopping."""

    inner_folds: Positive = 1
    validation_fraction: Fraction = 0.15
    fewer_inner_folds: bool = False
    """Make as many of `inner_folds` as the groups allow, and none that trains on one class."""


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The budget and the goal of a search."""

    trials: Count = 30
    metric: str = "macro_f1"
    stopping_metric: str | None = None
    patience: Positive = 25
    pruning: bool | Literal["halving", "median"] = True
    start_from_defaults: bool = True
    time_limit: Annotated[float, Meta(gt=0)] | None = None
    """Seconds per search."""
    budget_rows: Positive | None = None
    """With more training rows than this, the trials fall in proportion."""
    runners_up: Count = 0
    """How many trials after the best are kept, for the ensemble to choose from."""


@dataclass(frozen=True, kw_only=True)
class Deciding:
    """What is fitted on a model's inner predictions."""

    temperature: bool = False
    prior_correction: bool = False
    coverage: Fraction = 0.9
    sensitivity: Fraction | None = None
    very_major_error: Fraction | None = None
    youden: bool = False

    THRESHOLDS: ClassVar = ("sensitivity", "very_major_error", "youden")
    """The keys that set the threshold between two classes."""

    @property
    def required(self) -> float | None:
        """The sensitivity that is asked for, in either way."""
        return 1 - self.very_major_error if self.very_major_error else self.sensitivity

    def without_threshold(self) -> "Deciding":
        return dataclasses.replace(self, sensitivity=None, very_major_error=None, youden=False)


@dataclass(frozen=True, kw_only=True)
class Block:
    """How to preprocess a block of columns. The defaults serve columns that no rule names."""

    columns: Selector | list[Selector] | None = None
    impute: Literal["median", "mean", "most_frequent", "nonzero_median"] | float | MedianBy = (
        "median"
    )
    flag_missing: bool | Literal["auto"] = "auto"
    transform: Literal["none", "log1p"] = "none"
    clip: bool | Literal["far"] = "far"
    scale: Literal["standard", "minmax", "robust", "quantile", "none"] = "standard"
    encode: Literal["auto", "one_hot", "binary", "ordinal"] = "auto"
    max_categories: Positive = 64
    bits: Annotated[int, Meta(ge=1, le=32)] | None = None
    order: Annotated[list[Label], Distinct] | None = None
    select: Positive | None = None


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """Intervals and comparisons."""

    draws: Count = 2000
    confidence: Fraction = 0.95
    reference: Text | None = None
    test: Annotated[str, Meta(extra_json_schema={"enum": ["jackknife"]})] = "jackknife"
    """A config can name no other, but a stored study may."""
    margin: Annotated[float, Meta(gt=0)] | None = None
    """A difference smaller than this does not matter."""


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """What every table of scores is made with."""

    metrics: dict[str, str]
    """Each target's primary one."""
    statistics: Statistics
    seed: int
    with_thresholds: Sequence[str] = ()
    """The targets whose classes are predicted by a rule that was fitted on inner predictions."""


@dataclass(frozen=True, kw_only=True)
class ColumnSet:
    only: Selector | Annotated[list[Selector], Filled] | None = None
    without: Selector | Annotated[list[Selector], Filled] | None = None


@dataclass(frozen=True, kw_only=True)
class Variant(ColumnSet):
    """A protocol's folds, on a changed view of the training data."""

    protocol: str
    name: str
    share: float = 1.0
    """Of the training groups."""

    @property
    def key(self) -> str:
        """What stands for the protocol in the paths and records of its units."""
        return f"{self.protocol}{VARIANT_MARK}{self.name}"


@dataclass(frozen=True, kw_only=True)
class Refitting:
    """A question that trains models again. The defaults are the reference and every protocol."""

    models: Names | None = None
    protocols: Names | None = None


@dataclass(frozen=True, kw_only=True)
class Ablations(Refitting):
    sets: Annotated[dict[Name, ColumnSet], Filled]

    def variants(self) -> list[Variant]:
        return [
            Variant(protocol=protocol, name=name, **vars(columns))
            for protocol in self.protocols or []
            for name, columns in self.sets.items()
        ]


@dataclass(frozen=True, kw_only=True)
class LearningCurve(Refitting):
    shares: Annotated[list[Fraction], Distinct] = field(default_factory=lambda: [0.25, 0.5, 0.75])

    def variants(self) -> list[Variant]:
        return [
            Variant(protocol=protocol, name=f"share={share}", share=share)
            for protocol in self.protocols or []
            for share in sorted(self.shares)
        ]


@dataclass(frozen=True, kw_only=True)
class Importance:
    """Permutation importance."""

    models: Names | None = None
    protocols: Names | None = None
    repeats: Positive = 5
    regions: Positive = 60
    correlation: Annotated[float, Meta(gt=0, le=1)] = 0.8
    screen: bool = False


@dataclass(frozen=True, kw_only=True)
class Explain:
    """What drives a model. The defaults are the chosen model and the headline protocol."""

    models: Names | None = None
    protocols: Names | None = None
    leading: Annotated[int, Meta(ge=1, le=100)] = 9
    shapley_rows: Count = 150
    has_shap: Annotated[bool, Derived] = False
    """Whether its jobs can import that package."""


@dataclass(frozen=True, kw_only=True)
class Style:
    """How figures and text look. No fit or tidy table depends on it."""

    width_mm: Annotated[float, Meta(ge=50, le=1000)] = 180
    font: Text = "Liberation Sans"
    font_size: Annotated[float, Meta(ge=4, le=24)] = 7
    titles: bool = False
    dpi: Annotated[int, Meta(ge=50, le=1200)] = 300
    formats: Annotated[list[Literal["pdf", "svg", "png", "tiff", "eps"]], Distinct] = field(
        default_factory=lambda: ["pdf", "svg", "png"]
    )
    names: dict[str, Name] = field(default_factory=dict)
    model_names: dict[str, Text] = field(default_factory=dict)
    model_order: list[Text] = field(default_factory=list)
    models: list[Text] = field(default_factory=list)
    colours: list[Text] = field(default_factory=list)
    loss_scale: Literal["linear", "log"] = "linear"
    style_file: Text | None = None
    style_lines: Annotated[dict[str, str], Derived] = field(default_factory=dict)
    """What that file says, so that a results folder can be drawn again without it."""
    decimals: Annotated[int | None, Derived] = None
    """That of `manuscript`, since figures print numbers too."""
    labels: Annotated[dict[str, str], Derived] = field(default_factory=dict)
    units: Annotated[dict[str, str], Derived] = field(default_factory=dict)
    """Of the targets that have one."""


@dataclass(frozen=True, kw_only=True)
class Manuscript:
    """What the author chooses of the paper."""

    text: Text | None = None
    decimals: Annotated[int, Meta(ge=0, le=10)] | None = None
    main: list[Text] | None = None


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
    def derived_seed(self) -> int:
        """A variant has the seed of the unit that it varies, so that only the data differ."""
        protocol = self.protocol.partition(VARIANT_MARK)[0]
        return derive_seed(self.seed, self.target, protocol, self.model, self.fold)

    @property
    def title(self) -> str:
        if self.protocol == FINAL:
            return f"{self.model} on {self.target}, {FINAL}"
        return f"{self.model} on {self.target}, {self.protocol} fold {self.fold}"
