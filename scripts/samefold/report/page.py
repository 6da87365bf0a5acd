"""The report: one HTML file that needs no other."""

import base64
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from samefold.core.storage import write_json, write_text
from samefold.figures.catalogue import figures_of
from samefold.report.answer import answer
from samefold.report.manuscript import printed_tables, write_tables
from samefold.report.markup import cells
from samefold.report.methods import methods
from samefold.report.methods_statistics import about_intervals, about_scores, about_tests
from samefold.report.questions import answered, asked
from samefold.results.finished import Results

GRAVE = ("unreadable", "leak", "identifier", "group_spelling", "confounded")


def publish(results: Results) -> None:
    """Write the report, the Methods and the manuscript's tables. The figures must be drawn."""
    write_tables(results)
    write_text(results.files.drafts["methods"], methods(results))
    answers = (
        f"{results.title(target)}\n"
        + textwrap.indent(textwrap.fill(" ".join(answer(results, target)), 98), "  ")
        for target in results.targets
    )
    write_text(results.files.answer, "\n\n".join(answers) + "\n")
    write_text(results.files.report, page(results))
    write_json(results.files.style, {"style": asdict(results.style)})


def page(results: Results) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["cells"] = cells
    template = environment.from_string(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    )
    targets = [
        {
            "name": target,
            "answer": answer(results, target),
            "tables": printed_tables(results, target),
            "figures": [
                _figure(results, f"{name}_{target}") | {"key": key}
                for name, key in figures_of(results.config, results.style, target).items()
            ],
            "answers": {
                name: answered(results.of(target), name, target) for name in asked(results)
            },
        }
        for target in results.targets
    ]
    return template.render(
        record=results.provenance,
        targets=targets,
        questions=asked(results),
        kinds=results.kinds,
        about_scores=about_scores(results),
        about_intervals=about_intervals(results),
        about_tests=about_tests(results),
        findings=results.findings,
        grave=[finding for finding in results.findings if finding["kind"] in GRAVE],
        checks=_split_checks(results),
        devices=sorted({unit["device_name"] for unit in results.provenance["units"]}),
    )


def _figure(results: Results, stem: str) -> dict[str, str]:
    return {
        "name": stem,
        "png": base64.b64encode(results.files.preview(stem).read_bytes()).decode(),
        "caption": results.files.caption(stem).read_text(encoding="utf-8").strip(),
    }


def _split_checks(results: Results) -> pd.DataFrame:
    """Counted afresh from splits.csv, so that the page shows evidence and not a promise."""
    records: list[dict[str, Any]] = []
    for (target, protocol), rows in results.table("splits").groupby(
        ["target", "protocol"], sort=False
    ):
        folds = rows["fold"].nunique()
        if results.protocols[protocol].kind == "external":  # its test rows are another table's
            rows = rows[rows["role"] != "test"]
        shared = {
            unit: int((rows.groupby(["fold", "inner", unit])["role"].nunique() > 1).sum())
            for unit in ("row", "group")
        }
        apart = results.protocols[protocol].keeps_groups_apart
        groups = str(shared["group"]) + ("" if apart else " (allowed)")
        records.append(
            {
                "Target": target,
                "Protocol": protocol,
                "Folds": folds,
                "Rows in two roles": shared["row"],
            }
            | {"Groups in two roles": groups if rows["group"].notna().any() else "no groups"}
        )
    return pd.DataFrame(records)
