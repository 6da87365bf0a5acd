"""Input functions, for rules that take one file of every unit, fold or member."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from samefold.core.storage import read_json
from samefold.workflow.ownership import original
from samefold.workflow.plan import Plan

Input = Callable[[Any], list[str]]


@dataclass(frozen=True)
class Every:
    """Each method takes a pattern of `Folder`, and fills in the names that the job does not."""

    plan: Plan
    checkpoints: Any

    def unit(self, pattern: Path, models: Iterable[str] | None = None) -> Input:
        """Of the job's target, or of all targets."""
        study = self.plan.study
        return self._files(pattern, dict.fromkeys(study.protocols, models or study.models))

    def variant_unit(self, pattern: Path) -> Input:
        """The same, of ablations and learning curves."""
        return self._files(pattern, self.plan.variant_models)

    def member(self, pattern: Path) -> Input:
        """The models that the ensemble weighs."""
        return lambda wildcards: [
            str(pattern).format(**{**wildcards, "model": model}) for model in self.plan.ensembled
        ]

    def fold(self, pattern: Path) -> Input:
        return lambda wildcards: [
            str(pattern).format(**wildcards, fold=fold)
            for fold in self._folds(wildcards.target, wildcards.protocol)
        ]

    def probed_fold(self, pattern: Path) -> Input:
        """Those that `check` tries."""

        def file(number: int, target: str, protocol: str) -> str:
            folds = list(self._folds(target, protocol))
            fold = folds[number % len(folds)]
            return str(pattern).format(target=target, protocol=protocol, fold=fold)

        return lambda wildcards: [file(*probed) for probed in self.plan.probed]

    def explanation(self, pattern: Path) -> Input:
        """Each table of each explained model. That may be one that training has yet to choose."""
        plan = self.plan

        def files(target: str) -> list[str]:
            chosen = partial(self._chosen, target)
            runs = dict.fromkeys(plan.explanations, plan.explained(chosen))
            return [
                str(pattern).format(name=name, target=target, protocol=protocol, model=model)
                for name, models in (runs | {"importance": plan.shuffled(chosen)}).items()
                for protocol in models
                for model in models[protocol]
            ]

        return lambda wildcards: [file for target in plan.study.targets for file in files(target)]

    def outdated_file(self, wanted: Iterable[Any]) -> list[str]:
        """Our tables and figures that are not `wanted`, and the models of folds that are gone.

        The models of a target, protocol or model that left the config stay, for its return.
        """
        folder = self.plan.folder
        models = [*self.unit(folder.model())({}), *self.variant_unit(folder.model())({})]
        places = [folder.root / "tables", folder.root / "figures", folder.preview("").parent]
        places += dict.fromkeys(Path(model).parent for model in models)
        kept = {*map(str, wanted), *models}
        files = (file for place in places for file in sorted(place.rglob("*.*")))
        unwanted = (file for file in files if kept.isdisjoint([str(file), str(original(file))]))
        return [str(file) for file in unwanted if folder.stamp(file).is_file()]

    def _files(self, pattern: Path, models: Mapping[str, Iterable[str]]) -> Input:
        return lambda wildcards: [
            str(pattern).format(target=target, protocol=protocol, model=model, fold=fold)
            for target in self.plan.study.targets
            if wildcards.get("target", target) == target
            for protocol in models
            for model in models[protocol]
            for fold in self._folds(target, protocol)
        ]

    def _chosen(self, target: str) -> str:
        return read_json(Path(self.checkpoints.choose_models.get().output.record))["chosen"][target]

    def _folds(self, target: str, protocol: str) -> Iterable[int]:
        if (known := self.plan.kind(protocol).known_folds) is not None:
            return known
        listing = Path(self.checkpoints.list_folds.get().output.folds)
        return read_json(listing)["folds"][target][self.plan.protocol(protocol).name]
