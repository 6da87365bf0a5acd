"""Labels, units, digits, citations and the chosen model. All data here are simulated."""

import re
import shutil
import unicodedata
from dataclasses import replace

import pytest
from hypothesis import example, given, strategies as st

from builders import ROOT, TINY
from made_up import made_up_results, restyled, tables_of, with_provenance
from printed import printed
from samefold import SamefoldError
from samefold.analysis.naming import Names, Subjects
from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.printing import opening
from samefold.core.settings import Protocol, Style
from samefold.core.storage import read_json, write_json
from samefold.report.answer import answer_of
from samefold.report.exhibits import Exhibits
from samefold.report.markup import Scale, as_markdown, cells
from samefold.report.publishing import methods, voice_of
from samefold.report.references import bibtex, cite, cited_in, references
from samefold.workflow.config.study import load_study

pytestmark = pytest.mark.xdist_group("printable")

SUBJECTS = Subjects(
    classes={"disease": ["0", "1"], "grade": ["1", "2", "site"]},
    protocols=["site"],
    columns=["Site", "w_c"],
    models=["knn"],
)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    config = {
        "targets": {"t": {"column": "y", "kind": "regression", "unit": "MPa"}},
        "protocols": {"p_key": {"kind": "grouped", "folds": 2}},
        "models": ["majority", "extra_trees", "custom_0"],
        "labels": {"t": "Strength", "x_key": "Water to cement", "constant x_key": "Sand"},
    }
    return made_up_results(tmp_path_factory.mktemp("printable"), 0, [], "x_key", **config)


@pytest.fixture
def copy(results, tmp_path):
    ignored = shutil.ignore_patterns("work")
    return Results(shutil.copytree(results.folder, tmp_path / "c", ignore=ignored), results.style)


def drafted(results):
    voice = voice_of(results).given(exhibits=Exhibits([], []), for_manuscript=True)
    return as_markdown(voice.parts("results.jinja"))


def test_a_label_means_one_kind_of_thing_and_a_class_may_be_one_targets():
    labels = {"site": "A", "W_C": "B", "disease.1": "Ill", "1.0": "One", "knn": "C"}
    assert SUBJECTS.labelled(labels) == {
        ("protocol", "site"): "A",
        ("column", "w_c"): "B",
        ("class of disease", "1"): "Ill",
        ("class of grade", "1"): "One",
        ("model", "knn"): "C",
    }
    SUBJECTS.check(labels)


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        ({"desease": "A"}, "no target, protocol, column, class or model 'desease'.*'disease'"),
        ({"disease.2": "A"}, "'disease.2'"),
        ({"0": "A", "1": "A"}, "'0' and '1' are both called 'A'"),
    ],
)
def test_a_label_that_names_nothing_or_two_things_is_refused(labels, words):
    with pytest.raises(SamefoldError, match=words):
        SUBJECTS.check(labels)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"chosen_model": "svm"}, "chosen_model: the study has no 'svm'"),
        ({"targets": {"t": {"column": "y", "unit": "g"}}}, "targets.t.unit: classes have none"),
    ],
)
def test_a_config_that_cannot_be_printed_names_its_key(keys, words):
    with pytest.raises(SamefoldError, match=words):
        load_study(TINY | keys)


@pytest.mark.parametrize(
    ("header", "name", "measured"),
    [
        ("Strength", "Strength", "Strength (MPa)"),
        ("Strength (MPa)", "Strength", "Strength (MPa)"),
        ("Strength [MPa]", "Strength", "Strength [MPa]"),
        ("strength_MPa", "strength_MPa", "strength_MPa"),
        ("MPath", "MPath", "MPath (MPa)"),
    ],
)
def test_a_target_goes_by_its_header_and_its_unit_is_not_doubled(results, header, name, measured):
    study = replace(
        results.study, targets={"t": replace(results.study.targets["t"], column=header)}
    )
    names = Names(study, Style(units={"t": "MPa"}), "t")
    assert (names.target(), names.measured()) == (name, measured)


def test_protocols_of_one_kind_are_told_apart_without_their_keys(results):
    sites = {k: Protocol(name=k, kind="external", path=f"/home/me/{k}x.csv") for k in "ab"}
    names = Names(replace(results.study, protocols=sites), Style())
    assert [*map(names.protocol, sites)] == [f"external validation on {k}x.csv" for k in sites]


def test_a_finding_is_told_with_the_labels(results):
    said = results.names.in_finding("Under p_key, 3 rows of t lack t. 2 rows of t.csv do too.")
    assert said.startswith("Under grouped cross-validation, 3 rows of Strength lack t.")
    assert "of t.csv" in said


def test_a_paper_names_no_group_and_calls_a_targets_column_by_its_label(results):
    names = results.names
    shared = "b.csv shares 6 groups of 'x_key' ('P1 (left)', \"O'Neil\" and 4 more) with a (1).csv."
    assert names.in_finding(shared) == "b.csv shares 6 groups of Water to cement with a (1).csv."
    assert names.in_reason("no value of y") == "no value of Strength"
    assert names.in_reason("not selected by x_key") == "not selected by Water to cement"
    assert names.in_reason("a repeat of an earlier row") == "a repeat of an earlier row"


def test_only_an_ordinary_word_gets_a_capital():
    assert [*map(opening, ["extra trees", "pH of it", "w/c"])] == ["Extra trees", "pH of it", "w/c"]


def test_no_key_is_printed_and_the_unit_is_with_every_quantity_that_has_it(results):
    tables, text = tables_of(results), drafted(results)
    said = [text, methods(results), str(answer_of(voice_of(results), "t"))]
    said += [f"{t.caption} {t.note} {list(t.table)} {cells(t.table)}" for t in tables.values()]
    for figure, axis in (("leaderboard", "RMSE (MPa)"), ("residuals", "Predicted Strength (MPa)")):
        drawing, texts = printed(results, figure)
        assert axis in [written.text for written in texts]
        said += [drawing.caption, *(written.text for written in texts)]
    assert not re.findall(r"\bt\b(?! distribution)|p_key|(?<!of )x_key|extra_trees", " ".join(said))

    number = r"[−\d.×⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+"
    assert re.search(rf"RMSE of {number} MPa \(95% interval {number} to {number} MPa", text)
    assert re.search(rf"R² is {number} \({number} to {number}\)", text)
    board = set(tables["leaderboard", "p_key"].table)
    assert {"RMSE (MPa)", "95% interval (MPa)", "MAE (MPa)", "R²"} <= board
    assert "Difference (MPa)" in tables["comparisons", "p_key"].table


@given(st.floats(1e-3, 1e3), st.floats(-30, 30))
@example(0.0078125, 0.0001)
def test_an_interval_shows_two_digits_of_its_width_and_no_end_of_it_looks_like_0(width, start):
    low, high = round(start, 4) * width, (round(start, 4) + 1) * width
    text = Scale().showing(low, high).between(low, high)
    plain = unicodedata.normalize("NFKC", text).replace("×10", "e").replace("−", "-")
    ends = [float(end.replace(",", "")) for end in plain.split(" to ")]
    assert ends == pytest.approx([low, high], abs=0.051 * width)
    assert [end == 0 for end in ends] == [low == 0, high == 0]
    places = min(len(end.partition(".")[2]) for end in text.split(" to "))
    assert not places or 10.0**-places > width / 101


def test_decimals_overrule_the_precision_but_leave_a_score_without_a_unit_two(results):
    table = tables_of(restyled(results, decimals=0))["leaderboard", "p_key"].table
    row = dict(zip(table, cells(table)[1], strict=True))
    assert (row["RMSE (MPa)"], row["R²"]) == ("0", f"{table['R²'][1]:.2f}".replace("-", "−"))


def test_the_chosen_model_follows_the_validation_scores_alone(copy):
    gaps = copy.table("gaps")
    for validation, chosen in (([0, 1, 2], "extra_trees"), ([3, 2, 1], "custom_0")):
        write_csv(copy.files.table("gaps"), gaps.assign(validation=validation))
        assert voice_of(copy).record.targets["t"].chosen_model == copy.chosen("t") == chosen
        assert f"We report on {copy.names.model(chosen)}, which has the best valid" in drafted(copy)
    named = with_provenance(copy, "config.chosen_model", "majority")
    assert "We report on the mean baseline." in drafted(named)
    assert f"The best single score is that of {named.names.model(named.best('t'))}" in drafted(
        named
    )


def test_an_earlier_release_keeps_the_model_that_it_predicted_with(copy):
    write_csv(copy.files.table("gaps"), copy.table("gaps").assign(validation=[0, 1, 2]))
    stored = read_json(copy.files.provenance)
    del stored["config"]["chosen_model"]
    write_json(copy.files.provenance, stored)
    assert Results(copy.folder).chosen("t") == "majority"
    stored["config"]["models"]["ensemble"] = stored["config"]["models"]["extra_trees"]
    write_json(copy.files.provenance, stored)
    assert Results(copy.folder).chosen("t") == "ensemble"


def test_the_methods_list_the_predictors_and_cite_what_ran_and_nothing_else(results):
    text, listed = methods(results).split("# References")
    assert "predictors were Water to cement and Sand." in text
    assert "extra trees (Geurts et al., 2006) and custom_0 (the class a.B)" in text
    cited = set(re.findall(r"([^\s(,]+)(?: et al\.| and \w+)?,? \(?((?:19|20)\d\d)\b", text))
    assert cited == set(re.findall(r"^([^\s,]+),.*? \((\d{4})\)\. ", listed, re.MULTILINE))
    assert not re.search("Chen|Hoerl|Paszke|Vickers|Lundberg", listed)


def test_every_reference_is_used_is_told_from_the_others_and_is_plain_bibtex():
    templates = "".join(file.read_text() for file in ROOT.glob("scripts/**/*.jinja"))
    assert set(re.findall(r'"([a-z]+\d{4})"', templates)) == set(references())
    for key, reference in references().items():
        assert cited_in(cite(key)) == cited_in(cite(key, in_sentence=True)) == [reference]
        assert re.match(r"([^,]+, [\w. -]*\.(, )?)+(et al\.)? \(\d{4}\)\. ", str(reference))
    assert bibtex(references().values()).isascii()
