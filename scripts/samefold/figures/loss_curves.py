"""Figure S10: training against validation loss."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from samefold.figures.layout import Drawing, handles_of, panels
from samefold.figures.style import Looks, looks_of
from samefold.results.finished import Results

PANEL_MM = (55, 45)
DASHED = (0, (3, 1.5))
FAINT = 0.25
LOG_SCALE_ABOVE = 6
"""A panel whose highest loss is this many times its median gets a logarithmic axis."""


def loss_curves(results: Results, target: str) -> Drawing:
    """A panel per network and a colour per protocol.

    Folds stop at different epochs, so their mean would jump whenever one ends. Instead every fit
    is drawn faintly, and the one with the median validation loss at its selected epoch in full.
    """
    history, looks = results.table("history", target), looks_of(results.protocols)
    several = history.groupby(["fold", "inner"]).ngroups > 1
    names, handles = (
        list(map(results.label, results.networks)),
        handles_of(looks, "points") + _keys(several),
    )
    figure, grid = panels(
        results.style, results.title(target), names, PANEL_MM, ("Epoch", "Loss"), handles
    )
    for axes, model in zip(grid, results.networks, strict=True):
        _draw_panel(axes, history[history["model"] == model], looks)
    caption = (
        f"Training (solid) and validation (dashed) loss of each network's tested fit on {target}. "
        "A marker is at the epoch that validation selected. The loss is "
        f"{results.kind(target).words.loss}; training loss is measured with dropout on."
    )
    if several:
        caption += (
            " Bold lines are the fold with the median validation loss at its selected epoch; "
            "faint lines are the others."
        )
    if any(axes.get_yscale() == "log" for axes in grid):
        caption += " Where losses span a wide range, the axis is logarithmic."
    return Drawing(figure, history, caption)


def _draw_panel(axes: Axes, history: pd.DataFrame, looks: Looks) -> None:
    for protocol, own in history.groupby("protocol", sort=False):
        colour, marker = looks[protocol].colour, looks[protocol].marker
        fits = [fit for _, fit in own.groupby(["fold", "inner"])]
        typical = _typical(fits)
        for fit in fits:
            width, alpha, layer = (1.1, 1.0, 3) if fit is typical else (0.5, FAINT, 2)
            for loss, dashes in (("train_loss", "solid"), ("val_loss", DASHED)):
                axes.plot(
                    fit["epoch"],
                    fit[loss],
                    c=colour,
                    ls=dashes,
                    lw=width,
                    alpha=alpha,
                    zorder=layer,
                )
            selected = fit[fit["selected"]]
            axes.plot(
                selected["epoch"],
                selected["val_loss"],
                marker,
                color=colour,
                markersize=5 if fit is typical else 3,
                markeredgecolor="white",
                markeredgewidth=0.5,
                alpha=1.0 if fit is typical else 0.6,
                zorder=layer + 2,
            )
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    losses = history[["train_loss", "val_loss"]].stack()
    if losses.max() > LOG_SCALE_ABOVE * losses.median() and losses.min() > 0:
        axes.set_yscale("log")
        few_decades = losses.max() / losses.min() < 300
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if few_decades else (1,)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(bottom=0)


def _typical(fits: Sequence[pd.DataFrame]) -> pd.DataFrame:
    ranked = sorted(fits, key=lambda fit: fit.loc[fit["selected"], "val_loss"].item())
    return ranked[(len(ranked) - 1) // 2]


def _keys(several: bool) -> list[Artist]:
    grey = "0.25"
    handles: list[Artist] = [
        Line2D([], [], color=grey, lw=1.1, label="training"),
        Line2D([], [], color=grey, lw=1.1, ls=DASHED, label="validation"),
        Line2D([], [], color=grey, ls="none", marker="o", markersize=4, label="selected epoch"),
    ]
    if several:
        handles.append(Line2D([], [], color=grey, lw=0.5, alpha=0.5, label="other folds"))
    return handles
