"""The peaks that drive a model, over the class means: all together, and each one enlarged."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from samefold.analysis.explanations import notable_peaks, of_main_class, subjects, unproven
from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.drawing import Drawing, caption, mass_axis, round_ticks
from samefold.report.figures.layout import canvas
from samefold.report.figures.style import Look, Looks, handles_of, looks_of
from samefold.report.figures.text import all_fitted, line_mm

MOST_PEAKS, MOST_CLASSES = 9, 5
PANEL_MM = 50, 30
PLAIN = Look("0.7", "", ())


def peaks(results: Results, target: str) -> Drawing:
    data, style = results.leading("peaks", target), results.style
    model, means = subjects(results, data)[0], results.table(f"mean_spectra_{target}")
    data = notable_peaks(data[data["model"] == model]).head(MOST_PEAKS)
    axis, label = mass_axis(means)
    traces = means.pivot(index="bin", columns="class", values="mean")[means["class"].unique()]
    traces.index = means[axis][: len(traces)]
    few = traces.shape[1] <= MOST_CLASSES
    looks = looks_of(traces, style) if few else dict.fromkeys(traces, PLAIN)
    handles = handles_of(looks, "line", results.names.band) if few else []
    columns = min(len(data), max(2, int(style.width_mm // PANEL_MM[0])))
    rows, overview = math.ceil(len(data) / columns), 1.9
    figure = canvas(style, (rows + overview) * (PANEL_MM[1] + 6), results.title(target), handles)
    cells = figure.add_gridspec(1 + rows, columns, height_ratios=[overview] + [1] * rows)
    whole = figure.add_subplot(cells[0, :], xlabel=label, ylabel="Mean intensity")
    matters = data.sort_values(axis).set_index(axis)["matters"]
    _overview(whole, traces, looks, matters, style, [*map(results.names.band, looks)] * few)

    effects = results.leading("effects", target).query("model == @model")
    main = of_main_class(results, effects).groupby("feature")["class"].first()
    stressed = data["feature"].map(main).where(data["feature"].map(main).isin(traces) & (not few))
    titles = [
        peak if pd.isna(band) else f"{peak}, {results.names.class_named(band)}"
        for peak, band in zip(data["feature"], stressed, strict=True)
    ]
    titles = ["* " * star + title for star, title in zip(data["matters"], titles, strict=True)]
    titles = all_fitted(titles, style.width_mm / columns - 18, style)
    for number, (peak, band) in enumerate(zip(data.itertuples(), stressed, strict=True)):
        axes = figure.add_subplot(cells[1 + number // columns, number % columns])
        axes.set_title(titles[number])
        strong = {} if pd.isna(band) else looks_of([band], style)
        rest = {name: look for name, look in looks.items() if name not in strong}
        _enlarged(axes, traces, rest | strong, peak.first_bin, peak.last_bin)
        axes.set(xlabel=label if number + columns >= len(data) else "")
    shown = {"model": model, "protocol": data["protocol"].iloc[0], "stressed": stressed.count()}
    shown |= {"any_matters": data["matters"].any(), "unproven": unproven(results, data)}
    text = caption("peaks", results, target, **shown)
    return Drawing(figure, data, text)


def _overview(
    axes: Axes,
    traces: pd.DataFrame,
    looks: Looks,
    matters: pd.Series,
    style: Style,
    names: list[str],
) -> None:
    """Traces with `names` are stacked."""
    stacked = bool(names)
    x, height = traces.index.to_numpy(), np.ptp(traces.to_numpy()) or 1
    for number, (name, look) in enumerate(looks.items()):
        colour = look.colour if stacked else "0.35"
        axes.plot(x, traces[name] - stacked * number * height, color=colour, linewidth=0.4)
    names = all_fitted(names, style.width_mm / 7, style)
    axes.set_yticks(-height * np.arange(len(names)), names, va="bottom")
    axes.set_xlim(x.min(), x.max())
    bottom, top = axes.get_ylim()
    axes.set_ylim(bottom, top + 0.38 * (top - bottom))
    least = 1.3 * line_mm(style) / (0.8 * style.width_mm - 10) * np.ptp(x)
    spread, across = (
        _spread(matters.index.to_numpy(), least, *axes.get_xlim()),
        axes.get_xaxis_transform(),
    )
    for (place, shown), at in zip(matters.items(), spread, strict=True):
        axes.axvline(place, ymax=0.72, color="0.85", linewidth=1.5, zorder=0)
        axes.plot([place, at], [0.72, 0.78], color="0.5", linewidth=0.5, transform=across)
        name, colour = f"{place:.0f}", "black" if shown else "0.55"
        axes.text(
            at, 0.79, name, color=colour, rotation=90, ha="center", va="bottom", transform=across
        )


def _spread(places: np.ndarray, least: float, low: float, high: float) -> np.ndarray:
    """Ascending places, moved to be `least` apart and between the limits."""
    steps = least * np.arange(len(places))
    packed = np.maximum.accumulate(places - steps)
    return packed.clip(low + least / 2, high - least / 2 - steps[-1]) + steps


def _enlarged(axes: Axes, traces: pd.DataFrame, looks: Looks, first: int, last: int) -> None:
    margin, x = max(6, (last - first) // 2), traces.index.to_numpy()
    near = traces.iloc[max(0, first - margin) : last + margin + 1]
    half = np.abs(np.diff(x)).min(initial=np.ptp(x) or 1) / 2
    axes.axvspan(x[first] - half, x[last] + half, color="0.94", linewidth=0)
    for name, look in looks.items():
        axes.plot(near.index, near[name], **look.line, linewidth=0.8)
    round_ticks(axes.xaxis, 3, integer=True)
    round_ticks(axes.yaxis, 2)
    axes.yaxis.set_major_formatter(
        lambda y, _: np.format_float_positional(y, precision=4, fractional=False, trim="-")
    )
    axes.margins(x=0)
