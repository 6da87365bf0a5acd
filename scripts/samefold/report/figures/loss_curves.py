"""Figure S10: training against validation loss. Every line is one fit, to its own end."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter

from samefold.analysis.histories import COURSE, FIT, LOSSES, courses, extents
from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, panels, protocol_handles, round_ticks
from samefold.report.figures.style import Look, looks_of
from samefold.report.figures.text import TickLabels

LINES = {"train_loss": "solid", "val_loss": (0, (3, 1.3))}
LEAST_FOR_BANDS, MOST_WITH_BANDS = 5, 3
"""Fewer fits have no quartiles to speak of, and the bands of more protocols hide each other."""
EARLY_SHARE, EARLY_EPOCHS = 0.25, 3
"""A spike at the start has passed within this share of a fit's epochs, or within this many."""
EARLY_HEADROOM, HEADROOM = 2.5, 5
"""An axis shows losses up to so many times the usual one after such a spike. Later ones get more
room, since a validation loss that climbs is what a reader looks for."""
LOG_HEADROOM = 1e4


@dataclass(frozen=True, kw_only=True)
class Shown:
    fits: pd.Series
    """Their number, for each network and protocol."""
    bands: bool
    one_scale: bool
    beyond: pd.Series
    """The highest loss of each network that has one above its axis."""


def loss_curves(results: Results, target: str) -> Drawing:
    """A panel per network and a colour per protocol."""
    data, looks = courses(results, target), looks_of(results.protocols, results.style)
    networks, fits = results.networks, data[data["selected"]].groupby(COURSE).size()
    by_panel = [data[data["model"] == model] for model in networks]
    classes = results.kind(target).classes
    guessing = np.log(len(classes)) if classes else 1
    tops = np.array([_top(rows, guessing) for rows in by_panel], dtype=float)
    bottoms = np.zeros(len(tops))
    if log := results.style.loss_scale == "log":
        bottoms, tops = np.array([*map(_log_limits, by_panel)]).T
    if alike := tops.max() < 2 * tops.min() and bottoms.max() <= 10 * bottoms.min():
        bottoms[:], tops[:] = bottoms.min(), tops.max()
    tops *= 1.04
    highest = data[LOSSES].max(axis=1)
    above = highest[highest > data["model"].map(dict(zip(networks, tops, strict=True)))]
    shown = Shown(
        fits=fits,
        bands=fits.min() >= LEAST_FOR_BANDS and len(looks) <= MOST_WITH_BANDS,
        one_scale=alike,
        beyond=above.groupby(data["model"]).max(),
    )
    size_mm = (55, 60 if len(networks) < 3 else 52) if len(networks) <= 6 else (42, 42)
    solid = {protocol: replace(look, dashes=()) for protocol, look in looks.items()}
    handles = protocol_handles(results, solid) + _keys(shown)
    names = [*map(results.label, networks)]
    figure, grid = panels(results, target, names, size_mm, ("Epoch", "Loss"), handles)
    for axes, rows, bottom, top in zip(grid, by_panel, bottoms, tops, strict=True):
        for protocol, course in rows.groupby("protocol", sort=False):
            _draw_course(axes, course, looks[protocol], shown.bands)
            _mark_above(axes, course, looks[protocol], top)
        end = max([1, *rows["epoch"]])
        axes.set(xlim=(-0.03 * end, 1.03 * end), ylim=(bottom, top))
        round_ticks(axes.xaxis, 6, integer=True)
        round_ticks(axes.yaxis, 6)
        if log:
            _make_logarithmic(axes, top / bottom)
    text = caption("figure_S10", results, target, shown=shown, held=extents(results, target))
    return Drawing(figure, data, text)


def _top(panel: pd.DataFrame, guessing: float) -> float:
    """The highest loss that leaves room to see the others. A fall from about the loss of
    `guessing` is learning, and no spike."""
    if panel.empty:  # every fit diverged in its first epoch
        return 1.0
    epochs = panel.groupby(["protocol", *FIT])["epoch"].transform("size")
    early = panel["epoch"] < np.maximum(EARLY_EPOCHS, EARLY_SHARE * epochs)
    settled = panel[early].groupby(["protocol", *FIT])[LOSSES].min()
    usual = settled.groupby("protocol").quantile(0.5, interpolation="lower").to_numpy().max()
    losses, limits = panel[LOSSES].to_numpy(), usual * np.where(early, EARLY_HEADROOM, HEADROOM)
    return losses[losses <= limits.clip(min=1.25 * guessing)[:, None]].max() or 1.0


def _log_limits(panel: pd.DataFrame) -> tuple[float, float]:
    """Spikes have room on this scale, up to a point."""
    losses = panel[LOSSES].to_numpy()
    if not len(losses := losses[losses > 0]):
        return 0.1, 1.0
    low, high = losses.min(), losses[losses <= LOG_HEADROOM * np.median(losses)].max()
    margin = max(1.05, (high / low) ** 0.03)
    return low / margin, high * margin


def _make_logarithmic(axes: Axes, span: float) -> None:
    axes.set_yscale("log")
    round_ticks(axes.yaxis, 5)
    if span > 12:
        subs = (1, 2, 5) if span < 100 else (1,)
        axes.yaxis.set_major_locator(LogLocator(subs=subs, numticks=6))
    axes.yaxis.set_major_formatter(lambda y, _: TickLabels()(y))
    axes.yaxis.set_minor_formatter(NullFormatter())


def _draw_course(axes: Axes, course: pd.DataFrame, look: Look, bands: bool) -> None:
    bold, others = course[course["typical"]], course[~course["typical"]]
    selected, fits = bold[bold["selected"]], others.groupby(FIT)
    faint = {"color": look.colour, "alpha": np.clip(1.1 / np.sqrt(len(fits) + 1), 0.1, 0.55)}
    for loss, dashes in LINES.items():
        if bands:
            band = bold["epoch"], bold[f"{loss}_q1"], bold[f"{loss}_q3"]
            axes.fill_between(*band, color=look.colour, alpha=0.2, lw=0)
        for _, fit in fits:
            axes.plot(fit["epoch"], fit[loss], **faint, linestyle=dashes, linewidth=0.45)
        axes.plot(bold["epoch"], bold[loss], color=look.colour, ls=dashes, lw=1.3, zorder=3)
        faces = (look.colour, "white") if loss == "val_loss" else ("white", look.colour)
        size = 5.5 if loss == "val_loss" else 3.5
        at = selected["epoch"], selected[loss]
        axes.plot(*at, **look.points, ms=size, mfc=faces[0], mec=faces[1], mew=0.7, zorder=4)
    if len(chosen := others[others["selected"]]):
        axes.plot(chosen["epoch"], chosen["val_loss"], **look.points, ms=2, mew=0, alpha=0.7)


def _mark_above(axes: Axes, course: pd.DataFrame, look: Look, edge: float) -> None:
    """An arrowhead on the panel's edge, at the first epoch of each stretch beyond it."""
    above = course[LOSSES] > edge
    before = above.groupby([course[key] for key in FIT]).shift(fill_value=False)
    if len(epochs := course.loc[(above & ~before).any(axis=1), "epoch"].unique()):
        at, across = (epochs, [1] * len(epochs)), axes.get_xaxis_transform()
        arrows = axes.scatter(*at, 14, look.colour, marker="^", lw=0, transform=across)
        arrows.set(clip_on=False, zorder=5)


def _keys(shown: Shown) -> list[Artist]:
    key = partial(Line2D, [], [], color="0.25")
    keys: list[Artist] = [
        key(lw=1.3, ls=LINES["train_loss"], label="Training"),
        key(lw=1.3, ls=LINES["val_loss"], label="Validation"),
        key(ls="none", marker="o", ms=4.5, label="Selected epoch"),
    ]
    if shown.fits.max() > 1:
        keys.append(key(color="0.55", lw=0.45, label="Other fits"))
    if shown.bands:
        keys.append(Patch(color="0.25", alpha=0.2, lw=0, label="Middle half of fits"))
    if len(shown.beyond):
        keys.append(key(ls="none", marker="^", mew=0, label="Above the axis"))
    return keys
