"""Figure S10: training against validation loss."""

import math
import textwrap
from collections.abc import Sequence
from itertools import cycle
from string import ascii_lowercase

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from samefold.figures.style import COLOURS, MARKERS, characters_across, new_figure, wrapped_title
from samefold.settings import Style

PANEL_MM = (55, 48)
"""A panel's least width, and its height."""
DASHED = (0, (3, 1.5))
FAINT = 0.25
LOG_SCALE_ABOVE = 6
"""A panel whose highest loss is this many times its median gets a logarithmic axis."""


def loss_curves(history: pd.DataFrame, title: str, style: Style) -> Figure:
    """A panel per network and a colour per protocol, from one target's rows of history.csv.

    Folds stop at different epochs, so their mean would jump whenever one ends. Instead every fit
    is drawn faintly, and the one with the median validation loss at its selected epoch in full.
    """
    models, protocols = history["model"].unique(), history["protocol"].unique()
    looks = dict(zip(protocols, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    rows = math.ceil(len(models) / max(1, int(style.width_mm // PANEL_MM[0])))
    columns = math.ceil(len(models) / rows)
    handles = _legend(looks, several=history.groupby(["fold", "inner"]).ngroups > 1)
    characters = characters_across(style)
    widths = [len(str(handle.get_label())) + 7 for handle in handles]
    per_line = len(handles) if sum(widths) <= characters else max(1, characters // max(widths))
    title = wrapped_title(title, style)
    text_lines = math.ceil(len(handles) / per_line) + title.count("\n") + 4

    figure = new_figure(style.width_mm, rows * PANEL_MM[1] + text_lines * 0.5 * style.font_size)
    for number, model in enumerate(models):
        axes = figure.add_subplot(rows, columns, number + 1)
        _draw_panel(axes, history[history["model"] == model], looks)
        axes.set_title(f"{ascii_lowercase[number % 26]}  {model}", loc="left", fontweight="bold")
        if number % columns == 0:
            axes.set_ylabel("Loss")
        if number + columns >= len(models):
            axes.set_xlabel("Epoch")
    figure.suptitle(title)
    figure.legend(handles=handles, loc="outside lower center", ncols=per_line)
    return figure


def _draw_panel(axes: Axes, history: pd.DataFrame, looks: dict[str, tuple[str, str]]) -> None:
    for protocol, own in history.groupby("protocol", sort=False):
        colour, marker = looks[protocol]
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


def _legend(looks: dict[str, tuple[str, str]], several: bool) -> list[Line2D]:
    grey = "0.25"
    handles = [
        Line2D([], [], color=colour, marker=marker, markersize=4, label=textwrap.fill(name, 24))
        for name, (colour, marker) in looks.items()
    ]
    handles += [
        Line2D([], [], color=grey, lw=1.1, label="training"),
        Line2D([], [], color=grey, lw=1.1, ls=DASHED, label="validation"),
        Line2D([], [], color=grey, ls="none", marker="o", markersize=4, label="selected epoch"),
    ]
    if several:
        handles.append(Line2D([], [], color=grey, lw=0.5, alpha=0.5, label="other folds"))
    return handles
