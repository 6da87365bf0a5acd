"""The caption of Figure S10. It says only what held for this study's fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.phrases import counted, joined, significant, span
from samefold.models.schedule import schedule_of

Params = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Shown:
    fits: pd.Series
    """Their number, for each network and protocol."""
    bands: bool
    one_scale: bool
    beyond: pd.Series
    """The highest loss of each network that has one above its axis."""


@dataclass(frozen=True)
class _Units:
    """The networks' records for one target: one for each protocol and fold."""

    results: Results
    records: list[dict[str, Any]]

    def where(self, holds: Callable[[Params], Any], phrase: str) -> list[str]:
        """The phrase with the networks that it is true of, or nothing if there are none."""
        found = [unit["model"] for unit in self.records if holds(unit["params"])]
        models = [model for model in self.results.networks if model in found]
        every_fold = len(found) == sum(unit["model"] in models for unit in self.records)
        if len(found) in (0, len(self.records)):
            return [phrase] * bool(found)
        if models == self.results.networks or len(models) > 3:
            return [f"{phrase} (in {len(found) / len(self.records):.0%} of the folds drawn)"]
        names = joined([*map(self.results.label, models)])
        return [f"{phrase} ({'' if every_fold else 'some folds of '}{names})"]


def loss_caption(results: Results, target: str, shown: Shown) -> str:
    unused = results.kind(target).unused_settings
    records = [
        unit | {"params": {key: own for key, own in unit["params"].items() if key not in unused}}
        for unit in results.provenance["units"]
        if unit["target"] == target and unit["model"] in results.networks
    ]
    units = _Units(results, records)
    return " ".join(
        [
            f"Training (solid) and validation (dashed) loss of each network on {target}. "
            "Validation rows are held out of a fold's training rows; test rows play no part.",
            *_loss(units, target),
            *_curves(results, shown),
            *_selection(units, target, shown),
            *_why_below(units),
        ]
    )


def _loss(units: _Units, target: str) -> Iterator[str]:
    changes = [
        *units.where(lambda p: p.get("loss") == "focal", "the focal loss's factor"),
        *units.where(lambda p: p.get("label_smoothing"), "label smoothing"),
        *units.where(lambda p: p.get("class_weight"), "weights that balance the classes"),
    ]
    both = f", on both curves with {joined(changes)}" if changes else ""
    yield f"The loss is {units.results.kind(target).loss()}{both}."


def _curves(results: Results, shown: Shown) -> Iterator[str]:
    if shown.fits.max() > 1:
        yield (
            f"Each protocol has {span(shown.fits)} fits, one for each fold and inner split, and "
            "each is drawn as measured, up to its own last epoch. In bold is a typical fit: the "
            "one that ranks nearest the middle by both its selected epoch and its validation loss "
            "there."
        )
    if shown.bands:
        yield "Bands span the quartiles of all fits, and end where the first fit stopped."
    if len(results.networks) > 1 and not shown.one_scale:
        yield "Each panel has its own scale of loss."
    if len(shown.beyond):
        yield (
            "An arrowhead marks each epoch at which a curve goes beyond the axis; the highest "
            f"loss is {significant(shown.beyond.max())} ({results.label(shown.beyond.idxmax())})."
        )


def _selection(units: _Units, target: str, shown: Shown) -> Iterator[str]:
    results = units.results
    small = " (small for the thin lines)" * int(shown.fits.max() > 1)
    yield (
        "Markers show the selected epoch, that with the best validation "
        f"{results.stopping_metric(target).label}{small}."
    )
    patience = counted(results.config["tuning"]["patience"], "epoch")
    ends = [
        *units.where(
            lambda p: schedule_of(p).stops_early, f"at most {patience} after the selected one"
        ),
        *units.where(lambda p: not schedule_of(p).stops_early, "after a fixed number of epochs"),
    ]
    yield f"Training ended {' or '.join(ends)}."
    for averaged in units.where(_averages, "Weights were averaged over training"):
        yield f"{averaged}, and that average was tested; the curves are of the running weights."
    if diverged := [unit["model"] for unit in units.records if unit["diverged"]]:
        names = joined([results.label(model) for model in results.networks if model in diverged])
        yield (
            f"In {counted(len(diverged), 'fold')} of {names}, a fit diverged; it stopped at its "
            "last finite loss."
        )


def _why_below(units: _Units) -> Iterator[str]:
    handicaps = [
        *units.where(_drops, "with dropout on"),
        *units.where(lambda p: p.get("mixup_alpha") or p.get("cutmix_alpha"), "on mixed rows"),
        *units.where(lambda p: p.get("use_sam"), "at weights pushed uphill"),
        *units.where(
            lambda p: p.get("members", 1) > 1, "on each sub-network rather than their mean"
        ),
    ]
    yield (
        "Validation loss can lie below training loss: it is measured at the end of an epoch, "
        "whereas training loss is the mean over the epoch's batches, taken "
        f"{joined(['while the weights still improve', *handicaps])}. The validation rows can also "
        "be easier by chance."
    )


def _averages(params: Params) -> bool:
    return any(params.get(key) is not None for key in ("swa_start_epoch", "ema_decay"))


def _drops(params: Params) -> bool:
    """A network may have several rates, such as `dropout_high` and `drop_path_rate`."""
    return any(rate for key, rate in params.items() if "dropout" in key or "drop_path" in key)
