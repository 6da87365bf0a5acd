"""Figure S10: training against validation loss. Every line is one fit, to its own end."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from samefold.analysis.finished import Results
from samefold.report.figures.layout import Drawing, handles_of, panels
from samefold.report.figures.loss_caption import Shown, loss_caption
from samefold.report.figures.style import Look, looks_of

LINES = {"train_loss": "solid", "val_loss": (0, (3, 1.3))}
LOSSES, COURSE, FIT = list(LINES), ["model", "protocol"], ["fold", "inner"]
QUARTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
LEAST_FOR_BANDS, MOST_WITH_BANDS = 5, 3
"""Fewer fits have no quartiles to speak of, and the bands of more protocols hide each other."""
EARLY_SHARE, EARLY_EPOCHS = 0.25, 3
"""A spike at the start has passed within this share of a fit's epochs, or within this many."""
EARLY_HEADROOM, HEADROOM = 2.5, 5
"""An axis shows losses up to so many times the usual one after such a spike. Later ones get more
room, since a validation loss that climbs is what a reader looks for."""


def loss_curves(results: Results, target: str) -> Drawing:
    """A panel per network and a colour per protocol."""
    history, looks = results.table("history", target), looks_of(results.protocols)
    data = pd.concat(_summarised(course) for _, course in history.groupby(COURSE, sort=False))
    networks, fits = results.networks, data[data["selected"]].groupby(COURSE).size()
    by_panel = [data[data["model"] == model] for model in networks]
    classes = results.kind(target).classes
    guessing = np.log(len(classes)) if classes else 1
    tops = np.array([_top(rows, guessing) for rows in by_panel], dtype=float)
    if alike := tops.max() < 2 * tops.min():
        tops[:] = tops.max()
    tops *= 1.04
    highest = data[LOSSES].max(axis=1)
    above = highest[highest > data["model"].map(dict(zip(networks, tops, strict=True)))]
    shown = Shown(
        fits=fits,
        bands=fits.min() >= LEAST_FOR_BANDS and len(looks) <= MOST_WITH_BANDS,
        one_scale=alike,
        beyond=above.groupby(data["model"]).max(),
    )
    figure, grid = panels(
        results.style,
        results.title(target),
        [*map(results.label, networks)],
        (55, 60 if len(networks) < 3 else 52) if len(networks) <= 6 else (42, 42),
        ("Epoch", "Loss"),
        handles_of({p: replace(look, dashes=()) for p, look in looks.items()}) + _keys(shown),
    )
    for axes, rows, top in zip(grid, by_panel, tops, strict=True):
        for protocol, course in rows.groupby("protocol", sort=False):
            _draw_course(axes, course, looks[protocol], shown.bands)
            _mark_above(axes, course, looks[protocol], top)
        end = max([1, *rows["epoch"]])
        axes.set(xlim=(-0.03 * end, 1.03 * end), ylim=(0, top))
        axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    return Drawing(figure, data, loss_caption(results, target, shown))


def _summarised(course: pd.DataFrame) -> pd.DataFrame:
    """One network's fits under one protocol, with their quartiles and the typical fit.

    Later epochs have no quartiles, since those of the fits that still train would move merely
    because others stopped.
    """
    shared = course[course["epoch"] <= course.groupby(FIT)["epoch"].max().min()].groupby("epoch")
    columns = {
        f"{loss}_{name}": course["epoch"].map(shared[loss].quantile(share))
        for loss in LOSSES
        for name, share in QUARTILES.items()
    }
    ranks = course[course["selected"]].set_index(FIT)[["epoch", "val_loss"]].rank()
    typical = ((ranks - ranks.mean()) ** 2).sum(axis=1).idxmin()
    return course.assign(**columns, typical=(course[FIT] == list(typical)).all(axis=1))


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
    grey, several = "0.25", int(shown.fits.max() > 1)
    return [
        Line2D([], [], color=grey, lw=1.3, ls=LINES["train_loss"], label="Training"),
        Line2D([], [], color=grey, lw=1.3, ls=LINES["val_loss"], label="Validation"),
        Line2D([], [], color=grey, ls="none", marker="o", ms=4.5, label="Selected epoch"),
        *[Line2D([], [], color="0.55", lw=0.45, label="Other fits")] * several,
        *[Patch(color=grey, alpha=0.2, lw=0, label="Middle half of fits")] * int(shown.bands),
        *[Line2D([], [], color=grey, ls="none", marker="^", mew=0, label="Above the axis")]
        * bool(len(shown.beyond)),
    ]
