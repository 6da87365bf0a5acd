from itertools import combinations, product

import matplotlib.image
import numpy as np
import pandas as pd
import pytest

from samefold import SamefoldError
from samefold.figures.loss_curves import loss_curves
from samefold.figures.style import save, styled
from samefold.settings import Style


def history(models, protocols, folds=3):
    epochs = np.arange(10)
    return pd.concat(
        pd.DataFrame(
            {"model": model, "protocol": protocol, "fold": fold, "inner": 0, "epoch": epochs}
            | {"train_loss": 1 / (1 + epochs), "val_loss": 1 + fold + epochs / 10}
            | {"selected": epochs == 2 + fold}
        )
        for model, protocol, fold in product(models, protocols, range(folds))
    )


def test_each_network_has_a_panel_with_solid_training_dashed_validation_and_a_marker():
    figure = loss_curves(history(["MLP", "ResNet"], ["random", "grouped"]), "t", Style())
    assert [axes.get_title(loc="left") for axes in figure.axes] == ["a  MLP", "b  ResNet"]
    lines = figure.axes[0].lines
    assert len({line.get_color() for line in lines}) == 2
    training, validation, marker = [line for line in lines if line.get_alpha() == 1][:3]
    assert (training.get_linestyle(), training.get_ydata()[1]) == ("-", 0.5)
    assert (validation.get_linestyle(), validation.get_ydata()[0]) == ("--", 2)  # the median fold
    assert marker.get_xydata().tolist() == [[3, 2.3]]


@pytest.mark.parametrize(("models", "width"), [(1, 89), (6, 89), (7, 180)])
def test_nothing_overlaps_or_is_cut_off(models, width):
    style = Style(width_mm=width)
    protocols = ["a_rather_long_name_for_a_protocol", "random", "by_tissue"]
    with styled(style):
        epochs = history([f"FT_Transformer{i}" for i in range(models)], protocols)
        figure = loss_curves(epochs, "a long title " * 8, style)
        figure.draw_without_rendering()
        boxes = [part.get_tightbbox() for part in [*figure.axes, *figure.legends, *figure.texts]]
    assert all(figure.bbox.containsx(box.x0) and figure.bbox.containsx(box.x1) for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_files_have_the_asked_width_and_embedded_fonts(tmp_path):
    style = Style(width_mm=127, dpi=100)
    with styled(style):
        figure = loss_curves(history(["MLP"], ["p"]), r"$\notmath$", style)
        save(figure, [tmp_path / "f.png", tmp_path / "f.pdf"])
    assert matplotlib.image.imread(tmp_path / "f.png").shape[1] == 500
    pdf = (tmp_path / "f.pdf").read_bytes()
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_a_missing_font_is_an_error_not_a_silent_substitute():
    with pytest.raises(SamefoldError, match=r"figures\.font"), styled(Style(font="No Such Font")):
        pass
