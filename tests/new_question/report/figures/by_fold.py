"""Each model's score in each fold."""

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, model_rows


def by_fold(results: Results, target: str) -> Drawing:
    data = results.table("by_fold", target)
    figure, (axes,), protocols = model_rows(results, target, data)
    for look, y, rows in protocols:
        values = rows.pivot(columns="fold", values="value").loc[results.models]
        axes.plot(values.to_numpy(), y, **look.points)
    return Drawing(figure, data, caption("by_fold", results, target))
