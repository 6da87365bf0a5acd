"""The flow diagram: the rows that were read, left out and used."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from samefold.analysis.flow import LEFT_OUT, MERGED, READ, TESTED, TRAINED, UNUSED, USED
from samefold.analysis.results import Results
from samefold.core.phrases import capitalised, counted, span
from samefold.core.settings import Style
from samefold.report.figures.drawing import Drawing, caption, worded
from samefold.report.figures.layout import canvas
from samefold.report.figures.style import GUIDE
from samefold.report.figures.text import fitted, line_mm

PAD_MM, GAP_MM = 1.8, 6
LEAST_BOX_MM, WIDEST_BOX_MM = 42, 70
MOST_CLASSES = 8

Lines = list[tuple[str, int | None]]
"""Words, and the number that goes with them. The first is a heading."""


@dataclass(frozen=True)
class _Pen:
    """It draws in mm, from the top left."""

    axes: Axes
    style: Style

    def box(self, lines: Lines, left: float, top: float, width: float, shade: str = "w") -> float:
        """Returns its bottom."""
        y, step = top + PAD_MM, line_mm(self.style)
        for place, (words, number) in enumerate(lines):
            room = width - 2 * PAD_MM - (0 if number is None else 3.5 * step)
            weight, room = ("normal", room) if place else ("bold", 0.87 * room)
            for later, line in enumerate(fitted(words, room - PAD_MM, self.style, 3).split("\n")):
                x, y = left + PAD_MM * (2 if later else 1), y + step
                self.axes.text(x, y - step / 4, line, weight=weight)
            if number is not None:
                right = left + width - PAD_MM
                self.axes.text(right, y - step / 4, f"{number:,}", ha="right", weight=weight)
        size = width, y + PAD_MM - top
        self.axes.add_patch(Rectangle((left, top), *size, fc=shade, ec=GUIDE["color"], lw=0.6))
        return y + PAD_MM

    def arrow(self, *points: tuple[float, float]) -> None:
        """Its last stretch runs down or to the right."""
        (x0, _), (x, y) = points[-2:]
        end, head = ((x, y - 0.7), "v") if x == x0 else ((x - 0.7, y), ">")
        self.axes.plot(*zip(*points[:-1], end, strict=True), **GUIDE)
        self.axes.plot(*end, marker=head, markersize=3, **GUIDE)


def flow(results: Results, target: str) -> Drawing:
    data, style, title = results.table("flow", target), results.style, results.title(target)
    # Its height is known only once it is drawn.
    height = _draw(results, target, data, canvas(style, 1, title).add_subplot())
    tagged = results.study.simulated and not style.titles
    figure = canvas(style, height + 2 + 2 * line_mm(style) * tagged, title)
    _draw(results, target, data, figure.add_subplot())
    reasons = (data["step"] == LEFT_OUT).sum()
    return Drawing(figure, data, caption("flow", results, target, reasons=reasons))


def _draw(results: Results, target: str, data: pd.DataFrame, axes: Axes) -> float:
    """Returns the height."""
    data = data.assign(reason=data["reason"].map(results.names.in_reason, na_action="ignore"))
    pen, steps = _Pen(axes, results.style), data[data["protocol"].isna()]
    width, protocols = results.style.width_mm - 4, list(results.protocols)
    columns = min(len(protocols), max(1, int((width - GAP_MM) // (LEAST_BOX_MM + GAP_MM))))
    stacked = len(protocols) > columns
    main = min(WIDEST_BOX_MM, (width - GAP_MM) / 2)
    left = 0 if stacked else (width - main - (main + GAP_MM) * bool(_reasons(steps))) / 2
    spine = left + (GAP_MM / 2 if stacked else main / 2)

    read = steps[steps["step"] == READ].iloc[0]
    y = above = pen.box([("Rows read", read["rows"]), (read["source"], None)], left, 0, main)
    for lines in _reasons(steps):
        side = left + main + GAP_MM
        top, y = y + GAP_MM / 3, pen.box(lines, side, y + GAP_MM / 3, main, "0.94")
        pen.arrow((spine, (top + y) / 2), (side, (top + y) / 2))
    pen.arrow((spine, above), (spine, top := max(y + GAP_MM / 3, above + GAP_MM)))
    y = above = pen.box([*_used(results, target, steps)], left, top, main)

    indent = GAP_MM * stacked
    each = min(WIDEST_BOX_MM, (width - indent - GAP_MM * (columns - 1)) / columns)
    across = columns * (each + GAP_MM) - GAP_MM
    start = indent if stacked else min(max(0, spine - across / 2), width - across)
    for number, protocol in enumerate(protocols):
        if number % columns == 0:
            top = y + 1.3 * GAP_MM
        x, fork = start + number % columns * (each + GAP_MM), top - 0.7 * GAP_MM
        lines = [*_roles(results, target, protocol, data[data["protocol"] == protocol])]
        y = max(y, pen.box(lines, x, top, each))
        pen.arrow((spine, above), (spine, fork), (x + each / 2, fork), (x + each / 2, top))
    axes.set(xlim=(-0.5, width + 0.5), ylim=(y + 0.5, -0.5))
    axes.axis("off")
    return y + 1


def _reasons(steps: pd.DataFrame) -> list[Lines]:
    boxes: list[Lines] = []
    for step, heading in ((LEFT_OUT, "Left out"), (MERGED, "Merged")):
        if len(rows := steps[steps["step"] == step]):
            reasons = zip(map(capitalised, rows["reason"]), rows["rows"], strict=True)
            boxes.append([(heading, rows["rows"].sum()), *reasons])
    return boxes


def _used(results: Results, target: str, steps: pd.DataFrame) -> Iterator[tuple[str, int | None]]:
    used = steps[steps["step"] == USED].iloc[0]
    stored = results.study.targets[target]
    yield "Rows used" + _in_groups(used), used["rows"]
    if 0 < len(stored.classes) <= MOST_CLASSES:
        yield from zip(
            map(results.names.class_heading, stored.classes), stored.class_rows, strict=True
        )
    else:
        yield (
            capitalised(worded(f"kinds/{stored.kind}", "extent", stored, results.names.unit())),
            None,
        )


def _roles(
    results: Results, target: str, protocol: str, steps: pd.DataFrame
) -> Iterator[tuple[str, int | None]]:
    folds = results.table("fold_composition", target).query("protocol == @protocol and inner == 0")
    sizes = folds[folds["role"] == "test"].groupby("fold")["rows"].sum()
    repeats = results.protocols[protocol].repeats
    several = len(sizes) > repeats
    yield results.names.protocol_heading(protocol), None
    how = f"{len(sizes) // repeats} folds of {span(sizes)} test rows" if several else "One test set"
    yield f"{how}, drawn {repeats} times" if repeats > 1 else how, None
    for step in steps.to_dict("records"):
        words = {
            READ: f"Read from {step['source']}",
            TESTED: "Tested" + _in_groups(step),
            TRAINED: ("Only trained on" if len(sizes) > 1 else "Trained on") + _in_groups(step),
            UNUSED: "Neither trained on nor tested",
            MERGED: f"Merged: {step['reason']}",
            LEFT_OUT: f"Left out: {step['reason']}",
        }
        yield words[step["step"]], step["rows"]


def _in_groups(step: Any) -> str:
    return f" ({counted(int(step['groups']), 'group')})" if step["groups"] > 0 else ""
