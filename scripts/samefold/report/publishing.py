"""Writing all that readers get, besides the figures."""

import base64
import re
import textwrap
from collections.abc import Collection
from dataclasses import asdict
from functools import partial

import pandas as pd
from markupsafe import Markup, escape

from samefold.analysis.record import record_of
from samefold.analysis.results import Results
from samefold.core.storage import write_json, write_text
from samefold.report.answer import Answer, answer_of
from samefold.report.exhibits import Exhibits, Printed, pictured
from samefold.report.latex import latex_tables
from samefold.report.manuscript.drafting import TEMPLATES, draft_of
from samefold.report.manuscript.paper import Authored, composed, table_as_markdown, write_paper
from samefold.report.manuscript.values import listing
from samefold.report.markup import Heading, Part, as_markdown
from samefold.report.printed_tables import printed_tables
from samefold.report.references import bibtex, cited_in
from samefold.report.spreadsheet import write_workbook
from samefold.report.voice import Voice
from samefold.report.word import write_word


def publish(results: Results, authored: Authored) -> None:
    """Write the record, the report, the drafts and the paper. The figures must be drawn.

    A fault in the author's text stops none of it: `require_faultless` tells of those.
    """
    voice = voice_of(results)
    exhibits = exhibits_of(results, voice)
    files, sheets = results.files.drafts, _sheets(results, exhibits.tables)
    drafting = voice.given(exhibits=exhibits, for_manuscript=True)
    paper = composed(drafting, exhibits, authored)
    found, method = map(drafting.parts, TEMPLATES)
    legends: list[Part] = [f"{figure.name}. {figure.caption}" for figure in exhibits.figures]

    write_json(results.files.study_record, voice.record.as_json())
    write_text(files["methods"], as_markdown(method))
    write_text(files["results"], as_markdown([*found, Heading("Figure legends"), *legends]))
    write_word(files["draft"], [*found, *method, Heading("Figures", 1), *exhibits.figures], results)
    write_word(files["docx"], exhibits.tables, results)
    write_text(files["tex"], latex_tables(exhibits.tables))
    write_text(files["md"], "\n".join(map(table_as_markdown, exhibits.tables)))
    write_workbook(files["xlsx"], sheets)
    write_paper(paper, exhibits, results)
    sources = {one.key: one for one in (*cited_in(as_markdown(method)), *paper.sources)}
    write_text(files["references"], bibtex(sources[key] for key in sorted(sources)))
    values = voice.given(sections=listing(paper.values, paper.filled.used, voice))
    write_text(files["values"], values.render("values.html"))
    answers = {target: answer_of(voice, target) for target in results.targets}
    write_text(results.files.answer, "\n".join(map(_for_a_terminal, answers.values())))
    page = voice.given(
        answers=answers,
        draft=found[1:],
        exhibits=exhibits,
        formats=results.style.formats,
        prose=partial(_prose, {shown.name for shown in exhibits}),
        png=lambda stem: base64.b64encode(results.files.preview(stem).read_bytes()).decode(),
    )
    write_text(results.files.report, re.sub(r"\n\s*\n", "\n", page.render("page.html").lstrip()))
    write_json(results.files.style, {"style": asdict(results.style)})


def voice_of(results: Results) -> Voice:
    return Voice(record_of(results), results.style)


def exhibits_of(results: Results, voice: Voice) -> Exhibits:
    tables = [t for target in results.targets for t in printed_tables(results, voice, target)]
    return Exhibits(tables, pictured(results))


def draft(results: Results) -> str:
    """For an author to own."""
    voice = voice_of(results)
    drafting = voice.given(exhibits=exhibits_of(results, voice), for_manuscript=True)
    return f"{voice.render('preface.md')}\n\n{draft_of(drafting).text}"


def answer(voice: Voice, target: str) -> str:
    return str(answer_of(voice, target))


def _for_a_terminal(found: Answer) -> str:
    width = max(map(len, found.lines)) + 4
    wrap = partial(textwrap.fill, width=100, subsequent_indent=" " * width, break_on_hyphens=False)
    lines = (
        wrap(said, initial_indent=f"  {label}:".ljust(width), break_long_words=False)
        for label, said in found.lines.items()
    )
    return "\n".join([found.title, *lines, ""])


def methods(results: Results) -> str:
    return as_markdown(voice_of(results).parts("methods.jinja"))


def _prose(exhibits: Collection[str], text: str) -> Markup:
    """Escaped, with links to the tables and figures that it cites, and config keys set as code."""

    def link(found: re.Match[str]) -> str:
        anchor = found[0].replace(" ", "-")
        return f'<a href="#{anchor}">{found[0]}</a>' if found[0] in exhibits else found[0]

    html = re.sub(
        r"`([a-z_]+[.:][^`]+|preprocess|pip install shap)`", r"<code>\1</code>", str(escape(text))
    )
    return Markup(re.sub(r"(Table|Figure) S?\d+", link, html))


def _sheets(results: Results, tables: list[Printed]) -> dict[str, pd.DataFrame]:
    """One for each kind of table."""
    sheets: dict[str, list[pd.DataFrame]] = {}
    for printed in tables:
        protocol = printed.protocol and results.names.protocol(printed.protocol)
        place = {"Target": results.title(printed.target), "Protocol": protocol}
        sheets.setdefault(printed.kind, []).append(
            printed.table.assign(**place)[[*place, *printed.table]]
        )
    return {kind: pd.concat(parts) for kind, parts in sheets.items()}
