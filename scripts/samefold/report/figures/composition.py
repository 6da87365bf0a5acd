"""Figures of the data themselves."""

import numpy as np
from matplotlib import colormaps
from matplotlib.patches import Patch

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, mass_axis, round_ticks
from samefold.report.figures.layout import arranged, canvas, label_ticks, room_mm
from samefold.report.figures.style import COLOURS, palette
from samefold.report.figures.text import all_fitted, line_mm, text_mm

TRACE_MM = 9


def fold_composition(results: Results, target: str) -> Drawing:
    data, style = results.table("fold_composition", target), results.style
    classes = list(data["class"].unique())
    shades = np.linspace(0, 1, len(classes))
    if len(classes) > 6:  # neighbours in a stack alternate between the scale's two halves
        shades[::2], shades[1::2] = np.array_split(shades.copy(), 2)
    colours = palette(style, len(classes)) or list(colormaps["viridis"](shades))
    bands = map(results.names.band, classes)
    handles = [Patch(color=c, label=label) for c, label in zip(colours, bands, strict=True)]
    tested = data[(data["role"] == "test") & (data["inner"] == 0)]
    names = tested["held_out"].fillna("fold " + tested["fold"].astype(str))
    shown = dict(zip(names.unique(), all_fitted(names.unique(), 25, style, 1), strict=True))
    tested = tested.assign(name=names.map(shown))
    margin, line = text_mm(shown.values(), style)
    most, title = tested.groupby("protocol")["fold"].nunique().max(), results.title(target)
    protocols, size = list(results.protocols), (50 + margin, 6 + 1.3 * line * max(3, most))
    grid = arranged(
        style,
        [*map(results.names.protocol_heading, protocols)],
        size,
        room_mm(style, title, handles),
        (margin, 0),
    )
    figure, made = grid.drawn(style, title, ("Test rows", ""), handles)
    for axes, protocol in zip(made, protocols, strict=True):
        folds = tested[tested["protocol"] == protocol]
        rows = folds.pivot(index="fold", columns="class", values="rows")[classes].to_numpy()
        edges = np.column_stack([np.zeros(len(rows)), rows.cumsum(axis=1)])
        for y, (starts, widths) in enumerate(zip(edges[:, :-1], rows, strict=True)):
            bars = list(zip(starts, widths, strict=True))
            axes.broken_barh(bars, (y - 0.4, 0.8), facecolors=colours, ec="white", lw=0.3)
        label_ticks(axes.yaxis, [*folds.groupby("fold")["name"].first()], grid.height / most, style)
        axes.set(xlim=(0, None), ylim=(most - 0.5, -0.5))
        round_ticks(axes.xaxis, 4, integer=True)
    return Drawing(figure, data, caption("fold_composition", results, target))


def mean_spectra(results: Results, target: str) -> Drawing:
    means, style = results.table(f"mean_spectra_{target}"), results.style
    classes = list(means.groupby("class", sort=False))
    (axis, axis_label), floor = mass_axis(means), min(0, means["mean"].min())
    step = 1.05 * (means["mean"].max() - floor)
    pitch = max(TRACE_MM * style.font_size / 7, 60 / len(classes))
    pitch = min(pitch, (room_mm(style, results.title(target)) - 12) / len(classes))
    figure = canvas(style, 12 + pitch * len(classes), results.title(target))
    axes, colour = figure.add_subplot(), (style.colours or COLOURS)[0]
    for number, (_, trace) in enumerate(classes):
        axes.plot(trace[axis], number - trace["mean"] / step, color=colour, linewidth=0.5)
    lines = 2 if pitch > 2.3 * line_mm(style) else 1
    names = all_fitted(
        [results.names.band(label) for label, _ in classes], style.width_mm / 4, style, lines
    )
    counts = [trace["spectra"].iloc[0] for _, trace in classes]
    labels = [f"{name} (n = {count})" for name, count in zip(names, counts, strict=True)]
    label_ticks(axes.yaxis, labels, pitch, style)
    for label in axes.get_yticklabels():
        label.set_verticalalignment("bottom")
    axes.set_ylim(len(classes) - 0.8 - floor / step, -1)
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.005)
    axes.set(xlabel=axis_label, ylabel="Mean prepared intensity")
    return Drawing(figure, means, caption("mean_spectra", results, target))
