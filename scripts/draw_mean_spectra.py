"""Draw the mean spectrum of each class of one target."""

from pathlib import Path

from samefold.evaluation.tables import read_csv
from samefold.figures.mean_spectra import mean_spectra
from samefold.figures.style import save, styled
from samefold.settings import Style
from samefold.workflow.job import run


def main(*, means: Path, output: list[Path], title: str, style: Style) -> None:
    with styled(style):
        save(mean_spectra(read_csv(means), title, style), output)


if __name__ == "__main__":
    run(main)
