"""The quality of a study's spectra."""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.drawing import Drawing, caption, mass_axis
from samefold.report.figures.layout import canvas
from samefold.report.figures.style import GUIDE, Look, Looks, handles_of, palette
from samefold.report.figures.text import all_fitted, fitted, line_mm

LOOKS = {
    "sound": Look("#888888", ".", ()),
    "noisy": Look("#E08214", "s", ()),
    "outlying": Look("#004488", "^", ()),
    "empty": Look("#BB5566", "X", ()),
    "unreadable": Look("#000000", "v", ()),
}
WITHOUT_VALUE = ("empty", "unreadable")
MEASURES = {"snr": "Signal-to-noise ratio", "similarity": "Similarity to others"}
PANEL_MM = 42


def spectrum_quality(results: Results, target: str) -> Drawing:
    data, style = results.table("spectrum_quality"), results.style
    data = data.assign(flag=data["flag"].fillna("sound"), protocol=data["protocol"].fillna(""))
    looks = {flag: look for flag, look in LOOKS.items() if flag in set(data["flag"])}
    faults = [flag for flag in looks if flag != "sound"]
    for flag, colour in zip(faults, palette(style, len(faults)), strict=False):
        looks[flag] = replace(looks[flag], colour=colour)
    counts = data["flag"].value_counts()
    words = {"unreadable": "missing or unreadable"}
    handles = handles_of(looks, "points", lambda f: f"{words.get(f, f)} ({counts[f]:,})")
    examples = results.table("spectrum_examples").fillna({"protocol": ""})
    examples = examples.merge(data[["protocol", "row", "spectrum", "flag"]])
    shown = examples.groupby(["protocol", "row"]).ngroups
    measures = [name for name in MEASURES if data[name].notna().any()] or ["similarity"]
    heights = [PANEL_MM * style.font_size / 7, (3 + 4 * shown) * line_mm(style)]
    figure = canvas(style, sum(heights), results.title(target), handles)
    cells = figure.add_gridspec(2, len(measures), height_ratios=heights)
    for number, name in enumerate(measures):
        _scatter(axes := figure.add_subplot(cells[0, number]), data, name, looks)
        axes.set(xlabel="Spectrum", ylabel=fitted(MEASURES[name], heights[0] - 8, style))
    sites = {name: results.names.protocol(name) for name in results.protocols}
    examples = examples.replace({"protocol": sites})
    _traces(figure.add_subplot(cells[1, :]), examples, LOOKS | looks, style)
    facts = {
        "spectra": len(data),
        "left_out": (~data["used"]).sum(),
        "measures": measures,
        "sites": [name for name in data["protocol"].unique() if name],
        "without_value": data["flag"].isin(WITHOUT_VALUE).any(),
    }
    data = data[["protocol", "row", "spectrum", *MEASURES, "flag", "used"]]
    return Drawing(figure, data, caption("spectrum_quality", results, target, **facts))


def _scatter(axes: Axes, data: pd.DataFrame, measure: str, looks: Looks) -> None:
    for flag, look in looks.items():
        rows = data[data["flag"] == flag]
        values = rows[measure].fillna(0) if flag in WITHOUT_VALUE else rows[measure]
        axes.plot(rows.index + 1, values, **look.points, rasterized=len(rows) > 2000)
    for start in data.drop_duplicates("protocol").index[1:]:
        axes.axvline(start + 0.5, **GUIDE)
    axes.update_datalim([(1, 0)])
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def _traces(axes: Axes, examples: pd.DataFrame, looks: Looks, style: Style) -> None:
    (axis, axis_label), labels = mass_axis(examples), []
    for number, (_, bins) in enumerate(examples.groupby(["protocol", "row"], sort=False)):
        protocol, name, flag = bins[["protocol", "spectrum", "flag"]].iloc[0]
        heights = (bins["intensity"] - bins["intensity"].min()) / (np.ptp(bins["intensity"]) or 1)
        axes.plot(bins[axis], 0.6 * heights - number, color=looks[flag].colour, linewidth=0.5)
        what = filter(None, [protocol, "typical" if flag == "sound" else flag])
        labels.append(f"{', '.join(what)}: {name}")
    along = axes.get_yaxis_transform()
    for number, label in enumerate(all_fitted(labels, style.width_mm - 30, style, 1)):
        axes.text(1, 0.6 - number, label, ha="right", va="bottom", transform=along)
    axes.set(xlabel=axis_label, yticks=[], ylim=(0.95 - len(labels), 1))
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.005)
