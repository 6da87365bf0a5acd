"""Which figures a study has. Planning reads this, so it imports no plotting library."""

from collections.abc import Mapping
from typing import Any

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.registry import QUESTIONS, asked
from samefold.analysis.stored import StoredSettings
from samefold.analysis.upgrade import upgraded_settings
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Style

_MODULES = {
    "figure_S10": "loss_curves",
    "leaderboard": "rankings",
    "random_vs_grouped": "rankings",
    "chance": "chance",
    "repeats": "repeats",
    "ablations": "ablations",
    "learning_curve": "learning_curve",
    "subgroups": "subgroups",
    "confusion": "confusion",
    "roc": "curves",
    "precision_recall": "curves",
    "calibration": "curves",
    "decision_curve": "curves",
    "predicted_vs_observed": "agreement",
    "residuals": "agreement",
    "bland_altman": "agreement",
    "search_progress": "curves",
    "score_vs_compute": "rankings",
    "flow": "flow",
    "fold_composition": "composition",
    "effects": "effects",
    "peaks": "peaks",
    "importance": "importance",
    "shapley": "shapley",
    "mean_spectra": "composition",
    "spectrum_quality": "quality",
}
_MODULES |= {name: name for name in QUESTIONS}
DRAWN_BY = {key: f"samefold.report.figures.{module}:{key}" for key, module in _MODULES.items()}
DRAWN_BY["figure_S10"] = "samefold.report.figures.loss_curves:loss_curves"
MODELS_FROM = {
    "figure_S10": "history",
    "search_progress": "trials",
    **{name: name for name in ("chance", "repeats", "ablations", "learning_curve")},
    **{
        key: "metrics"
        for key, module in _MODULES.items()
        if module in ("rankings", "confusion", "curves", "agreement") and key != "search_progress"
    },
}
"""The figures that compare models, each with the table that has a row for all of its own."""


def figures_of(
    config: Mapping[str, Any], style: Style, target: str | None = None
) -> dict[str, str]:
    """For a study that is being planned, with its config as provenance.json will hold it."""
    return figures_in(upgraded_settings(config), style, target)


def figures_in(study: StoredSettings, style: Style, target: str | None = None) -> dict[str, str]:
    """A study's figures, as {file name: figure}. Without a `target`, those that any target has."""
    for key in (key for key in style.names if key not in DRAWN_BY):
        raise SamefoldError(f"figures.names: the study has no {key!r}. {suggestion(key, DRAWN_BY)}")
    if len({style.names.get(key, key) for key in DRAWN_BY}) < len(DRAWN_BY):
        raise SamefoldError("figures.names: two figures would have the same name.")
    models, questions = study.models.values(), asked(study)
    protocols = {protocol.kind for protocol in study.protocols.values()}
    kinds = [study.kinds[target]] if target else list(study.kinds.values())
    applies = {
        **{key: kind in kinds for kind, analysis in ANALYSES.items() for key in analysis.figures},
        **{name: name in questions for name in QUESTIONS},
        "figure_S10": any(model.family == "network" for model in models),
        "random_vs_grouped": "random" in protocols and len(protocols) > 1,
        "search_progress": any(
            form.space and model.tuning.trials for model in models for form in model.forms.values()
        ),
        **dict.fromkeys(["mean_spectra", "spectrum_quality"], study.spectra),
        **dict.fromkeys(study.tables_lacking, False),
    }
    return {style.names.get(key, key): key for key in DRAWN_BY if applies.get(key, True)}
