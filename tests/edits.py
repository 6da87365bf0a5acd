"""Edit a study again and again, and compare each rerun with a fresh run."""

import copy
import random
import shutil

import pandas as pd

from builders import snakemake
from samefold.data.simulate import simulate_scaffolds
from samefold.workflow.config.dotted import merge

BASE = {
    "name": "s",
    "data": {"path": "rows.csv", "group": "Study", "ignore": ["Printability", "Cell Response"]},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"p": {"kind": "random", "folds": 2}},
    "models": ["knn"],
    "custom_models": {"bayes": {"class": "sklearn.naive_bayes.GaussianNB"}},
    "search": {"MLP": {"n_layers": 1, "hidden_dim": 8, "max_epochs": 4}},
    "tuning": {"trials": 2},
    "statistics": {"draws": 20},
    "figures": {"formats": ["png"], "dpi": 50},
}
# An edit is made if it is not in force, and taken back if it is. `file` ones change the data.
# One without a key sets several.
EDITS = {
    "kind": ("protocols.p.kind", "grouped"),
    "folds": ("protocols.p.folds", 3),
    "sites": ("protocols.q", {"kind": "leave_one_out", "column": "Site"}),
    "seed": ("seed", 7),
    "inner folds": ("tuning.inner_folds", 2),
    "trials": ("tuning.trials", 3),
    "budget rows": ("tuning.budget_rows", 10),
    "runners-up": ("tuning.runners_up", 1),
    "metric": ("tuning.metric", "log_loss"),
    "custom model": ("models", ["bayes"]),
    "custom params": ("custom_models.bayes.params", {"var_smoothing": 0.5}),
    "network": ("models", ["MLP"]),
    "ensemble": ("models", ["logistic_regression", "ensemble"]),
    "search": ("search.knn", {"p": 1}),
    "target": ("targets.u", {"column": "Cell Response"}),
    "number": ("targets.v", {"column": "CaCl2 (mM)", "kind": "regression", "transform": "log"}),
    "cut": ("targets.w", {"column": "CaCl2 (mM)", "cut": [80], "metric": "mcc"}),
    "classes": ("targets.t.drop_classes", [0]),
    "merge": ("targets.t.merge", {"high": [2, 3]}),
    "keep": ("data.keep", {"Printability": {"min": 1}}),
    "id": ("data.id", "Tissue"),
    "future": ("protocols.r", {"kind": "temporal", "column": "Site", "test_from": 1}),
    "ignore": ("data.ignore", ["Tissue"]),
    "reading": ("data.missing", {"Cell Line": ["none"]}),
    "cells": ("data.replace", {"Cell Line": {"none": "other"}}),
    "groups": ("data.group.merge", ["simulated study 1*"]),
    "preprocess": ("preprocess", [{"scale": "minmax", "select": 5}]),
    "decision": ("decision.coverage", 0.5),
    "threshold": (
        None,
        {
            "targets.x": {"column": "CaCl2 (mM)", "cut": [60], "positive": "≥ 60"},
            "decision.sensitivity": 0.8,
        },
    ),
    "statistics": ("statistics.confidence", 0.8),
    "repeats": ("protocols.p.repeats", 2),
    "ablations": ("ablations", {"sets": {"no_cells": {"without": "Cell Line"}}}),
    "learning curve": ("learning_curve", {"shares": [0.5]}),
    "subgroups": ("subgroups", ["Tissue"]),
    "importance": ("importance", {"repeats": 1}),
    "explain": ("explain", {"leading": 2, "shapley_rows": 4}),
    "final": ("final_models", ["knn"]),
    "precision": ("precision", "float32"),
    "figures": ("figures.names", {"roc": "figure_2"}),
    "file: a label": None,
    "file: fewer rows": None,
}
TIMED = ("seconds", "tuning_seconds", "fit_seconds", "members_seconds")


def write_study(folder, edits):
    """The config with these edits in force, once its data file is in `folder`."""
    rows = simulate_scaffolds(120, 12)[: 110 if "file: fewer rows" in edits else None]
    rows["Site"] = rows["Study"].str[-2:].astype(int) % 2
    rows.loc[0, "Printability"] = 3 if "file: a label" in edits else 2
    folder.mkdir(exist_ok=True)
    rows.to_csv(folder / "rows.csv", index=False)
    config = copy.deepcopy(BASE)
    for key, value in (EDITS[name] for name in EDITS if name in edits and EDITS[name]):
        for setting in ({key: value} if key else value).items():
            merge(config, *copy.deepcopy(setting))
    return config


def found(folder):
    """Every table and picture that holds no timing, and the names of the others."""
    results, content = folder / "results/s", {}
    for path in [*results.glob("tables/*"), *results.glob("figures/**/*.*")]:
        held = None if path.stem.startswith("score_vs_compute") else path.read_bytes()
        if held and path.suffix == ".csv":
            held = pd.read_csv(path, dtype=str).drop(columns=list(TIMED), errors="ignore").to_csv()
        content[str(path.relative_to(results))] = held
    return content


def edit_and_rerun(folder, steps, stage="tables", seed=0):
    """Make each step's edits, and yield what the rerun and a fresh run found.

    Before a rerun the folder may be copied, or lose Snakemake's records or its `work`.
    """
    rng, edits, here = random.Random(seed), set(), folder / "kept 0"
    snakemake(here, write_study(here, edits), stage)
    for number, step in enumerate(steps, start=1):
        edits ^= set(step)
        if rng.random() < 0.4:
            here = shutil.copytree(here, folder / f"kept {number}", copy_function=shutil.copy)
        for lost, chance in ((".snakemake", 0.4), ("results/s/work", 0.15)):
            if rng.random() < chance:
                shutil.rmtree(here / lost)
        fresh = folder / f"fresh {number}"
        for place in (here, fresh):
            snakemake(place, write_study(place, edits), stage)
        yield found(here), found(fresh)


def random_steps(count, seed):
    rng = random.Random(seed)
    return [rng.sample(sorted(EDITS), rng.choice([1, 1, 2, 3])) for _ in range(count)]
