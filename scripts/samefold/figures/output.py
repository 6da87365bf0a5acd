"""Drawing one figure of the catalogue, and writing it with its source data and caption."""

from pathlib import Path
from pkgutil import resolve_name

from samefold.core.csv_files import write_csv
from samefold.core.storage import write_text
from samefold.figures.catalogue import DRAWN_BY
from samefold.figures.layout import Drawing
from samefold.figures.style import save, styled
from samefold.results.finished import Results

PREVIEW_DPI = 160


def preview_file(folder: Path, stem: str) -> Path:
    """The picture that the report embeds."""
    return folder / "work" / "previews" / f"{stem}.png"


def caption_file(folder: Path, stem: str) -> Path:
    return folder / "figures" / "captions" / f"{stem}.txt"


def draw(results: Results, figure: str, name: str, target: str) -> None:
    stem, folder = f"{name}_{target}", results.folder / "figures"
    with styled(results.style):
        drawing: Drawing = resolve_name(DRAWN_BY[figure])(results, target)
        drawing.figure.draw_without_rendering()
        drawing.figure.set_layout_engine("none")  # laid out once, for every format alike
        save(drawing.figure, [folder / f"{stem}.{suffix}" for suffix in results.style.formats])
        save(drawing.figure, [preview_file(results.folder, stem)], dpi=PREVIEW_DPI)
    write_csv(folder / "data" / f"{stem}.csv", drawing.data)
    simulated = " The data are simulated." if results.provenance["simulated"] else ""
    write_text(caption_file(results.folder, stem), f"{drawing.caption}{simulated}\n")
