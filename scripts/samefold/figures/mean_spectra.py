"""The mean prepared spectrum of each class."""

import textwrap

import pandas as pd
from matplotlib.figure import Figure

from samefold.figures.style import COLOURS, new_figure, wrapped_title
from samefold.settings import Style

LINE_MM = 9
LABEL_CHARACTERS = 28


def mean_spectra(means: pd.DataFrame, title: str, style: Style) -> Figure:
    """A trace per class, one above the other on one scale, from a mean_spectra table."""
    classes = list(means.groupby("class", sort=False))
    has_masses = means["mz"].notna().all()
    peak, floor = means["mean"].max(), min(0, means["mean"].min())
    step = 1.05 * (peak - floor)
    line_mm = max(LINE_MM * style.font_size / 7, 60 / len(classes))
    figure = new_figure(style.width_mm, 20 + line_mm * len(classes))
    axes = figure.add_subplot()
    labels = []
    for number, (label, own) in enumerate(classes):
        x = own["mz" if has_masses else "bin"]
        axes.plot(x, own["mean"] - number * step, color=COLOURS[number % 2], linewidth=0.5)
        name = textwrap.fill(label, LABEL_CHARACTERS, max_lines=2, placeholder="…")
        labels.append(f"{name} (n = {own['spectra'].iloc[0]})")
    axes.set_yticks([-number * step for number in range(len(classes))], labels, va="bottom")
    axes.set_ylim(floor - (len(classes) - 0.85) * step, step)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.margins(x=0.005)
    axes.set_xlabel("m/z" if has_masses else "Bin")
    figure.supylabel("Mean prepared intensity")
    figure.suptitle(wrapped_title(title, style))
    return figure
