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
from samefold.report.exhibits import Exhibits, Printed, pictured
from samefold.report.latex import latex_tables
from samefold.report.markup import Heading, Part, as_markdown, markdown, markdown_table
from samefold.report.printed_tables import printed_tables
from samefold.report.spreadsheet import write_workbook
from samefold.report.templating import plain
from samefold.report.voice import Voice
from samefold.report.word import write_word


def publish(results: Results) -> None:
    """Write the record, the report, the drafts and their tables. The figures must be drawn."""
    voice = voice_of(results)
    tables = [t for target in results.targets for t in printed_tables(results, voice, target)]
    files, sheets = results.files.drafts, _sheets(results, tables)
    exhibits, method = Exhibits(tables, pictured(results)), voice.parts("methods.jinja")
    found = voice.given(exhibits=exhibits, for_manuscript=True).parts("results.jinja")
    exhibits.finish()
    legends: list[Part] = [f"{figure.name}. {figure.caption}" for figure in exhibits.figures]

    write_json(results.files.study_record, voice.record.as_json())
    write_text(files["methods"], as_markdown(method))
    write_text(files["results"], as_markdown([*found, Heading("Figure legends"), *legends]))
    write_word(files["draft"], [*found, *method, Heading("Figures", 1), *exhibits.figures], results)
    write_word(files["docx"], exhibits.tables, results)
    write_text(files["tex"], latex_tables(exhibits.tables))
    write_text(files["md"], "\n".join(map(_markdown, exhibits.tables)))
    write_workbook(files["xlsx"], sheets)
    answers = {target: answer(voice, target) for target in results.targets}
    wrapped = (
        f"{results.title(target)}\n" + textwrap.indent(textwrap.fill(said, 98), "  ")
        for target, said in answers.items()
    )
    write_text(results.files.answer, "\n\n".join(wrapped) + "\n")
    page = voice.given(
        answers=answers,
        draft=found[1:],
        exhibits=exhibits,
        formats=results.style.formats,
        prose=partial(_prose, {shown.name for shown in (*exhibits.tables, *exhibits.figures)}),
        png=lambda stem: base64.b64encode(results.files.preview(stem).read_bytes()).decode(),
    )
    write_text(results.files.report, re.sub(r"\n\s*\n", "\n", page.render("page.html").lstrip()))
    write_json(results.files.style, {"style": asdict(results.style)})


def voice_of(results: Results) -> Voice:
    return Voice(record_of(results), results.style)


def answer(voice: Voice, target: str) -> str:
    return plain(voice.about(voice.record.targets[target]).render("answer.jinja"))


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
    return Markup(re.sub(r"(Table|Figure) S?\d+(\.\d+)?", link, html))


def _markdown(printed: Printed) -> str:
    caption = f"**{printed.name}. {markdown(printed.caption)}**\n\n"
    note = f"\n{markdown(printed.note)}\n" if printed.note else ""
    return caption + markdown_table(printed.table) + note


def _sheets(results: Results, tables: list[Printed]) -> dict[str, pd.DataFrame]:
    """One for each kind of table."""
    sheets: dict[str, list[pd.DataFrame]] = {}
    for printed in tables:
        place = {"Target": results.title(printed.target), "Protocol": printed.protocol}
        sheets.setdefault(printed.kind, []).append(
            printed.table.assign(**place)[[*place, *printed.table]]
        )
    return {kind: pd.concat(parts) for kind, parts in sheets.items()}
