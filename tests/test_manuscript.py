"""An author's text: its references, its Markdown, and the numbers of its tables and figures."""

import random
import re
import shutil
import subprocess
import zipfile

import docx
import pandas as pd
import pytest
from markdown_it import MarkdownIt

from builders import TINY
from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError
from samefold.report.exhibits import Exhibits, Pictured, Printed
from samefold.report.manuscript.document import parts_of
from samefold.report.manuscript.language import SLOT, Number, Text
from samefold.report.manuscript.typesetting import latex_document
from samefold.report.markup import markdown
from samefold.report.word import write_word
from samefold.workflow.config.study import load_study
from samefold.workflow.plan import Plan

VALUES = {
    "t.by-site.1D_CNN.rmse": Number(7.057, "7.1 MPa"),
    "t.forest.rmse": Number(9.0, "9.0 MPa"),
    "t.forest.verdict": "worse",
    "t.text.none": "",
    "t.text.two": ["One.", "Two."],
}


def said(source, values=VALUES):
    filled = Text("paper.md", source).filled(values)
    assert not filled.faults
    return SLOT.sub(lambda slot: filled.slots[int(slot[1])], filled.markdown).removesuffix("\n")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ t.by-site.1D_CNN.rmse }} and {{t.forest.rmse}}", "7.1 MPa and 9.0 MPa"),
        ("{{ (t.forest.rmse - t.by-site.1D_CNN.rmse) | round(2) }}", "1.94"),
        (r"{{ (t.by-site.1D\_CNN.rmse / 100.0) \| percent(1) }}", "7.1%"),
        (r"$\frac{{{ t.forest.rmse }}}{2}$", r"$\frac{9.0 MPa}{2}$"),
        (
            "A {% if t.forest.verdict == 'worse' %}loss{% else %}tie{% endif %}.\n\nB",
            "A loss.\n\nB",
        ),
        ("A\n{% if t.gone.rmse is defined %}\n{{ t.gone.rmse }}\n{% endif %}\nB", "A\nB"),
        ("A {{ t.text.none }} b {{ t.text.none }}.\n\n{{ t.text.none }}\n\nC", "A b.\n\nC"),
        ("A\n{{ t.text.two }}\nB", "A\n\nOne.\n\nTwo.\n\nB"),
        (
            '{{ "{{" }} {% raw %}{{ t.gone }}{% endraw %} {{ t.forest.rmse * 2 }}',
            "{{ {{ t.gone }} 18",
        ),
        ("A <!-- {{ t.gone }}\n{% --> b", "A b"),
    ],
)
def test_references_are_filled_in(source, expected):
    assert said(source) == expected


@pytest.mark.parametrize(
    "source",
    [
        r"$\frac{{a}+1}{b^{2}}$, \textbf{{x}}, $x^{{2}}$, ${{a}}$, {{ \bf b }} and {{n \over k}}",
        "## Data {#sec:data}\n\n{#fig-1} and #} and }}",
        "50% of {a}, {%}, 5 %} and \\newcommand{\\x}{%\nfor %}",
        "A line  \nbroken, and\n\n\n    code\n",
    ],
)
def test_what_is_no_reference_stays_as_typed(source):
    assert said(source) == source.rstrip("\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_reads_the_same_however_it_was_saved(tmp_path, encoding):
    source = "# Results\n\nThe fibres were 5 µm wide at 37 °C, and the authors’ was {{ t.rmse }}.\n"
    (tmp_path / "p.md").write_text(source, encoding=encoding, newline="\r\n")
    assert Text.read(tmp_path / "p.md").source == source


@pytest.mark.parametrize(
    "fault",
    [
        "{{ t.forest.rmse",
        "{{ t.forest.rmse } is",
        "{{ t.forest.rmse | }}",
        "{{ t.forest.rmse | attr('real') }}",
        "{% if t.forest.rmse %} without an end",
        "{% for i in range(10) %}a{% endfor %}",
        "{% include 'other.md' %}",
        "{% set a = 1 %}",
        "{{ ''.__class__ }}",
        "{{ (t.forest.rmse).text }}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ lipsum() }}",
        "{{ rmse }}",
    ],
)
def test_what_no_results_could_mend_is_refused_with_its_line(fault):
    with pytest.raises(SamefoldError, match=r"^Line 4 of paper.md: "):
        Text("paper.md", f"A\n<!-- b\nc -->\n{fault}").check()


def test_a_lost_reference_is_told_and_marked_and_all_else_is_rendered():
    source = "Mine {{ t.forest.rmse }}\n\n{{ t.forst.rmse }} too.\n{{ t.forest.rmse.__class__ }}"
    filled = Text("paper.md", source).filled(VALUES)
    assert filled.faults[0].startswith(
        "Line 3 of paper.md: there is no t.forst.rmse. Did you mean t.forest.rmse"
    )
    assert filled.faults[1].startswith("Line 4 of paper.md: there is no t.forest.rmse.__class__.")
    assert filled.slots[:2] == ["9.0 MPa", "[?? t.forst.rmse]"]
    assert "too." in filled.markdown


@pytest.mark.parametrize("sum_", ["t.forest.rmse / 0", "t.forest.verdict * 99999999999"])
def test_a_sum_that_cannot_be_done_is_told_with_its_line(sum_):
    (fault,) = Text("paper.md", f"A\n\n{{{{ {sum_} }}}}").filled(VALUES).faults
    assert fault.startswith("Line 3 of paper.md: this cannot be worked out")


def odd_texts():
    rng = random.Random(0)
    signs = [*"\\`*_{}[]()<>#+-=!|$~^&%", "1. ", "- ", "# ", "a", " ", "µ°≥β", "&amp;", "{{ t.x }}"]
    return ["".join(rng.choices(signs, k=5)).strip() + " z" for _ in range(150)]


def test_the_datas_text_stays_text_in_markdown_and_word(tmp_path):
    names = [name.strip() for name in odd_texts()]
    for name in names:
        (_, inline, _) = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown(name))
        assert [(token.type, token.content) for token in inline.children] == [("text", name)]
    source = "\n\n".join(f"{{{{ t.n{n} }}}}" for n in range(len(names)))
    filled = Text("p", source).filled({f"t.n{n}": name for n, name in enumerate(names)})
    write_word(tmp_path / "p.docx", parts_of(filled), Results(tmp_path))
    assert [paragraph.text for paragraph in docx.Document(tmp_path / "p.docx").paragraphs] == names


MARKED_UP = r"""# Title at 37 °C {#sec:a}

*Thin* and **thick**, H~2~O, m^2^, Ca<sup>2+</sup>, [a link](https://example.org/?a=1&b=%20#c),
$5 and $10, ~5 µm, `a_b`, and $\alpha_i \leq \frac{a+1}{2} = {{ t.name }}$.

$$x^2 ≥ 5%$$

3. third
   - inner {{ t.name }}

| Model | Score |
|:--|--:|
| {{ t.name }} | **1** |
"""


def marked_up():
    return parts_of(Text("p", MARKED_UP).filled({"t.name": r"5 µm ≥ β | 50% \end{x}_$"}))


def test_word_has_the_authors_markup(tmp_path):
    write_word(tmp_path / "p.docx", marked_up(), Results(tmp_path))
    document, name = docx.Document(tmp_path / "p.docx"), r"5 µm ≥ β | 50% \end{x}_$"
    heading, text, equation, outer, inner, _ = document.paragraphs
    assert (heading.style.name, heading.text) == ("Heading 1", "Title at 37 °C")
    assert text.text == (
        "Thin and thick, H2O, m2, Ca2+, a link, $5 and $10, ~5 µm, a_b, and "
        f"\u03b1i ≤ (a+1)/2 = {name}."
    )
    styled = {
        style: "".join(run.text for run in text.runs if getattr(run.font, style))
        for style in ("bold", "subscript", "superscript")
    }
    assert styled == {"bold": "thick", "subscript": "2i", "superscript": "22+"}
    assert text.hyperlinks[0].url == "https://example.org/?a=1&b=%20#c"
    assert equation.text == "x2 ≥ 5%"
    assert (outer.style.name, inner.style.name) == ("List Number", "List Bullet 2")
    assert b'<w:startOverride w:val="3"' in zipfile.ZipFile(tmp_path / "p.docx").read(
        "word/numbering.xml"
    )
    assert [cell.text for cell in document.tables[0].rows[1].cells] == [name, "1"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_latex_sets_the_authors_markup_and_the_datas_text(tmp_path):
    odd = {f"t.n{n}": name for n, name in enumerate(odd_texts()[:40])}
    source = "\n\n".join(
        f"## {{{{ {key} }}}}\n\n- $a {{{{ {key} }}}}$ {{{{ {key} }}}}" for key in odd
    )
    parts = [*marked_up(), *parts_of(Text("p", source).filled(odd))]
    (tmp_path / "p.tex").write_text(tex := latex_document(parts, Results(tmp_path)), "utf-8")
    for part in (r"\emph{Thin}", r"H\textsubscript{2}O", r"\label{sec:a}", r"\frac{a+1}{2}"):
        assert part in tex
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "p"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def exhibits_for(targets, more_figures=0):
    tables = [
        Printed(kind=k, target=t, protocol=p, caption="", table=pd.DataFrame(), source="")
        for t in targets
        for k, p in [("table_1", "")]
        + [(k, p) for p in ("grouped", "random") for k in ("leaderboard", "comparisons", "gaps")]
    ]
    kinds = ["figure_S10", "leaderboard", "confusion", "roc", "flow"]
    kinds += [f"question_{n}" for n in range(more_figures)]
    figures = [Pictured(kind=k, file=k, target=t, caption="") for t in targets for k in kinds]
    return Exhibits(tables, figures)


@pytest.mark.parametrize("seed", range(12))
def test_numbers_follow_the_citations_without_gaps_or_repeats(seed):
    rng = random.Random(seed)
    exhibits = exhibits_for("abcd"[: rng.randint(1, 4)], rng.randint(0, 9))
    cited, main = rng.sample([*exhibits], 8), exhibits.usual([])
    exhibits.number([" ".join(exhibit.name for exhibit in cited * 2)], main, keep_order=False)
    for series in (exhibits.tables, exhibits.figures):
        count = sum(exhibit in main for exhibit in series)
        assert count in (3, 4)
        numbers = [*range(1, count + 1), *(f"S{n + 1}" for n in range(len(series) - count))]
        assert [exhibit.number for exhibit in series] == [*map(str, numbers)]
        for part in (series[:count], series[count:]):
            free = [exhibit for exhibit in part if exhibit.kind != "figure_S10"]
            first = [exhibit for exhibit in cited if exhibit in free]
            assert free[: len(first)] == first
    assert [f.kind for f in exhibits.figures if f.number == "S10"] in ([], ["figure_S10"])


def test_the_main_ones_are_those_named_in_their_order():
    exhibits = exhibits_for("ab")
    names = ["b.random.gaps", "figure_S10_a", "leaderboard", "a.table_1", "b.figure.leaderboard"]
    exhibits.number([], [found for name in names for found in exhibits.called(name)], True)
    assert [(e.name, e.target, e.protocol, e.kind) for e in exhibits if e.is_main] == [
        ("Table 1", "b", "random", "gaps"),
        ("Table 2", "a", "grouped", "leaderboard"),
        ("Table 3", "b", "grouped", "leaderboard"),
        ("Table 4", "a", "", "table_1"),
        ("Figure 1", "a", "", "figure_S10"),
        ("Figure 2", "a", "", "leaderboard"),
        ("Figure 3", "b", "", "leaderboard"),
    ]
    assert [table.protocol for table in exhibits.called("b.gaps")] == ["grouped"]


@pytest.mark.parametrize(
    ("manuscript", "error"),
    [
        (
            {"main": ["table_1", "leaderbord"]},
            "no table or figure 'leaderbord'. Did you mean 'lead",
        ),
        ({"main": ["learning_curve"]}, "no table or figure 'learning_curve'"),
        ({"text": "papr.md"}, "manuscript.text: there is no file papr.md"),
        ({"text": "paper.md"}, "Line 2 of paper.md: {{ is not closed by }}"),
    ],
)
def test_a_fault_that_needs_no_results_is_found_before_any_job(
    tmp_path, monkeypatch, manuscript, error
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "paper.md").write_text("Mine\n{{ t.rows")
    with pytest.raises(SamefoldError, match=re.escape(error)):
        Plan(load_study(TINY | {"manuscript": manuscript}), "cpu").check()
