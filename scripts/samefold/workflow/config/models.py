"""A config's models, each with its search and its budget."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Target, Tuning
from samefold.models.registry import builtin_models, configured
from samefold.models.spec import ENSEMBLE, Model
from samefold.targets.kinds import KINDS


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


def entry_of(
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


def load_models(
    config: Mapping[str, Any], tuning: Tuning, targets: Mapping[str, Target]
) -> dict[str, Entry]:
    """The search of a model that does not run is checked too."""
    custom, searches = config.get("custom_models", {}), config.get("search", {})
    built_in, chosen, entries = built_in_names(), config["models"], {}
    for name in custom.keys() & built_in:
        raise SamefoldError(
            f"custom_models.{name}: a built-in model has this name. Choose another."
        )
    known, added = [*built_in, *custom], config.get("add_models", [])
    for key, names in (("add_models", added), ("models", chosen), ("search", searches)):
        for name in names:
            if name not in known:
                raise SamefoldError(f"{key}: unknown model {name!r}. {suggestion(name, known)}")
            search = dict(searches.get(name) or {})
            budget = replace(tuning, trials=search.pop("trials", tuning.trials))
            entries[name] = entry_of(name, search, custom.get(name), budget, targets)
    if ENSEMBLE.name in chosen and not any(entries[name].joins_ensemble for name in chosen):
        raise SamefoldError("models: an ensemble needs other models, such as extra_trees and MLP.")
    return {name: entries[name] for name in chosen}


def default_reference(models: Mapping[str, Entry]) -> str:
    """The random forest; failing that, the first conventional model that learns anything."""
    return min(
        models,
        key=lambda m: (m != "random_forest", not models[m].joins_ensemble, models[m].model.family),
    )


def built_in_names() -> list[str]:
    return [*builtin_models(), ENSEMBLE.name]
