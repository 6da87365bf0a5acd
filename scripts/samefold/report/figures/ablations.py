"""What each set of columns scores, less what all of them do."""

import numpy as np

from samefold.analysis.results import Results
from samefold.analysis.verdicts import differs
from samefold.core.phrases import capitalised
from samefold.report.figures.drawing import Drawing, caption, dodged, filled_points, striped_rows
from samefold.report.figures.style import GUIDE, protocol_looks


def ablations(results: Results, target: str) -> Drawing:
    data, metric = results.table("ablations", target), results.metric_of(target).label
    keys, looks = data[["model", "set"]].drop_duplicates(), protocol_looks(results, data)
    models = list(keys["model"].unique())
    names = keys["set"] + ", " + keys["model"].map(results.label) if models[1:] else keys["set"]
    figure, (axes,) = striped_rows(results, target, names.tolist(), looks, len(looks))
    axes.axvline(0, **GUIDE)
    axes.set_xlabel(f"{capitalised(metric)} minus that with all columns")
    for look, offset, unordered in dodged(data, "protocol", looks):
        rows, y = keys.merge(unordered), np.arange(len(keys)) + offset
        axes.hlines(y, rows["ci_low"], rows["ci_high"], color=look.colour, linewidth=1)
        filled_points(axes, rows["difference"], y, differs(rows, results.study.statistics), look)
    return Drawing(figure, data, caption("ablations", results, target, models=models))
