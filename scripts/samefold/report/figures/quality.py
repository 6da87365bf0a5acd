"""The quality of a study's spectra."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from samefold.analysis.finished import Results
from samefold.core.phrases import joined
from samefold.core.settings import Style
from samefold.report.figures.layout import Drawing, canvas, handles_of
from samefold.report.figures.style import GUIDE, Look, Looks
from samefold.report.figures.text import all_fitted, fitted, line_mm

LOOKS = {
    "sound": Look("#888888", ".", ()),
    "noisy": Look("#E08214", "s", ()),
    "outlying": Look("#004488", "^", ()),
    "empty": Look("#BB5566", "X", ()),
    "unreadable": Look("#000000", "v", ()),
}
MEASURES = {"snr": "Signal-to-noise ratio", "similarity": "Similarity to others"}
PANEL_MM = 42


def spectrum_quality(results: Results, target: str) -> Drawing:
    data, style = results.table("spectrum_quality"), results.style
    data = data.assign(flag=data["flag"].fillna("sound"), protocol=data["protocol"].fillna(""))
    looks = {flag: look for flag, look in LOOKS.items() if flag in set(data["flag"])}
    counts = data["flag"].value_counts()
    words = {"unreadable": "missing or unreadable"}
    handles = handles_of(looks, "points", lambda own: f"{words.get(own, own)} ({counts[own]:,})")
    examples = results.table("spectrum_examples").fillna({"protocol": ""})
    examples = examples.merge(data[["protocol", "row", "spectrum", "flag"]])
    shown = examples.groupby(["protocol", "row"]).ngroups
    measures = [name for name in MEASURES if data[name].notna().any()] or ["similarity"]
    heights = [PANEL_MM * style.font_size / 7, (3 + 4 * shown) * line_mm(style)]
    figure = canvas(style, sum(heights), results.title(target), handles)
    cells = figure.add_gridspec(2, len(measures), height_ratios=heights)
    sites = [name for name in data["protocol"].unique() if name]
    for number, name in enumerate(measures):
        _scatter(axes := figure.add_subplot(cells[0, number]), data, name, looks)
        axes.set(xlabel="Spectrum", ylabel=fitted(MEASURES[name], heights[0] - 8, style))
    _traces(figure.add_subplot(cells[1, :]), examples, style)

    told = {
        "snr": "the mean height of its ten highest peaks over its noise",
        "similarity": "its correlation with one of the most similar spectra (the fifth, or a "
        "nearer one in a small set)",
    }
    parts = (f"({letter}) {told[name]}" for letter, name in zip("ab", measures, strict=False))
    caption = (
        f"The quality of the {len(data):,} spectra, with {(~data['used']).sum():,} left out. "
        f"For each, in the order of the labels: {'; '.join(parts)}."
        + f" Those after a vertical line are the test spectra of {joined(sites or [''])}."
        * bool(sites)
        + " Spectra without a value are at the bottom."
        * bool({"empty", "unreadable"} & looks.keys())
        + f" ({'abc'[len(measures)]}) A typical prepared spectrum and any of the worst, each on "
        "its own scale."
    )
    return Drawing(
        figure, data[["protocol", "row", "spectrum", *MEASURES, "flag", "used"]], caption
    )


def _scatter(axes: Axes, data: pd.DataFrame, measure: str, looks: Looks) -> None:
    for flag, look in looks.items():
        own = data[data["flag"] == flag]
        values = own[measure].fillna(0) if flag in ("empty", "unreadable") else own[measure]
        axes.plot(own.index + 1, values, **look.points, rasterized=len(own) > 2000)
    for start in data.drop_duplicates("protocol").index[1:]:
        axes.axvline(start + 0.5, **GUIDE)
    axes.update_datalim([(1, 0)])
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))


def _traces(axes: Axes, examples: pd.DataFrame, style: Style) -> None:
    has_masses, labels = examples["mz"].notna().all(), []
    for number, (_, own) in enumerate(examples.groupby(["protocol", "row"], sort=False)):
        protocol, name, flag = own[["protocol", "spectrum", "flag"]].iloc[0]
        heights = (own["intensity"] - own["intensity"].min()) / (np.ptp(own["intensity"]) or 1)
        x, colour = own["mz" if has_masses else "bin"], LOOKS[flag].colour
        axes.plot(x, 0.6 * heights - number, color=colour, linewidth=0.5)
        what = filter(None, [protocol, "typical" if flag == "sound" else flag])
        labels.append(f"{', '.join(what)}: {name}")
    for number, label in enumerate(all_fitted(labels, style.width_mm - 30, style, 1)):
        axes.text(
            1, 0.6 - number, label, ha="right", va="bottom", transform=axes.get_yaxis_transform()
        )
    axes.set(yticks=[], ylim=(0.95 - len(labels), 1))
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.005)
    axes.set_xlabel("m/z" if has_masses else "Bin")
