"""A simulated study with a numeric target beside one of classes."""

import numpy as np

from samefold.data.simulate import simulate_scaffolds

COLUMN = "Modulus (kPa)"
CONFIG = {
    "name": "s",
    "data": {"path": "rows.csv", "group": "Study", "ignore": ["Viability (%)", "Printability"]},
    "targets": {
        "modulus": {"column": COLUMN, "kind": "regression", "transform": "log"},
        "stiff": {"column": COLUMN, "cut": [25]},
    },
    "protocols": {"p": {"kind": "given", "path": "rows.csv", "column": "fold", "grouped": True}},
    "preprocess": [{"clip": True}],
    "models": ["logistic_regression", "MLP", "ensemble"],
    "tuning": {"trials": 1, "inner_folds": 2},
    "search": {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 5}},
    "figures": {"formats": ["png"], "dpi": 50},
    "importance": {"repeats": 1, "models": ["logistic_regression"]},
    "subgroups": ["Tissue"],
    "statistics": {"draws": 50},
    "chosen_model": "ensemble",
    "final_models": ["ensemble"],
}


def rows():
    table = simulate_scaffolds(240, 24, measured=True)
    return table.assign(fold=np.where(table["Study"].str[-2:].astype(int) % 3, "train", "test"))
