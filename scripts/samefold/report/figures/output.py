"""Drawing one figure of the catalogue, and writing it with its source data and caption."""

import warnings
from dataclasses import replace
from pkgutil import resolve_name
from string import ascii_lowercase

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Annotation, Text
from matplotlib.ticker import ScalarFormatter

from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.settings import Style
from samefold.core.storage import write_text
from samefold.report.figures.catalogue import DRAWN_BY, MODELS_FROM
from samefold.report.figures.drawing import Drawing, worded
from samefold.report.figures.fonts import lacking
from samefold.report.figures.layout import MM_PER_INCH, page_mm
from samefold.report.figures.saving import save
from samefold.report.figures.style import scale_lines, styled
from samefold.report.figures.text import TickLabels, text_mm


def draw(results: Results, figure: str, name: str, target: str) -> str:
    """Returns a warning, if the font lacks a letter."""
    stem, files = f"{name}_{target}", results.files
    with styled(results.style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        drawing = finished(results, figure, target)
        pictures = [files.picture(stem, suffix) for suffix in results.style.formats]
        save(drawing.figure, pictures, files.preview(stem), results.style)
        warning = lacking(results.style.font, map(Text.get_text, drawing.figure.findobj(Text)))
    write_csv(files.figure_data(stem), drawing.data)
    for file in (files.caption(stem), files.legend(stem)):
        write_text(file, f"{drawing.caption}\n")
    return warning


def finished(results: Results, figure: str, target: str) -> Drawing:
    """Lettered, and laid out once for every format alike. Call it inside `styled`."""
    drawing = _of_chosen_models(results.of(target), figure, target)
    scale_lines(drawing.figure, results.style)
    if results.study.simulated and not results.style.titles:
        drawing.figure.suptitle("Simulated data", x=0.995, ha="right", color="0.3")
    if len(lettered := panels_of(drawing.figure)) > 1:
        for number, axes in enumerate(lettered):
            _letter(axes, ascii_lowercase[number % 26] * (number // 26 + 1))
    for axis in (axis for axes in drawing.figure.axes for axis in (axes.xaxis, axes.yaxis)):
        if not axis.get_label_text():
            axis.set_label_coords(0, 0)  # or every drawing measures the ticks to place it
        size = np.abs(axis.get_view_interval()).max()
        if type(axis.get_major_formatter()) is ScalarFormatter and not 1e-3 < size < 1e6:
            axis.set_major_formatter(TickLabels())  # not a power of ten in the corner, on a title
    for text in drawing.figure.findobj(Text):
        text.set_fontfeatures(["-liga"])  # a PDF would need a second font for `fi`
    layout = ConstrainedLayoutEngine(w_pad=0.04, h_pad=0.04, wspace=0, hspace=0)
    layout.execute(drawing.figure)
    if needed := max([0, *(_turn_numbers(axes, results.style) for axes in drawing.figure.axes)]):
        height = drawing.figure.get_figheight() * MM_PER_INCH + needed
        drawing.figure.set_figheight(min(height, page_mm(results.style)) / MM_PER_INCH)
        for _ in range(3):  # square panels settle in steps
            layout.execute(drawing.figure)
    drawing.figure.set_layout_engine(None)  # with any engine, saving draws everything twice
    return drawing


def _of_chosen_models(results: Results, figure: str, target: str) -> Drawing:
    """A figure that compares models shows those of `figures.models`, if it has any of them."""
    drawn_by, chosen = resolve_name(DRAWN_BY[figure]), results.style.models
    of_one = figure == "decision_curve" and results.kind(target).positive is None
    if not chosen or figure not in MODELS_FROM or of_one:
        return drawn_by(results, target)
    every = set(results.table(MODELS_FROM[figure], target)["model"])
    shown = [model for model in dict.fromkeys(chosen) if model in every]
    drawing: Drawing = drawn_by(results.showing(shown), target)
    if not 0 < len(shown) < len(every):
        return drawing
    note = worded("captions/selection", "left_out", len(shown), len(every))
    return replace(drawing, caption=f"{drawing.caption} {note}")


def panels_of(figure: Figure) -> list[Axes]:
    """In the order of their making, without colour bars, insets, twins and hidden axes."""
    cells = {axes.get_subplotspec(): axes for axes in reversed(figure.axes) if axes.axison}
    return [axes for cell, axes in reversed(cells.items()) if cell is not None]


def _turn_numbers(axes: Axes, style: Style) -> float:
    """Stand the numbers under it upright if they would touch, and return the mm that takes."""
    formatter, ticks = axes.xaxis.get_major_formatter(), axes.xaxis.get_majorticklocs()
    if not isinstance(formatter, (TickLabels, ScalarFormatter)) or len(ticks) < 2:
        return 0
    widths = np.array([text_mm([label], style)[0] for label in formatter.format_ticks([*ticks])])
    pixels = axes.get_xaxis_transform().transform([(tick, 0) for tick in ticks])[:, 0]
    steps = np.abs(np.diff(pixels)) / axes.figure.dpi * MM_PER_INCH
    if (widths[:-1] + widths[1:] <= 2 * steps).all():
        return 0
    axes.tick_params(axis="x", labelrotation=90)
    return widths.max()


def _letter(axes: Axes, letter: str) -> None:
    """Left of the title's first line."""
    title = axes.set_title(axes.get_title(rcParams["axes.titlelocation"]))
    place = (title, "top") if title.get_text() else ("axes fraction", "bottom")
    axes.add_artist(
        Annotation(
            letter,
            (0, 1),
            (-4, 0 if title.get_text() else 4),
            xycoords=place[0],
            textcoords="offset points",
            ha="right",
            va=place[1],
            fontweight="bold",
            annotation_clip=False,
            clip_on=False,
        )
    )
