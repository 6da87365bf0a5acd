"""The score against the number of training groups: a panel per model."""

from samefold.analysis.results import Results
from samefold.report.figures.drawing import Drawing, caption, panels, protocol_handles, with_unit_of
from samefold.report.figures.style import protocol_looks


def learning_curve(results: Results, target: str) -> Drawing:
    data, metric = results.table("learning_curve", target), results.metric_of(target)
    models, looks = data["model"].unique(), protocol_looks(results, data)
    units = "groups" if results.study.selection.group else "rows"
    names, labels = (
        [*map(results.label, models)],
        (f"Training {units} per fold", with_unit_of(results, metric)),
    )
    figure, grid = panels(
        results, target, names, (55, 55), labels, protocol_handles(results, looks), shared=True
    )
    for axes, model in zip(grid, models, strict=True):
        for protocol, look in looks.items():
            rows = data[(data["model"] == model) & (data["protocol"] == protocol)]
            axes.plot(rows["groups"], rows["value"], **look.marked_line)
            band = rows["groups"], rows["ci_low"], rows["ci_high"]
            axes.fill_between(*band, color=look.colour, alpha=0.15, linewidth=0)
        axes.set_xlim(0, 1.05 * data["groups"].max())
        axes.locator_params(nbins=5)
    return Drawing(figure, data, caption("learning_curve", results, target, units=units))
