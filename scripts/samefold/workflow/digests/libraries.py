"""The libraries that decide a study's results. Their versions are part of its jobs' identities."""

import os
import re
from collections.abc import Iterable
from functools import cache

from samefold.core.errors import listed
from samefold.core.location import WORKFLOW
from samefold.core.software import PACKAGES
from samefold.workflow.digests.installed import release_of
from samefold.workflow.plan import Plan

Versions = dict[str, str]

OF_ALL = ("numpy", "scipy", "pandas", "sklearn")
"""They read, split, preprocess and score."""
_ONLY_FETCH = {"huggingface_hub"}
_PIN = re.compile(r"([a-z][\w-]*)==?(\d+\.\d+\.\d+)")


def of_job(plan: Plan, script: str, model: str | None) -> Versions:
    if script == "download_data":
        return {}
    modules = modules_of(plan, model)
    if script == "explain_model" and "shapley" in plan.explanations:
        modules.add("shap")
    if script == "score_models":
        modules |= plan.own_libraries(f"metrics.{name}" for name in plan.study.metrics)
    return _versions(plan, modules, plan.environment(model, script) if model else "base")


def of_models(plan: Plan) -> dict[str, Versions]:
    return {model: of_job(plan, "train_model", model) for model in plan.study.models}


def modules_of(plan: Plan, model: str | None) -> set[str]:
    """Without a model, those of every job."""
    modules = {*OF_ALL, *(["pybaselines"] if plan.study.spectra else [])}
    if model:
        spec = plan.study.models[model].model
        modules |= {*spec.libraries, *(["torch"] if spec.family == "network" else [])}
        modules |= {"optuna"} if plan.trials(model) else set()
        entry, targets = plan.study.models[model], plan.study.targets.values()
        steering = [f"metrics.{name}" for target in targets for name in plan.metrics(entry, target)]
        modules |= plan.own_libraries([f"custom_models.{model}.class", *steering])
    return modules - _ONLY_FETCH


def _versions(plan: Plan, modules: Iterable[str], environment: str) -> Versions:
    """Under conda the environment's file decides, whatever the launcher has."""
    names = {PACKAGES.get(module, module): module for module in sorted(modules)}
    found = pins(environment) if plan.conda else {n: release_of(m) for n, m in names.items()}
    return {name: found[name] for name in names if found.get(name)}


@cache
def environment_text(name: str) -> str:
    lines = (WORKFLOW / f"envs/{name}.yaml").read_text().splitlines()
    return " ".join(filter(None, (line.split("#")[0].strip() for line in lines)))


@cache
def pins(environment: str) -> Versions:
    """The exact versions in a conda environment's file, by their names on PyPI."""
    return dict(_PIN.findall(re.sub("pytorch-[cg]pu", "torch", environment_text(environment))))


def offer_cuda(plan: Plan) -> None:
    """Have conda build for the CUDA that the environment's file names, also without a GPU."""
    if plan.conda and plan.device == "cuda":
        for version in re.findall(r"cuda-version=([\d.]+)", environment_text("torch-cuda")):
            os.environ.setdefault("CONDA_OVERRIDE_CUDA", version)


def changes(today: dict[str, Versions], *earlier: dict[str, Versions]) -> list[str]:
    """A sentence for each library whose version is not that of an `earlier` run."""
    touched: dict[str, dict[str, None]] = {}
    for model, versions in today.items():
        for name, was in (pair for run in earlier for pair in run.get(model, {}).items()):
            if versions.get(name, was) != was:
                change = f"{name} has changed from {was} to {versions[name]}"
                touched.setdefault(change, {})[model] = None
    sentences = []
    for change, models in touched.items():
        named = f"the model{'s' * (len(models) > 1)} {listed(models, 12)}"
        redone = "every model" if len(models) == len(today) else named
        sentences.append(f"{change}. So that no table mixes the two, this run redoes {redone}.")
    return sentences
