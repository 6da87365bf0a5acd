"""A checked config, as typed settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from samefold.core.errors import SamefoldError, listed, suggestion
from samefold.core.settings import (
    Ablations,
    Block,
    ColumnSet,
    Deciding,
    Explain,
    General,
    Group,
    Importance,
    LearningCurve,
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
from samefold.data.limits import LIMITS
from samefold.data.table import input_kind
from samefold.folds.protocols import PROTOCOL_KINDS, headline, protocol_kind
from samefold.models.registry import builtin_models, configured
from samefold.models.spec import ENSEMBLE, Model
from samefold.targets.kinds import KINDS
from samefold.workflow.config.presets import with_preset
from samefold.workflow.config.targets import check_threshold, load_targets, with_metric
from samefold.workflow.config.validation import validated

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A model as this study runs it."""

    model: Model
    """In its form for the first target."""
    other_forms: dict[str, Model]
    """For any other kinds of target."""
    search: dict[str, Any]
    custom: dict[str, Any] | None
    tuning: Tuning

    @property
    def forms(self) -> list[Model]:
        return [self.model, *self.other_forms.values()]

    @property
    def joins_ensemble(self) -> bool:
        return self.model.learns and self.model.family != "ensemble"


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
    style: Style = field(default_factory=Style)

    @property
    def input_kind(self) -> type[InputKind]:
        return input_kind(self.spectra)


def load_study(config: Mapping[str, Any]) -> Study:
    """Check a config and fill in its defaults. No file is opened."""
    config = validated(config)
    targets, config = load_targets(config), with_preset(config)
    data, tuning = config["data"], _section(Tuning, config.get("tuning", {}))
    group = data.get("group")
    group = Group(**group) if isinstance(group, dict) else group and Group(column=group)
    protocols = config.get("protocols") or {
        kind: {"kind": kind} for kind in (("random", "grouped") if group else ("random",))
    }
    models, validation = (
        _models(config, tuning, targets),
        _section(Validation, config.get("tuning", {})),
    )
    # One small validation split is too little to fit a decision rule on.
    fitted = dict.fromkeys(("temperature", "prior_correction"), validation.inner_folds > 1)
    _check_names(config, list(models))
    statistics = Statistics(**{"reference": _reference(models)} | config.get("statistics", {}))
    known = {"models": list(models), "protocols": list(protocols)}
    accept = config.get("accept", {})
    selection = replace(_section(Selection, data), group=group, ignore=_not_features(config))
    study = Study(
        **vars(_section(General, config)),
        source=_source(data),
        reading=replace(_section(Reading, data), accepted=accept.get("unreadable", [])),
        spectra=_spectra(config, selection),
        preparation=_section(Preparation, config.get("spectra", {})),
        selection=selection,
        targets=targets,
        protocols={name: _protocol(name, own, group) for name, own in protocols.items()},
        validation=validation,
        tuning=tuning,
        deciding=Deciding(**fitted | config.get("decision", {})),
        models=models,
        preprocess=[Block(**rule) for rule in config.get("preprocess", [])],
        statistics=statistics,
        ablations=_ablations(config, known, statistics),
        learning_curve=_question(
            LearningCurve, "learning_curve", config, known, models=[statistics.reference]
        ),
        subgroups=config.get("subgroups", []),
        accept=accept,
        style=Style(**config.get("figures", {})),
    )
    check_threshold(study.deciding, targets)
    for protocol in (p for p in study.protocols.values() if protocol_kind(p).is_external):
        if bool(protocol.matrix) != bool(study.spectra and study.spectra.matrix):
            raise SamefoldError(
                f"protocols.{protocol.name}.matrix: give this key if, and only if, there is a "
                "spectra.matrix."
            )
        if protocol.root and not (study.spectra and study.spectra.column):
            raise SamefoldError(
                f"protocols.{protocol.name}.root: this is a folder of spectra, so it needs "
                "spectra.column."
            )
        if protocol.leave_out and not study.spectra:
            raise SamefoldError(
                f"protocols.{protocol.name}.leave_out: this names spectra, and the study has none."
            )
    return _with_explanations(study, config, known)


def recorded_study(config: Mapping[str, Any]) -> Study:
    """The study that a provenance.json describes."""
    sections = (own for own in fields(Study) if own.name in config and own.name != "models")
    study = Study(**{s.name: msgspec.convert(config[s.name], s.type) for s in sections}, models={})
    targets = {name: with_metric(own, study.tuning.metric) for name, own in study.targets.items()}
    models = {
        name: _entry(name, own["search"], own["custom"], Tuning(**own["tuning"]), targets)
        for name, own in config["models"].items()
    }
    return replace(study, targets=targets, models=models)


def _reference(models: Mapping[str, Entry]) -> str:
    """The random forest; failing that, the first conventional model that learns anything."""
    return min(
        models,
        key=lambda m: (m != "random_forest", not models[m].joins_ensemble, models[m].model.family),
    )


def _question(
    kind: type[T],
    key: str,
    config: Mapping[str, Any],
    known: dict[str, list[str]],
    **defaults: list[Any],
) -> T | None:
    """A question is asked of all the `known` models and protocols, or of the `defaults`."""
    if (given := config.get(key, False)) is False:
        return None
    own = known | defaults | ({} if given is True else given)
    for section, names in known.items():
        for name in (name for name in own[section] if name not in names):
            hint = suggestion(name, names)
            raise SamefoldError(f"{key}.{section}: the study has no {name!r}. {hint}")
    return kind(**own)


def _with_explanations(
    study: Study, config: Mapping[str, Any], known: dict[str, list[str]]
) -> Study:
    """Explaining columns starts from their importance, so it asks for that too."""
    importance = _question(Importance, "importance", config, known)
    first: dict[str, list[Any]] = {
        "models": [study.statistics.reference],
        "protocols": [headline(study.protocols.values())],
    }
    explain = _question(Explain, "explain", config, known, **first)
    if explain and not (importance or study.spectra):
        importance = Importance(
            models=explain.models, protocols=explain.protocols, repeats=3, screen=True
        )
    return replace(study, importance=importance, explain=explain)


def _ablations(
    config: Mapping[str, Any], known: dict[str, list[str]], statistics: Statistics
) -> Ablations | None:
    own = _question(Ablations, "ablations", config, known, models=[statistics.reference])
    if own is None:
        return None
    if "spectra" in config:
        raise SamefoldError("ablations: these are sets of columns; with spectra, use `explain`.")
    sets = config["ablations"]["sets"]
    for name in (name for name in sets if not sets[name]):
        raise SamefoldError(f"ablations.sets.{name}: name its columns with `only` or `without`.")
    return replace(own, sets={name: ColumnSet(**columns) for name, columns in sets.items()})


def _check_names(config: Mapping[str, Any], models: list[str]) -> None:
    figures = config.get("figures", {})
    reference = config.get("statistics", {}).get("reference")
    named = {
        "statistics.reference": ([reference] if reference else [], models),
        "final_models": (config.get("final_models", []), models),
        "figures.model_order": (figures.get("model_order", []), [*models, *_built_in()]),
        "figures.model_names": (figures.get("model_names", {}), [*models, *_built_in()]),
    }
    for key, (names, known) in named.items():
        for name in (name for name in names if name not in known):
            raise SamefoldError(f"{key}: the study has no {name!r}. {suggestion(name, known)}")


def _section(kind: type[T], values: Mapping[str, Any]) -> T:
    names = {own.name for own in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in values.items() if key in names})


def _not_features(config: Mapping[str, Any]) -> list[str]:
    """Sorted, so that making a target of an ignored column changes nothing for the others."""
    data, targets = config["data"], config["targets"]
    folds_in_data = {
        protocol["column"].replace("{target}", target)
        for protocol in config.get("protocols", {}).values()
        for target in targets
        if "column" in protocol
        and Path(protocol.get("path", "")) == Path(str(data.get("path", "-")))
    }
    return sorted(
        {*data.get("ignore", []), *(t["column"] for t in targets.values()), *folds_in_data}
    )


def _source(data: Mapping[str, Any]) -> Source:
    source = _section(Source, data)
    if (source.simulate is not None) == bool(source.path or source.url):
        raise SamefoldError("data: give a `path` or a `url`, or else `simulate`, and not both.")
    return source


def _spectra(config: Mapping[str, Any], selection: Selection) -> Spectra | None:
    if (given := config.get("spectra")) is None:
        return None
    if ("column" in given) == ("matrix" in given):
        raise SamefoldError(
            "spectra: give `column`, which names each row's file under `root`, or else `matrix`."
        )
    only_for_files = {"root", "smoothing_da", "baseline_da", "min_mz", "max_mz", "bin_width"}
    if "matrix" in given and (stray := sorted(only_for_files & given.keys())):
        raise SamefoldError(f"spectra.{stray[0]}: a matrix is already binned. Remove this key.")
    if "measured" in config["data"].get("simulate", {}):
        raise SamefoldError("data.simulate.measured: simulated spectra have only classes.")
    if "preprocess" in config:
        raise SamefoldError("preprocess: these rules are for columns; with spectra, remove them.")
    how = _section(Preparation, given)
    if not 1 <= (bins := (how.max_mz - how.min_mz) / how.bin_width) <= LIMITS["columns"]:
        raise SamefoldError(
            f"spectra.bin_width: min_mz to max_mz makes {bins:.0f} bins; it must be 1 to "
            f"{LIMITS['columns']:,}."
        )
    if how.crop and how.crop[0] >= how.crop[1]:
        raise SamefoldError(f"spectra.crop: give the lower mass first, not {how.crop}.")
    named = [*selection.ignore, *(selection.group.columns if selection.group else ())]
    named += filter(None, [selection.id, given.get("replicates")])
    return replace(_section(Spectra, given), not_bins=named * ("matrix" in given))


def _protocol(name: str, given: Mapping[str, Any], group: Group | None) -> Protocol:
    key, kind = f"protocols.{name}", PROTOCOL_KINDS[given["kind"]]
    protocol = Protocol(name=name, **kind.defaults(bool(group)) | dict(given))
    needed, optional = kind.needs, kind.takes
    if missing := [word for word in needed if word not in given]:
        raise SamefoldError(f"{key}: kind {protocol.kind} needs the key {listed(missing)}.")
    if stray := [word for word in given if word not in ("kind", *needed, *optional)]:
        raise SamefoldError(
            f"{key}.{stray[0]}: kind {protocol.kind} takes only {listed(needed + optional)}."
        )
    if (
        len(sizes := [word for word in ("folds", "test_fraction", "test_from") if word in given])
        > 1
    ):
        raise SamefoldError(
            f"{key}: give `{sizes[0]}` or, for one holdout, `{sizes[1]}`; not both."
        )
    if group is None and kind(protocol).needs_groups:
        raise SamefoldError(f"{key} keeps groups apart. Name their column in data.group.")
    return protocol


def _models(
    config: Mapping[str, Any], tuning: Tuning, targets: Mapping[str, Target]
) -> dict[str, Entry]:
    custom, searches = config.get("custom_models", {}), config.get("search", {})
    for name in custom.keys() & _built_in():
        raise SamefoldError(
            f"custom_models.{name}: a built-in model has this name. Choose another."
        )
    known, chosen = [*_built_in(), *custom], config["models"]
    entries = {}
    for section, names in (("models", chosen), ("search", searches)):
        for name in names:
            if name not in known:
                raise SamefoldError(f"{section}: unknown model {name!r}. {suggestion(name, known)}")
            search = dict(searches.get(name) or {})
            own = replace(tuning, trials=search.pop("trials", tuning.trials))
            entries[name] = _entry(name, search, custom.get(name), own, targets)
    if ENSEMBLE.name in chosen and not any(entries[name].joins_ensemble for name in chosen):
        raise SamefoldError("models: an ensemble needs other models, such as extra_trees and MLP.")
    return {name: entries[name] for name in chosen}


def _entry(
    name: str,
    search: dict[str, Any],
    custom: dict[str, Any] | None,
    tuning: Tuning,
    targets: Mapping[str, Target],
) -> Entry:
    kinds: list[str] = [target.kind for target in targets.values()]
    forms = {kind: configured(name, search, custom, KINDS[kind]) for kind in kinds}
    first = forms.pop(kinds[0])
    return Entry(model=first, other_forms=forms, search=search, custom=custom, tuning=tuning)


def _built_in() -> list[str]:
    return [*builtin_models(), ENSEMBLE.name]
