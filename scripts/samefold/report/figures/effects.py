"""Accumulated local effects: a panel for each leading column or peak."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator, NullLocator

from samefold.analysis.explanations import changes, models_of, of_main_class, unproven
from samefold.analysis.results import Results
from samefold.core.phrases import capitalised
from samefold.core.settings import Style
from samefold.data.table import input_kind
from samefold.report.figures.drawing import Drawing, caption, dodged, panels, round_ticks, worded
from samefold.report.figures.layout import canvas, label_ticks
from samefold.report.figures.style import GUIDE, Looks, handles_of, looks_of, model_looks
from samefold.report.figures.text import TickLabels, all_fitted, line_mm, text_mm

UNITS = {"columns": "", "spectra": "Intensity"}
MOST_PANELS, MOST_CLASSES = 12, 5
SKEWED = 0.12
"""The axis is logarithmic if half of the levels lie in the first part of their range, this long."""
LEAST_SCALE = 0.3
STRIP = 0.14
"""The share of a panel's height that shows where the rows are."""


def effects(results: Results, target: str) -> Drawing:
    data, kind, style = results.leading("effects", target), results.kind(target), results.style
    if data.empty:
        figure = canvas(style, 15, results.title(target))
        figure.text(0.5, 0.5, "No column varies among the test rows.", ha="center")
        return Drawing(figure, data, caption("no_effects", results, target))
    models = models_of(results, data)
    outcome = partial(worded, "outputs", "outcome", results.names)
    places = data.groupby("model")["feature"].transform(lambda names: pd.factorize(names)[0])
    features = places.groupby(data["feature"], sort=False).min().nsmallest(MOST_PANELS).index
    by_class = len(models) == 1 and 2 < len(kind.classes) <= MOST_CLASSES
    if by_class:
        line, looks = "class", looks_of(kind.classes, style)
        handles = handles_of(looks, label=lambda c: capitalised(outcome(c)))
    else:
        data = of_main_class(results, data)
        line, looks = "model", {m: look for m, look in model_looks(results).items() if m in models}
        handles = handles_of(looks, label=results.label)
        if len(models) == 1:
            looks, handles = {m: replace(look, dashes=()) for m, look in looks.items()}, []
    data = data[data["feature"].isin(features)]
    one_outcome = data["class"].nunique() <= 1
    what = outcome(data["class"].iloc[0]) if one_outcome else ""
    titles = [*map(results.names.column, features)]
    if not by_class and not one_outcome:
        classes = data.groupby("feature")["class"].first()
        titles = [
            f"{results.names.column(f)}, {results.names.class_named(classes[f])}" for f in features
        ]
    starred = changes(results, data).query("shown").merge(data[["model", "feature", "class"]])
    titles = [
        "* " * (f in set(starred["feature"])) + t for f, t in zip(features, titles, strict=True)
    ]
    unit = UNITS[input_kind(results.study.spectra).key]
    side = f"Change in {what or 'probability'}"
    side = side if kind.classes else f"Change in predicted {results.names.measured()}"
    figure, grid = panels(results, target, titles, (52, 44), (unit, side), handles)
    across = sum(axes.get_position().y0 == grid[0].get_position().y0 for axes in grid)
    width_mm = style.width_mm / across - 6 * line_mm(style)
    for number, (axes, feature) in enumerate(zip(grid, features, strict=True)):
        _panel(axes, data[data["feature"] == feature], line, looks, style, width_mm)
        beside = features[number - number % across :][:across]
        _scale(axes, data[data["feature"].isin(beside)], data["effect"].abs().max())
    shown = {
        "models": models,
        "protocol": data["protocol"].iloc[0],
        "outcome": what,
        "starred": len(starred),
        "rare_left_out": data.loc[data["kind"] == "category", "other_rows"].any(),
        "models_left_out": data.groupby("feature")["model"].nunique().min() < len(models),
        "unproven": unproven(results, data),
    }
    return Drawing(figure, data, caption("effects", results, target, **shown))


def _scale(axes: Axes, rows: pd.DataFrame, largest: float) -> None:
    """Wide bands do not flatten the curves, and slight effects are not blown up to look large."""
    least = LEAST_SCALE * largest or 1
    reach = rows["effect"].abs().max()
    low = min(-least, max(rows["effect"].min() - reach / 2, rows["ci_low"].min()))
    high = max(least, min(rows["effect"].max() + reach / 2, rows["ci_high"].max()))
    axes.set_ylim(low - (STRIP + 0.06) * (high - low), high + 0.04 * (high - low))
    round_ticks(axes.yaxis, 4)


def _panel(
    axes: Axes, rows: pd.DataFrame, line: str, looks: Looks, style: Style, width_mm: float
) -> None:
    levels, kind = rows.drop_duplicates("level").set_index("level"), rows["kind"].iloc[0]
    axes.axhline(0, **GUIDE)
    if kind == "category":
        levels = levels.sort_values("rows", ascending=False, kind="stable")
        if (codes := pd.to_numeric(levels.index, errors="coerce")).notna().all():
            levels = levels.iloc[codes.argsort()]
        x = _category_axis(axes, levels.index, style, width_mm)
    elif kind == "date":
        x = pd.Series(pd.to_datetime(levels.index, format="ISO8601"), levels.index)
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        x = pd.Series(levels.index.astype(float), levels.index)
        _number_axis(axes, np.sort(x.to_numpy()), style, width_mm)
    for look, dodge, curve in dodged(rows, line, looks):
        at, band = x[curve["level"]], (curve["ci_low"], curve["ci_high"])
        if kind == "category":
            axes.vlines(at + dodge, *band, color=look.colour, linewidth=0.6)
            axes.plot(at + dodge, curve["effect"], **look.points, markersize=2.2)
        else:
            opacity = 0.3 / (1 + len(looks) ** 0.5)
            axes.fill_between(at, *band, color=look.colour, alpha=opacity, linewidth=0)
            axes.plot(at, curve["effect"], **look.marked_line, markersize=1.8)
    heights = (STRIP * levels["rows"] / levels["rows"].max()).clip(lower=0.015)
    thick = 3 if kind == "category" else 1.2
    axes.vlines(x, 0, heights, color="0.6", linewidth=thick, transform=axes.get_xaxis_transform())


def _category_axis(axes: Axes, names: pd.Index, style: Style, width_mm: float) -> pd.Series:
    room = width_mm / len(names) - 1
    words = " ".join(names).split()
    upright = text_mm(words, style)[0] <= room and text_mm(names, style)[0] <= 1.6 * room
    lines = 2 if upright or room > 2 * line_mm(style) else 1
    labels = all_fitted(names, room if upright else 22, style, lines)
    if upright:
        axes.set_xticks(range(len(names)), labels)
    else:
        label_ticks(axes.xaxis, labels, room + 1, style)
        axes.tick_params(axis="x", labelrotation=90)
    axes.set_xlim(-0.6, len(names) - 0.4)
    return pd.Series(np.arange(len(names)), names)


def _number_axis(axes: Axes, levels: np.ndarray, style: Style, width_mm: float) -> None:
    """Concentrations span decades and start at 0, which a symmetric logarithm can show."""
    skewed = np.median(levels) - levels[0] < SKEWED * np.ptp(levels)
    if skewed and len(levels) > 3 and levels[0] >= 0:
        least, most = np.floor(np.log10([levels[levels > 0][0], levels[-1]]))
        if most > least:
            axes.set_xscale("symlog", linthresh=10**least, linscale=max(1, (most - least) / 3))
            powers = np.arange(most, least - 1, -np.ceil((most - least + 1) / 3))
            ticks = [tick for tick in (0, *10 ** powers[::-1]) if tick >= levels[0]]
            axes.set_xticks(ticks, [_power(t, plain=most < 5) for t in ticks])
            axes.xaxis.set_minor_locator(NullLocator())
            return
    widest = text_mm(TickLabels().format_ticks(levels[[0, -1]].tolist()), style)[0]
    whole = bool((levels == levels.round()).all())
    bins = int(np.clip(width_mm / (widest + 2), 2, 5))
    axes.xaxis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10], integer=whole))
    axes.xaxis.set_major_formatter(TickLabels())


def _power(tick: float, plain: bool) -> str:
    return TickLabels()(tick) if plain or tick < 1e3 else f"1e{np.log10(tick):.0f}"
