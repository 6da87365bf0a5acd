"""A config's own metrics."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.own_code import look_in
from samefold.core.settings import OwnMetric, Target
from samefold.targets.metrics.own import better, describe
from samefold.targets.metrics.panel import METRICS
from samefold.workflow.digests.own_code import own_code


def load_metrics(config: Mapping[str, Any]) -> dict[str, OwnMetric]:
    """Each with its targets. Nothing is imported."""
    kinds = {name: given.get("kind", Target.kind) for name, given in config["targets"].items()}
    metrics = {}
    for name, given in config.get("metrics", {}).items():
        own = OwnMetric(**{"function": given} if isinstance(given, str) else given)
        key, targets = f"metrics.{name}", own.targets or list(kinds)
        if name in METRICS or name == "val_loss":
            raise SamefoldError(f"{key}: a built-in metric has this name. Choose another.")
        for target in (target for target in targets if target not in kinds):
            hint = suggestion(target, kinds)
            raise SamefoldError(f"{key}.targets: the study has no {target!r}. {hint}")
        if own.probabilities and not own.targets:
            targets = [target for target in targets if kinds[target] != "regression"] or targets
        if len(for_kinds := {kinds[target] for target in targets}) > 1:
            raise SamefoldError(
                f"{key}: is it for classes or for numbers? Name targets of one kind, as in "
                f"{name}: {{function: {own.function}, targets: [{targets[0]}]}}."
            )
        if own.probabilities and for_kinds == {"regression"}:
            raise SamefoldError(f"{key}.probabilities: {targets[0]} is a number, and has none.")
        metrics[name] = replace(own, targets=targets)
    describe(metrics)
    return metrics


def with_directions(
    metrics: Mapping[str, OwnMetric],
    targets: Mapping[str, Target],
    stopping_metric: str | None,
    folders: list[str],
) -> dict[str, OwnMetric]:
    """This runs the user's code, where the config does not say whether higher is better."""
    found, steering = dict(metrics), {stopping_metric, *(t.metric for t in targets.values())}
    for name, own in ((name, own) for name, own in metrics.items() if not own.better):
        look_in(filter(None, [own_code(f"metrics.{name}", own.function, folders).found().root]))
        of_numbers = any(targets[target].kind == "regression" for target in own.targets or [])
        found[name] = replace(own, better=better(name, own, of_numbers))
        if name in steering and not found[name].better:
            raise SamefoldError(
                f"metrics.{name}: trying it did not show whether lower or higher is better. Say "
                f"which, as in {name}: {{function: {own.function}, better: lower}}."
            )
    describe(found)
    return found
