"""The caption of Figure S10. It says only what held for this study's fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from samefold.contracts.schedule import schedule_of
from samefold.core.phrases import counted, joined, span
from samefold.results.finished import Results

Params = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Shown:
    bands: bool
    one_scale: bool
    cut_off: bool
    late: bool
    """Whether a selected epoch lies beyond an axis."""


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


def loss_caption(results: Results, target: str, history: pd.DataFrame, shown: Shown) -> str:
    unused = results.kind(target).unused_settings
    records = [
        unit | {"params": {key: own for key, own in unit["params"].items() if key not in unused}}
        for unit in results.provenance["units"]
        if unit["target"] == target and unit["model"] in results.networks
    ]
    units = _Units(results, records)
    fits = history[history["selected"]].groupby(["model", "protocol"]).size()
    return " ".join(
        [
            f"Training (solid) and validation (dashed) loss of each network on {target}. "
            "Validation rows are held out of a fold's training rows; test rows play no part.",
            *_loss(units, target),
            *_curves(fits, shown, len(results.networks)),
            *_selection(units, target, shown, several=fits.max() > 1),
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


def _curves(fits: pd.Series, shown: Shown, panels: int) -> Iterator[str]:
    if fits.max() > 1:
        yield (
            f"Lines are medians{' and bands the quartiles' * shown.bands} of a protocol's "
            f"{span(fits)} fits, one for each fold and inner split. A fit that has stopped stays "
            "in at its last loss, which can make a line flat; a line ends when more than half "
            "have stopped."
        )
    if panels > 1 and not shown.one_scale:
        yield "Each panel has its own scale of loss."
    if shown.cut_off:
        yield "The highest losses lie beyond the axis."


def _selection(units: _Units, target: str, shown: Shown, several: bool) -> Iterator[str]:
    results = units.results
    best = f"the best validation {results.stopping_metric(target).label}"
    if several:
        yield (
            f"Each fit selected the epoch with {best}. Markers are at the median of these epochs, "
            "and ticks under the curves at each of them"
            f"{' (an arrowhead stands for later ones)' * shown.late}."
        )
    else:
        yield f"Markers show the selected epoch, that with {best}."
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
