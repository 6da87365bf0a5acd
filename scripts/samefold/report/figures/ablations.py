"""What each set of columns scores, less what all of them do."""

import numpy as np

from samefold.analysis.results import Results
from samefold.analysis.verdicts import differs
from samefold.report.figures.drawing import (
    Drawing,
    caption,
    dodged,
    filled_points,
    striped_rows,
    with_unit_of,
)
from samefold.report.figures.style import GUIDE, protocol_looks
from samefold.targets.metrics.panel import METRICS


def ablations(results: Results, target: str) -> Drawing:
    data = results.table("ablations", target)
    labels = data.groupby("protocol", sort=False)["metric"].first().map(lambda m: METRICS[m].label)
    named = (
        labels
        if labels.nunique() == 1
        else labels + " (" + labels.index.map(results.names.protocol) + ")"
    )
    metric = " or ".join(named.unique())
    keys, looks = data[["model", "set"]].drop_duplicates(), protocol_looks(results, data)
    models = list(keys["model"].unique())
    sets = keys["set"].str.replace("_", " ")
    names = sets + ", " + keys["model"].map(results.names.model) if models[1:] else sets
    figure, (axes,) = striped_rows(results, target, names.tolist(), looks, len(looks))
    axes.axvline(0, **GUIDE)
    axes.set_xlabel(
        with_unit_of(results, results.metric_of(target), f"{metric} minus that with all columns")
    )
    for look, offset, unordered in dodged(data, "protocol", looks):
        rows, y = keys.merge(unordered), np.arange(len(keys)) + offset
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        filled_points(axes, rows["difference"], y, differs(rows, results.study.statistics), look)
    text = caption("ablations", results, target, models=models, tested_on=metric)
    return Drawing(figure, data, text)
