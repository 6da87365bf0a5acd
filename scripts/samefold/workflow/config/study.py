"""A checked config, as typed settings."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import (
    Ablations,
    Block,
    ColumnSet,
    Deciding,
    Explain,
    Importance,
    LearningCurve,
    Manuscript,
    OwnMetric,
    Preparation,
    Protocol,
    Reading,
    Selection,
    Source,
    Spectra,
    Statistics,
    Style,
    Target,
    Tuning,
    Validation,
)
from samefold.data.inputs import InputKind
from samefold.data.table import input_kind
from samefold.folds.protocols import headline
from samefold.targets.metrics.own import describe
from samefold.workflow.config.data import load_protocols, load_selection, load_source, load_spectra
from samefold.workflow.config.figures import load_style
from samefold.workflow.config.metrics import load_metrics
from samefold.workflow.config.models import (
    Entry,
    built_in_names,
    default_reference,
    entry_of,
    load_models,
)
from samefold.workflow.config.presets import with_preset
from samefold.workflow.config.schema import General, section
from samefold.workflow.config.targets import check_threshold, load_targets, with_metric
from samefold.workflow.config.validation import validated

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Study(General):
    source: Source
    reading: Reading
    spectra: Spectra | None
    preparation: Preparation
    selection: Selection
    targets: dict[str, Target]
    protocols: dict[str, Protocol]
    validation: Validation
    tuning: Tuning
    deciding: Deciding
    models: dict[str, Entry]
    preprocess: list[Block]
    statistics: Statistics
    importance: Importance | None = None
    explain: Explain | None = None
    ablations: Ablations | None = None
    learning_curve: LearningCurve | None = None
    subgroups: list[str] = field(default_factory=list)
    accept: dict[str, list[str]] = field(default_factory=dict)
    metrics: dict[str, OwnMetric] = field(default_factory=dict)
    folders: list[str] = field(default_factory=lambda: ["."])
    """Where its own code and style file are looked for."""
    style: Style = field(default_factory=Style)
    manuscript: Manuscript = field(default_factory=Manuscript)

    @property
    def input_kind(self) -> type[InputKind]:
        return input_kind(self.spectra)


def load_study(config: Mapping[str, Any], *files: Path) -> Study:
    """Check a config and fill in its defaults. No data are read. The study's own code and style
    file are looked for beside the config's `files`, and then in the working directory."""
    config, folders = validated(config), [*(file.parent for file in reversed(files)), Path()]
    metrics = load_metrics(config)
    targets, config = load_targets(config), with_preset(config)
    tuning = section(Tuning, config.get("tuning", {}))
    validation = section(Validation, config.get("tuning", {}))
    models, selection = load_models(config, tuning, targets), load_selection(config)
    spectra, accept = load_spectra(config, selection), config.get("accept", {})
    # One small validation split is too little to fit a decision rule on.
    fitted = dict.fromkeys(("temperature", "prior_correction"), validation.inner_folds > 1)
    manuscript = Manuscript(**config.get("manuscript", {}))
    if manuscript.text:
        places = [folder / Path(manuscript.text).expanduser() for folder in folders]
        manuscript = replace(manuscript, text=str(next(filter(Path.is_file, places), places[0])))
    study = Study(
        **vars(section(General, config)),
        source=load_source(config),
        reading=replace(section(Reading, config["data"]), accepted=accept.get("unreadable", [])),
        spectra=spectra,
        preparation=section(Preparation, config.get("spectra", {})),
        selection=selection,
        targets=targets,
        protocols=load_protocols(config, bool(selection.group), spectra),
        validation=validation,
        tuning=tuning,
        deciding=Deciding(**fitted | config.get("decision", {})),
        models=models,
        preprocess=[Block(**rule) for rule in config.get("preprocess", [])],
        statistics=Statistics(
            **{"reference": default_reference(models)} | config.get("statistics", {})
        ),
        subgroups=config.get("subgroups", []),
        accept=accept,
        metrics=metrics,
        folders=[*map(str, folders)],
        style=load_style(
            config.get("figures", {}),
            folders,
            decimals=manuscript.decimals,
            labels=config.get("labels", {}),
            units={name: t["unit"] for name, t in config["targets"].items() if "unit" in t},
        ),
        manuscript=manuscript,
    )
    _require_known("statistics.reference", [str(study.statistics.reference)], models)
    _require_known("chosen_model", filter(None, [study.chosen_model]), models)
    _require_known("final_models", study.final_models, models)
    _require_known("figures.models", study.style.models, models)
    _require_known("figures.model_order", study.style.model_order, [*models, *built_in_names()])
    _require_known("figures.model_names", study.style.model_names, [*models, *built_in_names()])
    check_threshold(study.deciding, targets)
    return _with_questions(study, config)


def recorded_study(config: Mapping[str, Any]) -> Study:
    """The study that a provenance.json describes."""
    stored = (key for key in fields(Study) if key.name in config and key.name != "models")
    study = Study(**{s.name: msgspec.convert(config[s.name], s.type) for s in stored}, models={})
    describe(study.metrics)
    targets = {name: with_metric(t, study.tuning.metric) for name, t in study.targets.items()}
    models = {
        name: entry_of(name, ran["search"], ran["custom"], Tuning(**ran["tuning"]), targets)
        for name, ran in config["models"].items()
    }
    return replace(study, targets=targets, models=models)


def _with_questions(study: Study, config: Mapping[str, Any]) -> Study:
    known = {"models": list(study.models), "protocols": list(study.protocols)}
    reference = [study.statistics.reference]

    def question(kind: type[T], key: str, **defaults: list[Any] | None) -> T | None:
        """It is asked of every model and protocol, or of the `defaults`."""
        if (given := config.get(key, False)) is False:
            return None
        settings = known | defaults | ({} if given is True else given)
        for part, names in known.items():
            _require_known(f"{key}.{part}", settings[part] or [], names)
        return kind(**settings)

    if ablations := question(Ablations, "ablations", models=reference):
        sets = config["ablations"]["sets"]
        for name in (name for name in sets if not sets[name]):
            raise SamefoldError(
                f"ablations.sets.{name}: name its columns with `only` or `without`."
            )
        ablations = replace(ablations, sets={name: ColumnSet(**sets[name]) for name in sets})
    curve = question(LearningCurve, "learning_curve", models=reference)
    importance, leading = question(Importance, "importance"), headline(study.protocols.values())
    chosen = [study.chosen_model] if study.chosen_model else None  # known only after training
    explain = question(Explain, "explain", models=chosen, protocols=[leading])
    if explain and not importance and study.input_kind.has_columns:  # it starts from theirs
        importance = Importance(
            models=explain.models, protocols=explain.protocols, repeats=3, screen=True
        )
    return replace(
        study, ablations=ablations, learning_curve=curve, importance=importance, explain=explain
    )


def _require_known(key: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in (name for name in names if name not in known):
        raise SamefoldError(f"{key}: the study has no {name!r}. {suggestion(name, known)}")
