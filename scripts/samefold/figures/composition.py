"""Figures of the data themselves."""

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from samefold.figures.layout import Drawing, canvas, panels
from samefold.figures.style import COLOURS
from samefold.figures.text import fitted, text_mm
from samefold.results.finished import Results

TRACE_MM = 9


def fold_composition(results: Results, target: str) -> Drawing:
    data, style = results.table("fold_composition", target), results.style
    classes, band = list(data["class"].unique()), results.kind(target).band
    shades = np.linspace(0, 1, len(classes))
    if len(classes) > 6:  # neighbours in a stack alternate between the scale's two halves
        shades[::2], shades[1::2] = np.array_split(shades.copy(), 2)
    colours = colormaps["viridis"](shades)
    handles: list[Artist] = [
        Patch(color=c, label=label) for c, label in zip(colours, classes, strict=True)
    ]
    tested = data[(data["role"] == "test") & (data["inner"] == 0)]
    names = tested["held_out"].fillna("fold " + tested["fold"].astype(str))
    tested = tested.assign(name=[fitted(name, 22, style, 1) for name in names])
    margin, line = text_mm(tested["name"], style)
    most = tested.groupby("protocol")["fold"].nunique().max()
    protocols, size = list(results.protocols), (50 + margin, 12 + 1.3 * line * max(3, most))
    figure, grid = panels(
        style, results.title(target), protocols, size, ("Test rows", ""), handles, margin
    )
    for axes, protocol in zip(grid, protocols, strict=True):
        own = tested[tested["protocol"] == protocol]
        rows = own.pivot(index="fold", columns="class", values="rows")[classes].to_numpy()
        for c, colour in enumerate(colours):
            axes.barh(range(len(rows)), rows[:, c], left=rows[:, :c].sum(axis=1), color=colour)
        axes.set_yticks(range(len(rows)), own.groupby("fold")["name"].first())
        axes.set_ylim(most - 0.5, -0.5)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
        axes.tick_params(axis="y", length=0)
    return Drawing(figure, data, f"The test rows of each fold of {target}, by {band}.")


def mean_spectra(results: Results, target: str) -> Drawing:
    means, style = results.table(f"mean_spectra_{target}"), results.style
    classes = list(means.groupby("class", sort=False))
    has_masses, floor = means["mz"].notna().all(), min(0, means["mean"].min())
    step = 1.05 * (means["mean"].max() - floor)
    height = len(classes) * max(TRACE_MM * style.font_size / 7, 60 / len(classes))
    figure = canvas(style, 12 + height, results.title(target))
    axes, labels = figure.add_subplot(), []
    for number, (label, own) in enumerate(classes):
        x = own["mz" if has_masses else "bin"]
        axes.plot(x, own["mean"] - number * step, color=COLOURS[number % 2], linewidth=0.5)
        labels.append(
            fitted(f"{label} (n\u00a0=\u00a0{own['spectra'].iloc[0]})", style.width_mm / 4, style)
        )
    axes.set_yticks([-number * step for number in range(len(classes))], labels, va="bottom")
    axes.set_ylim(floor - (len(classes) - 0.85) * step, step)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.005)
    axes.set(xlabel="m/z" if has_masses else "Bin", ylabel="Mean prepared intensity")
    caption = (
        f"The mean prepared spectrum of each {results.kind(target).band} of {target}, all on one "
        "scale of intensity."
    )
    return Drawing(figure, means, caption)
