"""Finds the models, and applies a config to them, without importing any."""

import ast
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from samefold.core.errors import SamefoldError, listed, suggestion
from samefold.core.software import PACKAGES, version_of
from samefold.models import spec
from samefold.models.space import Choice, Dimension, narrowed, parsed
from samefold.models.spec import Model
from samefold.targets.classification import Classes
from samefold.targets.kind import TargetKind

_FOLDER = Path(__file__).parent


@cache
def builtin_models() -> dict[str, Model]:
    """Every `MODEL` declared under models/networks and models/conventional.

    Importing a network's file imports torch, which planning a study must not do. So only the
    file's `MODEL = ...` statement is evaluated, with the names that `spec` exports.
    """
    found: dict[str, Model] = {}
    for path in sorted(_FOLDER.glob("*/[!_.]*.py")):
        if model := declared(path):
            if model.name in found:
                raise SamefoldError(
                    f"{path}: {found[model.name].module} already has the name {model.name!r}."
                )
            module = f"{__package__}.{path.parent.name}.{path.stem}"
            found[model.name] = replace(model, module=module)
    return found


def declared(path: Path) -> Model | None:
    """The model of one file, if it has one."""
    tree = ast.parse(path.read_bytes(), path)
    match [
        statement
        for statement in tree.body
        for node in ast.walk(statement)
        if isinstance(node, ast.Name) and node.id == "MODEL" and isinstance(node.ctx, ast.Store)
    ]:
        case []:
            return None
        case [ast.Assign(targets=[ast.Name()], value=value)]:
            names = {name: getattr(spec, name) for name in spec.__all__}
            try:
                return eval(compile(ast.Expression(value), path, "eval"), names)
            except NameError as error:
                raise SamefoldError(
                    f"{path}: MODEL may use only {listed(spec.__all__, 20)}, not {error.name}."
                ) from None
    raise SamefoldError(f"{path}: state `MODEL = Model(...)` once, unindented and unannotated.")


def networks() -> dict[str, Model]:
    return {name: model for name, model in builtin_models().items() if model.family == "network"}


def configured(
    name: str,
    search: Mapping[str, Any],
    custom: Mapping[str, Any] | None = None,
    kind: type[TargetKind] = Classes,
) -> Model:
    """A model as a study uses it: built in or defined by `custom`, then narrowed by `search`."""
    if custom is None:
        model = spec.ENSEMBLE if name == spec.ENSEMBLE.name else builtin_models()[name]
    else:
        defaults = {key: parsed(value) for key, value in custom.get("params", {}).items()}
        model = Model(name=name, family="conventional", import_path=custom["class"])
        model = _narrow(replace(model, defaults=defaults), custom.get("space", {}), "custom_models")
    known = {**_options(model), **model.defaults, **model.space}
    for key in search:
        if key not in known:
            hint = suggestion(key, [*known, "trials"])
            raise SamefoldError(f"search.{name}: unknown setting {key!r}. {hint}")
    model = _narrow(_in_form(model, kind), search, "search")
    return model if model.import_path else _without(model, kind.unused_settings)


def _in_form(model: Model, kind: type[TargetKind]) -> Model:
    if form := model.forms.get(kind.key):
        defaults, space = {**model.defaults, **form.defaults}, {**model.space, **form.space}
        return replace(model, defaults=defaults, space=space, starts=form.starts or model.starts)
    if model.family == "conventional" and model.module and kind.builder != "build":
        raise SamefoldError(f"models: {model.name} has no form for {kind.key}. Leave it out.")
    return model


def _without(model: Model, unused: frozenset[str]) -> Model:
    def kept(settings: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in settings.items() if name not in unused}

    starts = [start for start in map(kept, model.starts) if start]
    return replace(
        model, defaults=kept(model.defaults), space=kept(model.space), starts=tuple(starts)
    )


def _options(model: Model) -> Mapping[str, Dimension]:
    return spec.TRAINING_OPTIONS if model.family == "network" else {}


def _narrow(model: Model, settings: Mapping[str, Any], section: str) -> Model:
    defaults, space = dict(model.defaults), dict(model.space)
    for name, given in settings.items():
        # A custom model's parameter may take several types, such as "sqrt" or 0.5.
        default = None if model.import_path else defaults.get(name)
        original = None if model.import_path else space.get(name, _options(model).get(name))
        dimension = narrowed(f"{section}.{model.name}.{name}", given, original, default)
        if isinstance(dimension, Choice) and len(dimension.values) == 1:
            defaults[name] = dimension.values[0]
            space.pop(name, None)
        else:
            space[name] = dimension
            if name in defaults:
                defaults[name] = dimension.nearest(defaults[name])
    starts = tuple(
        {
            name: value if name not in settings else space[name].nearest(value)  # type: ignore[union-attr]
            for name, value in start.items()
            if name in space
        }
        for start in model.starts
    )
    return replace(model, defaults=defaults, space=space, starts=tuple(filter(None, starts)))


def require_installed(model: Model) -> None:
    if model.extra and find_spec(model.extra) is None:
        raise SamefoldError(
            f"models: {model.name} needs the package {model.extra}, which is not installed. "
            f"In samefold's checkout run `pip install '.[{model.extra}]'` or `make setup`; "
            f"anywhere else, `pip install {model.extra}`."
        )


def file_of(model: Model) -> ModuleType:
    """Import a built-in model's file."""
    require_installed(model)
    return import_module(model.module)


def builder(model: Model) -> Callable[..., Any]:
    return file_of(model).build


def library_versions(model: Model) -> dict[str, str]:
    """Of all that a model computes with."""
    names = {"numpy", "scipy", "torch" if model.family == "network" else "sklearn"}
    names |= {*model.libraries, (model.import_path or "").replace(":", ".").partition(".")[0]}
    outside = sorted(names - sys.stdlib_module_names - {"samefold", ""})
    return {PACKAGES.get(name, name): version_of(name) for name in outside if find_spec(name)}
