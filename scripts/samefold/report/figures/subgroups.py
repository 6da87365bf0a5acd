"""The chosen model's score in each subgroup."""

import numpy as np

from samefold.analysis.questions.subgroups import differs
from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, filled_points, striped_rows
from samefold.report.figures.style import GUIDE, protocol_looks
from samefold.report.figures.text import all_fitted

MOST_LEVELS = 40


def subgroups(results: Results, target: str) -> Drawing:
    data, style = results.table("subgroups", target), results.style
    model, protocol = results.chosen(target), results.headline
    every = data[(data["protocol"] == protocol) & (data["model"] == model)]
    largest = every.groupby("column")["rows"].rank(method="first", ascending=False)
    shown = every[largest <= max(1, MOST_LEVELS // every["column"].nunique())]
    columns = all_fitted(shown["column"].map(results.names.column), style.width_mm / 5, style, 1)
    labels = [
        f"{column}: {row.level} (n\u00a0=\u00a0{row.rows})"
        for column, row in zip(columns, shown.itertuples(), strict=True)
    ]
    looks, y = protocol_looks(results, shown), np.arange(len(shown))
    figure, (axes,) = striped_rows(results, target, labels, looks)
    overall = results.scores(target).set_index(["protocol", "model"])["value"][protocol, model]
    axes.axvline(overall, **GUIDE)
    colours = ["0.7" if small else looks[protocol].colour for small in shown["small"]]
    axes.hlines(y, shown["ci_low"], shown["ci_high"], color=colours, linewidth=1)
    filled_points(axes, shown["value"], y, differs(shown), looks[protocol])
    facts = {"model": model, "small": shown["small"].any(), "left_out": len(every) - len(shown)}
    facts["any_differs"] = differs(every).any()
    return Drawing(figure, data, caption("subgroups", results, target, **facts))
