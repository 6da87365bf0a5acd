"""How a study's networks trained: the course of their losses, and what held in which folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from samefold.analysis.results import Results
from samefold.models.schedule import schedule_of

LOSSES, COURSE, FIT = ["train_loss", "val_loss"], ["model", "protocol"], ["fold", "inner"]
QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
TECHNIQUES: dict[str, Callable[[dict[str, Any]], object]] = {
    "focal": lambda p: p.get("loss") == "focal",
    "smoothing": lambda p: p.get("label_smoothing"),
    "balancing": lambda p: p.get("class_weight"),
    "early_stopping": lambda p: schedule_of(p).stops_early,
    "fixed_epochs": lambda p: not schedule_of(p).stops_early,
    "averaging": lambda p: any(p.get(key) is not None for key in ("swa_start_epoch", "ema_decay")),
    "dropout": lambda p: any(p[key] for key in p if "dropout" in key or "drop_path" in key),
    "mixing": lambda p: p.get("mixup_alpha") or p.get("cutmix_alpha"),
    "sharpness": lambda p: p.get("use_sam"),
    "members": lambda p: p.get("members", 1) > 1,
}
"""Whether a network with these settings used each."""


@dataclass(frozen=True)
class Extent:
    """The outer folds of a target's networks in which something held."""

    folds: int
    share: float
    networks: list[str]
    """Those with any such fold."""
    throughout: bool
    """Whether it held in all of their folds."""


def extents(results: Results, target: str) -> dict[str, Extent]:
    """Of each technique, and of `diverged`."""
    networks, unused = results.networks, results.kind(target).unused_settings
    units = [u for u in results.study.units if u.target == target and u.model in networks]
    settings = [{key: v for key, v in u.params.items() if key not in unused} for u in units]

    def extent(held: list[Any]) -> Extent:
        found = [unit.model for unit, holds in zip(units, held, strict=True) if holds]
        throughout = len(found) == sum(unit.model in found for unit in units)
        models = [model for model in networks if model in found]
        return Extent(len(found), len(found) / len(units), models, throughout)

    used = {name: extent([*map(uses, settings)]) for name, uses in TECHNIQUES.items()}
    return used | {"diverged": extent([unit.diverged for unit in units])}


def courses(results: Results, target: str) -> pd.DataFrame:
    """history.csv, with the quartiles and the typical fit of each network under each protocol."""
    history = results.table("history", target)
    return pd.concat(_summarised(course) for _, course in history.groupby(COURSE, sort=False))


def _summarised(course: pd.DataFrame) -> pd.DataFrame:
    """Later epochs have no quartiles: they would move merely because some fits stopped."""
    shared = course[course["epoch"] <= course.groupby(FIT)["epoch"].max().min()].groupby("epoch")
    columns = {
        f"{loss}_{name}": course["epoch"].map(shared[loss].quantile(share))
        for loss in LOSSES
        for name, share in QUARTILES.items()
    }
    ranks = course[course["selected"]].set_index(FIT)[["epoch", "val_loss"]].rank()
    typical = ((ranks - ranks.mean()) ** 2).sum(axis=1).idxmin()
    return course.assign(**columns, typical=(course[FIT] == list(typical)).all(axis=1))
