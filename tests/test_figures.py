import base64
import io
import re
import shutil
from itertools import combinations
from pkgutil import resolve_name
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fontTools.ttLib import TTFont
from PIL import Image
from sklearn.metrics import average_precision_score, confusion_matrix, roc_auc_score

from made_up import made_up_results, questions, restyled
from printed import VISION, distance, faults, printed
from samefold import SamefoldError
from samefold.analysis.by_kind import OfNumbers
from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.settings import Style
from samefold.core.storage import read_json, write_json
from samefold.report.figures.catalogue import DRAWN_BY, figures_in
from samefold.report.figures.output import draw
from samefold.report.figures.style import COLOURS, MODEL_COLOURS, model_looks
from samefold.report.figures.text import all_fitted, text_mm

pytestmark = pytest.mark.xdist_group("figures")

FEATURE = "poly(N-isopropylacrylamide) grafted hyaluronan (%w/v)"
SPECIES = [f"Staphylococcus pseudintermedius subsp. {i}" for i in range(20)]
NUMBER = {"column": "y", "kind": "regression"}
STUDIES = {
    "20 models, 2 classes": (20, ["R", r"$\notmath$"], {}, 180),
    "2 models, 20 classes, one column": (2, SPECIES, {}, 89),
    "3 models, a tiny number": (3, [], {"targets": {"t": NUMBER}}, 89),
    "7 models, a logarithm": (7, [], {"targets": {"t": NUMBER | {"transform": "log"}}}, 183),
}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    """By name, each made when first asked for. The models have long names, and a reversed order."""

    class Studies(dict):
        def __missing__(self, name):
            models, classes, config, width = STUDIES[name]
            folder = tmp_path_factory.mktemp("study")
            made = made_up_results(folder, models, classes, FEATURE, **config, **questions(FEATURE))
            order = made.models[::-1]
            names = {m: f"A model whose name runs on and on №{i:02}" for i, m in enumerate(order)}
            self[name] = restyled(made, width_mm=width, model_names=names, model_order=order)
            _add_mean_spectra(made, classes or ["low", "high"])
            _add_quality(made)
            return self[name]

    return Studies()


def _add_mean_spectra(results, classes):
    rows = pd.DataFrame({"class": classes}).merge(pd.DataFrame({"bin": range(50)}), how="cross")
    rows = rows.assign(mz=2000 + 360 * rows["bin"], mean=np.sin(rows.index) ** 8, spectra=120)
    write_csv(results.files.table("mean_spectra_t"), rows)
    peaks = rows[:9].assign(first_bin=rows["bin"], last_bin=rows["bin"] + 2, shift=1)
    about = results.table("effects")[["target", "protocol", "model"]][:1].merge(peaks, how="cross")
    write_csv(results.files.table("peaks"), about.assign(feature="m/z " + about["mz"].astype(str)))


def _add_quality(results):
    flags = ["", "noisy", "outlying", "empty", "unreadable"] * 4
    rows = pd.DataFrame({"protocol": [""] * 10 + ["site"] * 10, "row": range(20), "flag": flags})
    rows = rows.assign(spectrum=SPECIES, snr=rows["row"], similarity=0.9, used=True)
    write_csv(results.files.table("spectrum_quality"), rows)
    bins = pd.DataFrame({"bin": range(50), "mz": range(2000, 20000, 360), "intensity": range(50)})
    examples = rows[rows["row"] % 5 < 3][["protocol", "row"]].merge(bins, how="cross")
    write_csv(results.files.table("spectrum_examples"), examples)


def drawn_for(results):
    of_spectra = ("mean_spectra", "spectrum_quality", "peaks")
    return {*figures_in(results.study, results.style, "t").values(), *of_spectra}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return made_up_results(tmp_path_factory.mktemp("results"), 3, ["R", r"$\notmath$"])


def drawing_of(name, results):
    return resolve_name(DRAWN_BY[name])(results, "t")


def copied(results, folder, **style):
    ignored = shutil.ignore_patterns("work")
    shutil.copytree(results.folder, folder, ignore=ignored, dirs_exist_ok=True)
    return restyled(Results(folder, results.style), **style)


@pytest.mark.parametrize("name", DRAWN_BY)
def test_a_figure_is_fit_to_print_and_keeps_the_models_names_and_order(studies, name):
    drawn = [study for study in [*STUDIES][:3] if name in drawn_for(studies[study])]
    assert drawn, "No made-up study has this figure."
    for study in drawn + [*STUDIES][3:] * (name in OfNumbers.figures):
        drawing, texts = printed(studies[study], name)
        assert list(faults(drawing, texts, studies[study].style)) == [], study
        words = " ".join(written.text for written in texts)
        places = list(dict.fromkeys(re.findall(r"№\d\d", words)))
        assert places == sorted(places), study
        assert not re.search("MLP|andom.forest", words + drawing.caption), study


@pytest.mark.parametrize("name", OfNumbers.figures)
@pytest.mark.parametrize(("factor", "offset"), [(1e-11, 0), (1e3, 1e9)])
def test_numbers_of_many_digits_fit_their_axes(studies, tmp_path, name, factor, offset):
    moved = copied(studies["3 models, a tiny number"], tmp_path, width_mm=120)
    rows = moved.table("predictions_t")
    rows[["y_true", "y_pred"]] = rows[["y_true", "y_pred"]].astype(float) * factor + offset
    write_csv(moved.files.table("predictions_t"), rows)
    drawing, texts = printed(moved, name)
    assert list(faults(drawing, texts, moved.style)) == []
    labels = [label.get_text() for label in drawing.figure.axes[-1].get_xticklabels()]
    assert len(set(labels)) == len(labels) > 1


@pytest.mark.parametrize("name", ["figure_S10", "confusion", "search_progress"])
def test_twenty_models_fit_one_column_too(studies, name):
    narrow = restyled(studies["20 models, 2 classes"], width_mm=89)
    assert list(faults(*printed(narrow, name), narrow.style)) == []


def test_of_too_many_confusion_matrices_a_page_holds_the_best(studies, tmp_path):
    many = copied(studies["20 models, 2 classes"], tmp_path, model_order=[], model_names={})
    record, rows = read_json(many.files.provenance), many.table("predictions_t")
    record["targets"]["t"] |= {"classes": SPECIES, "positive": None}
    write_json(many.files.provenance, record)
    labels = np.random.default_rng(0).choice(SPECIES, len(rows))
    rows = rows.assign(y_true=labels, y_pred=labels, **{f"p_{name}": 0.05 for name in SPECIES})
    write_csv(many.files.table("predictions_t"), rows)

    drawing, texts = printed(many, "confusion")
    assert list(faults(drawing, texts, many.style)) == []
    shown = [axes.get_title("left") for axes in drawing.figure.axes]
    scores = many.scores("t").query("protocol == 'grouped'").set_index("model")["value"]
    scores = scores.rename(many.label)
    assert scores[shown].min() >= scores.drop(shown).max()
    assert f"only the best {len(shown)} of the 20 models" in drawing.caption
    assert drawing.data["model"].nunique() == 20


@pytest.mark.parametrize(("margin", "filled"), [(None, True), (0.5, False)])
def test_an_ablation_is_filled_only_if_it_is_better_or_worse(studies, tmp_path, margin, filled):
    copy = copied(studies["3 models, a tiny number"], tmp_path)
    record = read_json(copy.files.provenance)
    record["config"]["statistics"]["margin"] = margin
    write_json(copy.files.provenance, record)
    slight = {"difference": 0.02, "ci_low": 0.01, "ci_high": 0.03, "p_value": 0, "p_adjusted": 0}
    write_csv(copy.files.table("ablations"), copy.table("ablations").assign(**slight))
    markers = drawing_of("ablations", Results(copy.folder)).figure.axes[0].collections[-1]
    assert {(face < 1).any() for face in markers.get_facecolors()} == {filled}


def test_the_check_of_figures_sees_faults(results):
    drawing, texts = printed(results, "leaderboard")
    texts[0].box, texts[1].box = texts[2].box, texts[1].box.translated(5000, 0)
    texts[3].artist.set_size(4)
    found = " ".join(faults(drawing, texts, results.style))
    assert all(word in found for word in ("overlaps", "cut off", "4.0 pt"))


@pytest.mark.parametrize("vision", VISION)
def test_colours_stay_apart_in_grey_and_for_colour_blind_readers(vision):
    for palette in (COLOURS, MODEL_COLOURS):
        assert distance(*palette[:2], vision) > 30
        pairs = combinations(palette[:3], 2) if vision == "grey" else combinations(palette[:6], 2)
        assert min(distance(*pair, vision) for pair in pairs) > (8 if vision == "grey" else 10)


def test_a_model_keeps_its_look_in_any_order(studies):
    results = studies["20 models, 2 classes"]
    looks = model_looks(results)
    assert looks == model_looks(restyled(results, model_order=[]))
    assert len({(look.marker, look.dashes) for look in looks.values()}) == 20


def test_shortened_names_fit_and_stay_distinct():
    rng, style = np.random.default_rng(0), Style()
    for _ in range(10):
        stem, at, width = (
            "Wide WWW_name-of a/thing " * 2,
            rng.choice([0, 12, 49]),
            rng.integers(30, 60),
        )
        shown = all_fitted([f"{stem[:at]}{i}{stem[at:]}" for i in range(3)], width, style, 1)
        assert len(set(shown)) == 3
        assert text_mm(shown, style)[0] <= width


def test_the_limits_of_agreement_hold_nineteen_rows_in_twenty(studies):
    for measured in (studies[name] for name in [*STUDIES][2:]):
        data = drawing_of("bland_altman", measured).data
        assert 0.92 < data.eval("lower_limit < y < upper_limit").mean() < 0.98
        assert len(data) == 240 * len(measured.models)


def test_curves_and_counts_are_those_of_scikit_learn(results):
    def of_mlp(table):
        return table.query("model == 'MLP' and protocol == 'grouped'")

    rows = of_mlp(results.table("predictions_t"))
    roc, precision = (
        of_mlp(drawing_of(name, results).data) for name in ("roc", "precision_recall")
    )
    for curve, score in ((roc, roc_auc_score), (precision, average_precision_score)):
        each = [score(fold["y_true"] == "R", fold["p_R"]) for _, fold in rows.groupby("fold")]
        assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(np.mean(each), abs=0.004)
    shown = [int(text.get_text()) for text in drawing_of("confusion", results).figure.axes[0].texts]
    assert shown == confusion_matrix(rows["y_true"], rows["y_pred"]).ravel().tolist()


def test_the_calibration_figure_shows_the_calibration_error_whatever_class_was_decided(
    studies, tmp_path
):
    copy = copied(studies["2 models, 20 classes, one column"], tmp_path)
    rows = copy.table("predictions_t").assign(y_pred=SPECIES[0])
    write_csv(copy.folder / "tables/predictions_t.csv", rows)
    of_mlp = "model == 'MLP' and protocol == 'grouped'"
    bins = drawing_of("calibration", copy).data.query(of_mlp)
    error = (
        copy.table("metrics").query(f"{of_mlp} and metric == 'calibration_error'")["value"].item()
    )
    assert np.average(abs(bins["y"] - bins["x"]), weights=bins["rows"]) == pytest.approx(error)


def test_files_have_the_asked_name_and_width_embedded_fonts_data_a_caption_and_the_same_bytes(
    results,
):
    small = restyled(results, width_mm=127, dpi=100, names={"confusion": "figure_S14"})
    assert figures_in(small.study, small.style)["figure_S14"] == "confusion"
    folder, versions = results.folder / "figures", []
    for _ in range(2):
        draw(small, "confusion", "figure_S14", "t")
        versions.append({path.suffix: path.read_bytes() for path in folder.glob("figure_S14_t.*")})
    assert versions[0] == versions[1]
    assert (b"/FontFile2" in versions[0][".pdf"], b"/Type3" in versions[0][".pdf"]) == (True, False)
    svg = ElementTree.fromstring(versions[0][".svg"])
    texts = [text.text for text in svg.iterfind(".//{*}text")]
    assert {r"$\notmath$", "MLP", "Simulated data"} <= set(texts)
    faces = re.findall(r"base64,([^)]+)", svg.find(".//{*}style").text)
    regular, bold = (TTFont(io.BytesIO(base64.b64decode(face))).getBestCmap() for face in faces)
    assert set(map(chr, bold)) == set("abc")
    assert set(map(chr, regular | bold)) == set("".join(texts))
    with Image.open(folder / "figure_S14_t.png") as png:
        assert (png.width, png.mode, round(png.info["dpi"][0])) == (500, "RGB", 100)
    assert pd.read_csv(folder / "data/figure_S14_t.csv")["rows"].sum() == 240 * 3 * 2
    assert "simulated" in (folder / "captions/figure_S14_t.txt").read_text()


def test_a_missing_font_is_an_error_not_a_silent_substitute(results):
    with pytest.raises(SamefoldError, match=r"figures\.font"):
        draw(restyled(results, font="No Such Font"), "roc", "roc", "t")
