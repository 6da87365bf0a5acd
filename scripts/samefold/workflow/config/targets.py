"""A config's targets, each with its primary metric."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.phrases import joined
from samefold.core.settings import Deciding, Target, Tuning
from samefold.targets.kinds import KINDS
from samefold.targets.metrics.panel import METRICS
from samefold.workflow.config.schema import section


def load_targets(config: Mapping[str, Any]) -> dict[str, Target]:
    """`tuning.metric` is for the targets of its kind; the others take their kind's default."""
    targets = {
        name: _target(name, given, config.get("metrics", {}))
        for name, given in config["targets"].items()
    }
    tuning, own = config.get("tuning", {}), config.get("metrics", {})
    for key in (key for key in ("metric", "stopping_metric") if tuning.get(key)):
        _require_known(where := f"tuning.{key}", tuning[key], own)
        meant = [target for target in targets.values() if _is_of_kind(tuning[key], target)]
        for target in meant or targets.values():
            if key == "stopping_metric" or not target.metric:
                _require_applies(where, tuning[key], target)
    shared = tuning.get("metric", Tuning.metric)
    return {name: with_metric(target, shared) for name, target in targets.items()}


def check_threshold(deciding: Deciding, targets: Mapping[str, Target]) -> None:
    """Left to its default, the positive one of R and S is S, and the wrong errors would be held."""
    keys = [f"decision.{key}" for key in Deciding.THRESHOLDS if getattr(deciding, key)]
    if len(keys) > 1:
        raise SamefoldError(f"{joined(keys)}: each of these sets the threshold. Give only one.")
    if keys and all(target.positive is None for target in targets.values()):
        raise SamefoldError(
            f"{keys[0]}: this is for a target of two classes that names its positive one. Add "
            f"targets.{next(iter(targets))}.positive; for resistance, that is the resistant class."
        )


def with_metric(target: Target, shared: str) -> Target:
    fallback = shared if applies(shared, target) else KINDS[target.kind].default_metric
    return replace(target, metric=target.metric or fallback)


def applies(metric: str | None, target: Target) -> bool:
    traits = KINDS[target.kind].traits_of(target)
    return metric is not None and METRICS[metric].is_for(target.name, traits)


def _is_of_kind(metric: str, target: Target) -> bool:
    return applies(metric, replace(target, ordinal=True))


def _target(name: str, given: Mapping[str, Any], own: Iterable[str]) -> Target:
    target, key = section(Target, {**given, "name": name}), f"targets.{name}"
    if "unit" in given and target.kind == "classification" and not target.cut:
        raise SamefoldError(f"{key}.unit: classes have none. Remove it, or change {key}.kind.")
    for kind in (kind for kind in KINDS.values() if kind.key != target.kind):
        for stray in (word for word in kind.keys if word in given):
            raise SamefoldError(
                f"{key}.{stray}: this is for kind {kind.key}. Remove it, or change {key}.kind."
            )
    if target.cut and target.cut != sorted(target.cut):
        raise SamefoldError(f"{key}.cut: give the limits in rising order: {sorted(target.cut)}.")
    low, high = target.bounds or (None, None)
    if not all(math.isfinite(end) for end in (low, high) if end is not None):
        raise SamefoldError(f"{key}.bounds: give finite numbers, and null for an open end.")
    if low is not None and high is not None and low >= high:
        raise SamefoldError(
            f"{key}.bounds: the first must be less than the second; got {low:g} and {high:g}."
        )
    if target.metric:
        _require_known(f"{key}.metric", target.metric, own)
        _require_applies(f"{key}.metric", target.metric, target)
    return target


def _require_known(key: str, metric: str, own: Iterable[str]) -> None:
    if metric in METRICS and not METRICS[metric].tunable:
        instead = "balanced_accuracy" if METRICS[metric].of_decisions else "log_loss"
        require = f" To require a level of it, set decision.{metric}."
        raise SamefoldError(
            f"{key}: a useless model can have a perfect {METRICS[metric].label}, so models cannot "
            f"be chosen by it. Choose another metric, such as {instead}."
            + (require if hasattr(Deciding, metric) else "")
        )
    if metric not in (known := [name for name in [*METRICS, *own] if METRICS[name].tunable]):
        raise SamefoldError(f"{key}: unknown value {metric!r}. {suggestion(metric, known)}")


def _require_applies(key: str, metric: str, target: Target) -> None:
    if METRICS[metric].is_own and not applies(metric, target):
        raise SamefoldError(f"{key}: {target.name} is not among metrics.{metric}.targets.")
    if not applies(metric, target):
        setting = "ordinal" if _is_of_kind(metric, target) else "kind"
        raise SamefoldError(
            f"{key}: {metric} needs {METRICS[metric].needs}. Set targets.{target.name}.{setting}, "
            f"or choose another metric, such as {KINDS[target.kind].default_metric}."
        )
