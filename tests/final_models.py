"""Small final models, made through the library and read back from their files."""

import tempfile
from pathlib import Path

from samefold import load_model
from samefold.core.settings import FINAL, Deciding, Protocol, Tuning, Unit, Validation
from samefold.models.registry import configured
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.tuning.final_model import fit_on_all_rows

RANDOM = Protocol(name="p", kind="random", folds=2)
SMALL = {"n_estimators": 3, "iterations": 3, "max_epochs": 2, "hidden_dim": 8, "n_layers": 1}


def small(name, task):
    defaults = configured(name, {}, kind=type(task.kind)).defaults
    return {key: value for key, value in SMALL.items() if key in defaults}


def final_models(table, task, searches, protocol=RANDOM, inner_folds=1, trials=0, preprocess=()):
    """The models that `searches` names and narrows, and their ensemble if there are several."""
    metric = task.kind.default_metric
    stopping = "log_loss" if task.classes else metric
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.zip") for name in searches}
        for name, search in searches.items():
            fit_on_all_rows(
                table,
                task,
                Path(folder),
                "",
                unit=Unit(target="t", protocol=FINAL, fold=0, model=name, seed=0, search=search),
                tuning=Tuning(trials=trials, metric=metric, stopping_metric=stopping, runners_up=1),
                protocol=protocol,
                validation=Validation(inner_folds=inner_folds),
                deciding=Deciding(),
                preprocess=preprocess,
            ).save(paths[name])
        if len(paths) > 1:
            build_ensemble(paths, ensemble := Path(folder, "ensemble.zip"), Deciding(), metric, 0)
            paths["ensemble"] = ensemble
        return {name: load_model(path, trust=True) for name, path in paths.items()}
