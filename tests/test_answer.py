"""The answer's four lines, and the verdicts behind them."""

import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from made_up import made_up_results, tables_of, with_provenance
from samefold.analysis.record import Finding, record_of
from samefold.analysis.results import Results
from samefold.analysis.verdicts import Gap, of_row
from samefold.analysis.weighing import Disagreement
from samefold.core.csv_files import write_csv
from samefold.core.settings import Protocol, Style
from samefold.folds.protocols import headline
from samefold.report.answer import answer_of
from samefold.report.publishing import answer, methods, voice_of
from samefold.report.voice import Voice

pytestmark = pytest.mark.xdist_group("answer")

MODELS = ["knn", "svm", "random_forest"]
PROTOCOLS = {
    "later": {"kind": "temporal", "column": "g", "test_fraction": 0.3},
    "grouped": {"kind": "grouped", "folds": 2},
}
WORSE = {"gap": -0.2, "gap_low": -0.3, "gap_high": -0.1, "gap_p_adjusted": 0.001}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    number = {"targets": {"t": {"column": "y", "kind": "regression"}}}
    return [
        made_up_results(
            tmp_path_factory.mktemp("s"), 0, classes, models=MODELS, protocols=PROTOCOLS, **more
        )
        for classes, more in ((["R", "S"], {}), ([], number))
    ]


@pytest.fixture(scope="module")
def records(studies):
    return [*map(record_of, studies)]


@pytest.fixture
def results(studies, tmp_path):
    """Where the two protocols agree: all models learn, and any could be best."""
    ignored = shutil.ignore_patterns("work")
    copy = Results(shutil.copytree(studies[0].folder, tmp_path / "copy", ignore=ignored))
    change(copy, "chance", verdict="better than chance")
    change(copy, "best", could_be_best=True, behind_at_most=0.07)
    change(copy, "selection", "protocol == 'later'", gap_p_adjusted=0.5)
    return copy


def change(results, name, where="target == 't'", **cells):
    table = results.table(name)
    table.loc[table.eval(where), list(cells)] = list(cells.values())
    write_csv(results.files.table(name), table)


def lines(results):
    return answer_of(voice_of(results), "t").lines


def test_the_score_to_quote_is_that_of_choosing_without_test_rows(results):
    said, chosen = lines(results), results.table("selection").set_index("protocol")
    interval = "{selected_value:.2f} (95% interval {ci_low:.2f} to {ci_high:.2f})"
    assert said["Learned"] == "Yes: 3 of 3 models beat chance on new groups."
    assert said["Models"].startswith("Any of the 3 could be best")
    assert "by at most 0.07" in said["Models"]
    assert f"On new groups, macro F1 {interval.format(**chosen.loc['grouped'])}" in said["Expect"]
    assert f"later rows, {chosen['selected_value']['later']:.2f}" in said["Expect"]
    assert "very major error rate" in said["Expect"]
    assert "disagree" not in said["Careful"]


def test_a_later_time_disagrees_only_where_a_test_says_so(results):
    change(results, "chance", "protocol == 'later'", verdict="not distinguishable from chance")
    change(results, "best", "protocol == 'grouped' and model == 'knn'", behind_at_most=0.01)
    change(results, "best", "protocol == 'later' and model == 'svm'", could_be_best=False)
    said = lines(results)
    assert "Nearest neighbours and random forest could be best under" in said["Models"]
    assert "Under temporal validation, no model was shown to beat chance." in said["Careful"]
    assert "disagree" not in said["Careful"]

    change(results, "best", "protocol == 'later' and model == 'knn'", could_be_best=False)
    assert "temporal validation disagree with cross-validation" in lines(results)["Careful"]


def test_a_later_time_that_scores_worse_disagrees(results):
    change(results, "selection", "protocol == 'later'", **WORSE)
    words = "disagree with cross-validation: they score 0.20 worse (95% interval 0.10 to 0.30)."
    assert words in lines(results)["Careful"]


def test_a_later_time_that_leads_is_weighed_against_random_folds(results):
    results = with_provenance(results, "config.protocols.grouped.kind", "random")
    change(results, "selection", "protocol == 'later'", **dict.fromkeys(WORSE, float("nan")))
    change(results, "selection", "protocol == 'grouped'", **WORSE)
    said = lines(results)
    assert said["Expect"].startswith("On later rows,")
    assert "they score 0.20 better (95% interval 0.10 to 0.30)" in said["Careful"]


def test_protocols_that_leave_no_model_in_common_recommend_none(results):
    change(results, "best", "(protocol == 'later') == (model == 'svm')", could_be_best=False)
    assert lines(results)["Models"].startswith("No one model could be best under both")


def test_an_external_set_does_not_lead_by_coming_first():
    protocols = [Protocol(name=kind, kind=kind) for kind in ("external", "random")]
    assert headline(protocols) == headline(protocols[::-1]) == "random"


def test_if_nothing_was_learned_no_model_is_named(results):
    change(results, "chance", verdict="not distinguishable from chance")
    change(results, "best", "model != 'svm'", could_be_best=False)
    said = lines(results)
    assert said["Learned"].startswith("Not shown")
    text = (said["Models"] + said["Expect"]).lower()
    assert not [model for model in MODELS if results.label(model).lower() in text]


def test_a_verdict_on_the_proper_score_says_so_and_takes_no_margin(results):
    assert "Brier" not in answer(voice_of(results), "t")
    change(results, "best", tested_on="scaled_brier")
    change(results, "comparisons", metric="scaled_brier", ci_low=-0.1, ci_high=0.1, p_adjusted=0.9)
    results = with_provenance(results, "config.statistics.margin", 0.5)
    assert "scaled Brier score" in lines(results)["Models"]
    assert "compared by the scaled Brier score" in methods(results)
    printed = tables_of(results)["comparisons", "grouped"]
    assert "scaled Brier score" in printed.caption
    assert printed.table["Verdict"].str.startswith("not distinguishable").all()


def accepted(code, columns):
    unset = dict.fromkeys(["remedy", "target", "protocol", "rows", "leaves_rows_out"])
    known = {"code": code, "kind": code.split(".")[0], "columns": columns, "message": "word " * 50}
    return of_row(Finding, unset | known, cells=[], accepted=True, is_grave=True)


@settings(max_examples=30, deadline=None)
@given(st.data())
def test_an_answer_has_at_most_120_words_and_its_accepted_findings_first(records, data):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    def names(stem, *counts):
        return [f"{stem}{n}" + " word" * pick(0, 3, 40) for n in range(pick(*counts))]

    record = pick(*records)
    target, models = record.targets["t"], [*MODELS, *(f"m{n}" for n in range(pick(0, 21)))]
    sites, kept = ["later", *(f"site{n}" for n in range(pick(0, 1, 9)))], models[: pick(0, 1, 20)]

    def grown(name, under):
        return replace(
            under,
            name=name,
            models={m: under.models.get(m, under.best) for m in models},
            learned=pick(True, True, False),
            could_be_best=kept or models,
            tested_on=pick(target.metric, "scaled_brier"),
            independent=pick("groups", "values of" + " word" * 40),
        )

    gap = Gap(verdict="worse", difference=-0.2, ci_low=-0.3, ci_high=-0.1, p_adjusted=0.001)
    apart = [Disagreement(protocol=s, gap=gap, ruled_out=models[1:], learned=False) for s in sites]
    weighing = {"protocols": ["grouped", *sites], "disagreements": apart[: pick(0, 1, 10)]}
    target = replace(
        target,
        column=names("y", 1)[0],
        positive=names("class", 1)[0],
        protocols={site: grown(site, target.protocols["later"]) for site in sites}
        | {"grouped": grown("grouped", target.protocols["grouped"])},
        weighing=replace(target.weighing, could_be_best=kept, **weighing),
    )
    leaks, misread = names("leaky", 0, 1, 3, 30), names("misread", 0, 1, 30)
    findings = [accepted("leak.column", [column]) for column in leaks]
    record = replace(
        record,
        targets={"t": target},
        models=dict.fromkeys(models, record.models["knn"]),
        protocols=record.protocols | dict.fromkeys(sites, record.protocols["later"]),
        led_by="grouped",
        findings=findings + [accepted("unreadable.units", [column]) for column in misread],
    )
    style = Style(
        model_names=dict(zip(models, names("label", len(models)), strict=True)),
        labels=dict(zip(sites, names("place", len(sites)), strict=True)),
        units={"t": pick("", "kg per m²")},
    )
    found = answer_of(Voice(record, style), "t")

    assert len(str(found).split()) <= 120
    assert list(found.lines) == ["Learned", "Models", "Expect", "Careful"]
    assert all(found.lines.values())
    assert "simulated" in found.title
    careful = found.lines["Careful"]
    assert careful.startswith("Accepted") == bool(leaks or misread)
    assert ("leaky0" in careful, "misread0" in careful) == (bool(leaks), bool(misread))
    assert all(column in " ".join(found.cautions) for column in leaks + misread)
    assert ("disagree" in careful) == bool(weighing["disagreements"])
