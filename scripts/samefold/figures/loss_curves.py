"""Figure S10: training against validation loss."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from samefold.figures.layout import Drawing, handles_of, panels
from samefold.figures.loss_caption import Shown, loss_caption
from samefold.figures.style import Look, looks_of
from samefold.results.finished import Results

LINES = {"train_loss": "solid", "val_loss": (0, (3, 1.3))}
MOST_WITH_BANDS = 3
"""The bands of more protocols would hide each other."""
HEADROOM = 2.5
"""An axis of loss ends at this many times the first training or the selected validation loss."""
LATEST = 1.4
"""For the sake of a late selected epoch, an axis runs on to this many times its longest curve."""
STRIP = 0.045
"""The share of a panel's height that one protocol's selected epochs take."""


@dataclass(frozen=True)
class Course:
    """How the fits of one network under one protocol went."""

    quartiles: dict[str, np.ndarray]
    """Of each loss, as (3, epochs)."""
    selected: np.ndarray
    """The epoch of each fit, in ascending order."""

    @classmethod
    def of(cls, history: pd.DataFrame) -> Self:
        """Fits stop at different epochs, and the poor ones first, so a median of those that still
        train would fall by itself. Every fit therefore stays in at its last loss, and the curve
        ends when fewer than half still train.
        """
        wide = history.pivot(index="epoch", columns=["fold", "inner"], values=list(LINES))
        drawn = wide["val_loss"].notna().mean(axis=1) >= 0.5
        held = wide.ffill()[drawn]
        return cls(
            {loss: np.quantile(held[loss], [0.25, 0.5, 0.75], axis=1) for loss in LINES},
            np.sort(history.loc[history["selected"], "epoch"]),
        )

    @property
    def epochs(self) -> np.ndarray:
        return np.arange(self.quartiles["val_loss"].shape[1])

    @property
    def typical(self) -> int:
        """The median selected epoch, or the earlier of the middle two."""
        return self.selected[(len(self.selected) - 1) // 2]

    @property
    def usual_loss(self) -> float:
        return max(self.quartiles["train_loss"][1, 0], self.quartiles["val_loss"][1, self.typical])

    def highest(self, bands: bool) -> float:
        return max(own[2 if bands else 1].max() for own in self.quartiles.values())

    def table(self) -> pd.DataFrame:
        columns = {
            f"{loss}_{name}": values
            for loss, own in self.quartiles.items()
            for name, values in zip(("q1", "median", "q3"), own, strict=True)
        }
        return pd.DataFrame({"epoch": self.epochs} | columns)


def loss_curves(results: Results, target: str) -> Drawing:
    """A panel per network and a colour per protocol."""
    history, looks = results.table("history", target), looks_of(results.protocols)
    courses = {key: Course.of(own) for key, own in history.groupby(["model", "protocol"])}
    several = any(len(course.selected) > 1 for course in courses.values())
    bands = several and len(looks) <= MOST_WITH_BANDS
    networks = results.networks
    figure, grid = panels(
        results.style,
        results.title(target),
        [*map(results.label, networks)],
        (55, 60 if len(networks) < 3 else 48) if len(networks) <= 6 else (42, 42),
        ("Epoch", "Loss"),
        handles_of({p: replace(look, dashes=()) for p, look in looks.items()}) + _keys(bands),
    )
    by_panel = [[courses[model, protocol] for protocol in looks] for model in networks]
    highest = np.array([max(course.highest(bands) for course in own) for own in by_panel])
    tops = np.minimum(highest, [HEADROOM * max(c.usual_loss for c in own) for own in by_panel])
    if alike := tops.max() < 2 * tops.min():
        tops[:] = tops.max()
    for axes, own, top in zip(grid, by_panel, tops, strict=True):
        for course, look in zip(own, looks.values(), strict=True):
            _draw_course(axes, course, look, bands)
        _frame(axes, own, list(looks.values()) * several, top)
    late = any(course.selected[-1] > _last_epoch(own) for own in by_panel for course in own)
    shown = Shown(bands=bands, one_scale=alike, cut_off=(highest > tops).any(), late=late)
    drawn = pd.concat(own.table().assign(model=m, protocol=p) for (m, p), own in courses.items())
    data = history.merge(drawn, how="left")
    return Drawing(figure, data, loss_caption(results, target, history, shown))


def _draw_course(axes: Axes, course: Course, look: Look, bands: bool) -> None:
    for loss, dashes in LINES.items():
        low, median, high = course.quartiles[loss]
        if bands:
            axes.fill_between(course.epochs, low, high, color=look.colour, alpha=0.15, lw=0)
        axes.plot(course.epochs, median, color=look.colour, linestyle=dashes, linewidth=1.1)
        faces = (look.colour, "white") if loss == "val_loss" else ("white", look.colour)
        size = 5.5 if loss == "val_loss" else 3.5
        at = course.typical, median[course.typical]
        axes.plot(*at, **look.points, ms=size, mfc=faces[0], mec=faces[1], mew=0.7, zorder=3)


def _last_epoch(courses: list[Course]) -> int:
    longest = max(1, *(course.epochs[-1] for course in courses))
    return max(c.selected[c.selected <= LATEST * longest].max(initial=longest) for c in courses)


def _frame(axes: Axes, courses: list[Course], strips: list[Look], top: float) -> None:
    """The limits, and under the curves a strip of selected epochs for each look in `strips`."""
    end, share = _last_epoch(courses), min(STRIP, 0.25 / len(courses))
    below = share * (len(strips) + 0.5) * bool(strips)
    step = share * 1.04 * top / (1 - below)
    for number, (course, look) in enumerate(zip(courses, strips, strict=False), start=1):
        y, late = -(number - 0.2) * step, course.selected > end
        within = course.selected[~late]
        axes.vlines(within, y - 0.38 * step, y + 0.38 * step, color=look.colour, linewidth=0.6)
        if late.any():
            axes.plot(1.045 * end, y, ">", color=look.colour, ms=2.5, mew=0, clip_on=False)
    axes.set(xlim=(-0.03 * end, 1.05 * end), ylim=(-below * step / share, 1.04 * top))
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=True, min_n_ticks=2))
    ticks = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, top)
    axes.set_yticks([tick for tick in ticks if 0 <= tick <= 1.04 * top])
    axes.spines["left"].set_bounds(0, 1.04 * top)


def _keys(bands: bool) -> list[Artist]:
    grey = Look("0.25", "o", ())
    marker = Line2D([], [], **grey.points, markersize=4.5, label="Selected epoch")
    return [
        Line2D([], [], color=grey.colour, lw=1.1, ls=LINES["train_loss"], label="Training"),
        Line2D([], [], color=grey.colour, lw=1.1, ls=LINES["val_loss"], label="Validation"),
        *[Patch(color=grey.colour, alpha=0.2, lw=0, label="Middle half of fits")] * bands,
        marker,
    ]
