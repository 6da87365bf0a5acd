import os
import re
import shutil
import subprocess
import sys
from dataclasses import asdict

import docx
import openpyxl
import pandas as pd
import pytest

from made_up import made_up_results, questions, restyled, said, tables_of, with_provenance
from samefold.analysis.evaluation import evaluation_of
from samefold.analysis.record import record_of
from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.findings import Finding, taken_as
from samefold.core.storage import read_json, write_json
from samefold.report.columns import ROOM, pieces
from samefold.report.exhibits import Printed
from samefold.report.figures.importance import importance
from samefold.report.figures.rankings import leaderboard
from samefold.report.latex import latex, latex_tables
from samefold.report.manuscript.values import values_of
from samefold.report.markup import markdown
from samefold.report.publishing import draft, methods, voice_of
from samefold.report.word import write_word

pytestmark = pytest.mark.xdist_group("report")

LABELS = ["<b>", "=1+1", r"$\mu$m", "50%", "a/b|c"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Redrawn by `samefold figures` from a copy with only the tables, and with no torch."""
    style = {"formats": ["png"], "dpi": 60, "model_names": {"MLP": "<script>x</script>"}}
    made = made_up_results(
        tmp_path_factory.mktemp("made"), 3, LABELS, "<img src=x>", **questions("<img src=x>")
    )
    laptop = tmp_path_factory.mktemp("laptop")
    shutil.copytree(made.folder, laptop / "copy", ignore=shutil.ignore_patterns("work"))
    (laptop / "torch.py").write_text("raise SystemExit('torch was imported')")
    (laptop / "s.yaml").write_text(
        str(
            {
                "name": "s",
                "data": {"path": "gone"},
                "targets": {"t": {"column": "y"}},
                "figures": style,
            }
        )
    )
    subprocess.run(
        [sys.executable, "-m", "samefold", "figures", "copy", "--config", "s.yaml"],
        cwd=laptop,
        check=True,
    )
    return laptop / "copy"


def test_the_page_leads_with_the_answer_and_needs_no_other_file(folder):
    page = (folder / "report.html").read_text()
    order = [
        *(f"<strong>{label}:" for label in ("Learned", "Models", "Expect", "Careful")),
        'class="board',
        'id="chance"',
        'id="comparisons"',
        'id="expect"',
        'id="audit"',
        'id="draft"',
        'id="figures"',
        'id="splits"',
        'id="provenance"',
    ]
    assert sorted(order, key=page.index) == order
    assert set(re.findall('href="#(.*?)"', page)) <= set(re.findall(' id="(.*?)"', page))
    assert "The data are simulated" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert page.count("<figure ") == len(list(folder.glob("figures/*.png"))) == 20


@pytest.mark.parametrize("width", [1200, 375])
def test_in_a_browser_users_text_is_text_and_the_page_fits(folder, tmp_path, width):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    probe = """<iframe src="report.html" width=%d onload="const d = this.contentDocument;
    document.title = JSON.stringify([d.documentElement.scrollWidth <= d.documentElement.clientWidth,
    [...d.images].every(i => i.naturalWidth > 0), d.querySelectorAll('b, script').length,
    ['<b>', '=1+1', '50%%', '<script>x</script>', '<img src=x>']
    .every(t => d.body.textContent.includes(t)),
    d.querySelector('.board tbody tr').getBoundingClientRect().bottom < 640])"></iframe>"""
    (folder / "probe.html").write_text(probe % width)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    )
    flags += "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path}",
        (folder / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<title>[true,true,0,true,true]</title>" in dom


def test_the_workbook_holds_labels_as_text_and_scores_as_numbers(folder):
    book = openpyxl.load_workbook(folder / "manuscript/tables.xlsx")
    assert {(cell.value, cell.data_type) for cell in book["per_class"]["D"][1:]} == {
        (x, "s") for x in LABELS
    }
    assert book["leaderboard"]["D2"].data_type == "n"


def test_latex_and_markdown_escape_what_they_would_interpret(folder):
    assert latex(r"50% $\mu$m <b> a_b [1] --") == (
        r"50\% \$\textbackslash{}mu\$m \textless{}b\textgreater{} a\_b {[}1{]} -{}-"
    )
    assert latex("βΩ\u039a ≥ Ca²⁺\n") == r"$\beta$$\Omega$K $\geq$ Ca$^2$$^+$ "
    assert markdown("<b> *a* _x_ random_forest a|b") == r"\<b\> \*a\* \_x\_ random_forest a\|b"
    assert r" 50\% &" in (folder / "manuscript/tables.tex").read_text()
    assert r"| a/b\|c |" in (folder / "manuscript/tables.md").read_text()


def test_the_methods_tell_what_ran_and_leave_the_rest_blank(folder):
    text = (folder / "methods.md").read_text()
    for fact in (
        "240 simulated rows",
        "30 groups by g",
        "6 trials",
        "paired jackknife",
        "grouped cross-validation 2 times",
        "“fewer” (without \\<img src=x\\>)",
        "25%, 50% and 75%",
        "seed 42",
    ):
        assert fact in text
    assert r"| Rationale for the sample size | Data | \[for the author to supply\] |" in text
    assert "complian" not in text.lower()


def test_the_results_give_the_tables_numbers_and_cite_exhibits_in_their_order(folder):
    text, legends = (folder / "manuscript/results.md").read_text().split("## Figure legends")
    scores = Results(folder).scores("t").query("protocol == 'grouped'")
    best = scores.loc[scores["value"].idxmax()]
    assert "{value:.2f} ({ci_low:.2f} to {ci_high:.2f})".format(**best) in text
    chosen = Results(folder).leading("selection", "t").iloc[0]
    quoted = "{selected_value:.2f} (95% interval {ci_low:.2f} to {ci_high:.2f}; Table 2"
    assert quoted.format(**chosen) in text
    for series in ("Table ", "Table S", "Figure ", "Figure S"):
        cited = [int(n) for n in dict.fromkeys(re.findall(rf"{series}(\d+)", text))]
        cited = [n for n in cited if (series, n) != ("Figure S", 10)]
        assert cited == list(range(1, max(cited) + 1))
    assert "loss" in re.search(r"Figure S10\. .*", legends)[0]
    assert "**Table 2. Test scores: y (simulated data), grouped cross-validation.**" in (
        (folder / "manuscript/tables.md").read_text()
    )


def test_what_drives_it_is_said_in_words_with_its_caveats(folder, tmp_path):
    copy = Results(shutil.copytree(folder, tmp_path / "copy"))
    row = {"target": "t", "protocol": "grouped", "model": (explained := copy.chosen("t"))}
    row["class"] = "50%"
    rows = [
        ("dose", "falls", "0", "12000", -0.3, -0.4, -0.2, "1.23456", "2", "number"),
        ("gel", "differs", "NA", "PEG", 0.2, 0.1, 0.3, None, None, "category"),
        ("unsure", "rises", "1", "2", 0.2, -0.1, 0.5, None, None, "number"),
        ("slight", "rises", "1", "2", 0.02, 0.01, 0.03, None, None, "number"),
    ]
    columns = "feature shape from_level to_level change ci_low ci_high steep_from steep_to kind"
    directions = pd.DataFrame(rows, columns=columns.split()).assign(p_adjusted=[0, 0, 0.5, 0])
    write_csv(copy.files.table("directions"), directions.assign(**row))

    def effects(verdict="better than chance"):
        write_csv(copy.files.table("chance"), copy.table("chance").assign(verdict=verdict))
        return said(copy, "phrases", "answer_to", "effects")

    text = effects()
    for fact in (
        "as dose goes from 0 to 12,000, the probability of class 50% falls by 0.30 (95% interval "
        "0.20 to 0.40), mostly between 1.23 and 2.",
        "higher where gel is “PEG” than where it is “NA”.",
        "As slight goes from 1 to 2",
        "no effect of unsure was shown",
        "describe the model, and not causes",
    ):
        assert fact in text
    assert "not shown to predict better" not in text
    assert "not shown to predict better" in effects("not distinguishable from chance")
    for model in copy.models:
        copy = with_provenance(copy, "config.chosen_model", model)
        assert (f"explain.models: [{explained}, {model}]" in effects()) == (model != explained)
    assert "pip install shap" not in text
    copy = with_provenance(copy, "config.explain.has_shap", False)
    assert "pip install shap" in effects()
    assert "shapley" not in record_of(copy).questions
    assert "Kernel SHAP" in (folder / "methods.md").read_text()


@pytest.mark.parametrize("metric", ["macro_f1", "log_loss"])
def test_wording_follows_the_direction_of_the_metric(folder, tmp_path, metric):
    copy = Results(shutil.copytree(folder, tmp_path / "copy"))
    copy = with_provenance(copy, "config.targets.t.metric", metric)

    gap = {"gap": 0.2, "gap_low": 0.1, "gap_high": 0.3, "gap_p_adjusted": 0.01, "metric": metric}
    write_csv(copy.files.table("selection"), copy.table("selection").assign(**gap))
    verdict, change = {"macro_f1": ("better", "fall"), "log_loss": ("worse", "rise")}[metric]
    assert evaluation_of(copy, "t", "random").gap.verdict == verdict
    headers = tables_of(copy)["importance", "grouped"].table
    assert f"Mean {change} in {copy.metric_of('t').label}" in headers


def test_tables_keep_the_models_order_and_notes_speak_of_what_is_there(folder):
    results = Results(folder)
    printed = tables_of(results)
    for table in (each.table for each in printed.values() if "Model" in each.table):
        assert (
            table["Model"].map([*map(results.label, results.models)].index).is_monotonic_increasing
        )
    board = printed["leaderboard", "grouped"].table
    assert board.sort_values("Rank")["Macro F1"].is_monotonic_decreasing
    for protocol in results.protocols:
        assert ("recognising" in printed["chance", protocol].note) == (protocol == "random")
        table = printed["comparisons", protocol]
        undecided = table.table["Verdict"].str.startswith("not distinguishable").any()
        assert ("does not mean equal" in table.note) == undecided
    assert "Groups are by g." in printed["table_1", ""].note
    text = (folder / "manuscript/results.md").read_text()
    assert "Under random cross-validation, the models trained on groups" in text
    assert "A fold of one class" not in text
    assert "AUROC is the mean of the folds'" in printed["leaderboard", "grouped"].note
    drawn = pd.read_csv(folder / "figures/data/shapley_t.csv")["class"].nunique()
    assert ("no room for the other panels" in text) == (drawn < len(LABELS))


def test_the_record_holds_the_tables_numbers_under_readable_names_and_no_style(folder):
    record = read_json(folder / "record.json")
    assert "script" not in str(record)
    assert record == {"format_version": 1} | record_of(Results(folder)).as_json()
    protocols = record["targets"]["t"]["protocols"]
    for row in Results(folder).table("metrics").dropna(subset="value").itertuples():
        model = protocols[row.protocol]["models"][row.model]
        assert model["scores"][row.metric]["value"] == row.value
    words = {"better": "better", "worse": "worse", "not": "undecided"}
    for row in Results(folder).table("comparisons").itertuples():
        (rival,) = (r for r in protocols[row.protocol]["rivals"] if r["model"] == row.model)
        assert rival["verdict"] == words[row.verdict.split()[0]]


def test_word_has_the_same_tables_and_the_draft_with_its_figures(folder):
    tables, whole = (docx.Document(folder / f"manuscript/{n}.docx") for n in ("tables", "draft"))
    captions = [
        paragraph.text for paragraph in tables.paragraphs if paragraph.text.startswith("Table ")
    ]
    assert len(captions) == (folder / "manuscript/tables.md").read_text().count("**Table ")
    first = pd.DataFrame([[cell.text for cell in row.cells] for row in tables.tables[0].rows])
    assert set(first.iloc[0, 2:]) == {f"Class {label}" for label in LABELS}
    assert first.iloc[1, :2].tolist() == ["Rows", "240"]
    assert first.iloc[1, 2:].astype(int).sum() == 240
    text = "\n".join(paragraph.text for paragraph in whole.paragraphs)
    assert all(part in text for part in ("<script>x</script>", "paired jackknife", "Figure S10."))
    assert len(whole.inline_shapes) == len(list(folder.glob("figures/*.png")))


@pytest.fixture(scope="module")
def holdout(tmp_path_factory):
    config = {
        "targets": {"t": {"column": "y", "kind": "regression"}},
        "models": ["majority", "logistic_regression"],
        "protocols": {"p": {"kind": "random", "test_fraction": 0.3}},
    }
    return made_up_results(tmp_path_factory.mktemp("holdout"), 0, [], **config)


def test_the_draft_rendered_unedited_is_the_generated_one(folder):
    generated = (folder / "manuscript/results.md").read_text().split("## Figure legends")[0]
    generated += (folder / "methods.md").read_text()
    assert (folder / "manuscript/paper.md").read_text().startswith(generated + "\n# Tables\n")


def test_the_authors_text_holds_nothing_that_a_revision_changes(folder, holdout):
    """These studies differ in their kind of target, models, protocols, questions and verdicts."""
    text = draft(Results(folder))
    assert text == draft(holdout)
    assert re.findall(r"\d+", re.sub(r"\{\{.*?\}\}|table_1", "", text)) == ["2007"]  # a citation
    page = (folder / "manuscript/values.html").read_text()
    assert all(name in page for name in re.findall(r"\{\{.*?\}\}", text))


def test_references_have_the_tidy_tables_numbers(folder):
    results = Results(folder)
    values = values_of(voice_of(results))
    for row in results.table("metrics").dropna(subset="ci_low").itertuples():
        name = f"t.{row.protocol}.{row.model}.{row.metric}"
        assert [values[name + end] for end in ("", ".low")] == [row.value, row.ci_low]
        assert float(values[name].text.replace("−", "-")) == pytest.approx(row.value, abs=0.051)
    for row in results.table("comparisons").itertuples():
        name = f"t.{row.protocol}.{row.model}.difference"
        assert (values[name], values[f"{name}.p"]) == (row.difference, row.p_adjusted)
        assert values[f"{name}.verdict"].split()[0] == row.verdict.split()[0]
    assert (
        values["t.best.score"] == results.scores("t").query("protocol == 'grouped'")["value"].max()
    )


def test_each_table_and_figure_is_in_the_paper_or_its_supplement_once(folder):
    paper, supplement = (
        re.findall(r"^\*\*(\w+ S?\d+)\.", (folder / f"manuscript/{name}.md").read_text(), re.M)
        for name in ("paper", "supplement")
    )
    tables = (folder / "manuscript/tables.md").read_text().count("**Table ")
    counts = {"Table": tables, "Figure": len(list(folder.glob("figures/*.png")))}
    assert paper == [f"{series} {n}" for series in counts for n in (1, 2, 3)]
    assert supplement == [f"{s} S{n + 1}" for s, count in counts.items() for n in range(count - 3)]


def test_captions_of_one_test_set_do_not_speak_of_folds(holdout):
    scores = [table for table in tables_of(holdout).values() if table.source == "metrics"]
    texts = [table.caption + table.note for table in scores]
    texts += [drawn(holdout, "t").caption for drawn in (leaderboard, importance)]
    assert len(texts) == 4
    assert "fold" not in " ".join(texts)


def test_the_methods_call_a_model_what_the_results_call_it(holdout):
    blank = Finding("missing.blank_left_out", ["y"], "Left out: lines 3 and 4.", [1, 2])
    write_json(holdout.files.audit, {"findings": [asdict(blank)]})
    text = methods(Results(holdout.folder))
    assert "We compared the mean baseline and ridge regression (Hoerl" in text
    assert not re.search("logistic_regression|majority|lines 3", text)
    assert "We left out 2 rows with no value of y." in text


def test_the_methods_say_which_cells_were_accepted_as_gaps(holdout):
    details = taken_as("zinc", "gaps", ["ND"], 12)
    doubt = Finding("unreadable.limits", ["zinc"], "", details=details, accepted=True)
    write_json(holdout.files.audit, {"findings": [asdict(doubt)]})
    text = methods(Results(holdout.folder))
    assert "In zinc, 12 cells held ND and were taken as gaps." in text


def test_a_users_text_cannot_pass_for_a_drafts_markup(holdout):
    name = "</p><h2>a &amp; b</h2> {{ 1 }}"
    parts = voice_of(restyled(holdout, model_names={"majority": name})).parts("methods.jinja")
    assert any(f"We compared {name} (the mean baseline) and ridge" in str(part) for part in parts)
    assert name in next(part for part in parts if isinstance(part, pd.DataFrame))["Model"].tolist()


def test_a_study_that_was_stored_with_the_corrected_t_test_says_so(holdout, tmp_path):
    copy = Results(shutil.copytree(holdout.folder, tmp_path / "copy"))
    assert "paired jackknife" in methods(copy)
    text = methods(with_provenance(copy, "config.statistics.test", "corrected_t"))
    assert "by the corrected resampled t-test of Nadeau and Bengio" in text
    assert "paired jackknife" not in text


@pytest.mark.parametrize(
    ("software", "said"),
    [
        ({"commit": "ab12" * 10, "edited": False}, "commit ab12ab12ab12, unedited."),
        ({"commit": "ab12" * 10, "edited": True}, "commit ab12ab12ab12, with edits of our own"),
        ({"version": "0.2.0"}, "The commit of samefold is not known."),
    ],
)
def test_the_methods_give_the_commit_and_any_edits(holdout, tmp_path, software, said):
    copy = Results(shutil.copytree(holdout.folder, tmp_path / "copy"))
    assert said in methods(with_provenance(copy, "software", software))


def awkward():
    names = [f"{n} µm, 37 °C & \u03b1_β 50% {'very_long_' * 6}\x0b∅" for n in range(20)]
    table = pd.DataFrame({"Model": names}).merge(pd.Series(LABELS, name="Class"), how="cross")
    table = table.assign(**{f"Score {n} ≥ #": table.index / 7 - n for n in range(16)})
    return Printed(kind="k", target="t", caption=names[0], table=table, source="", number="S1")


def test_a_wide_table_goes_on_in_pieces_that_fit_and_name_their_rows():
    table, every = awkward().table, pieces(awkward().table)
    assert len(every) > 1
    assert all(piece.widths.sum() < ROOM + 1e-9 for piece in every)
    assert all(piece.header[:2] == ["Model", "Class"] for piece in every)
    assert [name for piece in every for name in piece.header[2:]] == list(table.columns[2:])


def test_the_same_table_gives_the_same_word_file(tmp_path, monkeypatch):
    printed = awkward()
    printed.table = printed.table[:2]
    for name, now in (("a", 1e9), ("b", 2e9)):
        monkeypatch.setattr("time.time", lambda now=now: now)
        write_word(tmp_path / name, [printed], Results(tmp_path))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("file", ["tables", "paper"])
def test_tex_sets_awkward_tables_alone_and_inside_a_paper(tmp_path, file):
    (tmp_path / "tables.tex").write_text(latex_tables([awkward()]), encoding="utf-8")
    paper = r"\documentclass[12pt]{article}\usepackage{booktabs}\begin{document}\input{tables}"
    (tmp_path / "paper.tex").write_text(paper + r"\end{document}")
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "-draftmode", file],
        cwd=tmp_path,
        capture_output=True,
    )
    assert run.returncode == 0
    assert not re.findall(b"Overfull.*|too large.*", run.stdout)
