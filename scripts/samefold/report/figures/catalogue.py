"""Which figures a study has. Planning reads this, so it imports no plotting library."""

from collections.abc import Mapping
from typing import Any

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Style
from samefold.targets.kinds import KINDS, kind_named

DRAWN_BY = {
    "figure_S10": "samefold.report.figures.loss_curves:loss_curves",
    "leaderboard": "samefold.report.figures.rankings:leaderboard",
    "random_vs_grouped": "samefold.report.figures.rankings:random_vs_grouped",
    "chance": "samefold.report.figures.questions:chance",
    "repeats": "samefold.report.figures.questions:repeats",
    "ablations": "samefold.report.figures.questions:ablations",
    "learning_curve": "samefold.report.figures.questions:learning_curve",
    "subgroups": "samefold.report.figures.questions:subgroups",
    "confusion": "samefold.report.figures.confusion:confusion",
    "roc": "samefold.report.figures.curves:roc",
    "precision_recall": "samefold.report.figures.curves:precision_recall",
    "calibration": "samefold.report.figures.two_classes:calibration",
    "decision_curve": "samefold.report.figures.two_classes:decision_curve",
    "predicted_vs_observed": "samefold.report.figures.agreement:predicted_vs_observed",
    "residuals": "samefold.report.figures.agreement:residuals",
    "bland_altman": "samefold.report.figures.agreement:bland_altman",
    "search_progress": "samefold.report.figures.curves:search_progress",
    "score_vs_compute": "samefold.report.figures.rankings:score_vs_compute",
    "flow": "samefold.report.figures.flow:flow",
    "fold_composition": "samefold.report.figures.composition:fold_composition",
    "effects": "samefold.report.figures.effects:effects",
    "peaks": "samefold.report.figures.peaks:peaks",
    "importance": "samefold.report.figures.importance:importance",
    "shapley": "samefold.report.figures.shapley:shapley",
    "mean_spectra": "samefold.report.figures.composition:mean_spectra",
    "spectrum_quality": "samefold.report.figures.quality:spectrum_quality",
}


def figures_of(
    config: Mapping[str, Any], style: Style, target: str | None = None
) -> dict[str, str]:
    """The figures that apply to a config as provenance.json holds it, as {file name: figure}.

    Without a `target`, those that any target has.
    """
    for key in (key for key in style.names if key not in DRAWN_BY):
        raise SamefoldError(f"figures.names: the study has no {key!r}. {suggestion(key, DRAWN_BY)}")
    if len({style.names.get(key, key) for key in DRAWN_BY}) < len(DRAWN_BY):
        raise SamefoldError("figures.names: two figures would have the same name.")
    models = config["models"].values()
    kinds = {protocol["kind"] for protocol in config["protocols"].values()}
    targets = [config["targets"][name] for name in ([target] if target else config["targets"])]
    applies = {
        **{key: False for kind in KINDS.values() for key in kind.figures},
        **{key: True for own in targets for key in kind_named(own).figures},
        "figure_S10": any(entry["model"]["family"] == "network" for entry in models),
        "random_vs_grouped": "random" in kinds and len(kinds) > 1,
        "search_progress": any(
            entry["model"]["space"] and entry["tuning"]["trials"] for entry in models
        ),
        "chance": "test" in config["statistics"],  # version 1 had none of these five
        "repeats": any(own.get("repeats", 1) > 1 for own in config["protocols"].values()),
        **{name: config.get(name) for name in ("ablations", "learning_curve", "subgroups")},
        "flow": "youden" in config["deciding"],  # its table came with that key
        "importance": config["importance"],
        "effects": (explain := config.get("explain")),
        "peaks": explain and config["spectra"],
        "shapley": explain
        and explain["shapley_rows"]
        and explain["has_shap"]
        and not config["spectra"],
        "mean_spectra": config["spectra"],
        "spectrum_quality": config["spectra"] and "stage" in config["preparation"],
    }
    return {style.names.get(key, key): key for key in DRAWN_BY if applies.get(key, True)}
