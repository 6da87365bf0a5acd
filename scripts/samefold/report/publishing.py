"""Writing all that readers get, besides the figures."""

import textwrap
from dataclasses import asdict

import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.storage import write_json, write_text
from samefold.report.answer import answer
from samefold.report.draft import results_draft
from samefold.report.exhibits import Exhibits, Printed, pictured
from samefold.report.latex import latex_tables
from samefold.report.manuscript import printed_tables
from samefold.report.markup import Heading, Part, as_markdown, markdown, markdown_table
from samefold.report.methods import methods_draft
from samefold.report.page import page
from samefold.report.spreadsheet import write_workbook
from samefold.report.word import write_word


def publish(results: Results) -> None:
    """Write the report, the drafts and the manuscript's tables. The figures must be drawn."""
    tables = [table for target in results.targets for table in printed_tables(results, target)]
    files, sheets = results.files.drafts, _sheets(results, tables)
    exhibits, method = Exhibits(tables, pictured(results)), methods_draft(results)
    found = results_draft(results, exhibits)
    legends: list[Part] = [f"{own.name}. {own.caption}" for own in exhibits.figures]

    write_text(files["methods"], as_markdown(method))
    write_text(files["results"], as_markdown([*found, Heading("Figure legends"), *legends]))
    write_word(files["draft"], [*found, *method, Heading("Figures", 1), *exhibits.figures], results)
    write_word(files["docx"], exhibits.tables, results)
    write_text(files["tex"], latex_tables(exhibits.tables))
    write_text(files["md"], "\n".join(map(_markdown, exhibits.tables)))
    write_workbook(files["xlsx"], sheets)
    answers = {target: " ".join(answer(results, target)) for target in results.targets}
    wrapped = (
        f"{results.title(target)}\n" + textwrap.indent(textwrap.fill(own, 98), "  ")
        for target, own in answers.items()
    )
    write_text(results.files.answer, "\n\n".join(wrapped) + "\n")
    write_text(results.files.report, page(results, answers, found, exhibits))
    write_json(results.files.style, {"style": asdict(results.style)})


def _markdown(printed: Printed) -> str:
    caption = f"**{printed.name}. {markdown(printed.caption)}**\n\n"
    note = f"\n{markdown(printed.note)}\n" * bool(printed.note)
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
