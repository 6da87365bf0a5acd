"""Draw one target's training and validation loss."""

from pathlib import Path

from samefold.evaluation.tables import read_csv
from samefold.figures.loss_curves import loss_curves
from samefold.figures.style import save, styled
from samefold.settings import Style
from samefold.workflow.job import run


def main(*, history: Path, output: list[Path], target: str, title: str, style: Style) -> None:
    epochs = read_csv(history)
    with styled(style):
        save(loss_curves(epochs[epochs["target"] == target], title, style), output)


if __name__ == "__main__":
    run(main)
