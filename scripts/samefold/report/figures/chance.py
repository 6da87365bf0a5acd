"""Each model's score beside that of its shuffled predictions."""

from samefold.analysis.results import Results
from samefold.analysis.verdicts import beat_chance
from samefold.report.figures.drawing import Drawing, caption, filled_points, model_rows


def chance(results: Results, target: str) -> Drawing:
    data = results.table("chance", target)
    figure, (axes,), protocols = model_rows(results, target, data)
    for look, y, rows in protocols:
        axes.hlines(y, rows["chance"], rows["value"], color=look.colour, linewidth=0.6)
        axes.plot(rows["chance"], y, "|", color=look.colour, markersize=5)
        filled_points(axes, rows["value"], y, beat_chance(rows), look)
    seen = list(data.loc[data["seen"], "protocol"].unique())
    return Drawing(figure, data, caption("chance", results, target, seen=seen))
