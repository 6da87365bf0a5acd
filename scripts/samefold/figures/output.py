"""Drawing one figure of the catalogue, and writing it with its source data and caption."""

from pkgutil import resolve_name

from samefold.core.csv_files import write_csv
from samefold.core.storage import write_text
from samefold.figures.catalogue import DRAWN_BY
from samefold.figures.layout import Drawing
from samefold.figures.style import save, styled
from samefold.results.finished import Results

PREVIEW_DPI = 160


def draw(results: Results, figure: str, name: str, target: str) -> None:
    stem, files = f"{name}_{target}", results.files
    with styled(results.style):
        drawing: Drawing = resolve_name(DRAWN_BY[figure])(results.of(target), target)
        drawing.figure.draw_without_rendering()
        drawing.figure.set_layout_engine("none")  # laid out once, for every format alike
        save(drawing.figure, [files.picture(stem, suffix) for suffix in results.style.formats])
        save(drawing.figure, [files.preview(stem)], dpi=PREVIEW_DPI)
    write_csv(files.figure_data(stem), drawing.data)
    simulated = " The data are simulated." if results.provenance["simulated"] else ""
    write_text(files.caption(stem), f"{drawing.caption}{simulated}\n")
