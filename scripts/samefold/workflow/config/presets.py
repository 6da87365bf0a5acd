"""The three ready-made budgets, as configs that a user's own keys override."""

from collections.abc import Mapping
from typing import Any

_TUNING = {"inner_folds": 5, "fewer_inner_folds": True, "stopping_metric": "log_loss"}
_CHEAP = ["majority", "logistic_regression", "svm", "random_forest", "extra_trees", "lightgbm"]
# The members of the inner folds are averaged, so a forest ends up with several times this.
_FORESTS = {name: {"n_estimators": 100} for name in ("random_forest", "extra_trees")}

PRESETS: dict[str, dict[str, Any]] = {
    "quick": {
        "models": [*_CHEAP, "MLP"],
        "tuning": _TUNING | {"trials": 1, "patience": 15},
        "search": _FORESTS | {"MLP": {"max_epochs": 60}},
    },
    "standard": {
        "models": [*_CHEAP, "MLP", "RealMLP"],
        "tuning": _TUNING | {"trials": 5, "patience": 15, "runners_up": 3, "budget_rows": 1000},
        "search": _FORESTS
        | {
            "logistic_regression": {"trials": 10},
            "svm": {"trials": 10},
            "MLP": {"trials": 3, "max_epochs": 60},
            "RealMLP": {"trials": 1, "hidden_dim": 128, "batch_size": 128, "max_epochs": 48},
        },
    },
    "thorough": {
        "models": [*_CHEAP, "knn", "hist_gradient_boosting", "MLP", "ResNet", "RealMLP", "TabM"],
        "tuning": _TUNING | {"trials": 30, "runners_up": 3},
        "search": {"RealMLP": {"trials": 10}, "TabM": {"trials": 10}},
    },
}

# With thousands of bins, boosting at its own settings takes longer than all the others together.
_BOOSTING = {"max_bin": 31, "colsample_bytree": [0.05, 0.2]}
_FOR_SPECTRA: dict[str, dict[str, Any]] = {
    "quick": {"models": [*_CHEAP, "MaldiMLP"], "search": {"lightgbm": _BOOSTING}},
    "standard": {
        "models": [*_CHEAP, "MaldiMLP", "MaldiTransformer"],
        "search": {
            "lightgbm": _BOOSTING | {"trials": 2},
            "MaldiMLP": {"trials": 1},
            "MaldiTransformer": {"trials": 1},
        },
    },
    "thorough": {
        "models": [*_CHEAP, "knn", "MaldiMLP", "MaldiCNN", "MaldiResNet", "MaldiTransformer"],
        "search": {"lightgbm": _BOOSTING}
        | {name: {"trials": 10} for name in ("MaldiCNN", "MaldiResNet", "MaldiTransformer")},
    },
}
"""In a study of spectra these models replace the preset's, but for any that the config names
under another key. These searches are added."""


def with_preset(config: Mapping[str, Any]) -> dict[str, Any]:
    """`add_models` come after the others, and before their ensemble."""
    config = _filled_in(config)
    if added := config.get("add_models"):
        models = dict.fromkeys([*config["models"], *added])
        config["models"] = sorted(models, key="ensemble".__eq__)
    return config


def _filled_in(config: Mapping[str, Any]) -> dict[str, Any]:
    """A config that names models and no preset keeps them, and the published budget."""
    if "spectra" in config:
        # On a few dozen spectra a score of predicted classes can peak in the first epoch.
        config = {**config, "tuning": {"stopping_metric": "log_loss"} | config.get("tuning", {})}
    if (name := config.get("preset", None if "models" in config else "standard")) is None:
        return dict(config)
    preset, tuning, searches = PRESETS[name], config.get("tuning", {}), config.get("search", {})
    if "spectra" in config:
        other = _FOR_SPECTRA[name]
        kept = [m for m in preset["models"] if m in _named(config) and m not in other["models"]]
        preset = preset | {
            "models": [*other["models"], *kept],
            "search": preset["search"] | other["search"],
            # Models of thousands of bins are too large to keep several of.
            "tuning": preset["tuning"] | {"runners_up": 0},
        }
    if any("trials" in (section or {}) for section in (tuning, *searches.values())):
        tuning = {"budget_rows": None} | tuning  # trials that a config asks for are all run
    search = {
        model: {key: v for key, v in narrowed.items() if key != "trials" or key not in tuning}
        for model, narrowed in preset["search"].items()
    }
    return {
        "models": [*preset["models"], *config.get("custom_models", {}), "ensemble"],
        **config,
        "tuning": preset["tuning"] | tuning,
        "search": search
        | {model: search.get(model, {}) | (searches[model] or {}) for model in searches},
    }


def _named(config: Mapping[str, Any]) -> list[str]:
    asked = [section.get("models") for section in config.values() if isinstance(section, Mapping)]
    models = [model for names in asked if isinstance(names, list) for model in names]
    reference = config.get("statistics", {}).get("reference")
    return [*config.get("search", {}), *config.get("final_models", []), *models, reference]
