import shutil
from itertools import combinations, pairwise
from pkgutil import resolve_name

import matplotlib.image
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from made_up import made_up_results, questions, restyled
from samefold import SamefoldError
from samefold.core.csv_files import write_csv
from samefold.figures.catalogue import DRAWN_BY, figures_of
from samefold.figures.output import draw, finished
from samefold.figures.style import styled
from samefold.models.registry import builtin_models
from samefold.results.finished import Results
from samefold.targets.classes import Classes
from samefold.targets.numbers import Numbers

pytestmark = pytest.mark.xdist_group("figures")

LONG = {name: f"A model whose name runs on and on, called {name}" for name in builtin_models()}
SIZES = {
    "1 model, 2 classes, one column": (1, ["R", "S"], {"width_mm": 89}),
    "7 models, 4 classes": (7, list("0123"), {}),
    "20 models, 20 classes, long labels": (
        20,
        [f"Staphylococcus pseudintermedius subsp. {i}" for i in range(20)],
        {"model_names": LONG},
    ),
}


@pytest.fixture(scope="module", params=SIZES)
def sized(request, tmp_path_factory):
    models, classes, style = SIZES[request.param]
    feature = "poly(N-isopropylacrylamide) grafted hyaluronan (%w/v)"
    return made_up_results(
        tmp_path_factory.mktemp("sized"),
        models,
        classes,
        feature,
        figures=style,
        **questions(feature),
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return made_up_results(tmp_path_factory.mktemp("results"), 3, ["R", r"$\notmath$"])


def drawing_of(name, results):
    return resolve_name(DRAWN_BY[name])(results, "t")


@pytest.fixture(scope="module", params=[("none", 2, 89), ("log", 7, 183)], ids=str)
def measured(request, tmp_path_factory):
    transform, models, width = request.param
    target = {"column": "y", "kind": "regression", "transform": transform}
    folder, style = tmp_path_factory.mktemp("measured"), {"width_mm": width}
    return made_up_results(folder, models, [], targets={"t": target}, figures=style, **questions())


@pytest.mark.parametrize("name", sorted(set(DRAWN_BY) - {"mean_spectra", *Numbers.figures}))
def test_nothing_overlaps_or_is_cut_off(sized, name):
    check_layout(sized, name)


@pytest.mark.parametrize("name", sorted(set(DRAWN_BY) - {"mean_spectra", *Classes.figures}))
def test_nor_does_it_for_a_number_in_tiny_units(measured, name):
    check_layout(measured, name)


def test_the_limits_of_agreement_hold_nineteen_rows_in_twenty(measured):
    data = drawing_of("bland_altman", measured).data
    assert 0.92 < data.eval("lower_limit < y < upper_limit").mean() < 0.98
    assert len(data) == 240 * len(measured.models)


def check_layout(sized, name):
    with styled(sized.style):
        figure = finished(sized, name, "t").figure
        figure.draw_without_rendering()
        boxes = [part.get_tightbbox() for part in [*figure.axes, *figure.legends, *figure.texts]]
        page = figure.bbox.padded(1)
        assert all(page.contains(box.x0, box.y0) and page.contains(box.x1, box.y1) for box in boxes)
        assert not any(a.padded(-0.5).overlaps(b) for a, b in combinations(boxes, 2))
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            labels = [
                label.get_window_extent() for label in axis.get_ticklabels() if label.get_visible()
            ]
            assert not any(a.padded(-0.5).overlaps(b) for a, b in pairwise(labels))


def test_s10_has_a_panel_per_network_solid_training_dashed_validation_and_a_marker(results):
    renamed = restyled(results, model_names={"MLP": "Perceptron"}, model_order=["1D_CNN"])
    figure = drawing_of("figure_S10", renamed).figure
    assert [axes.get_title(loc="left").split()[-1] for axes in figure.axes] == [
        "1D_CNN",
        "Perceptron",
    ]
    lines = figure.axes[0].lines
    assert len({line.get_color() for line in lines}) == 2
    training, validation, marker = [line for line in lines if line.get_alpha() == 1][:3]
    assert (training.get_linestyle(), training.get_ydata()[1]) == ("-", 0.5)
    assert (validation.get_linestyle(), validation.get_ydata()[0]) == ("--", 3)  # the median fold
    assert marker.get_xydata().tolist() == [[4, 3.4]]


def test_curves_and_counts_are_those_of_scikit_learn(results):
    def own(table):
        return table.query("model == 'MLP' and protocol == 'grouped'")

    rows = own(results.table("predictions_t"))
    roc, precision = (own(drawing_of(name, results).data) for name in ("roc", "precision_recall"))
    for curve, score in ((roc, roc_auc_score), (precision, average_precision_score)):
        each = [score(fold["y_true"] == "R", fold["p_R"]) for _, fold in rows.groupby("fold")]
        assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(np.mean(each), abs=0.004)
    shown = [int(text.get_text()) for text in drawing_of("confusion", results).figure.axes[0].texts]
    assert shown == confusion_matrix(rows["y_true"], rows["y_pred"]).ravel().tolist()


def test_the_calibration_figure_shows_the_calibration_error_whatever_class_was_decided(
    results, tmp_path
):
    copy = Results(shutil.copytree(results.folder, tmp_path / "copy"))
    rows = copy.table("predictions_t").assign(y_pred="R")
    write_csv(copy.folder / "tables/predictions_t.csv", rows)
    own = "model == 'MLP' and protocol == 'grouped'"
    bins = drawing_of("calibration", copy).data.query(own)
    error = copy.table("metrics").query(f"{own} and metric == 'calibration_error'")["value"].item()
    assert np.average(abs(bins["y"] - bins["x"]), weights=bins["rows"]) == pytest.approx(error)


def test_files_have_the_asked_name_and_width_embedded_fonts_data_a_caption_and_the_same_bytes(
    results,
):
    small = restyled(results, width_mm=127, dpi=100, names={"confusion": "figure_S14"})
    assert figures_of(small.config, small.style)["figure_S14"] == "confusion"
    folder, versions = results.folder / "figures", []
    for _ in range(2):
        draw(small, "confusion", "figure_S14", "t")
        versions.append({path.suffix: path.read_bytes() for path in folder.glob("figure_S14_t.*")})
    assert versions[0] == versions[1]
    assert (b"/FontFile2" in versions[0][".pdf"], b"/Type3" in versions[0][".pdf"]) == (True, False)
    assert rb">$\notmath$</text>" in versions[0][".svg"]
    assert matplotlib.image.imread(folder / "figure_S14_t.png").shape[1] == 500
    assert pd.read_csv(folder / "data/figure_S14_t.csv")["rows"].sum() == 240 * 3 * 2
    assert "simulated" in (folder / "captions/figure_S14_t.txt").read_text()


def test_a_missing_font_is_an_error_not_a_silent_substitute(results):
    with pytest.raises(SamefoldError, match=r"figures\.font"):
        draw(restyled(results, font="No Such Font"), "roc", "roc", "t")
