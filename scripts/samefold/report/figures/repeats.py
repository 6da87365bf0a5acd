"""Each model's score in each repeat of a protocol."""

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, model_rows


def repeats(results: Results, target: str) -> Drawing:
    data = results.table("repeats", target)
    figure, (axes,), protocols = model_rows(results, target, data)
    for look, y, rows in protocols:
        values = rows.pivot(columns="repeat", values="value").loc[results.models]
        axes.hlines(y, values.min(axis=1), values.max(axis=1), color=look.colour, linewidth=0.6)
        axes.plot(values.to_numpy(), y, **look.points, alpha=0.7)
    return Drawing(figure, data, caption("repeats", results, target))
